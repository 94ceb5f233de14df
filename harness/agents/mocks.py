"""A mocked MCP server as `claude plugin eval` writes one: a file for each tool, with its answer or a model's brief."""

import re
from collections.abc import Mapping
from typing import Any, Literal

from harness.core.errors import BadInput
from harness.core.log.events import Frozen
from harness.core.text import patterns
from harness.core.text.jsonio import parse_json, to_json
from harness.core.text.yamlio import front_matter
from harness.core.validate import validated

LISTING = "_tools"
"""The name, among a server's files, of a saved `tools/list` response."""
WHOLE_SERVER = "_server"
"""The name of the file that briefs a model to answer for several tools."""
FIXTURE = "./"
"""The start of the name of a file that an answer includes. The rest is its path from the server's folder."""
REFUSAL = "The mock refuses this call:"
"""The start of the answer to a call that breaks a mock's `expect` or meets its `abort_when`."""

_PLACEHOLDER = re.compile(r"\{\{\s*(?:input\.([^{}\s]+)|file:((?:[^{}]|\{input\.[^{}\s]+\})+?))\s*\}\}")
_IN_A_PATH = re.compile(r"\{input\.([^{}\s]+)\}")
_TYPES: dict[str, tuple[type, ...]] = {
    "string": (str,),
    "number": (int, float),
    "boolean": (bool,),
    "array": (list,),
    "object": (dict,),
}


class _Listed(Frozen):
    name: str
    description: str | None = None
    inputSchema: Mapping[str, Any] = {"type": "object"}


class _Listing(Frozen):
    tools: tuple[_Listed, ...] = ()


class MockAnswer(Frozen):
    text: str
    is_error: bool = False


class MockTool(_Listed):
    type: Literal["fixed", "agent"] = "fixed"
    body: str
    """The answer of a fixed mock, or the brief of the model that plays this one."""
    error: bool = False
    expect: Mapping[str, Any] = {}
    """What each argument must be, by dotted path: a type's name, a `/pattern/`, a value, or a list of values."""
    abort_when: str | tuple[str, ...] = ()
    fixtures: Mapping[str, str] = {}

    def refusal(self, arguments: Mapping[str, Any]) -> MockAnswer | None:
        """The answer to a call whose arguments are not those that the mock expects."""
        for path, expected in self.expect.items():
            if not _is_as_expected(value := _argument(arguments, path), expected):
                found, wanted = to_json(value).decode(), to_json(expected).decode()
                return MockAnswer(text=f"{REFUSAL} `{path}` is {found}, and it expects {wanted}.", is_error=True)
        return None

    def answer(self, arguments: Mapping[str, Any]) -> MockAnswer:
        """The body, with the call's arguments and the fixtures filled in."""

        def as_text(path: str) -> str:
            value = _argument(arguments, path)
            return "" if value is None else value if isinstance(value, str) else to_json(value).decode()

        def fill_in(found: re.Match[str]) -> str:
            if found[1]:
                return as_text(found[1])
            return self.fixtures[_IN_A_PATH.sub(lambda inner: as_text(inner[1]), found[2].strip()).removeprefix("./")]

        try:
            return MockAnswer(text=_PLACEHOLDER.sub(fill_in, self.body), is_error=self.error)
        except KeyError as absent:
            return MockAnswer(text=f"The mock has no file {absent}.", is_error=True)


def _argument(arguments: Mapping[str, Any], path: str) -> Any:
    value: Any = arguments
    for step in path.split("."):
        value = value.get(step) if isinstance(value, Mapping) else None
    return value


def _is_as_expected(value: Any, expected: Any) -> bool:
    if isinstance(expected, list):
        return value in expected
    if isinstance(expected, str) and expected in _TYPES:
        return type(value) in _TYPES[expected]
    if pattern := _pattern_in(expected):
        return value is not None and patterns.search(pattern, str(value)) is not None
    return bool(value == expected)


def _pattern_in(expected: Any) -> str | None:
    """The regular expression that is written as `/pattern/flags`, if the value is one."""
    if isinstance(expected, str) and (written := re.fullmatch(r"/(.+)/([ims]*)", expected, re.DOTALL)):
        return f"(?{written[2]}){written[1]}" if written[2] else written[1]
    return None


def parse_mocks(server: str, files: Mapping[str, str]) -> list[MockTool]:
    """`files` has the text of each tool's file by its name without the suffix, and that of each fixture."""
    source = f"mocks/{server}/{LISTING}.json"
    listing = validated(_Listing, parse_json(files.get(LISTING, "{}"), source), source)
    listed = {tool.name: tool.model_dump() for tool in listing.tools}
    fixtures = {name.removeprefix(FIXTURE): text for name, text in files.items() if name.startswith(FIXTURE)}
    names = [name for name in files if name != LISTING and not name.startswith(FIXTURE)]
    tools = {}
    for name in sorted(names, key=lambda name: name != WHOLE_SERVER):  # a tool's own file replaces the server's
        source = f"mocks/{server}/{name}.md"
        fields, body = front_matter(files[name], source)
        written = {key: fields[key] for key in ("type", "error", "expect", "abort_when") if fields.get(key)}
        answers_for = (fields.get("tools") or list(listed)) if name == WHOLE_SERVER else [name]
        if not answers_for or not isinstance(answers_for, list):
            raise BadInput("names no tools", source=source, fix="List those that it answers for, as `tools: [a, b]`.")
        for tool in map(str, answers_for):
            given = {**listed.get(tool, {}), **written, "name": tool, "body": body.strip(), "fixtures": fixtures}
            tools[tool] = validated(MockTool, given, source)
            for pattern in filter(None, map(_pattern_in, tools[tool].expect.values())):
                patterns.compile_pattern(pattern, source)
    return sorted(tools.values(), key=lambda tool: tool.name)
