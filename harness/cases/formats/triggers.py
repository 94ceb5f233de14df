"""Trigger sets: queries that should, or should not, make the agent pick the skill.

They come as a list of `{query, should_trigger}`, as two lists of queries, or as Skill Lab's `triggers.yaml`.
"""

import re
from pathlib import PurePath
from typing import Any

from harness.cases.checks import make_check, placed, type_name
from harness.cases.draft import Draft, Notes
from harness.cases.formats.freeform import by_key, case_lists, note_unused, take_settings
from harness.cases.formats.own import Settings
from harness.cases.model import Check
from harness.core.errors import BadInput
from harness.core.text.jsonio import digest, to_json
from harness.core.text.safe import excerpt
from harness.core.validate import line_of, validated

_SIDES = {"positive": True, "should_trigger": True, "negative": False, "should_not_trigger": False}
_SKILL_LAB = {"trigger": True, "no_trigger": False}
_SKILL_LAB_TYPES = ("explicit", "implicit", "contextual", "negative")
_LABELS = {"id", "name", "type", "category", "tags", "description", "reason", "rationale", "why", "note", "notes"}
_KEYS = {"query", "prompt", "should_trigger", *_LABELS}
_REPEATS_IN_A_LOOP = 3


def _sides(data: Any) -> dict[str, list[Any]]:
    """The two lists of queries, in a file that has no list of cases."""
    found = by_key(data) if isinstance(data, dict) and not case_lists(data) else {}
    return {key: value for key, value in found.items() if key in _SIDES and isinstance(value, list)}


def _entries(data: Any) -> list[tuple[Any, int | None]]:
    """Return each entry in the common form, with its line."""
    sides = _sides(data)
    entries = []
    for key, items in (sides or case_lists(data)).items():
        for index, item in enumerate(items):
            entry = by_key(item) if isinstance(item, dict) else item
            if sides:
                entry = {"should_trigger": _SIDES[key], **(entry if isinstance(entry, dict) else {"query": entry})}
            entries.append((entry, line_of(items, index)))
    return entries


def _is_skill_lab(entry: dict[str, Any]) -> bool:
    expected = entry.get("expected")
    plain = isinstance(expected, str) and expected in _SKILL_LAB
    return plain or (entry.get("type") in _SKILL_LAB_TYPES and isinstance(expected, dict))


def is_trigger_set(data: Any) -> bool:
    entries = [entry for entry, _ in _entries(data) if isinstance(entry, dict)]
    bare = all(entry.keys() <= _KEYS for entry in entries) and any("should_trigger" in entry for entry in entries)
    return bool(entries) and (bare or all(map(_is_skill_lab, entries)))


def split_off_triggers(data: Any) -> tuple[Any, list[Any]]:
    """A file without the trigger sets that stand beside its list of cases, and those sets."""
    lists = case_lists(data)
    if not lists or "" in lists:
        return data, []
    beside = {key: value for key, value in data.items() if type_name(key) not in lists}
    sides = {key: value for key, value in beside.items() if _sides({key: value})}
    if not is_trigger_set(sides):
        sides = {}
    sets = {key: value for key, value in beside.items() if "trigger" in key.lower() and is_trigger_set(value)}
    sets = {key: value for key, value in sets.items() if key not in sides}
    rest = {key: value for key, value in data.items() if key not in sides | sets}
    return rest, [found for found in (sides, *sets.values()) if found]


def read_triggers(data: Any, source: PurePath, notes: Notes) -> list[Draft]:
    if "" not in (lists := _sides(data) or case_lists(data)):
        note_unused(data, lists, notes)
    drafts: dict[str, Draft] = {}
    for position, (entry, line) in enumerate(_entries(data), 1):
        try:
            draft = _draft(entry, line, notes)
        except BadInput as error:
            raise placed(error, source, line, f"query {position}: ") from None
        first = drafts.setdefault(draft.case.prompt, draft)
        if first.case.should_trigger != draft.case.should_trigger:
            raise draft.refusal(f'"{excerpt(draft.case.prompt)}" both should and should not trigger', "Keep one.")
        if first is not draft:
            notes.add("these queries repeat an earlier one, and are merged with it", str(position))
    return list(drafts.values())


def _draft(entry: Any, line: int | None, notes: Notes) -> Draft:
    query = entry.get("query", entry.get("prompt")) if isinstance(entry, dict) else None
    if not isinstance(query, str) or not query.strip():
        raise BadInput("it has no `query`", fix='Write {"query": "...", "should_trigger": true}.')
    should, checks = _skill_lab(entry, notes) if _is_skill_lab(entry) else (entry.get("should_trigger"), [])
    if should is None:
        raise BadInput("it has no `should_trigger`", fix="Add it, as true or false.")
    # An id that is made from the query stays with it when the list is reordered, so results still compare.
    case_id = f"trigger-{digest(query)[:6]}" if entry.get("id") in (None, "") else str(entry["id"])
    tags = take_settings({"tags": entry.get("tags")}, notes).tags
    settings = validated(Settings, {"should_trigger": should, "tags": tags}, None)
    case = settings.case(id=case_id, name=str(entry.get("name") or excerpt(query, 50)), prompt=query, checks=checks)
    return Draft(case, notes.source, line)


def _skill_lab(entry: dict[str, Any], notes: Notes) -> tuple[bool, list[Check]]:
    expected = entry["expected"]
    if isinstance(expected, str):
        return _SKILL_LAB[expected], []
    checks = [make_check("file_exists", value=path) for path in _listed(expected.get("files_created"))]
    for command in _listed(expected.get("commands_include")):
        checks.append(make_check("tool_used", value="Bash", input=re.escape(to_json(str(command)).decode()[1:-1])))
    if expected.get("no_loops"):
        checks.append(make_check("max_repeats", value=_REPEATS_IN_A_LOOP))
    notes.unused(
        *(key for key in expected if key not in ("files_created", "commands_include", "no_loops", "skill_triggered"))
    )
    return expected.get("skill_triggered", entry["type"] != "negative"), checks


def _listed(value: Any) -> list[Any]:
    if isinstance(value, list):
        return value
    return [value] if value else []
