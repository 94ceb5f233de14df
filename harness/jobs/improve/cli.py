"""`harness improve`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from harness.agents.options import AgentOptions
from harness.console.agent_options import agent_options
from harness.console.bill import confirm_bill, yes_option
from harness.console.judge_options import judge_options
from harness.console.options import (
    PATH,
    CommandLineOnly,
    FiniteRange,
    case_option,
    cases_option,
    in_plugin_option,
    result_options,
)
from harness.console.output import finish, note, print_plans
from harness.core.errors import BadInput
from harness.judges.options import JudgeOptions
from harness.suite.options import REPLAY, Options

if TYPE_CHECKING:
    from harness.jobs.improve.grading.plan import Goal


@click.command()
@click.argument("path", type=PATH)
@click.option(
    "--for",
    "goal",
    type=click.Choice(["passes", "triggers"], case_sensitive=False),
    default="passes",
    show_default=True,
    help="Edit the body so that more runs pass, or the description so that the skill fires when it should.",
)
@click.option(
    "--apply",
    cls=CommandLineOnly,
    is_flag=True,
    help="Write the edit if it is confirmed. One that the last attempt confirmed is written with no new runs.",
)
@cases_option
@case_option
@in_plugin_option
@click.option("--alpha", type=FiniteRange(1e-6, 0.5), help="The highest chance of a false win.  [default: 0.05]")
@click.option("--max-runs", type=click.IntRange(1), help="The most runs in all.  [default: about 46 for each case]")
@click.option("--record", is_flag=True, help="Write the runs and the model's answers to its tests folder, for replay.")
@click.option("--fresh", is_flag=True, help="Reuse no earlier proposal or result, and resume no stopped job.")
@click.option("--dry-run", is_flag=True, help="Show which cases are held out and what the runs may cost, and stop.")
@yes_option
@agent_options(extra_runners=(REPLAY,))
@judge_options
@result_options
def improve(
    path: Path,
    goal: "Goal",
    apply: bool,
    dry_run: bool,
    yes: bool,
    agent: AgentOptions,
    judge: JudgeOptions,
    as_json: bool,
    junit: Path | None,
    markdown: Path | None,
    **given: Any,
) -> None:
    """Search for a better version of a skill or an instruction file, and confirm it. Experimental.

    The judge's model proposes small edits from the failed runs of some cases. The winner then meets the original on
    cases that the search never saw, and the regression gate on all of them. Only that gives `improved`. The result is
    a diff, and PATH is changed only by --apply.

    It is experimental because its prompts have not been measured on a capable model.
    """
    from harness.jobs.improve import report
    from harness.jobs.improve.run import apply_winner, forecast, last_confirmed, run_improvement
    from harness.jobs.improve.subject import ImprovementSubject

    options = Options(**given)
    options.check(agent.runner)
    if apply and agent.runner == REPLAY:
        cause = "--apply and --runner replay don't go together, as a recording may come from a stranger"
        raise BadInput(cause, fix="Leave out --apply, read the diff, and apply the patch yourself.")
    subject = ImprovementSubject.read(path, goal, options)
    plan, expected = forecast(subject, agent)
    if dry_run:
        print_plans([(report.plan_document(plan, expected), report.plan_data(plan, expected))], as_json)
        return
    if outcome := last_confirmed(subject, plan, agent) if apply else None:
        note(f"Job {outcome.job.id} has confirmed an edit to this very text, so nothing is run.")
    else:
        confirm_bill(plan.most_runs, expected.cost_of_a_run, max_cost=agent.max_cost, yes=yes)
        outcome = run_improvement(subject, agent, judge, note)
    applied = apply_winner(subject, outcome.job) if apply else None
    for kind, written in outcome.files.items():
        note(f"Wrote the {kind} to {written}")
    if as_json and apply and outcome.job.grade.improved:
        note(report.recommendation(outcome.job, applied=applied))
    files = {kind: str(written) for kind, written in outcome.files.items()}
    extra = {"agent_runs": outcome.agent_runs, "applied": bool(applied), **files}
    shown = report.document(outcome.job, applied=applied)
    finish([outcome.job], as_json=as_json, junit=junit, markdown=markdown, extra=extra, overview=shown)
