"""Our own `tests/test-cases.yaml`. It is strict: a key that it doesn't know is a mistake."""

import shlex
from collections.abc import Iterable, Iterator
from dataclasses import replace
from difflib import get_close_matches
from pathlib import PurePath
from typing import Annotated, Any

from pydantic import ConfigDict, Field

from harness.cases.assertions import Text
from harness.cases.checks import make_check, placed, read_checks
from harness.cases.draft import Draft, Input, Notes
from harness.cases.expectations import read_entry
from harness.cases.formats.conversations import NotBlank, WrittenTurn, WrittenUser, are_own_turns, is_user, read_script
from harness.cases.model import Case, Check
from harness.core.errors import BadInput
from harness.core.text.shell import failing_on_any_line
from harness.core.validate import Spec, line_of, validated

Share = Annotated[float, Field(ge=0, le=1)]


class Documented(Spec):
    model_config = ConfigDict(use_attribute_docstrings=True)


class Floors(Documented):
    """The minimum score of the output on each dimension of the rubric."""

    correctness: Share | None = None
    completeness: Share | None = None
    clarity: Share | None = None
    efficiency: Share | None = None


class Placed(Documented):
    """A file or folder, with its place in the workspace."""

    source: Text = Field(alias="from")
    to: Text
    """The path in the workspace. `.` puts a folder's contents at the top."""


def inputs_of(files: Iterable[str | Placed]) -> list[Input]:
    return [Input(item) if isinstance(item, str) else Input(item.source, item.to) for item in files]


class Settings(Documented):
    """How a case is run."""

    runs: Annotated[int, Field(ge=1, le=1000)] | None = None
    model: Text | None = None
    max_turns: Annotated[int, Field(ge=1)] | None = None
    timeout_seconds: Annotated[float, Field(gt=0)] | None = None
    allowed_tools: list[Text] = Field(default_factory=list)
    """Tools that the agent may use besides the command's own list."""
    should_trigger: bool | None = None
    """Whether the prompt should make the agent pick the skill."""
    quality_threshold: Floors = Floors()
    tags: list[Text] | Text = Field(default_factory=list)
    """Labels by which `--tag` picks the case."""

    def case(self, checks: Iterable[Check], **fields: Any) -> Case:
        """Build the case. `should_trigger` and a `skill_fired` check mean the same, so either one implies the other."""
        trigger = [] if self.should_trigger is None else [make_check("skill_fired", value=self.should_trigger)]
        checks = (*trigger, *checks)
        return Case(
            checks=checks,
            floors=self.quality_threshold.model_dump(exclude_none=True),
            should_trigger=next((check.trigger for check in checks if check.trigger is not None), None),
            runs=self.runs,
            model=self.model,
            max_turns=self.max_turns,
            timeout_s=self.timeout_seconds,
            tools=tuple(self.allowed_tools),
            tags=(self.tags,) if isinstance(self.tags, str) else tuple(self.tags),
            **fields,
        )


class OwnCase(Settings):
    """A prompt, and what must hold of a run on it."""

    id: Text | None = None
    """The id by which results are compared. The default is the name, or else the case's position."""
    name: str = ""
    description: str = ""
    prompt: NotBlank | None = None
    """The user's first message. Without one, the first of `turns` is."""
    turns: list[WrittenTurn | Text] = Field(default_factory=list)
    """Further messages. Each is sent once the agent has replied to the one before, or has asked a question."""
    user: WrittenUser | None = None
    files: list[Text | Placed] = Field(default_factory=list)
    """The files to copy into the workspace. Paths start from this file's folder, or from the skill's."""
    setup_command: NotBlank | None = None
    """A shell command that runs in the workspace before the agent, and after the suite's own."""
    assertions: Any = None
    """What must hold of a run. A plain sentence goes to the judge."""
    example: str | None = None
    """A good reply. A warning says so if it fails the case's checks on the reply's text."""


class OwnFile(Documented):
    """The cases of one skill."""

    skill: str = ""
    version: str = ""
    description: str = ""
    setup_command: NotBlank | None = None
    """A shell command that runs in each case's workspace before the agent, once for equal input files."""
    test_cases: list[OwnCase]


def _is_ours(key: str, model: type[Spec]) -> bool:
    """Whether the key is one of ours, or a typo of one, which will then be refused rather than ignored."""
    return key == key.lower() and key != "assertion" and bool(get_close_matches(key, model.model_fields, 1, 0.8))


def is_own(data: Any) -> bool:
    cases = data.get("test_cases") if isinstance(data, dict) else None
    if not isinstance(cases, list) or not all(isinstance(case, dict) for case in cases):
        return False
    return all(_is_ours(key, OwnFile) for key in data) and all(map(_is_own_case, cases))


def _is_own_case(case: dict[str, Any]) -> bool:
    """Other tools have a `user`, `turns` and examples too, so those are ours only in our shape."""
    if "examples" in case or isinstance(case.get("example"), dict | list):
        return False
    if "user" in case and not is_user(case["user"]):
        return False
    return are_own_turns(case.get("turns", [])) and all(_is_ours(key, OwnCase) for key in case)


def _checks(written: Any, notes: Notes) -> Iterator[Check]:
    """Read the assertions. A mapping that matches none of our types is read as it would be in a free-form file."""
    for check, item in zip(read_checks(written, notes.source), written or (), strict=True):
        if check.needs_judge and isinstance(item, dict) and item.get("type") != "judge":
            yield from read_entry(item, notes)
        else:
            yield check


def read_own(data: Any, source: PurePath, notes: Notes) -> list[Draft]:
    drafts: dict[str, Draft] = {}
    for index, raw in enumerate(data["test_cases"]):
        line = line_of(data, "test_cases", index)
        try:
            written = validated(OwnCase, raw, source)
            script = read_script(
                written.prompt,
                raw.get("turns", ()),
                raw.get("user"),
                lambda turn: _checks(turn.get("assertions"), notes),
            )
            checks = [*script.checks, *_checks(raw.get("assertions"), notes)]
        except BadInput as error:
            raise placed(error, source, line) from None
        case_id = written.id or written.name or str(index + 1)
        case = written.case(
            id=case_id,
            name=written.name,
            prompt=script.prompt,
            conversation=script.conversation,
            checks=checks,
            example=written.example,
            prepare=written.setup_command,
        )
        draft = Draft(case, source, line, inputs_of(written.files))
        if drafts.setdefault(case_id, draft) is not draft:
            raise draft.refusal(f"the case on line {drafts[case_id].line} has the same id", "Give each its own.")
    shared = validated(OwnFile, data, source).setup_command
    return [_with_setup_first(shared, draft) if shared else draft for draft in drafts.values()]


def _with_setup_first(shared: str, draft: Draft) -> Draft:
    """Each command gets a shell of its own, so that a `cd` or an `exit` in the suite's doesn't reach the case's."""
    command = shared
    if own := draft.case.prepare:
        command = " && ".join(f"sh -c {shlex.quote(failing_on_any_line(part))}" for part in (shared, own))
    return replace(draft, case=draft.case.model_copy(update={"prepare": command}))
