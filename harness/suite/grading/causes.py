"""Finds what explains a failed run better than the skill's wording does: a tool, a module, or the case itself.

A cause changes no verdict. It changes what a report says first, and what it advises.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from typing import Literal

from harness.cases.model import Case
from harness.core.errors import BadInput
from harness.core.grading.evidence import Evidence
from harness.core.grading.trial import Trial
from harness.core.log.events import AgentStarted
from harness.core.log.snapshot import Snapshot
from harness.core.plugin import Plugin, slash_command
from harness.core.skill import names_of, parse_skill
from harness.core.text.safe import excerpt
from harness.core.text.yamlio import parse_yaml
from harness.suite.grading.fairness import unfilled
from harness.suite.grading.plan import SuitePlan
from harness.suite.grading.results import RunResult
from harness.suite.grading.siblings import reached_for

CauseKind = Literal[
    "denied_tool",
    "missing_tool",
    "missing_program",
    "missing_module",
    "hidden_skill",
    "absent_sibling",
    "unloaded_command",
    "unfinished_case",
]

_ERRORS: Sequence[tuple[CauseKind, re.Pattern[str]]] = (
    ("missing_module", re.compile(r"(?:ModuleNotFound|Import)Error: No module named '?([\w.-]+)")),
    ("missing_module", re.compile(r"python[\d.]*: No module named ([\w.-]+)")),
    ("missing_module", re.compile(r"Cannot find (?:module|package) '([^'./][^']*)'")),
    ("missing_module", re.compile(r"cannot load such file -- ([\w/-]+)")),
    ("missing_tool", re.compile(r"(?:No such tool available|unsupported (?:custom tool )?call): ([\w.-]+)")),
    ("missing_program", re.compile(r"sh(?::\d+)?: command not found: ([\w.+-]+)")),
    ("missing_program", re.compile(r": ([\w.+-]{1,64}): (?:command )?not found$", re.MULTILINE)),
)
_INLINE_COMMAND_DENIED = "Shell command permission check failed"
_SUBAGENT_TOOLS = {"Agent", "Task"}
"""Claude Code lists this tool under one of these names, and calls it by the other."""
_CODEX_POLICY = "agents/openai.yaml"


@dataclass(frozen=True)
class Cause:
    kind: CauseKind
    name: str
    """The tool, program, module or setting."""
    error: str
    """What the run shows of it."""
    seq: int | None = None
    place: str = ""
    """The first run that met it."""
    cases: tuple[str, ...] = ()
    """The cases that it explains."""


def find_causes(plan: SuitePlan, runs: Mapping[str, Sequence[RunResult]], evidence: Evidence) -> list[Cause]:
    """The causes that these runs, by case, met. One that a passing run of the case met too explains nothing."""
    causes: dict[tuple[str, str], Cause] = {}
    skill = evidence.snapshot(plan.skill)
    for case in plan.cases:
        met = [(run, _met_by(run, case, plan, skill, evidence)) for run in runs.get(case.id, ())]
        harmless = {key for run, found in met if run.passed for key in found}
        for key, cause in (item for run, found in met for item in found.items() if item[0] not in harmless):
            known = causes.get(key, cause)
            causes[key] = replace(known, cases=tuple(dict.fromkeys([*known.cases, case.id])))
    return sorted(causes.values(), key=lambda cause: (-len(cause.cases), cause.kind != "absent_sibling"))


def _met_by(
    run: RunResult, case: Case, plan: SuitePlan, skill: Snapshot, evidence: Evidence
) -> dict[tuple[str, str], Cause]:
    trial = evidence.filled(run.place) or evidence.last_attempt(run.place)
    if trial is None:
        return {}
    # The model may quote an error that it met, which is all that an agent with no tool calls can show of it.
    texts = [trial.error, trial.final_output if "tool_calls" in trial.hidden else None]
    texts += [ran.output for ran in trial.commands.values() if ran.exit_code]
    found = [
        *_unfinished_case(run, case),
        *_hidden_skill(trial, case, skill),
        *(
            Cause("absent_sibling", part, excerpt(shown, 300), seq)
            for part, shown, seq in reached_for(plan, skill, trial)
        ),
        *_unloaded_command(trial, case, plan, skill),
        *_in_calls(trial),
        *_never_offered(trial, case),
        *(cause for text in texts if text for cause in _in_text(text)),
    ]
    return {(cause.kind, cause.name): replace(cause, place=run.place) for cause in reversed(found)}


def _unfinished_case(run: RunResult, case: Case) -> Iterator[Cause]:
    if run.verdict == "fail" and (text := unfilled(case)):
        yield Cause("unfinished_case", "REPLACE ME", excerpt(text, 300))


def _unloaded_command(trial: Trial, case: Case, plan: SuitePlan, plugin: Snapshot) -> Iterator[Cause]:
    """A prompt calls one of the plugin's commands, on an agent that has no such commands."""
    name = slash_command(case.prompt)[0]
    if plan.kind == "plugin" and trial.started.runner == "codex" and name in Plugin(plugin).commands:
        yield Cause("unloaded_command", name, f"the prompt starts with /{name}, which Codex takes for plain text")


def _in_calls(trial: Trial) -> Iterator[Cause]:
    for call in trial.tool_calls:
        output = call.output or ""
        if call.is_error and _INLINE_COMMAND_DENIED in output:
            yield Cause("denied_tool", "Bash", excerpt(output, 300), call.seq)
        elif call.denied:
            yield Cause("denied_tool", call.name, excerpt(output, 300), call.seq)
        elif call.is_error or (call.kind == "shell" and not call.skills):  # a pipe hides a command's failure
            yield from (replace(cause, seq=call.seq) for cause in _in_text(output))


def _in_text(text: str) -> Iterator[Cause]:
    for kind, pattern in _ERRORS:
        if found := pattern.search(text):
            line = text[text.rfind("\n", 0, found.start()) + 1 :].partition("\n")[0]
            yield Cause(kind, found[1], excerpt(line, 300))


def _never_offered(trial: Trial, case: Case) -> Iterator[Cause]:
    """The tools that a check asks for, and that the agent's own list lacks."""
    offered = {tool for started in trial.run.all(AgentStarted) for tool in started.tools}
    offered |= {call.name for call in trial.tool_calls} | _SUBAGENT_TOOLS if offered else set()
    for check in case.checks:
        wanted = str(check.args.get("value"))
        if offered and check.type == "tool_used" and not any(fnmatchcase(tool, wanted) for tool in offered):
            yield Cause("missing_tool", wanted, f"a check asks for a call to {wanted}, which the agent was not offered")


def _hidden_skill(trial: Trial, case: Case, skill: Snapshot) -> Iterator[Cause]:
    if "tool_calls" in trial.hidden or case.should_trigger is False or names_of(skill) & {*trial.skills}:
        return
    if setting := _hiding_settings(skill).get(trial.started.runner):
        yield Cause("hidden_skill", setting, f"the skill sets `{setting}`, and the run never loaded it")


def _hiding_settings(skill: Snapshot) -> dict[str, str]:
    """Return the skill's setting that keeps each agent from offering it to the model, by runner."""
    settings = {}
    if str(parse_skill(skill).fields.get("disable-model-invocation")).lower() == "true":
        settings["claude-code"] = "disable-model-invocation: true"
    with suppress(BadInput):
        match _CODEX_POLICY in skill.files and parse_yaml(skill.files[_CODEX_POLICY].text):
            case {"policy": {"allow_implicit_invocation": False}}:
                settings["codex"] = "allow_implicit_invocation: false"
    return settings


def is_hidden(skill: Snapshot) -> bool:
    """Whether an agent offers the skill only to a user who calls it by name."""
    return bool(_hiding_settings(skill))


def hidden_skill_warnings(skill: Snapshot, cases: Sequence[Case]) -> Iterator[str]:
    """What to say before anything is spent, if the model can't see the skill and a prompt does not call it by name."""
    names = "|".join(map(re.escape, sorted(names_of(skill))))
    for runner, setting in _hiding_settings(skill).items():
        start, sign = (r"\$", "$") if runner == "codex" else (r"\A/(?:[\w.-]+:)?", "/")
        calls_it = re.compile(rf"{start}(?:{names})(?![\w-])")
        if blind := [
            case.id for case in cases if case.should_trigger is not False and not calls_it.search(case.prompt)
        ]:
            yield (
                f"The skill sets `{setting}`, so with {runner} the model can't see it in {excerpt(', '.join(blind))}. "
                f"Start each prompt with `{sign}{skill.name}`, or remove the setting."
            )


def how_to_allow(tool: str) -> str:
    if tool in ("exec_command", "apply_patch"):
        return "Codex's sandbox writes only in the workspace; --allow-tools WebFetch opens the network."
    return f"If the skill needs it, add --allow-tools {tool}."
