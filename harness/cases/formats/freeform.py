"""Lists of cases in whatever shape their authors chose. A key that plays no part in a test is named in a warning."""

import re
from collections.abc import Callable, Iterable
from pathlib import PurePath
from typing import Any

import yaml

from harness.cases.checks import placed, type_name
from harness.cases.draft import Draft, Input, Notes
from harness.cases.expectations import is_expectation, note_empty, read_keyed
from harness.cases.formats.conversations import can_be_said, is_user, read_script
from harness.cases.formats.own import Settings
from harness.cases.model import Case, Check
from harness.core.errors import BadInput
from harness.core.text.secrets import map_strings
from harness.core.validate import line_of, validated

LISTS = ("evals", "test_cases", "cases", "tests", "testcases", "scenarios", "evaluations", "queries")
_NAMED_LIST = re.compile(r"(\w+_)?(evals|cases|tests|scenarios|queries|prompts|tasks|examples)")
_TURNS = ("messages", "turns", "conversation")
_PROMPTS = ("prompt", "query", "user_prompt", "user_input", "user_message", "request", "question", "task")
_DATA = ("input", "inputs", "vars")
_NAMES = ("name", "eval_name", "title")
_FILES = ("files", "input_files")
_FILE_LABELS = {"skill", "skill_name", "name", "test_suite", "plugin", "version", "description", "$schema", "notes"}
_CASE_LABELS = {"id", "eval_id", *_NAMES, "description", "category", "tags", "type", "notes", "note", "difficulty"}
NO_INPUT = "(no input)"

Expectations = Callable[[dict[str, Any], Notes], list[Check]]


def by_key(mapping: dict[str, Any]) -> dict[str, Any]:
    """Normalize a mapping's keys to lower case, with `_` between words."""
    return {type_name(key): value for key, value in mapping.items()}


def case_lists(data: Any) -> dict[str, list[Any]]:
    """Find the lists of cases, by key.

    Try the usual names first, then names such as `output_evals`, and then the whole file as one case.
    """
    if isinstance(data, list):
        return {"": data}
    found = by_key(data) if isinstance(data, dict) else {}
    lists = {key: value for key, value in found.items() if isinstance(value, list)}
    usual = {key: cases for key, cases in lists.items() if key in LISTS}
    named = {key: cases for key, cases in lists.items() if _NAMED_LIST.fullmatch(key) and any(map(_asks, cases))}
    return usual or named or ({"": [data]} if _asks(data) else {})


def _asks(raw: Any) -> bool:
    return isinstance(raw, dict) and not by_key(raw).keys().isdisjoint(_PROMPTS)


def note_unused(data: Any, read: Iterable[str], notes: Notes) -> None:
    """Add a note naming the top-level keys that are neither read nor mere labels."""
    if isinstance(data, dict):
        notes.unused(*(key for key in by_key(data) if key not in {*read, *_FILE_LABELS}))


def all_expectations(written: dict[str, Any], notes: Notes) -> list[Check]:
    return [check for key, value in written.items() for check in read_keyed(key, value, notes)]


def read_freeform(data: Any, source: PurePath, notes: Notes, expect: Expectations = all_expectations) -> list[Draft]:
    lists = case_lists(data)
    if not lists:
        fix = "Put them in a list under `test_cases`, each with a `prompt`. `harness init SKILL` writes an example."
        raise BadInput("has no list of cases", source=source, line=line_of(data), fix=fix)
    if "" not in lists:
        note_unused(data, lists, notes)
    listed = [(raw, line_of(cases, index)) for cases in lists.values() for index, raw in enumerate(cases)]
    drafts: list[Draft] = []
    for position, (raw, line) in enumerate(listed, 1):
        try:
            drafts.append(_draft(raw, position, line, notes, expect))
        except BadInput as error:
            raise placed(error, source, line, f"case {position} of the file: ") from None
    return drafts


def _draft(raw: Any, position: int, line: int | None, notes: Notes, expect: Expectations) -> Draft:
    if not isinstance(raw, dict):
        raise BadInput("it is not a mapping", fix="Give it a `prompt`, and what you expect.")
    fields = by_key(raw)
    name = next((str(fields[key]) for key in _NAMES if fields.get(key)), "")
    case_id = next(
        (str(fields[k]) for k in ("id", "eval_id") if fields.get(k) not in (None, "")), name or str(position)
    )
    key = "turns" if _asks(fields) else next((key for key in _TURNS if key in fields), "turns")
    turns = fields.pop(key) if can_be_said(fields.get(key)) else []
    if key in fields and not _asks(fields):
        skipped = f"its `{key}` are not all messages of the user's, and a run can't be told what to reply"
        return Draft(Case(id=case_id, name=name, prompt=NO_INPUT, skipped=skipped), notes.source, line)
    prompt = _prompt(fields) if _asks(fields) or not turns else None
    if prompt is not None and not prompt.strip():
        notes.add(f'these cases have an empty input, so their prompt is "{NO_INPUT}"', case_id)
        prompt = NO_INPUT
    user = fields.pop("user") if is_user(fields.get("user")) else None
    script = read_script(prompt, turns, user, lambda turn: _read_checks(by_key(turn), notes, expect))
    inputs = [item for key in _FILES for item in _inputs(fields.pop(key, None) or [])]
    settings = take_settings(fields, notes)
    example = fields.pop("example") if isinstance(fields.get("example"), str) else None
    checks = [*script.checks, *_read_checks(fields, notes, expect)]
    case = settings.case(
        example=example, id=case_id, name=name, prompt=script.prompt, conversation=script.conversation, checks=checks
    )
    return Draft(case, notes.source, line, inputs)


def _read_checks(fields: dict[str, Any], notes: Notes, expect: Expectations) -> list[Check]:
    """The checks among the keys of a case or a turn. The other keys are named as unused."""
    # A `rubric` that is a mapping holds target scores, on a scale that its author chose.
    written = {k: v for k, v in fields.items() if is_expectation(k) and not (k == "rubric" and isinstance(v, dict))}
    notes.unused(*(key for key in fields if key not in {*written, *_CASE_LABELS}))
    note_empty(notes, *(f"`{key}`" for key, value in written.items() if value is None))
    checks = expect({key: value for key, value in written.items() if value is not None}, notes)
    return list({check.model_dump_json(): check for check in checks}.values())


def take_settings(fields: dict[str, Any], notes: Notes) -> Settings:
    """Remove our settings from the fields and return them. Another tool may mean something else by the same key."""
    given = {key: value for key in Settings.model_fields if (value := fields.pop(key, None)) is not None}
    for key, value in list(given.items()):
        try:
            validated(Settings, {key: value}, None)
        except BadInput as error:
            notes.add("these settings are not used", error.cause)
            del given[key]
    return validated(Settings, given, None)


def _prompt(fields: dict[str, Any]) -> str:
    """Remove the request from the fields and return it, with any data that goes with it."""
    keys = [next((key for key in group if key in fields), None) for group in (_PROMPTS, _DATA)]
    if not any(keys):
        raise BadInput("it has no `prompt` or `input`", fix="Add the words that a user would type, as `prompt`.")
    parts = [fields.pop(key) for key in keys if key]
    parts.append({key: fields.pop(key) for key in list(fields) if key.startswith("attached_")})
    return "\n\n".join(_as_text(part) for part in parts if part not in (None, "", [], {}))


def _as_text(value: Any) -> str:
    if not isinstance(value, dict | list):
        return str(value)
    return yaml.safe_dump(map_strings(value, str), allow_unicode=True, sort_keys=False, width=1 << 30)


def _inputs(written: Any) -> list[Input]:
    if isinstance(written, dict):
        written = [{"path": path, "content": content} for path, content in written.items()]
    return [_input(item) for item in (written if isinstance(written, list) else [written])]


def _input(item: Any) -> Input:
    match item:
        case str() if item:
            return Input(item)
        case {"path": str(to), "content": str(content)} | {"name": str(to), "content": str(content)} if to:
            return Input(to=to, content=content)
        case {"from": str(source), "to": str(to)} | {"source": str(source), "dest": str(to)} if source:
            return Input(source, to)
        case {"path": str(source)} if source:
            return Input(source)
    raise BadInput("an entry of `files` is not a path", fix="Write a path, `{from, to}` or `{path, content}`.")
