"""What a test would do. It starts no program, needs no key and writes nothing."""

import os
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import fmean

from harness.agents.options import DEFAULT_RUNNER, AgentOptions
from harness.agents.prices import Prices
from harness.agents.table import model_of
from harness.core.log.events import ModelCalled, RunFinished, TrialStarted, Usage
from harness.core.log.runs import E
from harness.core.log.store import Log
from harness.core.text.secrets import Masker
from harness.judges.api import ALIASES
from harness.judges.options import DEFAULT_MODEL, JudgeOptions
from harness.suite.given_sides import with_transcripts
from harness.suite.grading.comparison import plan as regression
from harness.suite.grading.plan import SuitePlan
from harness.suite.options import MANUAL, REPLAY, Options
from harness.suite.planning import Planner
from harness.suite.subject import SkillUnderTest

_TYPICAL_RUN = Usage(input_tokens=2_000, cache_write_tokens=18_000, cache_read_tokens=80_000, output_tokens=2_000)
_RECENT_RUNS = 30
_NO_AGENT = "as no agent is started"


@dataclass(frozen=True)
class Forecast:
    plan: SuitePlan
    cost_usd: float | None
    basis: str
    """What the cost estimate is based on, or why there is none."""

    @classmethod
    def of(cls, plan: SuitePlan, db: Path, agent: AgentOptions) -> "Forecast":
        each, basis = cost_of_a_run(plan.name, db, agent)
        return cls(plan, None if each is None else each * plan.agent_runs, basis)

    @property
    def cost_of_a_run(self) -> float | None:
        return None if self.cost_usd is None else self.cost_usd / max(1, self.plan.agent_runs)


def forecast(subject: SkillUnderTest, options: Options, agent: AgentOptions, judge: JudgeOptions) -> Forecast:
    # A baseline is not opened here, so the skill stands in for it, with no runs of its own to make.
    planned = replace(subject, old=subject.skill) if options.compare else subject
    plan = Planner(planned, options, Masker(os.environ)).plan({"runner": agent.runner}, judged=judge.name != "none")
    if isinstance(plan, regression.ComparisonPlan) and options.compare and plan.depth != "decisive":
        plan = plan.model_copy(update={"old": plan.old.model_copy(update={"runs": {}})})
    if subject.transcripts:
        plan = with_transcripts(plan, subject.transcripts.summary)
    if plan.transcripts or subject.old_transcripts:
        plan = plan.model_copy(update={"max_runs": 0})
    if options.audit_only or options.transcript:
        return Forecast(plan, 0.0, _NO_AGENT)
    found = Forecast.of(plan, options.db, agent)
    if found.cost_usd and any(case.conversation.has_several_turns for case in plan.cases):
        more = "or a simulated user. A conversation of many turns may cost several times as much"
        return replace(found, basis=f"{found.basis} {more}")
    return found


def cost_of_a_run(skill: str, db: Path, agent: AgentOptions) -> tuple[float | None, str]:
    """Estimate a run's cost in dollars, and say what the estimate is based on or why it is unknown."""
    if agent.runner in (REPLAY, MANUAL):
        return 0.0, _NO_AGENT
    model = model_of(agent)
    if costs := _recent_costs(skill, db, agent.runner, model):
        on_model = f" on {model}" if model else ""
        return fmean(costs), f"going by this skill's last {len(costs)} runs{on_model}, and without the judge"
    if agent.runner == DEFAULT_RUNNER:
        model = _priced_name(model) if model else DEFAULT_MODEL
    if (cost := Prices.load(agent.prices).cost([ModelCalled(model=model, usage=_TYPICAL_RUN)]).usd) is None:
        return None, f"there is no price for {model} (see --prices)" if model else "no --model is named"
    whose = ""
    if not agent.model:
        whose = " (the model in your own settings)" if model_of(agent) else " (the agent may choose a dearer model)"
    return cost, f"if each takes {_TYPICAL_RUN.total:,} mostly cached tokens of {model}{whose}, and without the judge"


def _priced_name(model: str) -> str:
    """The model behind a name that only Claude Code knows, such as `opus[1m]`. `opusplan` works with Sonnet."""
    name = model.lower().removesuffix("[1m]")
    return ALIASES.get("sonnet" if name == "opusplan" else name, model.removesuffix("[1m]"))


def _recent_costs(skill: str, db: Path, runner: str, model: str | None) -> list[float]:
    """What the skill's last runs cost, of those on this model if one is known."""
    if not db.exists():
        return []
    with Log(db) as log:

        def event_of(run_id: str, kind: type[E]) -> list[E]:
            return [row.as_event(kind) for row in log.rows("run_id = ? AND type = ?", (run_id, kind.TYPE))]

        recent = log.run_ids("trial", limit=_RECENT_RUNS, skill=skill, runner=runner)
        starts = {run_id: event_of(run_id, TrialStarted)[0] for run_id in recent}
        alike = [
            run_id for run_id, one in starts.items() if model in (None, one.model or one.setup.get("default_model"))
        ]
        return [end.cost_usd for run_id in alike for end in event_of(run_id, RunFinished) if end.cost_usd]
