"""`eval.yaml`, as the skill validator of dotnet/skills reads it: a list of `scenarios`.

Its checks on the reply ignore letter case, its checks on files do not, and its globs stop at a `/`.
"""

import re
import shlex
from collections.abc import Iterator, Sequence
from pathlib import PurePath
from typing import Any, Literal

from pydantic import ConfigDict, Field

from harness.cases.assertions import Count, Text
from harness.cases.checks import make_check, placed
from harness.cases.draft import Draft, Input, Notes
from harness.cases.formats.own import Settings
from harness.cases.model import Check
from harness.core.errors import BadInput
from harness.core.validate import Spec, line_of, validated

_OWN_KEYS = {"expect_activation", "expect_tools", "reject_tools"}
_SETUP_KEYS = {"copy_test_files", "files", "commands"}
_OWN_TYPES = {"output_contains", "output_not_contains", "output_matches", "output_not_matches", "exit_success"}
# Perl's patterns are the closest to .NET's that every machine has.
_MATCHES = "perl -0777 -ne 'BEGIN { $p = shift } $found = /$p/i; END { exit !$found }' --"
# Its scenarios are written with the tool names of GitHub Copilot.
_TOOLS = {
    "bash": "Bash",
    "powershell": "Bash",
    "view": "Read",
    "create": "Write",
    "edit": "Edit",
    "grep": "Grep",
    "glob": "Glob",
    "task": "Agent",
    "web_fetch": "WebFetch",
    "web_search": "WebSearch",
    "ask_user": "AskUserQuestion",
}


class _Entry(Spec):
    model_config = ConfigDict(extra="allow")


class _SetupFile(_Entry):
    path: Text
    source: Text | None = None
    content: str = ""


class _Setup(_Entry):
    copy_test_files: bool = False
    files: list[_SetupFile] = Field(default_factory=list)
    commands: list[str] = Field(default_factory=list)


class _Assertion(_Entry):
    type: Literal[
        "output_contains",
        "output_not_contains",
        "output_matches",
        "output_not_matches",
        "file_exists",
        "file_not_exists",
        "file_contains",
        "file_not_contains",
        "exit_success",
        "run_command_and_assert",
    ]
    path: str = ""
    value: str = ""
    pattern: str = ""
    command_to_run: str = ""
    command_arguments: str = ""
    expected_exit_code: int | None = None
    expected_std_output_contains: str = ""
    expected_std_error_contains: str = ""
    expected_std_output_matches: str = ""
    expected_std_error_matches: str = ""

    def check(self) -> Check:
        is_negative = "_not_" in self.type
        match self.type.replace("_not_", "_"):
            case "output_contains":
                return make_check("not_contains" if is_negative else "contains", value=self.value, ignore_case=True)
            case "output_matches":
                return make_check("not_regex" if is_negative else "regex", value=self.pattern and f"(?i){self.pattern}")
            case "file_exists":
                return make_check("file_absent" if is_negative else "file_exists", value=self.path, shallow=True)
            case "file_contains":
                name = "not_contains" if is_negative else "file_contains"
                return make_check(name, value=self.value, path=self.path, shallow=True, allow_empty=is_negative)
            case "exit_success":
                return make_check("regex", value=r"\S", description="the agent replies")
        return self._command()

    def _command(self) -> Check:
        if not self.command_to_run:
            raise BadInput("`run_command_and_assert` has no `command_to_run`", fix="Add the program to run.")
        try:
            command = shlex.join([self.command_to_run, *shlex.split(self.command_arguments)])
        except ValueError as error:
            raise BadInput(f"`command_arguments` can't be read: {error}", fix="Close its quotes.") from None
        tests = [] if self.expected_exit_code is None else [f'test "$status" -eq {self.expected_exit_code}']
        for stream, text, pattern in (
            ("out", self.expected_std_output_contains, self.expected_std_output_matches),
            ("err", self.expected_std_error_contains, self.expected_std_error_matches),
        ):
            # grep would take each line of a text as an alternative, and an empty line matches everything.
            search, sought = (_MATCHES, re.escape(text)) if "\n" in text else ("grep -qiF -e", text)
            tests += [f'{search} {shlex.quote(sought)} "$HOME/{stream}"'] if text else []
            tests += [f'{_MATCHES} {shlex.quote(pattern)} "$HOME/{stream}"'] if pattern else []
        run = f'{command} >"$HOME/out" 2>"$HOME/err"; status=$?; cat "$HOME/out" "$HOME/err"'
        found = '[ "$status" -ne 127 ] || exit 127'
        check = make_check("command", value=f"{run}; {found}; {' && '.join(tests) or 'exit $status'}")
        return check.model_copy(update={"text": f"`{command}` ends as expected"})


class _Scenario(_Entry):
    name: Text
    prompt: Text
    setup: _Setup | None = None
    assertions: list[_Assertion] | None = None
    rubric: list[Text] | None = None
    expect_tools: list[Text] | None = None
    reject_tools: list[Text] | None = None
    expect_activation: bool | None = None
    timeout: float | None = None
    max_turns: Count | None = None
    max_tokens: Count | None = None

    def checks(self) -> Iterator[Check]:
        yield from (assertion.check() for assertion in self.assertions or ())
        yield from (make_check("tool_used", value=_TOOLS.get(tool, tool)) for tool in self.expect_tools or ())
        yield from (make_check("tool_not_used", value=_TOOLS.get(tool, tool)) for tool in self.reject_tools or ())
        if self.max_tokens is not None:
            yield make_check("max_tokens", value=self.max_tokens)
        yield from (make_check("judge", value=line) for line in self.rubric or ())


def is_dotnet_eval(data: Any, source: PurePath) -> bool:
    scenarios = data.get("scenarios") if isinstance(data, dict) else None
    if not isinstance(scenarios, list) or not all(isinstance(one, dict) and "prompt" in one for one in scenarios):
        return False
    return any(map(_has_its_marks, scenarios)) or (source.stem.lower() == "eval" and all(map(_fits, scenarios)))


def _has_its_marks(scenario: dict[str, Any]) -> bool:
    setup, assertions = scenario.get("setup"), scenario.get("assertions")
    types = (
        {str(one.get("type")) for one in assertions if isinstance(one, dict)} if isinstance(assertions, list) else ()
    )
    has_setup = isinstance(setup, dict) and not _SETUP_KEYS.isdisjoint(setup)
    return "name" in scenario and (has_setup or not _OWN_KEYS.isdisjoint(scenario) or not _OWN_TYPES.isdisjoint(types))


def _fits(scenario: dict[str, Any]) -> bool:
    return "name" in scenario and scenario.keys() <= _Scenario.model_fields.keys()


def read_dotnet_eval(data: Any, notes: Notes, beside: Sequence[str]) -> list[Draft]:
    """`beside` has the names of the other files and folders in this file's folder."""
    notes.unused(*(key for key in data if key != "scenarios"))
    drafts = []
    for index, written in enumerate(data["scenarios"]):
        line = line_of(data, "scenarios", index)
        try:
            drafts.append(_draft(validated(_Scenario, written, notes.source), line, notes, beside))
        except BadInput as error:
            raise placed(error, notes.source, line) from None
    return drafts


def _draft(scenario: _Scenario, line: int | None, notes: Notes, beside: Sequence[str]) -> Draft:
    setup = scenario.setup or _Setup()
    for entry in (scenario, setup, *(scenario.assertions or ())):
        notes.unused(*entry.model_extra or ())
    limits = {"timeout_seconds": scenario.timeout, "max_turns": scenario.max_turns}
    settings = validated(Settings, {**limits, "should_trigger": scenario.expect_activation}, None)
    placed_by_name = {file.path for file in setup.files}
    inputs = [Input(name, name) for name in beside if setup.copy_test_files and name not in placed_by_name]
    inputs += [Input(file.source, file.path, file.content) for file in setup.files]
    skipped = "its `setup` has commands, which are never executed. Use `setup_command`" if setup.commands else None
    if skipped:
        notes.add("these cases are skipped, as the commands of a `setup` are never executed", scenario.name)
    case = settings.case(id=scenario.name, prompt=scenario.prompt, checks=scenario.checks(), skipped=skipped)
    return Draft(case, notes.source, line, inputs)
