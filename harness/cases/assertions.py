"""The assertion types, as users write them. `harness.cases.grading` decides each.

The docstrings here are what an editor shows, by way of the JSON Schema.
"""

from typing import Annotated, Any, ClassVar, Literal, Self, get_args

from pydantic import AfterValidator, ConfigDict, Field, field_validator, model_validator

from harness.core import extensions
from harness.core.errors import BadInput
from harness.core.log.events import DocumentKind
from harness.core.text.patterns import compile_pattern
from harness.core.validate import Spec


def _compiles(pattern: str) -> str:
    try:
        compile_pattern(pattern)
    except BadInput as error:
        raise ValueError(error.cause) from None
    return pattern


Text = Annotated[str, Field(min_length=1)]
Pattern = Annotated[Text, AfterValidator(_compiles)]
Count = Annotated[int, Field(ge=0)]

_TARGETS = {
    "reply": "the reply",
    "output": "the reply or a file made",
    "trace": "the trace",
    "paths": "the list of files made",
    "mock_calls": "the list of MCP calls",
}


def _times(count: int) -> str:
    return "once" if count == 1 else f"{count} times"


class Assertion(Spec):
    """The base of every type. One from another package also has `decide(self, trial: Trial) -> Decision`."""

    model_config = ConfigDict(use_attribute_docstrings=True)

    required_output: ClassVar[bool] = False
    """Whether it asserts that something is present, and so counts toward "required outputs present"."""

    def describe(self) -> str:
        """Say in one line what the assertion requires."""
        raise NotImplementedError


class OnText(Assertion):
    target: Literal["reply", "output", "trace", "paths", "mock_calls"] = "reply"
    """What to read. `output` is the reply and the files that the agent made; `paths` is those files' names."""
    path: Text | None = None
    """Read this file of the workspace instead. It may be a glob."""
    shallow: bool = False
    """Read the glob as a shell would: it matches only files, and only `**` crosses folders."""
    allow_empty: bool = False
    """Check an empty text like any other. By default it fails, even where nothing must be found in it."""

    @property
    def subject(self) -> str:
        return f"`{self.path}`" if self.path else _TARGETS[self.target]


class Literally(OnText):
    value: Text
    ignore_case: bool = False

    @property
    def wanted(self) -> str:
        return f'"{self.value}" in any letter case' if self.ignore_case else f'"{self.value}"'


class Contains(Literally):
    """The text holds this string."""

    required_output = True

    def describe(self) -> str:
        return f"{self.subject} contains {self.wanted}"


class FileContains(Contains):
    """A file of the workspace holds this string."""

    path: Text


class NotContains(Literally):
    """The text is not empty, and lacks this string."""

    def describe(self) -> str:
        return f"{self.subject} does not contain {self.wanted}"


class Regex(OnText):
    """The text matches this pattern somewhere."""

    value: Pattern
    count: Count | None = None
    """If set, the pattern must match exactly this many times."""

    def describe(self) -> str:
        return f"{self.subject} matches /{self.value}/" + ("" if self.count is None else f" {_times(self.count)}")


class NotRegex(OnText):
    """The text is not empty, and matches this pattern nowhere."""

    value: Pattern

    def describe(self) -> str:
        return f"{self.subject} does not match /{self.value}/"


class FormatAssertion(OnText):
    """The text is in this format. For a kind of file, such as `xlsx`: there is such a file, and it opens."""

    required_output = True
    value: Literal["markdown", "json", "text", "html", "docx", "xlsx", "pptx", "pdf", "image"]

    @field_validator("value", mode="before")
    @classmethod
    def _any_case(cls, value: Any) -> Any:
        return value.lower() if isinstance(value, str) else value

    @property
    def is_kind_of_file(self) -> bool:
        return self.value in get_args(DocumentKind)

    def describe(self) -> str:
        if self.is_kind_of_file:
            return f"{self.subject if self.path else 'a file that the agent made'} opens as {self.value}"
        return f"{self.subject} is {self.value}"


class JsonSchema(OnText):
    """The text is JSON that fits this schema."""

    required_output = True
    value: dict[str, Any]

    @field_validator("value")
    @classmethod
    def _is_schema(cls, schema: dict[str, Any]) -> dict[str, Any]:
        from harness.core.text.schemas import schema_problem, with_numeric_bounds  # jsonschema is slow to import

        schema = with_numeric_bounds(schema)
        if problem := schema_problem(schema):
            raise ValueError(problem)
        return schema

    def describe(self) -> str:
        return f"{self.subject} is JSON that fits the schema"


class OnPath(Assertion):
    value: Text
    """A path in the workspace, or a glob."""
    made: bool = False
    """Whether to count only files that the agent made or changed, and not the case's input files."""
    shallow: bool = False
    """Read the glob as a shell would: it matches only files, and only `**` crosses folders."""


class FileExists(OnPath):
    """The workspace has this file."""

    required_output = True

    def describe(self) -> str:
        return f"`{self.value}` " + ("was made" if self.made else "exists")


class FileAbsent(OnPath):
    """The workspace has no such file."""

    def describe(self) -> str:
        return f"`{self.value}` " + ("was not made" if self.made else "does not exist")


class CommandAssertion(Assertion):
    """This shell command exits 0 in the workspace, after the agent."""

    value: Text

    def describe(self) -> str:
        return f"`{self.value}` exits 0"


class Tool(Assertion):
    value: Text
    """A tool's name, in which `*` stands for any letters, or a kind: shell, read, write, skill, subagent or ask."""
    input: Pattern | None = None
    """Count only calls whose input, as compact JSON, matches this pattern."""

    @property
    def subject(self) -> str:
        return self.value + (f" with /{self.input}/" if self.input else "")


class ToolUsed(Tool):
    """The tool was used. Only calls that succeeded count toward `min`; every call counts toward `max`."""

    min: Count = 1
    max: Count | None = None

    @model_validator(mode="after")
    def _can_go_either_way(self) -> Self:
        if self.max is not None and self.max < self.min:
            raise ValueError(f"`max` is under `min`, which is {self.min}, so it could never pass")
        if self.max is None and self.min == 0:
            raise ValueError("`min` is 0 and there is no `max`, so it could never fail")
        return self

    def describe(self) -> str:
        bounds = [f"at least {_times(self.min)}"] if self.min else []
        if self.max is not None:
            bounds.append(f"at most {_times(self.max)}")
        return f"{self.subject} is used {' and '.join(bounds)}"


class ToolNotUsed(Tool):
    """The tool was not called. A call that failed or was denied is still a call."""

    def describe(self) -> str:
        return f"{self.subject} is not used"


class ToolOrder(Assertion):
    """These tools were used with success in this order. Other calls may come between."""

    value: Annotated[list[Text | Tool], Field(min_length=2)]
    first_use: bool = False
    """Whether only the first use of each tool has to be in this order."""

    @property
    def steps(self) -> list[Tool]:
        return [Tool(value=step) if isinstance(step, str) else step for step in self.value]

    def describe(self) -> str:
        order = ", then ".join(step.subject for step in self.steps)
        return f"tools are {'first used' if self.first_use else 'used'} in order: {order}"


class SkillFired(Assertion):
    """The skill was loaded anywhere in the run, subagents included; or, with `false`, it was not."""

    value: bool = True
    skill: Text | None = None
    """The skill to look for, if it is not the one under test."""

    def describe(self) -> str:
        return " ".join(filter(None, ["the skill", self.skill, "fires" if self.value else "does not fire"]))


class MaxRepeats(Assertion):
    """No shell command was run more than this many times."""

    value: Annotated[int, Field(ge=1)]

    def describe(self) -> str:
        return f"no command is run more than {_times(self.value)}"


class MaxToolCalls(Assertion):
    """The run makes at most this many tool calls, including those of subagents."""

    value: Count

    def describe(self) -> str:
        return f"tool calls are at most {self.value:,}"


class MaxTokens(Assertion):
    """The run uses at most this many tokens, counting input, cache and output."""

    value: Count

    def describe(self) -> str:
        return f"tokens are at most {self.value:,}"


class MaxCost(Assertion):
    """The run costs at most this many US dollars."""

    value: Annotated[float, Field(ge=0)]

    def describe(self) -> str:
        return f"the cost is at most ${self.value:g}"


class HandlesGracefully(Assertion):
    """The run ended by itself, with a reply that is not a stack trace. A judge also says if it explains the problem."""

    value: Literal[True] = True

    def describe(self) -> str:
        return "the problem is handled gracefully"


class JudgeAssertion(Assertion):
    """A judge finds that this sentence holds. A plain sentence in the list means the same."""

    value: Text
    background: str = ""
    """What a good result is like. The judge reads it, and gives no verdict on it."""

    def describe(self) -> str:
        return self.value


BUILT_IN: dict[str, type[Assertion]] = {
    "contains": Contains,
    "not_contains": NotContains,
    "regex": Regex,
    "not_regex": NotRegex,
    "format": FormatAssertion,
    "json_schema": JsonSchema,
    "file_exists": FileExists,
    "file_absent": FileAbsent,
    "file_contains": FileContains,
    "command": CommandAssertion,
    "tool_used": ToolUsed,
    "tool_not_used": ToolNotUsed,
    "tool_order": ToolOrder,
    "skill_fired": SkillFired,
    "max_repeats": MaxRepeats,
    "max_tool_calls": MaxToolCalls,
    "max_tokens": MaxTokens,
    "max_cost": MaxCost,
    "handles_gracefully": HandlesGracefully,
    "judge": JudgeAssertion,
}


def assertion_type(name: str) -> type[Assertion] | None:
    """Find a type by name. Entry points are slow to list, so they are searched only if the name is not built in."""
    if name in BUILT_IN:
        return BUILT_IN[name]
    kind = extensions.installed("assertions").get(name)
    if kind is None or (
        isinstance(kind, type)
        and issubclass(kind, Assertion)
        and kind.describe is not Assertion.describe
        and hasattr(kind, "decide")
    ):
        return kind
    raise extensions.faulty("assertions", name, "must subclass `harness.Assertion`, with `describe` and `decide`")
