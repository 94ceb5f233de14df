"""The newest runs, a line each. It reads a few rows of each, so a large log lists as fast as a small one."""

import heapq
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import orjson

from harness.core.log.events import Graded, RunFinished, TrialCited
from harness.core.log.store import Kind, Log

_PAGE = 100


@dataclass(frozen=True)
class Listed:
    run_id: str
    kind: Kind
    started: str
    """For an imported session: its own start, where it shows one."""
    name: str
    runner: str | None
    """The runner of a trial, or None for a job."""
    grader: str | None
    """The grader of a job, or None for a trial."""
    status: str
    verdict: str | None
    """A job's verdict. A trial's own is left for `with_own_verdicts` to fill in."""
    job_id: str | None
    job_verdict: str | None
    """For a trial, these are the id and the verdict of the newest job that graded it."""
    project: str | None = None
    """For an imported session: the folder that it worked in."""


def _starts(log: Log, kind: Kind) -> Iterator[tuple[str, str, Kind, dict[str, Any]]]:
    sql = (
        "SELECT ts, run_id, payload FROM events WHERE seq = 1 AND type = ? AND (ts, run_id) < (?, ?) "
        "ORDER BY ts DESC, run_id DESC LIMIT ?"
    )
    before = ("~", "")
    while page := log.query(sql, (f"{kind}.started", *before, _PAGE)):
        yield from ((ts, run_id, kind, _fields(payload)) for ts, run_id, payload in page)
        before = page[-1][:2]


def _fields(payload: str) -> dict[str, Any]:
    """Parse a payload leniently, so that a damaged run is still listed and can be exported or verified."""
    try:
        fields = orjson.loads(payload)
    except orjson.JSONDecodeError:
        return {}
    return fields if isinstance(fields, dict) else {}


def _ending(log: Log, run_id: str) -> tuple[str, str | None]:
    """A run's status and its own verdict, which are its last two events."""
    last = dict(log.query("SELECT type, payload FROM events WHERE run_id = ? ORDER BY seq DESC LIMIT 2", (run_id,)))
    status = _fields(last.get(RunFinished.TYPE, "")).get("status", "open")
    return status, _fields(last.get(Graded.TYPE, "")).get("verdict")


def status_of(log: Log, run_id: str) -> str:
    return _ending(log, run_id)[0]


def _listed(log: Log, ts: str, run_id: str, kind: Kind, fields: dict[str, Any]) -> Listed:
    status, verdict = _ending(log, run_id)
    job_id, job_verdict = _grading_of(log, run_id) if kind == "trial" else (None, None)
    name = str(fields.get("name", ""))
    runner, project = fields.get("runner"), None
    if runner == "import":
        ts, project = _first_value(log, run_id, "at") or ts, _first_value(log, run_id, "cwd")
    return Listed(run_id, kind, ts, name, runner, fields.get("grader"), status, verdict, job_id, job_verdict, project)


def _first_value(log: Log, run_id: str, name: str) -> str | None:
    """That field of the first of a run's events to have it."""
    value = f"CASE WHEN json_valid(payload) THEN json_extract(payload, '$.{name}') END"
    sql = f"SELECT {value} AS value FROM events WHERE run_id = ? AND typeof(value) = 'text' ORDER BY seq LIMIT 1"
    return next((found for (found,) in log.query(sql, (run_id,))), None)


def _grading_of(log: Log, trial_id: str) -> tuple[str | None, str | None]:
    """The newest job that graded a trial, and its verdict."""
    jobs = ((row.run_id, _ending(log, row.run_id)[1]) for row in log.find(TrialCited, trial_id))
    return next((job for job in jobs if job[1]), (None, None))


def newest_job_of(log: Log, trial_id: str) -> str | None:
    """The newest job that cites a trial, whether or not it has given a grade."""
    return next((row.run_id for row in log.find(TrialCited, trial_id, newest=1)), None)


def current(log: Log, kind: Kind | None) -> Iterator[Listed]:
    """List the runs newest first, leaving out imports that a later import supersedes."""
    kinds: list[Kind] = [kind] if kind else ["trial", "job"]
    superseded: set[str] = set()
    for ts, run_id, its_kind, fields in heapq.merge(*(_starts(log, one) for one in kinds), reverse=True):
        superseded.add(str(fields.get("supersedes")))
        if run_id not in superseded:
            yield _listed(log, ts, run_id, its_kind, fields)
