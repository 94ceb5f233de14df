"""`harness chain`."""

from pathlib import Path
from typing import Any

import click

from harness.agents.options import AgentOptions
from harness.console.agent_options import agent_options
from harness.console.gate_options import gate_options
from harness.console.judge_options import judge_options
from harness.console.options import FILE, PATH, case_option, result_options
from harness.console.output import finish_tests, note, nothing_changed, print_plans
from harness.judges.options import JudgeOptions
from harness.suite.options import REPLAY, Options


@click.command()
@click.argument("paths", metavar="FILE...", nargs=-1, type=PATH)
@click.option("--cases", type=FILE, help="Read the cases from this YAML or Markdown file.  [default: the chain's own]")
@case_option
@click.option(
    "--input",
    "request",
    metavar="TEXT",
    help="The prompt for cases that have none. With no cases, it is the only case.",
)
@click.option(
    "--skills",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    multiple=True,
    help="Look for the steps' skills and plugins in this folder first. Repeatable.",
)
@click.option("--runs", type=click.IntRange(1, 1000), help="Runs of each case.  [default: 1]")
@click.option("--changed", multiple=True, metavar="SKILL", help="Only the chains that have this skill. Repeatable.")
@click.option("--changed-since", metavar="REF", help="Only the chains whose files or skills differ from this revision.")
@click.option("--record", is_flag=True, help="Write the runs and the judge's answers beside the chain, for replay.")
@click.option("--audit-only", is_flag=True, help="Grade the log's last runs with today's checks, and start no agent.")
@click.option("--fresh", is_flag=True, help="Start from the first step, even if the last test stopped at a later one.")
@click.option("--dry-run", is_flag=True, help="Check the chain, show how it was read and what would run, and stop.")
@gate_options
@agent_options(extra_runners=(REPLAY,))
@judge_options
@result_options
def chain(
    paths: tuple[Path, ...],
    request: str | None,
    skills: tuple[Path, ...],
    changed: tuple[str, ...],
    changed_since: str | None,
    dry_run: bool,
    agent: AgentOptions,
    judge: JudgeOptions,
    as_json: bool,
    junit: Path | None,
    markdown: Path | None,
    **given: Any,
) -> None:
    """Test skills in sequence: the happy path, the boundaries, a failure at each step, and optional steps.

    FILE is a chain's YAML file, its Markdown cases, a folder to search, or the name of a chain that ships with the
    product. Where a chain stopped at a step, the same command goes on from there.
    """
    from harness.jobs.chain import dry_run as plan
    from harness.jobs.chain.run import forecast, run_chains
    from harness.jobs.chain.subject import ChainSelection, read_subjects

    selection = ChainSelection(paths, skills, changed, changed_since, request)
    if not paths and not selection.is_filtered:
        raise click.UsageError("Name a chain's file, or use --changed or --changed-since.")
    options = Options(**given)
    options.check(agent.runner)
    subjects = read_subjects(selection, options)
    if not subjects:
        nothing_changed("No chain has a changed skill", as_json, junit, markdown)
        return
    list_of = "chain" if len(subjects) > 1 or selection.is_filtered or any(map(Path.is_dir, paths)) else None
    if dry_run:
        forecasts = [forecast(subject, options, agent, judge) for subject in subjects]
        print_plans([(plan.document(*one), plan.data(*one)) for one in forecasts], as_json, list_of)
    else:
        finish_tests(run_chains(subjects, options, agent, judge, note), as_json, junit, markdown, list_of)
