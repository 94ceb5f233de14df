"""A job's grader: a pure function from a plan and its evidence to a grade."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

from pydantic import ValidationError

from harness.core.errors import GraderFailed, HarnessError, NewerRelease
from harness.core.grading.evidence import Evidence
from harness.core.grading.trial import Trial
from harness.core.job_table import JOBS, load_kind
from harness.core.log.events import Frozen, Graded, JobStarted, Verdict
from harness.core.log.runs import Run, unreadable
from harness.core.release import RELEASE


class Grade(Frozen):
    verdict: Verdict

    def summary(self) -> dict[str, Any]:
        """Return the main results as a few short values, for listings and SQL."""
        return {}

    def tables(self) -> dict[str, list[dict[str, Any]]]:
        """Rows for the views `findings` and `case_results`, since SQL can't read a large grade, which is compressed."""
        return {}

    def as_data(self) -> dict[str, Any]:
        """Return the grade as JSON values, to be stored. Equal parts may be one object, so don't change them."""
        return self.model_dump(mode="json")

    def run_verdicts(self) -> dict[str, Verdict]:
        """Return each run's verdict, by place.

        The default collects the grade's parts that have a place and a verdict.
        """
        found: dict[str, Verdict] = {}
        for place, verdict in _placed_verdicts(self):
            found.setdefault(place, verdict)
        return found


def _placed_verdicts(value: object) -> Iterator[tuple[str, Verdict]]:
    parts = vars(value) if isinstance(value, Frozen) else value
    if isinstance(value, Frozen) and {"place", "verdict"} <= vars(value).keys():
        yield vars(value)["place"], vars(value)["verdict"]
    elif isinstance(parts, dict | list | tuple):
        for part in parts.values() if isinstance(parts, dict) else parts:
            yield from _placed_verdicts(part)


P = TypeVar("P", bound=Frozen)
G = TypeVar("G", bound=Grade)


@dataclass(frozen=True)
class Grader(Generic[P, G]):
    name: str
    version: int
    """The grader's version. It rises with each correction, the only thing that may change an old job's decisions."""
    plan: type[P]
    grade: Callable[[P, Evidence], G]
    corrections: Mapping[int, str] = field(default_factory=dict, compare=False)
    """A sentence for each version, saying what it corrected."""
    acts_on_answers: bool = False
    """Whether later runs depend on what a model answered, so that an answer can't be replaced afterwards."""

    def read_plan(self, evidence: Evidence) -> P:
        try:
            return self.plan.model_validate(evidence.started.plan)
        except ValidationError as error:
            raise unreadable(f"the plan of job {evidence.job.id}", "plan", error) from error

    def record(self, grade: G) -> Graded:
        return Graded(
            grader=self.name,
            version=self.version,
            release=RELEASE,
            verdict=grade.verdict,
            summary=grade.summary(),
            tables=grade.tables(),
            run_verdicts=grade.run_verdicts(),
            grade=grade.as_data(),
        )


@dataclass(frozen=True)
class GradedJob(Generic[P, G]):
    """A job with its plan, grade and evidence, which is all that a report needs."""

    grader: Grader[P, G]
    plan: P
    evidence: Evidence
    grade: G

    @property
    def id(self) -> str:
        return self.evidence.job.id


def grader_of(job: Run) -> Grader[Any, Any]:
    name = job.rows[0].as_event(JobStarted).grader
    if name not in JOBS:
        raise NewerRelease(f"job {job.id} is a `{name}` job, which this release can't grade")
    grader: Grader[Any, Any] = load_kind(name).grader
    return grader


def grade_job(job: Run, read: Callable[[str], Run]) -> GradedJob[Any, Any]:
    """Compute a job's grade from its events and those that it cites."""
    grader = grader_of(job)
    evidence = Evidence(job, lambda run_id: Trial(read(run_id)))
    plan = grader.read_plan(evidence)
    try:
        return GradedJob(grader, plan, evidence, grader.grade(plan, evidence))
    except HarnessError:
        raise
    except Exception as error:
        cause = f"the `{grader.name}` grader failed on job {job.id}: {error!r}"
        raise GraderFailed(
            cause, fix="This is a bug in skill-ledger. Please report it, with `harness log export`."
        ) from error
