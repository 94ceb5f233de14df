"""A loop's report, and the files that it leaves: one for each iteration, a summary and the whole diff."""

from collections.abc import Iterator
from typing import Any

from harness.grading.jobs import GradedJob
from harness.grading.loop.model import Iteration, LoopGrade, LoopPlan, Output
from harness.reports.document import (
    Block,
    Cell,
    Code,
    Document,
    Heading,
    Items,
    Outcome,
    Paragraph,
    Report,
    Span,
    Table,
    Tone,
)
from harness.reports.markdown import markdown
from harness.text.jsonio import to_json

Job = GradedJob[LoopPlan, LoopGrade]

_TONES: dict[str, Tone] = {"PASS": "good", "DEGRADED": "warn", "FAIL": "bad"}
_REVIEW = "Have a person review the last failures and the diff."
_ADVICE = {
    "held_out_failed": [
        "Rewrite the criteria: they were met on the seen inputs without the skill getting better at its job.",
        _REVIEW,
    ],
    "time": ["Give it more minutes (--max-minutes), or a smaller scope: fewer inputs or criteria.", _REVIEW],
    "budget": ["Give it more money (--max-cost), or a smaller scope: fewer inputs or criteria.", _REVIEW],
}
_USUAL_ADVICE = [_REVIEW, "Give the skill a smaller scope.", "Rewrite the skill, if small patches keep missing."]


def _advice(grade: LoopGrade) -> list[str]:
    return _ADVICE.get(grade.ending, _USUAL_ADVICE) if grade.verdict == "fail" else []


def _score_cell(job: Job, outputs: tuple[Output, ...], criterion: str) -> Span:
    failed = [output for output in outputs if output.marks[criterion].verdict != "pass"]
    score = "PASS" if not failed else "FAIL" if len(failed) == len(outputs) else "DEGRADED"
    return Span(score, _TONES[score], job.evidence.run_id((failed or outputs)[0].place))


def _scores(job: Job) -> Table:
    columns = {str(iteration.number): iteration.outputs for iteration in job.grade.iterations}
    columns |= {"held out": (job.grade.held_out,)} if job.grade.held_out else {}
    rows: list[list[Cell]] = [
        [criterion.id, *(_score_cell(job, outputs, criterion.id) for outputs in columns.values())]
        for criterion in job.plan.criteria
    ]
    return Table(["criterion / iteration", *columns], rows)


def _story(iteration: Iteration) -> Iterator[Block]:
    if iteration.reverted:
        yield Paragraph(Span(f"Regression: the last patch broke {', '.join(iteration.reverted)}. Reverted.", "bad"))
    if found := iteration.diagnosis:
        yield Paragraph(f"{found.criterion}: {found.cause.replace('_', ' ')}. {found.explanation}")
    if iteration.refused:
        yield Items([Span(f"A patch was refused, as {patch.refusal}", "warn") for patch in iteration.refused])
    if iteration.patch:
        yield from (Paragraph(f"Patch: {iteration.patch.reason}"), Code(iteration.patch.diff, "diff"))


def _outcome(job: Job) -> Iterator[Block]:
    grade = job.grade
    if grade.unmet:
        items = [
            Span(
                f"{unmet.criterion} ({unmet.description}) {'passed earlier' if unmet.ever_passed else 'never passed'}. "
                f"Last failure{f', on {unmet.input}' if unmet.input else ''}: {unmet.last_failure}",
                run_id=job.evidence.run_id(unmet.place) if unmet.place else None,
            )
            for unmet in grade.unmet
        ]
        yield from (Heading("Unmet criteria"), Items(items, numbered=True))
    if grade.verdict != "error" or grade.diff:
        yield Heading("Diff from the original")
        yield Code(grade.diff, "diff") if grade.diff else Paragraph("None.")
    yield Paragraph(grade.applied or "Your SKILL.md is untouched.")
    if advice := _advice(grade):
        yield from (Heading("Advice"), Items(advice))


def document(job: Job) -> Document:
    grade, plan = job.grade, job.plan
    blocks: list[Block] = [Paragraph(f"Inputs: {', '.join(plan.inputs)}. Held out: {plan.held_out or 'none'}.")]
    if grade.target_changes:
        told = "The agents changed the target:" if plan.write_target else "The target changed while the loop ran:"
        blocks += [Paragraph(Span(told, None if plan.write_target else "bad")), Items(grade.target_changes)]
    if grade.iterations:
        blocks += [Heading("Scores"), _scores(job)]
    for iteration in grade.iterations:
        if story := list(_story(iteration)):
            blocks += [Heading(f"Iteration {iteration.number}"), *story]
    return Document(f"{job.evidence.started.name}: {grade.reason}", [*blocks, *_outcome(job)], grade.verdict)


def _output_data(job: Job, output: Output) -> dict[str, Any]:
    return {"run_id": job.evidence.run_id(output.place), **output.model_dump(exclude={"place"})}


def _iteration_data(job: Job, iteration: Iteration) -> dict[str, Any]:
    return {
        "iteration": iteration.number,
        "inputs": list(job.plan.inputs),
        "outputs": [_output_data(job, output) for output in iteration.outputs],
        **iteration.model_dump(mode="json", include={"scores", "reverted", "diagnosis", "refused"}),
        "patch": iteration.patch.diff if iteration.patch else None,
        "reason": iteration.patch.reason if iteration.patch else None,
    }


def data(job: Job) -> dict[str, Any]:
    grade = job.grade
    return {
        "skill": job.evidence.started.name,
        **grade.model_dump(mode="json", include={"ending", "reason", "diff", "applied", "target_changes"}),
        "iterations": [_iteration_data(job, iteration) for iteration in grade.iterations],
        "held_out": _output_data(job, grade.held_out) if grade.held_out else None,
        "unmet": [unmet.model_dump(exclude={"place"}) for unmet in grade.unmet],
        "advice": _advice(grade),
    }


def outcomes(job: Job) -> list[Outcome]:
    if job.grade.verdict == "error":
        return [Outcome(criterion.id, "error", job.grade.reason) for criterion in job.plan.criteria]
    failures = {unmet.criterion: unmet.last_failure for unmet in job.grade.unmet}
    return [Outcome(c.id, "fail" if c.id in failures else "pass", failures.get(c.id, "")) for c in job.plan.criteria]


def files(job: Job) -> dict[str, bytes]:
    made = {
        f"iteration-{iteration.number}.json": to_json(_iteration_data(job, iteration), indent=True) + b"\n"
        for iteration in job.grade.iterations
    }
    texts = {
        "SUMMARY.md": markdown(document(job)),
        "SKILL.diff": job.grade.diff,
        "SKILL.final.md": job.grade.skill_text,
    }
    made |= {name: text.encode() for name, text in texts.items()}
    return {f"{job.evidence.started.name}/{name}": content for name, content in made.items()}


REPORT = Report(document, data, outcomes, files)
