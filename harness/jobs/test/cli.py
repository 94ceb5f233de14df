"""`harness test`."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from harness.agents.options import AgentOptions
from harness.console.agent_options import agent_options
from harness.console.bill import confirm_bill, yes_option
from harness.console.gate_options import gate_options
from harness.console.help import GroupedCommand
from harness.console.judge_options import judge_options
from harness.console.options import PATH, case_option, cases_option, in_plugin_option, result_options
from harness.console.output import finish_tests, note, nothing_changed, print_document, print_plans
from harness.jobs.test.depth_options import depth_options
from harness.judges.options import JudgeOptions
from harness.suite.options import MANUAL, REPLAY, Options

if TYPE_CHECKING:
    from harness.suite.dry_run import Forecast

_EXAMPLES = {
    "harness test my-skill": "Does it work?",
    "harness test my-skill --ab": "Does it help?",
    "harness test my-skill --compare main": "Did my edit break it?",
    "harness test my-skill --runner replay": "The same answer in CI, with no key",
    "harness test my-skill --transcript runs/": "Grade runs that were made elsewhere",
    "harness test . --dry-run": "What would every skill here cost?",
}
_GROUPS = {
    "Everyday options": "--ab --compare --depth --case --runs --dry-run --max-cost --runner --model --allow-tools "
    "--sandbox --record --transcript --json --help",
    "What to test": "--cases --tag --in-plugin --changed-since --require-cases",
    "When it passes": "--threshold --strict --new --max-token-rise",
    "Comparisons": "--bisect --baseline --against --alpha --max-runs --no-confirm",
    "Earlier runs": "--replay --audit-only --execute --fresh",
    "The agent": "--agent-command --max-turns --timeout --jobs --with-skill --with-plugin --mcp-config --env "
    "--allow-host --no-sandbox --scheduler",
    "The judge and the bill": "--judge --judge-model --prices --yes",
    "Output": "--junit --markdown --out-dir --db",
}


@click.command(cls=GroupedCommand, examples=_EXAMPLES, groups=_GROUPS)
@click.argument("paths", metavar="PATH...", nargs=-1, type=PATH)
@cases_option
@case_option
@click.option("--tag", "tags", multiple=True, metavar="TAG", help="Only the cases with this tag. Repeatable.")
@click.option("--require-cases", is_flag=True, help="Fail if a skill in a searched folder has no cases.")
@click.option(
    "--runs", type=click.IntRange(1, 1000), help="Runs of each case, in each arm.  [default: the case's own, else 3]"
)
@in_plugin_option
@click.option("--ab", is_flag=True, help="Also run each case with no skill, and say whether the skill helps.")
@click.option("--strict", is_flag=True, help="With --ab: all four criteria must be met.")
@click.option("--new", is_flag=True, help="With --ab: the skill is new, so its rubric score must be 0.75, not 0.70.")
@click.option("--against", metavar="REF|PATH", help="The same as --compare with a git revision or a skill's folder.")
@click.option(
    "--changed-since", metavar="REF", help="Test the skills that differ from this git revision, within PATH or here."
)
@click.option(
    "--record", is_flag=True, help="Write the runs and the judge's answers to the skill's tests/recording.jsonl."
)
@click.option(
    "--replay",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="Replay this recording, not the skill's own. It implies --runner replay.",
)
@click.option("--audit-only", is_flag=True, help="Grade the log's last runs with today's checks, and start no agent.")
@click.option(
    "--transcript",
    type=PATH,
    multiple=True,
    help="Grade the runs in this file or folder, which were made elsewhere, and start no agent. Repeatable.",
)
@click.option(
    "--execute",
    is_flag=True,
    help="With --runner replay: run the real agent and today's scripts on the recorded replies, and ask no model. "
    "With --audit-only: run new command checks in the recorded workspaces.",
)
@click.option("--fresh", is_flag=True, help="Reuse no earlier run, and resume no stopped test.")
@click.option("--dry-run", is_flag=True, help="Show how the cases were read and what would run, and stop.")
@depth_options
@gate_options
@yes_option
@agent_options(extra_runners=(REPLAY, MANUAL))
@judge_options
@result_options
def test(
    paths: tuple[Path, ...],
    changed_since: str | None,
    require_cases: bool,
    dry_run: bool,
    yes: bool,
    agent: AgentOptions,
    judge: JudgeOptions,
    as_json: bool,
    junit: Path | None,
    markdown: Path | None,
    **given: Any,
) -> None:
    """Run a skill's cases: alone, against no skill (--ab), or against an older version (--compare).

    PATH is a skill's folder, a plugin's folder, a CLAUDE.md or AGENTS.md, a folder to search for skills and plugins,
    or the name of a skill that ships with the product. `--runner replay` grades the skill's committed recording as it
    was made, and needs no agent and no key.
    """
    from harness.jobs.test import several
    from harness.suite.dry_run import forecast
    from harness.suite.old_side import resolve_compare
    from harness.suite.report import plan
    from harness.suite.run import run_tests
    from harness.suite.selection import select

    if not paths and changed_since is None:
        raise click.UsageError("Name a skill's folder, or use --changed-since.")
    options = Options(**given)
    agent = replace(agent, runner=REPLAY) if options.replay else agent
    options.check(agent.runner)
    options = resolve_compare(options)
    selection = select(paths, changed_since, options, agent)
    subjects, has_others = selection.subjects, bool(selection.is_search or selection.not_picked or selection.unseen)
    if changed_since is not None and not subjects:
        if has_others:
            left_out = several.nothing_to_run(selection, changed_since)
            finish_tests([], as_json, junit, markdown, "skill", left_out, several.selection_data(selection))
        nothing_changed(f"No skill changed since {changed_since}", as_json, junit, markdown)
        return
    is_several = has_others or len(subjects) > 1
    list_of = "skill" if is_several or changed_since is not None else None
    is_replay = agent.runner == REPLAY
    if selection.is_search:  # a replay takes each recording's own alpha
        options = replace(options, alpha=None if is_replay else selection.alpha_of_each(options.alpha))
    if dry_run:
        forecasts = [forecast(subject, options, agent, judge) for subject in subjects]
        if is_several and not as_json:
            print_document(several.dry_run(selection, forecasts))
            return
        plans = [
            (plan.document(one.plan, one.cost_usd, one.basis), plan.data(one.plan, one.cost_usd)) for one in forecasts
        ]
        print_plans(plans, as_json, list_of, several.totals(forecasts) | several.selection_data(selection))
        return
    if (selection.is_search or options.depth == "decisive" or options.bisect) and not is_replay:
        _confirm([forecast(subject, options, agent, judge) for subject in subjects], agent.max_cost, yes)
    tested = run_tests(selection, options, agent, judge, note)
    overview = several.overview(selection, tested, require_cases=require_cases) if is_several else None
    extra = several.selection_data(selection) if list_of else None
    finish_tests(tested, as_json, junit, markdown, list_of, overview, extra)


def _confirm(forecasts: "Sequence[Forecast]", max_cost: float | None, yes: bool) -> None:
    costs = [one.cost_of_a_run for one in forecasts]
    dearest = None if None in costs else max(filter(None, costs), default=0.0)
    confirm_bill(sum(one.plan.most_runs for one in forecasts), dearest, max_cost=max_cost, yes=yes)
