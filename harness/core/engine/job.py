"""An open job: the one place that adds evidence to it, and that knows what it has spent."""

import os
import socket
import threading
import time
from collections.abc import Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import suppress
from typing import Any, Literal

import psutil

from harness.core.engine.judge import Judge
from harness.core.engine.workers import Share
from harness.core.grading.evidence import Evidence
from harness.core.grading.jobs import Grader
from harness.core.grading.trial import Trial
from harness.core.grading.trial_cache import TrialCache
from harness.core.log.events import (
    Answered,
    Declined,
    Event,
    Frozen,
    Graded,
    JobAttached,
    JobStarted,
    RunFinished,
    TrialCited,
)
from harness.core.log.runs import Run
from harness.core.log.snapshot import Snapshot
from harness.core.log.store import Log
from harness.core.text.jsonio import digest

Cause = Literal["error", "budget", "time", "stale"]


def _process_name(process: psutil.Process) -> str:
    """Name a process by its id and start time, since ids are reused. The host's name stays out of the log."""
    return f"{digest(socket.gethostname())[:8]}:{process.pid}:{process.create_time() - psutil.boot_time():.1f}"


def _is_running(name: str) -> bool:
    with suppress(psutil.Error, ValueError, IndexError, OverflowError):
        process = psutil.Process(int(name.split(":")[1]))
        return process.status() != psutil.STATUS_ZOMBIE and _process_name(process) == name
    return False


class Job:
    def __init__(self, log: Log, run_id: str, grader: Grader[Any, Any], *, resumed: bool) -> None:
        self.log, self.id, self.grader, self.resumed = log, run_id, grader, resumed
        self.max_cost: float | None = None
        """Dollars, over the whole job and its peers. Once they are spent, nothing new starts."""
        self.peers: Sequence[Job] = [self]
        """The jobs that share `max_cost`, with this one among them."""
        self.share: Share | None = None
        """The job's share of a worker pool that several jobs use, or None if it has its own."""
        self.deadline: float | None = None
        """The time, on `time.monotonic`'s clock, at which whatever is still running is stopped."""
        self.judge: Judge | None = None
        """Who answers the job's questions, and plays the user and the mocks within its trials."""
        self.agent_runs = 0
        """The number of agent runs that this process has started."""
        self.spent = 0.0
        self.cited: set[str] = set()
        self.trial = TrialCache(lambda run: log.readable().read(run), lambda blob: log.readable().blob(blob))
        """Reads a finished trial by its id, also for a report that is drawn after the log is closed."""
        self._lock = threading.Lock()
        if resumed:
            run = log.read(run_id)
            self.spent = sum(answer.cost_usd or 0 for answer in run.all(Answered))
            for cited in run.all(TrialCited):
                self._count(cited)

    @classmethod
    def open(
        cls,
        log: Log,
        grader: Grader[Any, Any],
        plan: Frozen,
        *,
        name: str,
        snapshots: Sequence[Snapshot] = (),
        conditions: Any = None,
        resume: bool = True,
    ) -> "Job":
        """Resume the unfinished job with an equal plan whose process is gone, or else start one.

        `conditions` is whatever else must be equal for that, such as the agent and the judge. The plan refers to each
        snapshot by `log.masked(snapshot).id`.
        """
        fields = plan.model_dump(mode="json")
        key = digest([grader.name, fields, conditions])
        attached = JobAttached(process=_process_name(psutil.Process(os.getpid())))
        with log.transaction():
            for row in log.find(JobStarted, key)[:20] if resume else ():
                earlier = log.read(row.run_id)
                holder = earlier.last(JobAttached)
                if earlier.finished is None and holder and not _is_running(holder.process):
                    log.append(earlier.id, attached)
                    return cls(log, earlier.id, grader, resumed=True)
            stored = {event.key: event for event in map(log.put_snapshot, snapshots)}
            started = JobStarted(grader=grader.name, name=name, key=key, plan=fields)
            return cls(log, log.start(started, attached, *stored.values()), grader, resumed=False)

    def evidence(self, *, final: bool = False) -> Evidence:
        return Evidence(self.log.read(self.id), self.trial, final=final)

    def append(self, *events: Event) -> None:
        self.log.append(self.id, *events)
        with self._lock:
            self.spent += sum(event.cost_usd or 0 for event in events if isinstance(event, Answered))

    def finish(self, graded: Graded) -> Evidence:
        """Append the grade, and give the finished job's evidence. A grade can be large, so it is not read back."""
        last = self.log.append(self.id, graded, RunFinished(status="completed"))
        earlier = self.log.rows("run_id = ? AND seq < ? ORDER BY seq", (self.id, last[0].seq))
        return Evidence(Run(self.id, [*earlier, *last], self.log.blob), self.trial)

    def cite(self, place: str, run_id: str, *, reused: bool = False) -> None:
        """Record a finished trial as an attempt at a place."""
        trial = self.trial(run_id)
        cited = TrialCited(place=place, key=run_id, hash=trial.run.head, reused=reused)
        self.append(cited)
        self._count(cited, trial)

    def _count(self, cited: TrialCited, trial: Trial | None = None) -> None:
        with self._lock:
            self.cited.add(cited.key)
            if not cited.reused:
                trial = trial or self.trial(cited.key)
                self.spent += (trial.cost_usd or 0) + sum(answer.cost_usd or 0 for answer in trial.run.all(Answered))

    def decline(self, place: str, reason: str, cause: Cause = "error") -> None:
        self.append(Declined(place=place, reason=reason, cause=cause))

    @property
    def seconds_left(self) -> float | None:
        return None if self.deadline is None else max(0.0, self.deadline - time.monotonic())

    def threads(self, size: int) -> Executor:
        """Where the job's tasks run: on the shared workers, or else on `size` threads of its own."""
        return self.share or ThreadPoolExecutor(size)

    @property
    def is_interrupted(self) -> bool:
        """Whether the command was interrupted while this job ran on a thread that gets no signals."""
        return self.share is not None and self.share.workers.stopped.is_set()

    @property
    def is_out_of_money(self) -> bool:
        return self.max_cost is not None and sum(job.spent for job in self.peers) >= self.max_cost

    def decline_if_exhausted(self, place: str) -> bool:
        """Decline a place if the money or the time has run out, and say whether it was."""
        if self.is_out_of_money:
            self.decline(place, f"the budget of ${self.max_cost:g} is spent", "budget")
        elif self.seconds_left == 0:
            self.decline(place, "the time limit is reached", "time")
        else:
            return False
        return True
