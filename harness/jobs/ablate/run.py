"""Plans an ablation, and hands it to a `Tester`."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

from harness.agents.options import AgentOptions
from harness.core.errors import BadInput
from harness.core.log.store import Log
from harness.core.skill import parse_skill
from harness.core.text.secrets import Masker
from harness.jobs.ablate.grading.job import GRADER
from harness.jobs.ablate.grading.plan import FEWEST_RUNS_A_CASE, AblationPlan
from harness.jobs.ablate.parts import split
from harness.jobs.ablate.report import planned_runs
from harness.judges.options import JudgeOptions
from harness.suite.dry_run import Forecast
from harness.suite.earlier import PreviousJob, cut_short
from harness.suite.grading.comparison.gate import default_max_runs
from harness.suite.grading.fairness import cautions
from harness.suite.grading.plan import ALPHA
from harness.suite.options import Options
from harness.suite.planning import Planner
from harness.suite.sources import RunSource
from harness.suite.subject import SkillUnderTest, find_target, read_target
from harness.suite.tester import JobOutcome, Tester

_RUNS_A_PART = 16
_MOST_PARTS_PAID_FOR = 50
"""The default budget grows with the parts up to here. Among more, few are found to matter."""
_STALE = "stale: no recorded run fits this version and case. Run `harness ablate` with --record."


class PreviousAblation(PreviousJob):
    GRADERS = (GRADER.name,)
    DESCRIPTION = "ablation"
    WRITTEN_BY = "`harness ablate --record`"


def read_subject(path: Path, options: Options) -> SkillUnderTest:
    subject = read_target(find_target(path), options)
    if subject.kind == "plugin":
        fix = "Name one of its skills, with --in-plugin if that needs the rest."
        raise BadInput("is a plugin, and `ablate` takes a skill or an instruction file", source=path, fix=fix)
    return subject


def forecast(
    subject: SkillUnderTest, options: Options, agent: AgentOptions, judge: JudgeOptions
) -> tuple[AblationPlan, Forecast]:
    """What the job would do, and cost. It starts no program, needs no key and writes nothing."""
    plan = _plan(Planner(subject, options, Masker(os.environ)), {}, judged=judge.name != "none")
    return plan, Forecast.of(plan, options.db, agent)


def run_ablation(
    subject: SkillUnderTest, options: Options, agent: AgentOptions, judge: JudgeOptions, say: Callable[[str], None]
) -> JobOutcome:
    subject.suite.require_inputs()
    recording = _recording(subject)
    with Log(options.db, write=True) as log:
        tester = Tester(log, options, agent, say)
        tester.suite = subject.suite.files_for_executor(subject.folder, options.out_dir)
        recorded = tester.replay_from(PreviousAblation, recording, subject.skill.name)
        tester.suite = subject.suite.files_for_executor(subject.folder, options.out_dir)
        judged = tester.choose_judge(judge)
        with tester.agent_ready() as conditions:
            planner = Planner(subject, options, log.masker, recorded)
            plan = _plan(planner, conditions, judged=judged)
            tester.announce(f"{plan.name}: {planned_runs(plan)}", cautions(plan))
            job = tester.open(GRADER, plan, plan.name, planner.snapshots.values())
            kept = cut_short(log, job.id, PreviousAblation) if tester.is_live and not options.fresh else {}
            if kept:
                say(f"Resuming from the {len(kept)} runs of the last ablation, which was cut short.")
            graded = tester.run(job, RunSource(kept, tester.trials(_STALE, same_places=True)))
        return tester.finish(job, graded, recording=recording, has_runs=graded.grade.verdict != "error")


def default_budget(cases: int, parts: int) -> int:
    return default_max_runs(cases) + _RUNS_A_PART * min(parts, _MOST_PARTS_PAID_FOR)


def _recording(subject: SkillUnderTest) -> Path:
    """Return the path of the ablation's recording, which lies beside that of the skill's test."""
    return subject.recording.with_name(subject.recording.name.replace("recording", "ablate.recording"))


def _plan(planner: Planner, conditions: dict[str, Any], *, judged: bool) -> AblationPlan:
    subject, options = planner.subject, planner.options
    plan = planner.plain_plan(conditions, judged)
    skill = subject.skill.map_contents(planner.masker.mask_bytes)
    main_file = subject.path.name if subject.kind == "instructions" else parse_skill(skill).file
    parts = split(skill, main_file) if main_file in skill.files else []
    if not parts:
        raise BadInput("has no section or file to remove", source=subject.path, fix="Write its instructions first.")
    recorded = planner.recorded.plan if planner.recorded else None
    budget = default_budget(len(plan.cases), len(parts))
    max_runs, fewest = options.setting("max_runs", recorded, budget), FEWEST_RUNS_A_CASE * len(plan.cases)
    if max_runs < fewest:
        cause = f"--max-runs {max_runs} does not cover trying each case with the parts and without"
        raise BadInput(cause, fix=f"Allow at least {fewest}.")
    settings = {"max_runs": max_runs, "alpha": options.setting("alpha", recorded, ALPHA), "parts": tuple(parts)}
    case_files = (*plan.case_files, _recording(subject).relative_to(subject.folder).as_posix())
    return AblationPlan(**dict(plan) | settings | {"case_files": case_files})
