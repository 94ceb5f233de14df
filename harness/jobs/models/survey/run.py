"""Runs the cases of one skill, or of each skill in a folder, on several models and agents."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from operator import methodcaller
from typing import Any

from harness.agents.options import AgentOptions
from harness.core.errors import BadInput
from harness.core.log.snapshot import Snapshot
from harness.core.log.store import Log
from harness.core.text.secrets import Masker
from harness.jobs.models.grading.survey import GRADER
from harness.jobs.models.grading.survey_plan import MIN_GAIN, Contender, SurveyPlan
from harness.jobs.models.options import ModelsOptions
from harness.jobs.models.survey.report import planned_runs
from harness.judges.options import JudgeOptions
from harness.suite.batch import run_batch
from harness.suite.dry_run import cost_of_a_run
from harness.suite.finished import FinishedJob
from harness.suite.grading.comparison.gate import default_max_runs
from harness.suite.grading.fairness import cautions
from harness.suite.grading.plan import ALPHA
from harness.suite.options import REPLAY
from harness.suite.planning import Planner
from harness.suite.subject import SkillUnderTest
from harness.suite.tester import JobOutcome, Tester

RECORDING = "tests/survey.recording.jsonl"
_STALE = "stale: no recorded run fits this skill, case and model. Run `harness models` with --record."


class PreviousSurvey(FinishedJob[SurveyPlan]):
    GRADERS = (GRADER.name,)
    DESCRIPTION = "survey of models"
    WRITTEN_BY = "`harness models --record`"


@dataclass(frozen=True)
class Survey:
    subjects: Sequence[SkillUnderTest]
    options: ModelsOptions
    agent: AgentOptions
    judge: JudgeOptions

    def __post_init__(self) -> None:
        if len(self.options.models) == 1 and not self.options.ab and self.agent.runner != REPLAY:
            fix = "Name the old model first and then the new one, or add --ab. `harness test --model` tests one."
            raise BadInput("one model has nothing to be compared with", fix=fix)

    def forecast(self) -> list[tuple[SurveyPlan, float | None]]:
        """Each skill's plan, with what one of its runs may cost on average. It starts and writes nothing."""
        forecasts = []
        for subject in self.subjects:
            plan, _ = self._plan(subject, Masker(os.environ), None, judged=self.judge.name != "none", conditions={})
            agents = [replace(self._agent_of(contender), model=contender.model) for contender in plan.contenders]
            costs = [cost_of_a_run(plan.name, self.options.db, one)[0] for one in agents]
            known = [cost for cost in costs if cost is not None]
            forecasts.append((plan, sum(known) / len(known) if len(known) == len(costs) else None))
        return forecasts

    def run(self, say: Callable[[str], None]) -> list[JobOutcome]:
        """Survey each skill in a job of its own, all under one budget."""
        for subject in self.subjects:
            subject.suite.require_inputs()
        first_agent = self._agent_of(self.options.contenders(self.agent)[0])
        with Log(self.options.db, write=True) as log:
            return run_batch(self.subjects, Tester(log, self.options, first_agent, say), self.judge, self._survey)

    def _agent_of(self, contender: Contender) -> AgentOptions:
        if contender.runner is None or self.agent.runner == REPLAY:
            return self.agent
        return replace(self.agent, runner=contender.runner, agent_command=None)

    def _survey(self, tester: Tester, subject: SkillUnderTest) -> JobOutcome:
        recording = subject.recording.with_name(subject.recording.name.replace("recording", "survey.recording"))
        replayed = tester.replay_from(PreviousSurvey, recording, subject.skill.name)
        recorded = replayed.plan if replayed else None
        tester.suite = subject.suite.files_for_executor(subject.folder, self.options.out_dir)
        judged = tester.choose_judge(self.judge)
        with tester.agent_ready() as conditions:
            plan, snapshots = self._plan(subject, tester.log.masker, recorded, judged=judged, conditions=conditions)
            others = recorded.other_agents if recorded else self._other_agents_ready(tester, plan)
            plan = plan.model_copy(update={"other_agents": others})
            tester.announce(f"{plan.name}: {planned_runs(plan)}", cautions(plan))
            job = tester.open(GRADER, plan, plan.name, snapshots)
            # Two agents on their own default models are asked the same, so only its place tells whose a run is.
            graded = tester.run(job, tester.trials(_STALE, same_places=True))
        tallies = [tally for result in graded.grade.models for tally in result.with_skill.values()]
        has_runs = all(tally.sound and not tally.cut_short for tally in tallies if not tally.skipped)
        return tester.finish(job, graded, recording=recording, has_runs=has_runs)

    def _other_agents_ready(self, tester: Tester, plan: SurveyPlan) -> dict[str, dict[str, Any]]:
        """Start each agent besides the first contender's, and give their conditions by runner."""
        prefixes: dict[AgentOptions, tuple[str, ...]] = {}
        for contender in plan.contenders:
            if (agent := self._agent_of(contender)).runner != tester.agent.runner:
                prefixes[agent] = (*prefixes.get(agent, ()), plan.prefix_of(contender))
        return {
            agent.runner: tester.other_agent_ready(agent, methodcaller("startswith", own))
            for agent, own in prefixes.items()
        }

    def _plan(
        self,
        subject: SkillUnderTest,
        masker: Masker,
        recorded: SurveyPlan | None,
        *,
        judged: bool,
        conditions: dict[str, Any],
    ) -> tuple[SurveyPlan, list[Snapshot]]:
        """The plan and the snapshots that it refers to. What the user did not say is taken from `recorded`."""
        options = self.options
        contenders = recorded.contenders if recorded and not options.models else options.contenders(self.agent)
        comparisons = len(self.subjects) * max(1, len(contenders) - 1)
        planner = Planner(subject, replace(options, ab=False, runs=options.setting("runs", recorded)), masker)
        suite = planner.plan(conditions, judged=judged)
        settings = {
            "contenders": contenders,
            "also_without_skill": options.ab or bool(recorded and recorded.also_without_skill),
            "min_gain": options.setting("min_gain", recorded, MIN_GAIN),
            "reuse": options.reuse,
            "case_files": (*suite.case_files, RECORDING),
            "alpha": recorded.alpha if recorded else ALPHA / comparisons,
            "max_runs": recorded.max_runs if recorded else default_max_runs(len(suite.cases)),
            "method": recorded.method if recorded else suite.method,
        }
        return SurveyPlan.model_validate(dict(suite) | settings), [*planner.snapshots.values()]
