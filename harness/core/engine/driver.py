"""The one loop behind every job: grade, fetch what the grader lacks, and grade again."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, Protocol

from harness.core.engine.job import Job
from harness.core.engine.judge import Judge
from harness.core.grading.evidence import Unsettled
from harness.core.grading.jobs import GradedJob
from harness.core.grading.requests import CommandRequest, Observation, Question, Request, TrialRequest
from harness.core.log.events import Observed
from harness.core.log.runs import Run


class TrialSource(Protocol):
    """Where trials come from: live agents, or a recording. Each call fills or declines every place that it is given."""

    def fill(self, job: Job, requests: Sequence[TrialRequest]) -> None: ...

    def run_commands(self, job: Job, requests: Sequence[CommandRequest]) -> None: ...


@dataclass(frozen=True)
class Sources:
    """Who supplies a job's evidence. A request with no source is declined."""

    trials: TrialSource | None = None
    judge: Judge | None = None
    observers: Mapping[str, Callable[[Any], Any]] = field(default_factory=dict)
    """For each kind of observation, a function from its subject to its JSON value."""
    recordings: Sequence[Run] = ()
    """The jobs that are being graded again, whose answers stand however we word the questions today."""
    fresh: bool = False
    """Whether the judge is asked again what it answered in earlier jobs."""


def run_job(job: Job, sources: Sources) -> GradedJob[Any, Any]:
    """Run a job to its grade. If this is interrupted, the job stays open, and an equal command resumes it."""
    job.judge = sources.judge
    fetched: set[str] = set()
    graded = None
    while graded is None:
        graded = _one_pass(job, sources, fetched)
    plan, grade = graded
    return GradedJob(job.grader, plan, job.finish(job.grader.record(grade)), grade)


def _one_pass(job: Job, sources: Sources, fetched: set[str]) -> tuple[Any, Any] | None:
    """Give the plan and its grade, or else fetch some of what is missing. Nothing of one pass is held in the next."""
    evidence = job.evidence()
    plan = job.grader.read_plan(evidence)
    with suppress(Unsettled):
        grade = job.grader.grade(plan, evidence)
    if not evidence.wanted:
        return plan, grade
    batch = _next_batch(list(evidence.wanted.values()))
    places = {request.place for request in batch}
    if unmet := fetched & places:
        raise RuntimeError(f"a source of evidence neither supplied nor declined {sorted(unmet)}")
    fetched |= places
    _fetch(job, sources, batch)
    return None


def _next_batch(wanted: Sequence[Request]) -> list[Any]:
    """Pick the requests of one kind. Trials go first, so that the judge then gets all its questions at once."""
    kinds = (TrialRequest, CommandRequest, Question, Observation)
    return next(batch for kind in kinds if (batch := [request for request in wanted if isinstance(request, kind)]))


def _fetch(job: Job, sources: Sources, batch: list[Any]) -> None:
    match batch[0]:
        case TrialRequest() if sources.trials:
            sources.trials.fill(job, batch)
        case CommandRequest() if sources.trials:
            sources.trials.run_commands(job, batch)
        case Question():
            from harness.core.engine.answers import answer_all

            answer_all(job, sources.judge, batch, sources.recordings, fresh=sources.fresh)
        case _:
            for request in batch:
                _observe(job, sources, request)


def _observe(job: Job, sources: Sources, request: Request) -> None:
    if isinstance(request, Observation) and request.kind in sources.observers:
        job.append(Observed(place=request.place, value=sources.observers[request.kind](request.about)))
    else:
        last = job.evidence().last_attempt(request.place)
        job.decline(request.place, last.error if last and last.error else "it was not recorded")
