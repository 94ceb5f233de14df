"""Hands an attempt to a `Tester`, and writes its result over the user's file if they ask for that."""

import os
from collections.abc import Callable
from dataclasses import replace

from harness.agents.options import AgentOptions
from harness.core.errors import BadInput
from harness.core.grading.jobs import grade_job
from harness.core.log.store import Log
from harness.core.text.secrets import Masker
from harness.jobs.improve.earlier import PreviousImprovement, attempts_on_held_out, confirmed_before
from harness.jobs.improve.grading.job import GRADER, warnings_of
from harness.jobs.improve.grading.plan import ImprovementPlan
from harness.jobs.improve.report import Job, original_of, planned_runs, winner_of
from harness.jobs.improve.subject import ImprovementSubject
from harness.judges.choose import Unavailable
from harness.judges.options import JudgeOptions
from harness.suite.dry_run import Forecast
from harness.suite.earlier import cut_short
from harness.suite.grading.edits import main_file
from harness.suite.options import REPLAY
from harness.suite.sources import RunSource
from harness.suite.tester import JobOutcome, Tester

_STALE = "stale: no recorded run fits this version and case. Run `harness improve` with --record."


def forecast(subject: ImprovementSubject, agent: AgentOptions) -> tuple[ImprovementPlan, Forecast]:
    """What the job would do, and cost. It starts no program, needs no key and writes nothing."""
    plan, db = subject.plan(subject.planner(Masker(os.environ)), {}), subject.options.db
    if agent.runner != REPLAY and db.exists():
        with Log(db) as log:
            plan = plan.model_copy(update={"earlier_attempts": attempts_on_held_out(log, plan)})
    return plan, Forecast.of(plan, db, agent)


def last_confirmed(subject: ImprovementSubject, plan: ImprovementPlan, agent: AgentOptions) -> JobOutcome | None:
    """The attempt that has already confirmed an edit to this very text, so that applying it costs nothing more."""
    if subject.options.fresh or subject.options.record or not subject.options.db.exists():
        return None
    with Log(subject.options.db) as log:
        found = confirmed_before(log, plan, _among_siblings(subject, agent))
        graded = found and grade_job(found.evidence.job, lambda run_id: log.readable().read(run_id))
    return JobOutcome(graded, 0, 0.0, {}) if graded else None


def run_improvement(
    subject: ImprovementSubject, agent: AgentOptions, judge: JudgeOptions, say: Callable[[str], None]
) -> JobOutcome:
    tested, options = subject.tested, subject.options
    tested.suite.require_inputs()
    with Log(options.db, write=True) as log:
        tester = Tester(log, options, _among_siblings(subject, agent), say)
        tester.suite = tested.suite.files_for_executor(tested.folder, options.out_dir, *subject.siblings.folders)
        recorded = tester.replay_from(PreviousImprovement, subject.recording, tested.skill.name)
        tester.choose_judge(judge)
        _require_proposer(tester)
        if tester.is_live and subject.siblings.folders:
            say(f"Siblings: {', '.join(folder.name for folder in subject.siblings.folders)}")
        with tester.agent_ready() as conditions:
            planner = subject.planner(log.masker, recorded)
            plan = subject.plan(planner, conditions)
            attempts = recorded.own_plan.earlier_attempts if recorded else attempts_on_held_out(log, plan)
            plan = plan.model_copy(update={"earlier_attempts": attempts})
            tester.announce(f"{plan.name}: {planned_runs(plan)}", warnings_of(plan))
            job = tester.open(GRADER, plan, plan.name, planner.snapshots.values())
            kept = cut_short(log, job.id, PreviousImprovement) if tester.is_live and not options.fresh else {}
            if kept:
                say(f"Going on from the {len(kept)} runs of the last attempt, which was cut short.")
            graded = tester.run(job, RunSource(kept, tester.trials(_STALE, same_places=True)))
        has_runs, results = graded.grade.verdict != "error", ("report", "details", "patch")
        return tester.finish(job, graded, recording=subject.recording, has_runs=has_runs, results=results)


def apply_winner(subject: ImprovementSubject, job: Job) -> bool:
    """Write a confirmed edit, unless the file has changed since it was read. It returns whether it was written."""
    winner, users_file = winner_of(job), subject.users_file
    if winner is None or not job.grade.improved:
        return False
    masker, file = Masker(os.environ), main_file(winner)
    # Masking the file also teaches the masker to put back any secret that the file itself holds.
    if masker.mask_bytes(users_file.original) != original_of(job).files[file].content:
        return False
    return users_file.replace_if_unchanged(masker.reveal(winner.files[file].content.decode()))


def _among_siblings(subject: ImprovementSubject, agent: AgentOptions) -> AgentOptions:
    """The agent with the siblings loaded. With --in-plugin the plugin brings them, and a replay loads nothing."""
    if subject.options.in_plugin or agent.runner == REPLAY:
        return agent
    given = {path.resolve() for path in agent.with_skills}
    others = [folder for folder in subject.siblings.folders if folder.resolve() not in given]
    return replace(agent, with_skills=(*agent.with_skills, *others))


def _require_proposer(tester: Tester) -> None:
    cause = "`improve` needs the judge's model to propose its edits"
    if isinstance(tester.judge, Unavailable):
        raise BadInput(f"{cause}, but {tester.judge.problem}")
    if tester.is_live and tester.judge is None:
        raise BadInput(cause, fix="Leave out --judge none.")
