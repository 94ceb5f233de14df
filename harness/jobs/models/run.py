"""Runs a skill's scenarios on several models, or says what that would take."""

import os
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from harness.agents.cases_folder import SuiteFiles
from harness.agents.options import AgentOptions
from harness.agents.prices import Prices
from harness.core.errors import HarnessError
from harness.core.log.snapshot import Snapshot
from harness.core.log.store import Log
from harness.core.system.folders import skill_snapshot
from harness.core.text.secrets import Masker, map_strings
from harness.jobs.models.dry_run import Costs, planned_runs
from harness.jobs.models.grading.costs import TIERS
from harness.jobs.models.grading.job import GRADER
from harness.jobs.models.grading.plan import ModelsPlan
from harness.jobs.models.inputs import Scenarios, load_scenarios
from harness.jobs.models.options import ModelsOptions
from harness.judges.options import JudgeOptions
from harness.suite.dry_run import cost_of_a_run
from harness.suite.finished import FinishedJob
from harness.suite.subject import find_skill
from harness.suite.tester import JobOutcome, Tester

RECORDING = "tests/models.recording.jsonl"
TIE_MARGIN = 0.2
_STALE = "stale: no recorded run fits this skill, scenario and model. Run `harness models` with --record."


class PreviousScoring(FinishedJob[ModelsPlan]):
    GRADERS = (GRADER.name,)
    DESCRIPTION = "scoring of models"
    WRITTEN_BY = "`harness models --record`"


@dataclass(frozen=True)
class Scoring:
    """Scores each model on one skill's scenarios."""

    options: ModelsOptions
    agent: AgentOptions
    folder: Path
    skill: Snapshot
    read: Scenarios

    @classmethod
    def load(cls, options: ModelsOptions, agent: AgentOptions) -> "Scoring":
        folder = find_skill(options.skill)
        read = load_scenarios(folder, options.scenarios, options.globs, options.difficulties)
        skill = skill_snapshot(folder, leave_out=[read.source, options.db, options.out_dir])
        return cls(options, agent, folder, skill, read)

    def forecast(self) -> tuple[ModelsPlan, Costs]:
        """The plan, and by model what a run may cost and what that rests on. It starts and writes nothing."""
        plan, db = self._plan(Masker(os.environ), {}, None), self.options.db
        return plan, {model: cost_of_a_run(plan.name, db, replace(self.agent, model=model)) for model in plan.models}

    def run(self, judge: JudgeOptions, say: Callable[[str], None]) -> JobOutcome:
        from harness.judges.choose import Unavailable

        if self.read.absent:
            raise self.read.absent[0]
        with Log(self.options.db, write=True) as log:
            tester, recording = Tester(log, self.options, self.agent, say), self.folder / RECORDING
            recorded = tester.replay_from(PreviousScoring, recording, self.skill.name)
            tester.suite = SuiteFiles([self.read.source, self.folder, self.options.out_dir])
            tester.choose_judge(judge)
            if isinstance(tester.judge, Unavailable) and not self.options.reuse:
                cause = "no run could be scored, as the judge can't work, so none was started"
                raise HarnessError(cause, fix=tester.judge.problem)
            with tester.agent_ready() as conditions:
                plan = self._plan(log.masker, conditions, recorded.plan if recorded else None)
                unjudged = [] if tester.judge else ["With no judge, only runs that were judged before get a score."]
                tester.announce(f"{plan.name}: {planned_runs(plan)}", [*plan.notes, *unjudged])
                job = tester.open(GRADER, plan, plan.name, [self.skill, *self.read.inputs.values()])
                graded = tester.run(job, tester.trials(_STALE))
            return tester.finish(job, graded, recording=recording, has_runs=graded.grade.verdict != "error")

    def _plan(self, masker: Masker, conditions: dict[str, Any], recorded: ModelsPlan | None) -> ModelsPlan:
        """Make the plan. What the user did not say is taken from `recorded`."""
        options, read = self.options, self.read
        prices = {name: float(rates.input + rates.output) for name, rates in Prices.load(self.agent.prices).own.items()}
        plan = ModelsPlan(
            name=self.skill.name,
            skill=self.skill.map_contents(masker.mask_bytes).id,
            cases=tuple(read.cases),
            inputs={case_id: files.map_contents(masker.mask_bytes).id for case_id, files in read.inputs.items()},
            case_files=("/".join(read.source.resolve().parts[1:][-3:]), RECORDING),
            runs=options.setting("runs", recorded, 1),
            judged=True,
            conditions=conditions,
            notes=tuple(read.warnings),
            left_out=tuple(read.left_out),
            scenarios=tuple(read.scenarios),
            models=options.models or (recorded.models if recorded else tuple(TIERS)),
            tie_margin=options.setting("tie_margin", recorded, TIE_MARGIN),
            reuse=options.reuse,
            own_prices=prices or (recorded.own_prices if recorded else {}),
        )
        return ModelsPlan.model_validate(map_strings(plan.model_dump(mode="json"), masker.mask))
