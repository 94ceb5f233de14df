"""The Python API's way into a log. It only reads: it starts no agent, asks no judge and appends nothing."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

import orjson

from harness.cases.checks import read_checks
from harness.cases.draft import Notes
from harness.cases.grading import run_checks
from harness.cases.unanswerable import skip_unanswerable
from harness.core.errors import BadInput
from harness.core.grading.evidence import Evidence
from harness.core.grading.jobs import GradedJob, grade_job
from harness.core.grading.trial import Trial
from harness.core.log.events import JobStarted, Verdict
from harness.core.log.listing import current
from harness.core.log.runs import Row, Run
from harness.core.log.store import Log
from harness.core.text.jsonio import to_json
from harness.report import jobs as reports
from harness.report.document import Outcome
from harness.report.kind import kind_of
from harness.report.regrading import jobs_of


@dataclass(frozen=True)
class Result:
    """A job's grade, computed anew from the log."""

    job_id: str
    grader: str
    """The kind of job, such as `test` or `audit`."""
    name: str
    verdict: Verdict
    outcomes: Sequence[Outcome] = field(repr=False)
    """What the verdict rests on, as in JUnit XML."""
    data: dict[str, Any] = field(repr=False)
    """What the job's command prints with `--json`."""


@dataclass(frozen=True)
class Change:
    """A case, rule or criterion whose verdict differs between two jobs. The verdict is None in a job that lacks it."""

    name: str
    before: Verdict | None
    after: Verdict | None


def open_log(path: str | os.PathLike[str] | None = None) -> "LogReader":
    """Open a log for reading: by default the one in `HARNESS_DB`, or else `out/harness.db`."""
    return LogReader(Log(Path(path or os.environ.get("HARNESS_DB") or "out/harness.db")))


class LogReader:
    """A log that `open_log` opened for reading. A `run` is an id, the start or the end of one, or `last`."""

    def __init__(self, log: Log) -> None:
        self._log = log

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._log.close()

    def trials(self) -> Iterator[Trial]:
        """Every attempt by an agent, newest first, as in `harness log list`."""
        return (Trial(self._log.read(listed.run_id), loaded={}) for listed in current(self._log, "trial"))

    def trial(self, run: str = "last") -> Trial:
        found = self._log.read(self._log.resolve(run))
        if found.is_job:
            raise BadInput(f"run {found.id} is a job, not a trial", fix="Give it to `grade`.")
        return Trial(found, loaded={})

    def results(self) -> Iterator[Result]:
        """The grade of every finished job, newest first."""
        return (self.grade(listed.run_id) for listed in current(self._log, "job") if listed.verdict)

    def grade(self, run: str = "last") -> Result:
        """The grade of a job, or of the newest job that graded a trial."""
        job = self._graded(run)
        _, outcomes = reports.suite(job)
        data = orjson.loads(to_json(reports.data(job)))
        return Result(job.id, job.grader.name, job.evidence.started.name, job.grade.verdict, outcomes, data)

    def check(self, run: str, assertions: Sequence[Mapping[str, Any]]) -> list[Outcome]:
        """Decide assertions, written as in a cases file, on any trial. One that needs a judge is `error`."""
        listed = [assertions] if isinstance(assertions, Mapping | str) else [*assertions]
        trial, checks = self.trial(run), skip_unanswerable(read_checks(listed, None), Notes(Path()))
        if not checks:
            raise BadInput("there is no assertion to check", fix="Give at least one assertion.")
        if trial.error:
            return [Outcome(check.text, "error", trial.error) for check in checks]
        if trial.stopped:
            return [Outcome(check.text, "fail", f"the run was stopped: {trial.status}") for check in checks]
        start = JobStarted(grader="", key="", plan={}).model_dump_json()
        no_job = Evidence(Run("", [Row("", 1, "", JobStarted.TYPE, start, "")], self._log.blob), self.trial)
        results = run_checks(checks, trial, no_job, "", prompt="", skill_name=trial.started.skill, has_judge=False)
        return [Outcome(result.text, result.verdict, result.reason) for result in results]

    def compare(self, before: str, after: str = "last") -> list[Change]:
        """The verdicts that differ between two jobs. Whether that is noise is for `harness test --compare` to say."""
        old, new = self._graded(before), self._graded(after)
        if old.id == new.id and before != after:
            raise BadInput(f"both runs belong to the job {old.id}", fix="Name two jobs, or a trial of each.")
        if kind_of(old).command != kind_of(new).command:
            cause = f"the jobs are of different kinds: `{old.grader.name}` and `{new.grader.name}`"
            raise BadInput(cause, fix="Name two jobs of one kind.")
        then, now = _verdicts(old), _verdicts(new)
        return [Change(name, then.get(name), now.get(name)) for name in then | now if then.get(name) != now.get(name)]

    def _graded(self, run: str) -> GradedJob[Any, Any]:
        return grade_job(self._log.read(jobs_of(self._log, run)[0]), self._log.read)


def _verdicts(job: GradedJob[Any, Any]) -> dict[str, Verdict]:
    """Return each outcome's verdict. A case's is that of its own runs with the skill, not of any comparison."""
    if case_verdicts := kind_of(job).case_verdicts:
        return case_verdicts(job)
    return {outcome.name: outcome.verdict for outcome in reports.suite(job)[1]}
