"""`harness ablate`."""

from pathlib import Path
from typing import Any

import click

from harness.agents.options import AgentOptions
from harness.console.agent_options import agent_options
from harness.console.bill import confirm_bill, yes_option
from harness.console.judge_options import judge_options
from harness.console.options import PATH, FiniteRange, case_option, cases_option, in_plugin_option, result_options
from harness.console.output import finish_tests, note, print_plans
from harness.judges.options import JudgeOptions
from harness.suite.options import REPLAY, Options


@click.command()
@click.argument("path", type=PATH)
@cases_option
@case_option
@in_plugin_option
@click.option("--alpha", type=FiniteRange(1e-6, 0.5), help="The chance of any false finding.  [default: 0.05]")
@click.option(
    "--max-runs", type=click.IntRange(1), help="The most runs in all.  [default: 140, and 16 for each case and part]"
)
@click.option("--record", is_flag=True, help="Write the runs and the judge's answers to its tests folder, for replay.")
@click.option("--fresh", is_flag=True, help="Resume no stopped job.")
@click.option("--dry-run", is_flag=True, help="Show the parts and what the runs may cost, and stop.")
@yes_option
@agent_options(extra_runners=(REPLAY,))
@judge_options
@result_options
def ablate(
    path: Path,
    dry_run: bool,
    yes: bool,
    agent: AgentOptions,
    judge: JudgeOptions,
    as_json: bool,
    junit: Path | None,
    markdown: Path | None,
    **given: Any,
) -> None:
    """Find which sections and files of a skill, or sections of an instruction file, its cases depend on.

    It runs the cases on copies with parts removed, and never changes PATH. A part is `needed`, `harmful`,
    `no_effect_seen` or `unsettled`. This is coverage for prose: `no_effect_seen` means that no case protects the part.
    It fails if a part is harmful.
    """
    from harness.jobs.ablate import report
    from harness.jobs.ablate.run import forecast, read_subject, run_ablation

    options = Options(**given)
    options.check(agent.runner)
    subject = read_subject(path, options)
    plan, expected = forecast(subject, options, agent, judge)
    if dry_run:
        print_plans([(report.plan_document(plan, expected), report.plan_data(plan, expected))], as_json)
        return
    confirm_bill(plan.most_runs, expected.cost_of_a_run, max_cost=agent.max_cost, yes=yes)
    finish_tests([run_ablation(subject, options, agent, judge, note)], as_json, junit, markdown)
