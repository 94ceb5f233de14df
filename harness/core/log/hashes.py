"""The hashed form of an event, and the form in which a large payload is stored. Both are part of the log format."""

import hashlib
import json
import re
from collections.abc import Iterable
from contextlib import suppress
from itertools import islice
from typing import Any

import orjson

INLINE_BYTES = 1800
"""A longer payload moves to a compressed blob. A row up to about this size fits in its page."""
OUTLINE_START = '{"$blob":"'
_SHORT = 200
"""In an outline: the characters kept of a text, and the most bytes of any other value."""
_KEPT_WHOLE = ("summary", "tables")
_ARGUMENTS_KEPT = 16
_PAST_A_FLOAT = re.compile(rb"(\d{300})\d+")
_LARGE_GRADE = 100_000
_SKIMMER = json.JSONDecoder(object_pairs_hook=lambda _: None)
"""Finds where a value ends, and keeps none of its objects."""


def event_hash(previous: str, run_id: str, seq: int, ts: str, type: str, payload: str) -> str:
    """Return the SHA-256 of the previous hash (empty for a run's first event) and these fields, joined by newlines."""
    hashed = hashlib.sha256(f"{previous}\n{run_id}\n{seq}\n{ts}\n{type}\n".encode())
    hashed.update(payload.encode())  # Joining it to the rest would copy it, and a grade can be large.
    return hashed.hexdigest()


def blob_id(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _fields(payload: bytes) -> Any:
    try:
        return orjson.loads(payload)
    except orjson.JSONDecodeError:  # orjson reads a long integer as a float, and refuses one that overflows
        return orjson.loads(_PAST_A_FLOAT.sub(rb"\1", payload))


def without_large_grade(payload: str) -> str:
    """Cut a large grade off the end of a `graded` payload. No outline has it, and parsing it takes much memory."""
    before, name = payload.find(',"grade":{'), ',"grade":'
    if 0 < before < len(payload) - _LARGE_GRADE:
        with suppress(ValueError, RecursionError):
            _, end = _SKIMMER.raw_decode(payload, before + len(name))
            if end == len(payload) - 1:
                return payload[:before] + payload[end:]
    return payload


def outline(payload: bytes, its_blob: str | None = None) -> dict[str, Any]:
    """What the `payload` column holds for a large payload: its blob, and enough of the rest for SQL to query."""
    fields = _fields(payload)
    kept = _abridged(fields.items()) | {name: fields[name] for name in _KEPT_WHOLE if name in fields}
    if "input" not in kept and isinstance(arguments := fields.get("input"), dict):
        kept["input"] = _abridged(islice(arguments.items(), _ARGUMENTS_KEPT))
    return {"$blob": its_blob or blob_id(payload), **kept}


def _abridged(fields: Iterable[tuple[str, Any]]) -> dict[str, Any]:
    """Keep the short fields whole, and only the start of each long text."""
    return {
        name: f"{value[:_SHORT]}…" if isinstance(value, str) and len(value) > _SHORT else value
        for name, value in fields
        if len(name) <= _SHORT and (isinstance(value, str) or len(orjson.dumps(value)) <= _SHORT)
    }


def outlined_blob(column: str) -> str | None:
    return column[len(OUTLINE_START) :][:64] if column.startswith(OUTLINE_START) else None


def is_payload(text: str) -> bool:
    """Whether text from another log can be stored: a JSON object that can't be taken for an outline."""
    try:
        fields = _fields(text.encode())
        orjson.dumps(fields)  # orjson allows less nesting when it writes than when it reads
    except (orjson.JSONDecodeError, orjson.JSONEncodeError):
        return False
    return isinstance(fields, dict) and "$blob" not in fields
