"""The graders of a `claude plugin eval` case, as checks."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, Any, Literal

from pydantic import Field

from harness.cases.assertions import Count, Text
from harness.cases.checks import make_check
from harness.cases.formats.javascript import from_javascript
from harness.cases.model import Check
from harness.core.errors import BadInput
from harness.core.text import patterns
from harness.core.text.jsonio import to_json
from harness.core.validate import Spec, did_you_mean, validated

_TARGETS = {"last_message": "reply", "trace": "trace", "files": "paths", "mock_calls": "mock_calls"}
_BASELINE_CHARS = 60_000
_OF_A_PLUGIN = re.compile(r"^mcp__plugin_[^_]+_")


@dataclass(frozen=True)
class GraderTarget:
    """The skill under test. For a whole plugin the name is empty, which stands for any of its skills."""

    name: str
    plugin: str | None = None
    skills: tuple[str, ...] = ()
    """For a whole plugin, the names of its skills."""
    by_tool_alone: bool = False
    """Whether only a call to the Skill tool counts, and no other way of loading a skill."""

    def firing(self, pattern: str, *, wanted: bool) -> Check | None:
        """The check that a pattern's skill fires, which any agent's way of loading it meets, if it picks just one."""
        if self.by_tool_alone:
            return None
        if self.fits(pattern):
            return make_check("skill_fired", value=wanted)
        picked = [skill for skill in self.skills if GraderTarget(skill, self.plugin).fits(pattern)]
        return make_check("skill_fired", value=wanted, skill=picked[0]) if len(picked) == 1 else None

    def fits(self, pattern: str) -> bool:
        """Whether a pattern for the Skill tool's input matches this skill, with or without its plugin's prefix."""
        names = [self.name, f"{self.plugin or self.name}:{self.name}"]
        try:
            return any(patterns.search(pattern, to_json({"skill": name}).decode()) is not None for name in names)
        except patterns.PatternTimeout:
            return False


class InFile(Spec):
    source: Literal["file"]
    path: Text


GraderSource = Literal["last_message", "trace", "files", "mock_calls"] | InFile


class ExpectedCall(Spec):
    tool: Text
    input_match: Text | None = None

    @property
    def as_tool(self) -> dict[str, Any]:
        """Translate the tool's name.

        A plugin's MCP server has a prefix in that format, but none when we mock it or load it from `--mcp-config`.
        """
        return {
            "value": _OF_A_PLUGIN.sub("mcp__*", self.tool),
            "input": self.input_match and from_javascript(self.input_match),
        }


class PluginEvalGrader(Spec):
    type: str
    name: str = ""
    weight: Annotated[float, Field(gt=0)] = 1
    arm: Literal["with-only", "both"] | None = None

    def check(self, subject: GraderTarget, files: Mapping[str, str]) -> Check:
        raise NotImplementedError


class RegexGrader(PluginEvalGrader):
    pattern: Text
    flags: str = ""
    match: Annotated[str, Field(pattern=r"^(contains|not_contains|count:[0-9]{1,9})$")] = "contains"
    target: GraderSource = "last_message"

    def check(self, subject: GraderTarget, files: Mapping[str, str]) -> Check:
        pattern, count = from_javascript(self.pattern, self.flags), self.match.partition(":")[2]
        args: dict[str, Any] = (
            {"path": self.target.path} if isinstance(self.target, InFile) else {"target": _TARGETS[self.target]}
        )
        args |= {"count": int(count)} if count else {}
        is_list = self.target in ("files", "mock_calls")
        if (is_list and count == "0") or ("path" in args and (self.match == "not_contains" or count == "0")):
            args["allow_empty"] = True
        check = make_check("not_regex" if self.match == "not_contains" else "regex", value=pattern, **args)
        return check.model_copy(update={"text": check.text.replace(f"/{pattern}/", f"/{self.pattern}/{self.flags}")})


class ToolUsedGrader(PluginEvalGrader, ExpectedCall):
    min: Count | None = None
    max: Count | None = None

    def check(self, subject: GraderTarget, files: Mapping[str, str]) -> Check:
        tool, never = self.as_tool, self.max == 0 and not self.min
        least = 1 if self.min is None else self.min
        asks_whether_it_fires = self.tool == "Skill" and (never or (least, self.max) == (1, None))
        if asks_whether_it_fires and (firing := subject.firing(tool["input"] or "", wanted=not never)):
            return firing
        check = (
            make_check("tool_not_used", **tool) if never else make_check("tool_used", **tool, min=least, max=self.max)
        )
        return check.model_copy(update={"scored": self.tool != "Skill" or self.arm == "both"})


class ToolOrderGrader(PluginEvalGrader):
    before: Text | ExpectedCall
    after: Text | ExpectedCall

    def check(self, subject: GraderTarget, files: Mapping[str, str]) -> Check:
        steps = [ExpectedCall(tool=step) if isinstance(step, str) else step for step in (self.before, self.after)]
        return make_check("tool_order", value=[step.as_tool for step in steps], first_use=True)


class FileExistsGrader(PluginEvalGrader):
    path: Text
    exists: bool = True

    def check(self, subject: GraderTarget, files: Mapping[str, str]) -> Check:
        return make_check("file_exists" if self.exists else "file_absent", value=self.path, made=True, shallow=True)


class LlmGrader(PluginEvalGrader):
    criteria: Text
    focus: GraderSource = "last_message"

    def check(self, subject: GraderTarget, files: Mapping[str, str]) -> Check:
        about = f"About the file {self.focus.path}: " if isinstance(self.focus, InFile) else ""
        return make_check("judge", value=about + self.criteria.strip())


class BaselineGrader(PluginEvalGrader):
    criteria: Text
    baseline_file: Text

    def check(self, subject: GraderTarget, files: Mapping[str, str]) -> Check:
        if (trace := files.get(self.baseline_file.removeprefix("./"))) is None:
            raise BadInput(f"`{self.baseline_file}` is not in the case's folder", fix="Add it, or fix `baseline_file`.")
        value = f"This run is no worse than the baseline run, by these criteria: {self.criteria.strip()}"
        return make_check("judge", value=value, background=f"The baseline run, to its end:\n{trace[-_BASELINE_CHARS:]}")


_GRADERS: dict[str, type[PluginEvalGrader]] = {
    "regex": RegexGrader,
    "tool_used": ToolUsedGrader,
    "tool_order": ToolOrderGrader,
    "file_exists": FileExistsGrader,
    "llm": LlmGrader,
    "baseline": BaselineGrader,
}
_BODIES = {"regex": "pattern", "llm": "criteria", "baseline": "criteria"}


def read_grader(written: Any, body: str, name: str, subject: GraderTarget, files: Mapping[str, str]) -> Check:
    """Read one grader. `body` is the text after its front matter, and `files` are the files of the case's folder."""
    kind = str(written.get("type")) if isinstance(written, dict) else None
    if kind not in _GRADERS:
        raise BadInput("a grader has no known `type`", fix=did_you_mean(kind or "", _GRADERS))
    if body.strip() and kind in _BODIES:
        written.setdefault(_BODIES[kind], body.strip())
    grader = validated(_GRADERS[kind], written, None)
    check = grader.check(subject, files)
    text = ": ".join(filter(None, [grader.name or name, check.text]))
    scored = check.scored and grader.arm != "with-only"
    return check.model_copy(update={"text": text, "weight": grader.weight, "scored": scored})
