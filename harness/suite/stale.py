"""Says why recorded runs no longer fit a test, and which command makes new ones."""

import os
import shlex
from collections.abc import Iterator
from pathlib import Path

from harness.agents.options import DEFAULT_MAX_TURNS, DEFAULT_RUNNER, DEFAULT_TIMEOUT_S, AgentOptions
from harness.core.text.safe import excerpt
from harness.suite.earlier import PreviousJob
from harness.suite.executing import REEXECUTABLE_RUNNERS, only_scripts
from harness.suite.grading.comparison.plan import ComparisonPlan
from harness.suite.grading.plan import ALPHA, SuitePlan
from harness.suite.subject import SkillUnderTest
from harness.suite.tester import Tester

_NOT_RECORDED = {
    "servers": "--mcp-config",
    "with_skills": "--with-skill",
    "with_plugin": "--with-plugin",
    "env": "--env",
    "hosts": "--allow-host",
}
"""By condition, the options whose values a recording lacks, or that only the user may give."""


def why_stale(tester: Tester, subject: SkillUnderTest, plan: SuitePlan, recorded: PreviousJob | None) -> str:
    changed: list[str] = []
    if recorded is None:
        cause = f"the {plan.noun} has no recording"
    elif tester.other_conditions:
        cause = f"the runs were recorded with another {' and '.join(tester.other_conditions)}"
    elif tester.options.execute and tester.is_replay:
        cause = "no run of this case was recorded"
    elif changed := recorded.skill.differences(tester.log.masked(subject.skill)):
        cause = f"the {plan.noun} has changed since its runs were recorded ({excerpt(', '.join(changed))})"
    elif plan.in_plugin:
        cause = "no recorded run fits, as after an edit to a prompt, an input file or the rest of the plugin"
    else:
        cause = "no recorded run fits, as after an edit to a prompt or an input file"
    if recorded and recorded.transcripts:
        return f"stale: {cause}. Make new transcripts, and grade them with --transcript and --record."
    words = ["harness", "test", os.path.relpath(subject.path), *_flags(plan, subject.folder, tester.agent)]
    if tester.is_replay:
        words.append("--record")
    advice = f"stale: {cause}. Run `{shlex.join(words)}`."
    if equipment := [option for name, option in _NOT_RECORDED.items() if plan.conditions.get(name)]:
        advice += f" Add the {' and '.join(equipment)} that the runs were made with."
    if tester.is_replay and changed and only_scripts(changed) and plan.conditions.get("runner") in REEXECUTABLE_RUNNERS:
        again = ["harness", "test", os.path.relpath(subject.path), "--runner", "replay", "--execute", "--sandbox"]
        again += ["--replay", str(tester.options.replay)] if tester.options.replay else []
        advice += f" No instructions changed, so `{shlex.join(again)}` can test the edit at no cost."
    return advice


def _flags(plan: SuitePlan, folder: Path, agent: AgentOptions) -> Iterator[str]:
    """The options that would make this plan again. Those that the command gave go before the recorded ones."""
    runner = plan.conditions.get("runner")
    tools = agent.allow_tools or plan.conditions.get("tools")
    max_turns = agent.max_turns or plan.conditions.get("max_turns")
    timeout_s = agent.timeout_s or plan.conditions.get("timeout_s")
    given: dict[str, object] = {
        "cases": plan.cases_file and os.path.relpath(folder / plan.cases_file),
        "in-plugin": plan.in_plugin,
        "ab": plan.ab,
        "strict": plan.strict,
        "new": plan.new,
        "runs": plan.runs,
        "threshold": plan.threshold,
        "depth": None if plan.depth == "normal" else plan.depth,
        "max-token-rise": None if plan.max_token_rise is None else f"{plan.max_token_rise:g}%",
        "runner": None if runner == DEFAULT_RUNNER else runner,
        "sandbox": plan.conditions.get("sandbox"),
        "agent-command": plan.conditions.get("command"),
        "model": agent.model or plan.conditions.get("model"),
        "allow-tools": ",".join(map(str, tools)) if isinstance(tools, list | tuple) else None,
        "max-turns": None if max_turns == DEFAULT_MAX_TURNS else max_turns,
        "timeout": None if timeout_s == DEFAULT_TIMEOUT_S else timeout_s,
    }
    if isinstance(plan, ComparisonPlan):
        given = {"compare": plan.old.source, **given, "bisect": plan.bisect}
        given |= {"alpha": None if plan.alpha == ALPHA else plan.alpha, "no-confirm": plan.max_runs == 0}
    for name, value in given.items():
        if value:
            yield from [f"--{name}"] if value is True else [f"--{name}", str(value)]
