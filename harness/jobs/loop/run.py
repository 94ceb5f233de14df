"""Plans a loop and runs it, and does for it the few things that touch the user's files."""

import os
import time
from collections.abc import Callable, Mapping
from datetime import datetime
from typing import Any

from harness.agents.cases_folder import SuiteFiles
from harness.agents.options import AgentOptions
from harness.core.engine.job import Job
from harness.core.errors import BadInput
from harness.core.log.events import JobAttached, Observed
from harness.core.log.store import Log
from harness.core.skill import SKILL_FILE
from harness.core.text.secrets import Masker
from harness.jobs.loop.grading.job import GRADER
from harness.jobs.loop.grading.model import LoopPlan
from harness.jobs.loop.report import dry_run, planned_runs
from harness.jobs.loop.subject import LoopOptions, LoopSubject
from harness.judges.options import JudgeOptions
from harness.report.document import Document
from harness.suite.dry_run import cost_of_a_run
from harness.suite.finished import FinishedJob
from harness.suite.options import REPLAY
from harness.suite.tester import JobOutcome, Tester

_STALE = "stale: no recorded run fits, as after an edit to the skill or the target. Run the loop with --record."


class PreviousLoop(FinishedJob[LoopPlan]):
    GRADERS = (GRADER.name,)
    DESCRIPTION = "loop"
    WRITTEN_BY = "`harness loop --record`"


def forecast(options: LoopOptions, agent: AgentOptions, judge: JudgeOptions) -> tuple[Document, dict[str, Any]]:
    """The plan and what it may cost, as a document and as JSON. It starts and writes nothing."""
    subject = LoopSubject.read(options)
    plan = subject.plan(Masker(os.environ), judged=judge.name != "none", conditions={})
    return dry_run(subject.skill.name, plan, *cost_of_a_run(subject.skill.name, options.db, agent))


def run_loop(
    options: LoopOptions,
    agent: AgentOptions,
    judge: JudgeOptions,
    say: Callable[[str], None],
    go_on: Callable[[], bool | None],
) -> JobOutcome:
    """Run a loop to its end. `go_on` asks the user whether to go on, and gives None if nobody is there."""
    subject = LoopSubject.read(options)
    name, needs_judge = subject.skill.name, any(check.needs_judge for one in subject.criteria for check in one.checks)
    if judge.name == "none" and needs_judge and agent.runner != REPLAY:
        raise BadInput("a criterion without assertions needs a judge", fix="Add assertions, or choose a --judge.")

    with Log(options.db, write=True) as log:
        tester = Tester(log, options, agent, say)
        recorded = tester.replay_from(PreviousLoop, subject.recording, name)
        if not options.write_target:
            tester.suite = SuiteFiles([*subject.criteria_files, subject.recording, options.out_dir])
        judged = tester.choose_judge(judge)
        with tester.agent_ready(subject.root if options.write_target else None) as conditions:
            plan = subject.plan(log.masker, recorded.plan if recorded else None, judged=judged, conditions=conditions)
            tester.announce(f"{name}: {planned_runs(plan)}", plan.notes)
            job = tester.open(GRADER, plan, name, [subject.skill, subject.target])
            job.deadline = time.monotonic() + options.max_minutes * 60 - _active_seconds(job)
            observers = _replayed(recorded) if tester.is_replay else _live(subject, log.masker, go_on)
            graded = tester.run(job, tester.trials(_STALE), observers)
        for stale in (options.out_dir / name).glob("iteration-*.json"):
            stale.unlink()
        has_runs = graded.grade.ending not in ("time", "budget", "error")
        return tester.finish(job, graded, recording=subject.recording, has_runs=has_runs, results=["report"])


def _live(subject: LoopSubject, masker: Masker, go_on: Callable[[], bool | None]) -> Mapping[str, Callable[[Any], Any]]:
    def apply(text: str) -> str:
        if not subject.options.apply:
            return f"Your {SKILL_FILE} is untouched, as --no-apply asks."
        if subject.users_file.replace_if_unchanged(masker.reveal(text)):
            return f"Your {SKILL_FILE} was replaced by the patched one."
        return f"Your {SKILL_FILE} was edited while the loop ran, so it was not replaced. Apply the diff by hand."

    return {"go-on": lambda _: go_on(), "target": lambda _: subject.tripwire.changes(), "apply": apply}


def _replayed(recorded: PreviousLoop | None) -> Mapping[str, Callable[[Any], Any]]:
    """A replay repeats the user's recorded answers. It never writes the skill, as a stranger may have made it."""
    seen = {event.place: event.value for event in recorded.evidence.job.all(Observed)} if recorded else {}
    return {"go-on": seen.get, "apply": lambda _: f"Your {SKILL_FILE} is untouched, as this is a replay."}


def _active_seconds(job: Job) -> float:
    """Sum the time that processes spent on the job, from each one's arrival to its last event."""
    log = job.log
    moments = [(row.ts, row.type == JobAttached.TYPE) for row in log.read(job.id).rows[1:]]
    moments += [(head.ts, False) for run_id in log.run_ids("trial", job=job.id) if (head := log.head(run_id))]
    total, previous = 0.0, None
    for ts, arrival in sorted(moments, key=lambda moment: (moment[0], not moment[1])):
        now = datetime.fromisoformat(ts)
        if previous and not arrival:
            total += (now - previous).total_seconds()
        previous = now
    return total
