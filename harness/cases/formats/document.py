"""Tells the formats of a cases file apart, by what is in it."""

import json
from collections import Counter
from io import BytesIO
from pathlib import PurePath
from typing import Any

from harness.cases.draft import Draft, Notes
from harness.cases.formats.evals_json import is_evals, read_evals
from harness.cases.formats.freeform import read_freeform
from harness.cases.formats.own import is_own, read_own
from harness.cases.formats.triggers import is_trigger_set, read_triggers, split_off_triggers
from harness.core.errors import BadInput
from harness.core.text.jsonio import json_lines, parse_json
from harness.core.text.safe import well_formed
from harness.core.text.yamlio import parse_yaml

_REPEATED = "these keys are repeated, and only the last is read"


def parse_document(text: str, notes: Notes) -> Any:
    source = notes.source
    if not text.strip():
        raise BadInput("is empty", source=source, fix="Add a case. `harness init SKILL` writes an example.")
    if source.suffix.lower() == ".json":
        data = parse_json(text, source)
        _note_repeated_keys(text, notes)
        return data
    if source.suffix.lower() == ".jsonl":
        return [value for _, value in json_lines(BytesIO(text.encode()), source)]
    repeats: list[tuple[str, int]] = []
    data = parse_yaml(text, source, repeats=repeats)
    if repeats and is_own(data):
        raise BadInput(
            f"repeats the key `{repeats[0][0]}`", source=source, line=repeats[0][1], fix="Keep one of the two."
        )
    notes.add(_REPEATED, *(f"`{key}` on line {line}" for key, line in repeats))
    return data


def _note_repeated_keys(valid_json: str, notes: Notes) -> None:
    def note(pairs: list[tuple[str, Any]]) -> None:
        counts = Counter(key for key, _ in pairs)
        notes.add(_REPEATED, *(f"`{well_formed(key)}`" for key, count in counts.items() if count > 1))

    json.loads(valid_json, object_pairs_hook=note)


def read_document(data: Any, source: PurePath, notes: Notes) -> list[Draft]:
    if is_own(data):
        return read_own(data, source, notes)
    data, trigger_sets = split_off_triggers(data)
    if is_trigger_set(data):
        drafts = read_triggers(data, source, notes)
    elif is_evals(data, source):
        drafts = read_evals(data, source, notes)
    else:
        drafts = read_freeform(data, source, notes)
    return drafts + [draft for found in trigger_sets for draft in read_triggers(found, source, notes)]
