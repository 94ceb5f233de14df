"""The report of a test: its cases, and for an A/B what the skill changed."""

from typing import Any

from harness.core.grading.jobs import GradedJob
from harness.jobs.test import ab_report as ab
from harness.jobs.test import differences_report
from harness.report.document import Block, Cell, Document, Heading, Items, Outcome, Paragraph, Table
from harness.suite.grading.causes import Cause, find_causes
from harness.suite.grading.job import SuiteGrade
from harness.suite.grading.plan import SuitePlan
from harness.suite.grading.results import CaseStatus, RunResult, Tally, runs_of
from harness.suite.report import causes, parts, transcripts
from harness.suite.report.headline import cases_that, lost_runs, scope

Job = GradedJob[SuitePlan, SuiteGrade]


def _assertions(tally: Tally | None) -> str:
    verdicts = [c.verdict for run in runs_of([tally]) for c in run.checks if c.scored and c.verdict != "error"]
    return f"{verdicts.count('pass')} of {len(verdicts)}" if verdicts else ""


def _cases(job: Job) -> Table:
    rows: list[list[Cell]] = []
    for case, result in zip(job.plan.cases, job.grade.cases, strict=True):
        arms = [result.without_skill, result.with_skill] if job.grade.ab else [result.with_skill]
        counts = [cell for tally in arms for cell in (parts.k_of_n(tally, job.evidence), _assertions(tally))]
        rows.append([parts.label(case), parts.status(result.status), *counts])
    names = ["Runs without", "Checks", "Runs with", "Checks"] if job.grade.ab else ["Runs passed", "Checks passed"]
    return Table(["Case", "Status", *names], rows, range(2, 2 + len(names)))


def _with_status(job: Job, status: CaseStatus) -> list[str]:
    return [case.id for case in job.grade.cases if case.status == status]


def _runs(job: Job) -> list[RunResult]:
    return runs_of(tally for case in job.grade.cases for tally in (case.with_skill, case.without_skill))


def _causes(job: Job) -> list[Cause]:
    runs = {case.id: case.with_skill.runs for case in job.grade.cases if case.status != "PASS"}
    return find_causes(job.plan, runs, job.evidence) if job.grade.verdict != "pass" else []


def answer(job: Job) -> str:
    """What the test found, and what it did not see, in one line."""
    passed, picked = len(_with_status(job, "PASS")), scope(job.plan)
    if job.grade.ab:
        found = f"{ab.finding(job.grade.ab, job.grade.verdict, job.plan.noun)}, on {picked}"
    elif job.grade.cases and not (passed or _with_status(job, "FAIL") or job.plan.left_out):
        found = ""  # "0 of 3 cases passed" would blame the skill for runs that broke or were skipped
    else:
        found = f"{picked} ran, and {passed} passed" if job.plan.left_out else f"{passed} of {picked} passed"
    clauses = [
        found,
        *differences_report.rounds_clause(job.grade.rounds, job.grade.decided),
        *differences_report.token_clauses(job.grade.ab.differences if job.grade.ab else {}),
        *map(causes.what_happened, _causes(job)[:1]),
        *cases_that(_with_status(job, "ERROR"), "has no verdict", "have no verdict"),
        *cases_that(_with_status(job, "SKIPPED"), "was skipped", "were skipped"),
        *lost_runs(_runs(job), job.evidence),
        *transcripts.gaps(job.plan.transcript_sets),
    ]
    return "; ".join(filter(None, clauses))


def recommendation(job: Job) -> str:
    grade, found = job.grade, _causes(job)
    if not grade.cases:
        return "Write cases for the skill: `harness init` starts a file."
    if found:
        blamed = causes.unexplained(_with_status(job, "FAIL"), found)
        rest = f"The {job.plan.noun} itself fails {', '.join(blamed)}." if blamed else "Then run it again."
        return f"{causes.advice(found[0])} {rest}"
    if grade.verdict == "error" and (advice := transcripts.advice(job.plan)):
        return advice
    if grade.verdict == "error" and any(run.gap for run in _runs(job)):
        return parts.no_verdict(_runs(job))
    if grade.rounds and grade.verdict == "inconclusive" and not grade.decided:
        return differences_report.undecided_advice(grade.rounds)
    if grade.ab and grade.verdict == "inconclusive" and not grade.rounds:
        advice = ab.recommendation(grade.ab, job.plan.noun)
        return f"{advice} --depth decisive goes on from these runs until it is settled."
    if grade.ab:
        return ab.recommendation(grade.ab, job.plan.noun)
    if failing := _with_status(job, "FAIL"):
        return f"Revise the {job.plan.noun}: it fails {', '.join(failing)}."
    if job.plan.left_out:
        return f"Only {scope(job.plan)} ran, and none of those fails. Run the others before you approve."
    return "Approve: every case passes."


def document(job: Job) -> Document:
    grade, evidence = job.grade, job.evidence
    setting = parts.setting("A/B" if grade.ab else "cases", job.plan, evidence)
    if grade.stale and grade.verdict == "error":
        arms = {case.id: runs_of([case.with_skill, case.without_skill]) for case in grade.cases}
        return parts.stale_document(job.plan, setting, arms)
    without = runs_of(case.without_skill for case in grade.cases)
    with_skill = runs_of(case.with_skill for case in grade.cases)
    failures = [span for case in grade.cases for span in parts.failures(case.id, case.with_skill, evidence)]
    blocks: list[Block] = [*causes.blocks(_causes(job), evidence), setting, _cases(job)]
    if failures:
        blocks += [Heading("Failed checks"), Items(failures)]
    blocks += [*parts.errors([*with_skill, *without], evidence), *transcripts.blocks(job.plan.transcript_sets)]
    if grade.ab:
        paired = runs_of(case.with_skill for case in grade.cases if case.without_skill)
        blocks += ab.blocks(grade.ab, job.plan, without, paired)
    blocks += [
        *parts.triggers(grade.triggers),
        *parts.health(job.plan, evidence, with_skill),
        *parts.warnings(grade.warnings),
    ]
    blocks += [Heading("Recommendation"), Paragraph(recommendation(job))]
    if failures:
        blocks.append(Paragraph("To see each run step by step, use `harness report`."))
    blocks += parts.spending([*without, *with_skill])
    return Document(f"{job.plan.name}: {answer(job)}", blocks, grade.verdict)


def data(job: Job) -> dict[str, Any]:
    cases = [
        {
            "id": case.id,
            "status": case.status,
            "with_skill": parts.tally_data(case.with_skill, job.evidence),
            "without_skill": parts.tally_data(case.without_skill, job.evidence),
        }
        for case in job.grade.cases
    ]
    return {
        "skill": job.plan.name,
        "mode": "ab" if job.grade.ab else "cases",
        "headline": answer(job),
        "causes": causes.data(_causes(job)),
        "recommendation": recommendation(job),
        "lint_score": job.plan.lint_score,
        "agent": job.plan.conditions,
        "depth": job.plan.depth,
        **job.grade.model_dump(mode="json", exclude={"verdict", "cases"}),
        "cases": cases,
        **transcripts.data(job.plan.transcript_sets),
    }


def outcomes(job: Job) -> list[Outcome]:
    """What the verdict rests on: an A/B's requirements, or else the cases. A case with no verdict is always there."""
    found = [Outcome(one.name, one.verdict, one.reason) for one in job.grade.ab.requirements] if job.grade.ab else []
    for case in job.grade.cases:
        tally = case.with_skill
        if not job.grade.ab or tally.verdict == "error":
            found.append(Outcome(case.id, tally.verdict, tally.reason, tally.skipped))
        found += parts.skipped_checks(case.id, tally)
    return found
