"""A loop's report, and the files that it leaves: one for each iteration, a summary and the whole diff."""

from collections.abc import Iterator
from typing import Any

from harness.core.grading.jobs import GradedJob
from harness.core.log.snapshot import Snapshot
from harness.core.text.jsonio import to_json
from harness.core.text.secrets import MARKER
from harness.jobs.loop.grading.measure import score
from harness.jobs.loop.grading.model import Iteration, LoopGrade, LoopOutput, LoopPlan, UnmetCriterion
from harness.report.document import (
    Block,
    Cell,
    Code,
    Document,
    Heading,
    Items,
    Outcome,
    Paragraph,
    Span,
    Table,
    Tone,
)
from harness.report.markdown import markdown
from harness.report.numbers import dollars, plural
from harness.report.patches import patch, patch_notes
from harness.suite.grading.edits import with_text
from harness.suite.report import parts

Job = GradedJob[LoopPlan, LoopGrade]

_TONES: dict[str, Tone] = {"PASS": "good", "DEGRADED": "warn", "FAIL": "bad"}
_AFTER_ENDING = {
    "valid": "Keep the skill as it is.",
    "fixed": "Use the patched skill.",
    "error": "Fix the error and run the loop again. An error says nothing about the skill.",
    "held_out_failed": "Rewrite the criteria: they were met on the seen inputs without the skill getting better.",
    "time": "Give it more minutes (--max-minutes).",
    "budget": "Give it more money (--max-cost).",
}


def planned_runs(plan: LoopPlan) -> str:
    return f"at most {plan.agent_runs} runs, retries aside, and {plan.max_minutes:g} minutes\n{_inputs(plan)}"


def _inputs(plan: LoopPlan) -> str:
    return f"Inputs: {', '.join(plan.inputs)}. Held out: {plan.held_out or 'none'}."


def dry_run(name: str, plan: LoopPlan, cost_of_a_run: float | None, basis: str) -> tuple[Document, dict[str, Any]]:
    """The plan of a loop that has not run, as a document and as JSON."""
    fewest = len(plan.inputs)
    if cost_of_a_run is None:
        least, most, cost = None, None, f"The cost is unknown: {basis}."
    else:
        least, most = cost_of_a_run * fewest, cost_of_a_run * plan.agent_runs
        cost = f"The runs may cost from about {dollars(least)} to {dollars(most)}, {basis}."
    deciders = {one.id: "judge" if any(check.needs_judge for check in one.checks) else "code" for one in plan.criteria}
    criteria = Items([f"{one.id} ({deciders[one.id]}): {one.description}" for one in plan.criteria])
    blocks = [Paragraph(cost), Paragraph(_inputs(plan)), Heading("Criteria"), criteria, *parts.warnings(plan.notes)]
    fields = {
        "skill": name,
        "planned_runs": plan.agent_runs,
        "estimated_cost_usd": least,
        "most_cost_usd": most,
        **plan.model_dump(mode="json", include={"inputs", "held_out", "criteria"}),
        "warnings": list(plan.notes),
    }
    return Document(f"{name}: {fewest} to {plural(plan.agent_runs, 'run')}", blocks), fields


def recommendation(grade: LoopGrade) -> str:
    """The one thing to do next, going by how the loop ended and how far its patches got."""
    if grade.ending in _AFTER_ENDING:
        return _AFTER_ENDING[grade.ending]
    if not grade.unmet:
        return (
            "Give it more iterations (--max-iterations): the last one met every criterion, but it takes two in a row."
        )
    unmet = [one.criterion for one in grade.unmet]
    causes = {one.diagnosis.criterion: one.diagnosis.cause for one in grade.iterations if one.diagnosis}
    is_partly_met = any(one.passes(name) for one in grade.iterations for name in unmet if not one.reverted)
    was_patched = any(one.patch for one in grade.iterations)
    if any(causes.get(name) == "unsuited_target" for name in unmet):
        return "Give the skill a smaller scope: the patcher found that it does not suit this target."
    if is_partly_met and not any(one.ever_passed for one in grade.unmet):
        return "Give the skill a smaller scope: it meets the remaining criteria on some inputs only."
    if was_patched and len(unmet) == len(grade.iterations[0].scores) and not is_partly_met:
        return "Rewrite the skill: it meets no criterion on any input, and small patches did not change that."
    return "Have a person review the last failures and the diff."


def _gist(job: Job) -> str:
    """Say whether the skill meets its criteria, and why the loop stopped."""
    grade = job.grade
    if grade.ending == "valid":
        return "the skill meets every criterion as it is"
    if grade.ending == "fixed":
        held_out = "on a held-out input too" if grade.held_out else "but there was no input to hold out"
        return f"the patched skill meets every criterion, {held_out}"
    if grade.verdict == "error":
        return f"there is no verdict: {grade.reason}"
    if grade.unmet and grade.ending != "held_out_failed":
        return f"{len(grade.unmet)} of {len(job.plan.criteria)} criteria not met: {grade.reason}"
    return grade.reason


def _score_cell(job: Job, outputs: tuple[LoopOutput, ...], criterion: str) -> Span:
    shown = next((output for output in outputs if not output.meets(criterion)), outputs[0])
    text = score(outputs, criterion)
    return Span(text, _TONES[text], job.evidence.run_id(shown.place))


def _scores(job: Job) -> Table:
    columns = {str(iteration.number): iteration.outputs for iteration in job.grade.iterations}
    if job.grade.held_out:
        columns["Held out"] = (job.grade.held_out,)
    rows: list[list[Cell]] = [
        [criterion.id, *(_score_cell(job, outputs, criterion.id) for outputs in columns.values())]
        for criterion in job.plan.criteria
    ]
    return Table(["Criterion / iteration", *columns], rows)


def _iteration_blocks(iteration: Iteration) -> Iterator[Block]:
    if iteration.reverted:
        yield Paragraph(Span(f"Regression: the last patch broke {', '.join(iteration.reverted)}. Reverted.", "bad"))
    if found := iteration.diagnosis:
        yield Paragraph(f"{found.criterion}: {found.cause.replace('_', ' ')}. {found.explanation}")
    if iteration.refused:
        yield Items([Span(f"A patch was refused because {patch.refusal}", "warn") for patch in iteration.refused])
    if iteration.patch:
        yield from (Paragraph(f"Patch: {iteration.patch.reason}"), Code(iteration.patch.diff, "diff"))


def _unmet(job: Job, unmet: UnmetCriterion) -> Span:
    history = "passed earlier" if unmet.ever_passed else "never passed"
    text = f"{unmet.criterion} ({unmet.description}) {history}"
    if unmet.place is None:
        return Span(f"{text}: {unmet.last_failure}")
    return Span(
        f"{text}. Last failure, on {unmet.input}: {unmet.last_failure}", run_id=job.evidence.run_id(unmet.place)
    )


def _sides(job: Job) -> tuple[Snapshot, Snapshot]:
    """The original skill, and the loop's last version."""
    original = job.evidence.snapshot(job.plan.skill)
    return original, with_text(original, job.grade.skill_text)


def _ending(job: Job) -> Iterator[Block]:
    grade = job.grade
    if grade.unmet:
        yield from (Heading("Unmet criteria"), Items([_unmet(job, one) for one in grade.unmet], numbered=True))
    if grade.diff:
        yield from (Heading("Diff from the original"), Code(grade.diff, "diff"))
    yield Paragraph(grade.applied or "Your SKILL.md is untouched.")
    if grade.diff:
        yield Paragraph("The loop's last version is SKILL.final.md, beside SUMMARY.md.")
        if MARKER.search(grade.skill_text):
            yield Paragraph(Span("Its secrets are masked, so use SKILL.diff, and don't copy it over yours.", "warn"))
        yield from (Paragraph(Span(note, "warn")) for note in patch_notes(*_sides(job)))
    yield from (Heading("Recommendation"), Paragraph(recommendation(grade)))


def document(job: Job) -> Document:
    grade, plan = job.grade, job.plan
    blocks: list[Block] = [parts.setting("loop", plan, job.evidence), Paragraph(_inputs(plan))]
    if grade.target_changes:
        told = "The agents changed the target:" if plan.write_target else "The target changed while the loop ran:"
        blocks += [Paragraph(Span(told, None if plan.write_target else "bad")), Items(grade.target_changes)]
    if grade.iterations:
        blocks += [Heading("Scores"), _scores(job)]
    for iteration in grade.iterations:
        if details := list(_iteration_blocks(iteration)):
            blocks += [Heading(f"Iteration {iteration.number}"), *details]
    blocks += [*parts.warnings(grade.warnings), *_ending(job)]
    return Document(f"{job.evidence.started.name}: {_gist(job)}", blocks, grade.verdict)


def _output_data(job: Job, output: LoopOutput) -> dict[str, Any]:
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
        "agent": job.plan.conditions,
        **grade.model_dump(mode="json", include={"ending", "reason", "diff", "applied", "target_changes", "warnings"}),
        "iterations": [_iteration_data(job, iteration) for iteration in grade.iterations],
        "held_out": _output_data(job, grade.held_out) if grade.held_out else None,
        "unmet": [unmet.model_dump(exclude={"place"}) for unmet in grade.unmet],
        "recommendation": recommendation(grade),
        "advice": [recommendation(grade)] if grade.verdict == "fail" else [],
    }


def outcomes(job: Job) -> list[Outcome]:
    if job.grade.verdict == "error":
        return [Outcome(criterion.id, "error", job.grade.reason) for criterion in job.plan.criteria]
    failures = {unmet.criterion: unmet.last_failure for unmet in job.grade.unmet}
    return [Outcome(c.id, "fail" if c.id in failures else "pass", failures.get(c.id, "")) for c in job.plan.criteria]


def files(job: Job) -> dict[str, bytes]:
    """The result files by path, with the report first."""
    made = {
        "SUMMARY.md": markdown(document(job)).encode(),
        "SKILL.diff": patch(*_sides(job)) if job.grade.diff else b"",
        "SKILL.final.md": job.grade.skill_text.encode(),
    }
    for iteration in job.grade.iterations:
        made[f"iteration-{iteration.number}.json"] = to_json(_iteration_data(job, iteration), indent=True) + b"\n"
    return {f"{job.evidence.started.name}/{name}": content for name, content in made.items()}
