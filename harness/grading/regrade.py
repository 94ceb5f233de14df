"""A job's grade as it comes out now, beside the one that was recorded."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

from harness.errors import HarnessError
from harness.events import Graded, Verdict
from harness.grading.jobs import grade_job
from harness.runs import Run
from harness.text.jsonio import to_json


@dataclass(frozen=True, slots=True)
class Regraded:
    job_id: str
    name: str
    grader: str
    outcome: Literal["same", "changed", "unsteady"]
    """`unsteady`: a user's pattern ran out of time on one side. That depends on the machine, so it is no change."""
    recorded_verdict: Verdict
    verdict: Verdict
    run_id: str | None = None
    """The trial that it grades, where there is just one."""
    reason: str | None = None
    grade: dict[str, Any] | None = None


def regrade_job(job: Run, read: Callable[[str], Run], with_grades: bool) -> Regraded | None:
    """None for a job that was never graded. A changed grade comes whole even without `with_grades`."""
    recorded = job.last(Graded)
    if recorded is None:
        return None
    try:
        graded = grade_job(job, read)
    except HarnessError as error:
        return Regraded(job.id, "", recorded.grader, "changed", recorded.verdict, "error", reason=error.cause)
    grade = graded.grade.model_dump(mode="json")
    outcome, reason = _compare(recorded, grade, graded.grader.version, graded.grade.verdict)
    places = list(graded.evidence.citations)
    return Regraded(
        job.id,
        graded.evidence.started.name,
        recorded.grader,
        outcome,
        recorded.verdict,
        graded.grade.verdict,
        graded.evidence.run_id(places[0]) if len(places) == 1 else None,
        reason,
        grade if with_grades or outcome != "same" else None,
    )


def _compare(
    recorded: Graded, grade: dict[str, Any], version: int, verdict: Verdict
) -> tuple[Literal["same", "changed", "unsteady"], str | None]:
    before, after = to_json(recorded.grade), to_json(grade)
    if before == after and recorded.verdict == verdict:
        return "same", None
    from harness.text.patterns import TIMED_OUT

    if before.count(TIMED_OUT.encode()) != after.count(TIMED_OUT.encode()):
        return "unsteady", TIMED_OUT
    corrected = f" (grader version {recorded.version}, now {version})" if version != recorded.version else ""
    return "changed", f"differs at {_first_difference(recorded.grade, grade) or 'verdict'}{corrected}"


def _first_difference(before: Any, after: Any) -> str:
    if isinstance(before, list) and isinstance(after, list):
        before, after = dict(enumerate(before)), dict(enumerate(after))
    if isinstance(before, dict) and isinstance(after, dict):
        for key in {**before, **after}:
            if key not in before or key not in after or before[key] != after[key]:
                return f"{key}.{_first_difference(before.get(key), after.get(key))}".rstrip(".")
    return ""
