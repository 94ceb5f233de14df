"""A survey before it runs: a row for each skill, and what all the runs may cost."""

import shlex
from collections.abc import Sequence
from typing import Any

from harness.jobs.models.grading.survey_plan import SurveyPlan
from harness.report.document import Block, Document, Items, Paragraph, Table
from harness.report.numbers import count, dollars, plural
from harness.suite.grading.fairness import cautions
from harness.suite.report import parts
from harness.suite.selection import Selection

Forecasts = Sequence[tuple[SurveyPlan, float | None]]
"""Each skill's plan, with what one of its runs may cost."""


def _size(forecasts: Forecasts) -> dict[str, Any]:
    priced = [(plan, each) for plan, each in forecasts if each is not None]
    is_known = len(priced) == len(forecasts)
    return {
        "planned_runs": sum(plan.agent_runs for plan, _ in forecasts),
        "most_runs": sum(plan.most_runs for plan, _ in forecasts),
        "estimated_cost_usd": sum(plan.agent_runs * each for plan, each in priced) if is_known else None,
        "most_cost_usd": sum(plan.most_runs * each for plan, each in priced) if is_known else None,
    }


def most_runs_and_mean_cost(forecasts: Forecasts) -> tuple[int, float | None]:
    size = _size(forecasts)
    return size["most_runs"], size["most_cost_usd"] and size["most_cost_usd"] / size["most_runs"]


def _nothing_to_run(found: Selection) -> Document:
    advice = "Fix what can't be read"
    if found.untested:
        advice += f", or write cases with `{shlex.join(['harness', 'init', found.untested[0]])}`"
    blocks: list[Block] = [Items(_left_out(found)), Paragraph(f"{advice}.")]
    return Document("Nothing would run, as no skill has cases that can be read", blocks)


def _left_out(found: Selection) -> list[str]:
    unreadable = [f"{path} can't be read: {why}" for path, why in found.unreadable.items()]
    return [*(f"{path} has no cases." for path in found.untested), *unreadable]


def document(forecasts: Forecasts, found: Selection) -> Document:
    if not forecasts:
        return _nothing_to_run(found)
    size = _size(forecasts)
    cost = "The cost is unknown, as a model has no known price (see --prices)."
    if size["most_cost_usd"] is not None:
        cost = f"The runs may cost about {dollars(size['estimated_cost_usd'])}, without the judge."
    if size["most_runs"] > size["planned_runs"]:
        most = "" if size["most_cost_usd"] is None else f" and {dollars(size['most_cost_usd'])}"
        cost += f" Confirming regressions could raise that to {plural(size['most_runs'], 'run')}{most}."
    rows = [
        [
            plan.name,
            count(len(plan.cases)),
            count(plan.agent_runs),
            dollars(None if each is None else each * plan.agent_runs),
        ]
        for plan, each in forecasts
    ]
    warnings = [f"{plan.name}: {warning}" for plan, _ in forecasts for warning in cautions(plan)]
    warnings += _left_out(found)
    blocks: list[Block] = [Paragraph(cost), Table(["Skill", "Cases", "Runs", "Cost"], rows, range(1, 4))]
    models = ", ".join(dict.fromkeys(contender.name for plan, _ in forecasts for contender in plan.contenders))
    title = f"{plural(len(forecasts), 'skill')} on {models}: {plural(size['planned_runs'], 'run')}"
    return Document(title, [*blocks, *parts.warnings(warnings)])


def data(forecasts: Forecasts, found: Selection) -> dict[str, Any]:
    each = [
        {
            "skill": plan.name,
            "models": [contender.name for contender in plan.contenders],
            **_size([(plan, cost)]),
            "cases": [case.model_dump(mode="json") for case in plan.cases],
            "warnings": cautions(plan),
        }
        for plan, cost in forecasts
    ]
    if not found.is_search:
        return each[0]
    return {**_size(forecasts), "jobs": each, "untested": found.untested, "unreadable": found.unreadable}
