"""What `harness test` shows of several skills at once, before it runs them and after."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from harness.core.text.safe import excerpt
from harness.report.document import Block, Cell, Document, Heading, Items, Paragraph, Span, Table
from harness.report.numbers import dollars, plural
from harness.suite.dry_run import Forecast
from harness.suite.grading.fairness import cautions
from harness.suite.report import plan
from harness.suite.report.headline import some_of
from harness.suite.report.overview import Overview, OverviewRow, rows_without_a_job
from harness.suite.selection import Selection
from harness.suite.tester import JobOutcome
from harness.suite.unseen import UnseenChange


def selection_data(selection: Selection) -> dict[str, Any]:
    return {
        "paths": _tested_paths(selection),
        "untested": [*selection.untested, *(one.path for one in _unseen(selection) if one.change == "edited")],
        "unseen_changes": [*map(asdict, selection.unseen)],
        "unreadable": selection.unreadable,
        "not_picked": selection.not_picked,
    }


def _tested_paths(selection: Selection) -> list[str]:
    """The path of each job, in the jobs' order. Two skills may have one name."""
    return [str(subject.path) for subject in selection.subjects if str(subject.path) not in selection.unreadable]


def _unseen(selection: Selection) -> list[UnseenChange]:
    """The changes that need a row of their own. What has no cases at all has one already."""
    listed = {Path(path).resolve() for path in selection.untested}
    return [one for one in selection.unseen if Path(one.path).resolve() not in listed]


def _unseen_rows(selection: Selection) -> list[OverviewRow]:
    return [
        OverviewRow(one.path, None, one.message, change="UNTESTED" if one.change == "edited" else one.change.upper())
        for one in _unseen(selection)
    ]


def _notes(selection: Selection) -> list[str]:
    notes = [one.advice for one in _unseen(selection) if one.advice]
    if selection.untested:
        notes.append(f"To start on the untested ones, run `harness init {selection.untested[0]}`.")
    if selection.not_picked:
        count = plural(len(selection.not_picked), "skill")
        notes.append(f"Left out, as none of their cases was picked: {count} ({some_of(selection.not_picked)}).")
    return notes


def overview(selection: Selection, tested: Sequence[JobOutcome], *, require_cases: bool) -> Overview:
    jobs = [(path, outcome.job) for path, outcome in zip(_tested_paths(selection), tested, strict=True)]
    others = rows_without_a_job(selection.untested, selection.unreadable, required=require_cases)
    return Overview("skill", jobs, [*others, *_unseen_rows(selection)], _notes(selection))


def nothing_to_run(selection: Selection, since: str) -> Overview:
    """The report of `--changed-since` where something has changed, but none of it gets a job."""
    headline = f"no skill{' with a picked case' if selection.not_picked else ''} to test since {since}"
    return Overview("skill", [], _unseen_rows(selection), _notes(selection), if_none_ran=headline)


def totals(forecasts: Sequence[Forecast]) -> dict[str, Any]:
    """The sums of the plans' runs and costs. A cost is None if that of any skill is unknown."""
    plans = [plan.data(one.plan, one.cost_usd) for one in forecasts]
    names = ("planned_runs", "max_runs", "estimated_cost_usd", "max_cost_usd")
    columns = {name: [one[name] for one in plans] for name in names}
    return {name: None if None in values else sum(values) for name, values in columns.items()}


def dry_run(selection: Selection, forecasts: Sequence[Forecast]) -> Document:
    total, rows = totals(forecasts), list[list[Cell]]()
    for subject, one in zip(selection.subjects, forecasts, strict=True):
        warnings = plural(len(found), "warning") if (found := cautions(one.plan)) else ""
        note = "; ".join(filter(None, ["executes code" if one.plan.programs else "", warnings]))
        cost = "unknown" if one.cost_usd is None else dollars(one.cost_usd)
        rows.append(
            [str(subject.path), f"{len(one.plan.cases):,}", f"{one.plan.agent_runs:,}", cost, Span(note, "warn")]
        )
    rows.sort(key=lambda row: row[-1] == Span("", "warn"))
    unreadable = [Span(excerpt(why, 300), "warn") for why in selection.unreadable.values()]
    untested: list[list[Cell]] = [[path, "0", "", "", Span("untested", "quiet")] for path in selection.untested]
    untested += [[one.path, "", "", "", Span(one.message, "warn")] for one in _unseen(selection)]
    blocks: list[Block] = [
        Paragraph(_cost(total, forecasts) if forecasts else "Nothing would run."),
        Table(["Skill", "Cases", "Runs", "Cost", "Note"], [*untested, *rows], (1, 2, 3)),
        *(Paragraph(Span(text, "quiet")) for text in _notes(selection)),
        Paragraph(Span("For one skill's cases and warnings, run `harness test SKILL --dry-run`.", "quiet")),
    ]
    if unreadable:
        blocks += [Heading("Can't be tested"), Items(unreadable)]
    cases = plural(sum(len(one.plan.cases) for one in forecasts), "case")
    title = f"Total: {plural(len(forecasts), 'skill')}, {cases}, {plural(total['planned_runs'], 'run')}"
    if total["max_runs"] > total["planned_runs"]:
        title += f", and at most {total['max_runs']:,} with confirming runs"
    return Document(title + (f"; {len(unreadable)} can't be tested" if unreadable else ""), blocks)


def _cost(total: dict[str, Any], forecasts: Sequence[Forecast]) -> str:
    likely, most = total["estimated_cost_usd"], total["max_cost_usd"]
    if likely is None:
        return f"The cost is unknown: {next(one.basis for one in forecasts if one.cost_usd is None)}."
    text = f"The runs may cost about {dollars(likely)} in all, without the judge."
    return f"{text} If every confirming run is needed, they cost about {dollars(most)}." if most > likely else text
