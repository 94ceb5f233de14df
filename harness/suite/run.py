"""Tests skills: finds the earlier tests that each needs, plans its job, and hands that to a `Tester`."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from harness.agents.options import AgentOptions
from harness.core.errors import BadInput
from harness.core.log.events import Declined
from harness.core.log.store import Log
from harness.core.system.revision import revision_of
from harness.core.text.files import open_file
from harness.judges.options import JudgeOptions
from harness.suite.batch import run_batch
from harness.suite.continuation import runs_to_build_on
from harness.suite.earlier import PreviousJob, cut_short, last_good_tests, last_live_tests, last_tests, never_tested
from harness.suite.executing import require_choice_of_sandbox
from harness.suite.given_sides import has_given_side, plan_given
from harness.suite.grading import job as testing
from harness.suite.grading.comparison import job as regression
from harness.suite.grading.comparison.plan import ComparisonPlan
from harness.suite.grading.fairness import cautions
from harness.suite.logged_runs import with_logged_runs
from harness.suite.options import LAST, REPLAY, Options
from harness.suite.planning import Planner
from harness.suite.report.files import file_name
from harness.suite.report.plan import code_lines, planned_runs
from harness.suite.selection import Selection
from harness.suite.sources import RunSource
from harness.suite.stale import why_stale
from harness.suite.subject import SkillUnderTest
from harness.suite.tester import JobOutcome, Tester


def run_tests(
    selection: Selection, options: Options, agent: AgentOptions, judge: JudgeOptions, say: Callable[[str], None]
) -> list[JobOutcome]:
    """Test each skill in a job of its own, all under one budget.

    In a search, a skill whose recording or old side can't be read gets no job, and is noted in the selection.
    """
    subjects = selection.subjects
    if not subjects:
        return []
    for subject in subjects:
        subject.suite.require_inputs()
    reads_log = options.compare == LAST or (options.audit_only and not options.transcript)
    if reads_log and agent.runner != REPLAY and not options.db.exists():
        raise never_tested(options.db, subjects[0].skill)
    if options.compare not in (None, LAST) and not options.old_transcripts:
        open_file(Path(options.compare)).close()

    def test_one(tester: Tester, subject: SkillUnderTest) -> JobOutcome | None:
        try:
            return _test(tester, subject, judge)
        except BadInput as error:
            if not selection.is_search or error.source is None:  # with no file to blame, the command is at fault
                raise
            selection.refuse(subject.path, error)
            return None

    with Log(options.db, write=True) as log:
        return [*filter(None, run_batch(subjects, Tester(log, options, agent, say), judge, test_one))]


def _test(tester: Tester, subject: SkillUnderTest, judge: JudgeOptions) -> JobOutcome:
    log, options = tester.log, tester.options
    tester.recordings = recordings = _recordings(tester, subject)
    recorded = recordings[0] if recordings else None
    tester.suite = subject.suite.files_for_executor(subject.folder, options.out_dir)
    judged = tester.choose_judge(judge)
    with tester.agent_ready() as conditions:
        planner = Planner(subject, options, log.masker, recorded)
        baseline = _baseline(tester, subject, recorded)
        if options.execute:
            in_file = tester.is_replay and _recording(tester, subject).exists()
            require_choice_of_sandbox(tester.agent, log, [*recordings, *baseline], in_file)
        if has_given_side(planner, baseline):
            plan, chosen = plan_given(log, planner, planner.plain_plan(conditions, judged), baseline)
        else:
            old_agent = tester.old_agent_ready(baseline[0].conditions, baseline[0].valid_runs) if baseline else None
            plan = planner.plan(conditions, judged=judged, baseline=baseline, old_agent=old_agent)
            chosen = planner.baseline_runs
        may_go_on = tester.is_live and not options.fresh
        if may_go_on and plan.depth == "decisive" and (earlier := runs_to_build_on(log, plan)):
            tester.say(f"Building on the {len(earlier)} runs of earlier tests of the same two sides.")
            chosen |= earlier
        is_saved = options.record or options.baseline  # a file for later needs every case's own runs
        if may_go_on and plan.depth == "quick" and isinstance(plan, ComparisonPlan) and not is_saved:
            plan, chosen = with_logged_runs(log, planner, plan, chosen)
        tester.announce("\n".join([f"{plan.name}: {planned_runs(plan)}", *code_lines(plan)]), cautions(plan))
        grader = regression.GRADER if isinstance(plan, ComparisonPlan) else testing.GRADER
        job = tester.open(grader, plan, plan.name, planner.snapshots.values(), chosen)
        if may_go_on and plan.depth != "decisive" and (kept := cut_short(log, job.id)):
            tester.say(f"Resuming from the {len(kept)} runs of the last test, which was cut short.")
            chosen |= kept
        graded = tester.run(job, RunSource(chosen, tester.trials(why_stale(tester, subject, plan, recorded))))
    # A re-execution that diverged must not replace the recording that it came from.
    lost_a_run = options.execute and any(graded.evidence.job.all(Declined))
    return tester.finish(
        job,
        graded,
        recording=subject.recording,
        baseline=options.out_dir / file_name(plan.name, "baseline.json"),
        has_runs=any(PreviousJob(graded.evidence).valid_runs) and not (graded.grade.stale or lost_a_run),
        results=("report", "details", "patch"),
    )


def _recordings(tester: Tester, subject: SkillUnderTest) -> list[PreviousJob]:
    """The tests whose runs are to be graded again."""
    if tester.is_replay:
        recording = _recording(tester, subject)
        if recording.exists():
            return [PreviousJob.in_file(tester.log, recording, subject.skill.name)]
        return last_live_tests(tester.log, subject) if tester.options.execute else []
    if tester.options.audit_only and not tester.options.transcript:
        return last_tests(tester.log, subject)
    return []


def _baseline(tester: Tester, subject: SkillUnderTest, recorded: PreviousJob | None) -> list[PreviousJob]:
    """Return the jobs to compare with. There are none if a replayed comparison keeps its own old side."""
    compare = tester.options.compare
    if revision := tester.options.revision:
        return _committed_recording(tester, subject, recorded, revision)
    if subject.old_transcripts or (subject.transcripts and compare == LAST):
        return []
    has_old_side = tester.is_replay and recorded and isinstance(recorded.plan, ComparisonPlan)
    if not compare or (
        has_old_side and (compare == LAST or _recording(tester, subject).resolve() == Path(compare).resolve())
    ):
        return []
    if compare == LAST:
        return last_good_tests(tester.log, subject)
    return [PreviousJob.in_file(tester.log, Path(compare), subject.skill.name)]


def _recording(tester: Tester, subject: SkillUnderTest) -> Path:
    return tester.options.replay or subject.recording


def _committed_recording(
    tester: Tester, subject: SkillUnderTest, recorded: PreviousJob | None, ref: str
) -> list[PreviousJob]:
    """Where no agent can run the skill as it was at a revision, the recording that it had there stands for it."""
    if not subject.transcripts and not (tester.is_replay and _lacks_old_side(tester, subject, recorded)):
        return []
    with revision_of(subject.folder, ref) as revision:
        if committed := revision.fetch(subject.recording):
            return [PreviousJob.in_file(tester.log, committed, subject.skill.name)]
    if subject.transcripts:
        fix = "Commit what --record writes, or name the old side's transcripts."
        raise BadInput(
            f"had no {subject.target.recording} at `{ref}`, and no agent is started", source=subject.folder, fix=fix
        )
    return []


def _lacks_old_side(tester: Tester, subject: SkillUnderTest, recorded: PreviousJob | None) -> bool:
    """Whether a recording has no runs of the version that it is to be compared with."""
    if recorded is None or subject.old is None:
        return False
    old_side = replace(recorded, is_old_side=True) if isinstance(recorded.plan, ComparisonPlan) else None
    return old_side is None or old_side.version != tester.log.masked(subject.old).digest
