"""The hashed form of an event, and the form in which a large payload is stored. Both are part of the log format."""

import hashlib
from typing import Any

import orjson

INLINE_BYTES = 1800
"""A longer payload moves to a compressed blob. A row up to about this size fits in its page."""
OUTLINE_START = '{"$blob":"'
_OUTLINE_FIELD_BYTES = 200


def event_hash(previous: str, run_id: str, seq: int, ts: str, type: str, payload: str) -> str:
    """SHA-256 over the previous hash (empty for a run's first event) and these fields, joined by newlines."""
    return hashlib.sha256(f"{previous}\n{run_id}\n{seq}\n{ts}\n{type}\n{payload}".encode()).hexdigest()


def blob_id(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def outline(payload: bytes) -> dict[str, Any]:
    """What the `payload` column holds for a large payload: its blob, and the short fields for SQL to query."""
    fields = orjson.loads(payload).items()
    short = {name: value for name, value in fields if name == "summary" or _is_short(value)}
    return {"$blob": blob_id(payload), **short}


def outlined_blob(column: str) -> str | None:
    return column[len(OUTLINE_START) :][:64] if column.startswith(OUTLINE_START) else None


def _is_short(value: Any) -> bool:
    return len(orjson.dumps(value)) <= _OUTLINE_FIELD_BYTES


def is_payload(text: str) -> bool:
    """Whether text from another log can be stored: a JSON object that can't be taken for an outline."""
    try:
        fields = orjson.loads(text)
        orjson.dumps(fields)  # writing has the lower limit on depth
    except (orjson.JSONDecodeError, orjson.JSONEncodeError):
        return False
    return isinstance(fields, dict) and "$blob" not in fields
