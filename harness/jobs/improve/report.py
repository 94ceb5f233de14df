"""The report of an attempt to improve a skill: the answer, the diff, the runs behind it, and what to do next."""

from collections.abc import Iterator
from typing import Any

from harness.core.grading.jobs import GradedJob
from harness.core.log.events import Answered, Declined
from harness.core.log.snapshot import Snapshot
from harness.core.text.safe import excerpt
from harness.jobs.improve.grading.job import ImprovementGrade, warnings_of
from harness.jobs.improve.grading.plan import ImprovementPlan
from harness.jobs.improve.grading.search import Measurement, TriedEdit
from harness.report.document import Block, Cell, Code, Document, Heading, Items, Outcome, Paragraph, Span, Table
from harness.report.numbers import dollars, percent, plural, points
from harness.report.patches import patch_notes
from harness.suite.dry_run import Forecast
from harness.suite.grading.comparison.changes import CaseChange
from harness.suite.grading.differences import Difference
from harness.suite.grading.edits import diff, main_file, text_of, with_text
from harness.suite.grading.results import Tally
from harness.suite.report import parts as shared
from harness.suite.report import plan as planned
from harness.suite.report.headline import cases_that, lost_runs, some_of

Job = GradedJob[ImprovementPlan, ImprovementGrade]

_EXPERIMENTAL = "`improve` is experimental: its prompts have not been measured on a capable model."


def original_of(job: Job) -> Snapshot:
    return job.evidence.snapshot(job.plan.skill)


def winner_of(job: Job) -> Snapshot | None:
    return None if job.grade.winner is None else with_text(original_of(job), job.grade.winner)


def gain_of(job: Job) -> Difference | None:
    return job.grade.held_out.gain if job.grade.held_out else None


def _winners_diff(job: Job) -> str:
    original = original_of(job)
    return "" if job.grade.winner is None else diff(text_of(original), job.grade.winner, main_file(original))


def _fallen(job: Job) -> list[str]:
    return [case.id for case in job.grade.gate if case.status == "REGRESSION"]


def _gain_in_words(job: Job) -> str:
    gain = gain_of(job)
    if gain is None:
        return ""
    rates = f"from {percent(gain.without_skill)} to {percent(gain.with_skill)}"
    interval = f"{100 * (1 - job.plan.alpha):g}% interval {points(gain.low, gain.high)}"
    return f"on {plural(gain.cases, 'held-out case')}, passing runs went {rates} ({points(gain.change)}, {interval})"


def _result(job: Job) -> str:
    grade, gain = job.grade, _gain_in_words(job)
    fallen = f"case {some_of(_fallen(job))}" if _fallen(job) else "the suite"
    match grade.ending:
        case "improved":
            return f"improved: {gain}, and the gate found no regression"
        case "nothing_fails":
            return f"nothing to improve on: no run of the {len(job.plan.training)} training cases failed"
        case "no_winner":
            refused = sum(edit.outcome == "refused" for edit in grade.edits)
            tried = f"{len(grade.edits) - refused} tried, {refused} refused"
            return f"not improved: no edit did better on the training cases ({tried})"
        case "worse":
            return f"not improved: the search's winner is worse; {gain}"
        case "regressed":
            return f"not improved: the search's winner made {fallen} regress, although {gain}"
        case "unconfirmed" if grade.gate:
            return f"not confirmed: {fallen} may have regressed, and no runs were left to find out"
        case "unconfirmed":
            return f"not confirmed: the search's winner may only have been lucky; {gain}"
        case "stopped":
            return f"no verdict: {grade.reason.rstrip('.')}"


def answer(job: Job) -> str:
    clauses = [_result(job), *cases_that(job.plan.left_out, "was left out", "were left out")]
    if attempts := job.plan.earlier_attempts:
        clauses.append(f"{plural(attempts, 'earlier attempt')} used the same held-out cases")
    made = [run for run in job.grade.runs if run.lacking not in ("unrun", "stale")]
    return "; ".join([*clauses, *lost_runs(made, job.evidence)])


def recommendation(job: Job, *, applied: bool | None = None) -> str:
    """`applied` says whether --apply wrote the edit. It is None if that was not asked for."""
    file, gain = main_file(original_of(job)), gain_of(job)
    match job.grade.ending:
        case "improved" if applied:
            return f"The edit was written to {file}. Read it before you commit it."
        case "improved" if applied is not None:
            return f"{file} has changed since it was read, so the edit was not written. Apply the diff by hand."
        case "improved":
            return f"Read the diff. The same command with --apply then writes it to {file}, with no new runs."
        case "nothing_fails":
            return "The other cases were not run: `harness test` runs them all. Add cases like any that fail."
        case "no_winner":
            return "Read the failed runs with `harness report`, or ask another model for edits with --judge-model."
        case "unconfirmed" if gain and gain.without_skill == 1:
            return "The original passes every held-out run, so these can't show a gain. Add cases like those that fail."
        case "unconfirmed" if gain and gain.change > 0:
            return f"Keep {file} as it is. A gain this small takes more runs to show: raise --max-runs."
        case "stopped" if any(one.cause == "budget" for one in job.evidence.job.all(Declined)):
            return "Raise --max-cost. The same command goes on from these runs."
        case "stopped":
            return "Fix that, and run it again. The same command goes on from the valid runs, and --fresh starts over."
        case _:
            return f"Keep {file} as it is. `harness report` shows the runs."


def _diff_blocks(job: Job) -> Iterator[Block]:
    if change := _winners_diff(job):
        yield Heading("The edit" if job.grade.improved else "The search's winner, which is not confirmed")
        yield Code(change, "diff")
    if job.grade.improved and (winner := winner_of(job)):
        yield from (Paragraph(Span(note, "warn")) for note in patch_notes(original_of(job), winner))


def _held_out_blocks(job: Job) -> Iterator[Block]:
    if held_out := job.grade.held_out:
        rows: list[list[Cell]] = [
            [shared.label(case), *(shared.k_of_n(tally, job.evidence) for tally in held_out.pairs[case.id])]
            for case in job.plan.held_out
        ]
        yield Heading("Held-out cases, in fresh pairs")
        yield Table(["Case", "Original", "Winner"], rows, (1, 2))
        rate = f"{job.plan.alpha * 100:g}%"
        yield Paragraph(
            Span(f"An edit that is no better on these cases wins here at most {rate} of the time.", "quiet")
        )


def _gate_blocks(job: Job) -> Iterator[Block]:
    def row(case: CaseChange) -> list[Cell]:
        before, after = (shared.k_of_n(tally, job.evidence) for tally in (case.before, case.after))
        return [case.id, shared.status(case.status), before, after, case.note]

    if notable := [case for case in job.grade.gate if case.fresh_after or case.status in ("STILL_FAILING", "ERROR")]:
        yield Heading("The regression gate: cases that were suspected or still fail")
        yield Table(["Case", "Status", "Original", "Winner", "Note"], [*map(row, notable)], (2, 3))


def _search_blocks(job: Job) -> Iterator[Block]:
    def passed(measured: Measurement | None) -> Cell:
        return shared.k_of_n(Tally.of(measured.runs, None), job.evidence) if measured else ""

    def result(edit: TriedEdit) -> Span:
        if edit.outcome == "kept":
            return Span("kept", "good")
        return Span(f"refused, as {edit.note}" if edit.outcome == "refused" else f"taken back, as it {edit.note}")

    if job.grade.edits:
        rows: list[list[Cell]] = [["The original", passed(job.grade.original), ""]]
        rows += [[excerpt(edit.patch.reason, 80), passed(edit.measured), result(edit)] for edit in job.grade.edits]
        yield Heading(f"The search, on {plural(len(job.plan.training), 'training case')}")
        yield Table(["Edit", "Passed", "Result"], rows, (1,))


def _model_cost(job: Job) -> float | None:
    costs = [answer.cost_usd for answer in job.evidence.job.all(Answered) if answer.cost_usd is not None]
    return sum(costs) if costs else None


def _cost(job: Job) -> float | None:
    """Return the cost of the runs, the proposals and the judging, as far as each has a known price."""
    costs = [cost for cost in (_model_cost(job), *(run.cost_usd for run in job.grade.runs)) if cost is not None]
    return sum(costs) if costs else None


def document(job: Job, *, applied: bool | None = None) -> Document:
    grade = job.grade
    blocks: list[Block] = [shared.setting(f"improve, for {job.plan.goal}", job.plan, job.evidence)]
    blocks += [*_diff_blocks(job), *_held_out_blocks(job), *_gate_blocks(job), *_search_blocks(job)]
    blocks += [*shared.errors(grade.runs, job.evidence), *shared.warnings(grade.warnings)]
    blocks += [Heading("Recommendation"), Paragraph(recommendation(job, applied=applied)), *shared.spending(grade.runs)]
    if cost := _model_cost(job):
        blocks.append(Paragraph(Span(f"Proposing and judging took {dollars(cost)}.", "quiet")))
    blocks.append(Paragraph(Span(_EXPERIMENTAL, "quiet")))
    return Document(f"{job.plan.name}: {answer(job)}", blocks, grade.verdict)


def data(job: Job) -> dict[str, Any]:
    grade, gain = job.grade, gain_of(job)
    edits = [{**edit.patch.model_dump(), "outcome": edit.outcome, "note": edit.note} for edit in grade.edits]
    return {
        "skill": job.plan.name,
        "improved": grade.improved,
        "ending": grade.ending,
        "headline": answer(job),
        "recommendation": recommendation(job),
        "diff": _winners_diff(job) if grade.improved else "",
        "unconfirmed_diff": "" if grade.improved else _winners_diff(job),
        "gain": gain
        and {"before": gain.without_skill, "after": gain.with_skill}
        | gain.model_dump(include={"change", "low", "high"}),
        "cost_usd": _cost(job),
        "agent": job.plan.conditions,
        **_split_data(job.plan),
        "edits": edits,
        "gate": [case.model_dump(mode="json", include={"id", "status", "note"}) for case in grade.gate],
        "warnings": grade.warnings,
    }


def _split_data(plan: ImprovementPlan) -> dict[str, Any]:
    return {
        "for": plan.goal,
        "alpha": plan.alpha,
        "training": [case.id for case in plan.training],
        "held_out": [case.id for case in plan.held_out],
        "earlier_attempts": plan.earlier_attempts,
    }


def outcomes(job: Job) -> list[Outcome]:
    return [Outcome(f"improve, for {job.plan.goal}", job.grade.verdict, answer(job))]


def planned_runs(plan: ImprovementPlan) -> str:
    cases = f"{plural(len(plan.training), 'training case')} and {len(plan.held_out)} held out"
    return f"{cases}, about {plural(plan.agent_runs, 'run')} and at most {plan.most_runs:,}"


def plan_document(plan: ImprovementPlan, forecast: Forecast) -> Document:
    measured = {case.id for case in (*plan.training, *plan.held_out)}
    groups = {
        "Training cases": plan.training,
        "Held-out cases": plan.held_out,
        "Cases that only the gate runs": [case for case in plan.cases if case.id not in measured],
    }
    blocks: list[Block] = [planned.cost(plan, forecast.cost_usd, forecast.basis)]
    for title, cases in groups.items():
        blocks += [Heading(title), Items([*map(shared.label, cases)])] if cases else []
    return Document(f"{plan.name}: {planned_runs(plan)}", [*blocks, *shared.warnings(warnings_of(plan))])


def plan_data(plan: ImprovementPlan, forecast: Forecast) -> dict[str, Any]:
    shown = {"skill", "planned_runs", "max_runs", "estimated_cost_usd", "max_cost_usd"}
    costs = {name: value for name, value in planned.data(plan, forecast.cost_usd).items() if name in shown}
    return {**costs, **_split_data(plan), "warnings": warnings_of(plan)}
