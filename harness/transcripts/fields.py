"""Values from other programs' records. One of an unexpected type reads as absent, so no shape can crash a reader."""

import re
from datetime import datetime
from typing import Any, Literal

from harness.core.log.events import RunFinished, Usage
from harness.core.text.jsonio import to_json
from harness.transcripts.base import Record

_HTTP_STATUS = re.compile(r"(?:status|API Error|HTTP)\W{1,3}([45]\d\d)\b", re.IGNORECASE)
_PERMANENT = re.compile(
    r"invalid.?(?:api.?key|request)|authenticat|unauthori[sz]ed|/login|logged in|credit balance|quota|usage limit"
    r"|missing environment variable",
    re.IGNORECASE,
)
_ONE_REQUEST = re.compile(r"too long|context.(?:length|window)|content.filter|usage polic", re.IGNORECASE)
"""A refusal of what one run sent, which says nothing about the other runs."""
_TRANSIENT = re.compile(
    r"connect|timed? ?out|overloaded|rate.?limit|high demand|at capacity|server.?error|stream", re.IGNORECASE
)


def text(value: Any) -> str | None:
    return value if isinstance(value, str) else None


def count(value: Any) -> int | None:
    is_whole = type(value) is int or (type(value) is float and value.is_integer())
    return int(value) if is_whole and 0 <= value < 2**53 else None


def amount(value: Any) -> float | None:
    return float(value) if type(value) in (int, float) and 0 <= value < 2**53 else None


def mapping(value: Any) -> Record:
    return value if isinstance(value, dict) else {}


def mappings(value: Any) -> list[Record]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def texts(value: Any) -> list[str]:
    return [item for item in value if isinstance(item, str)] if isinstance(value, list) else []


def content_text(content: Any) -> str:
    """Turn a string or a list of parts into text. An image or a sound becomes its type, and anything else JSON."""
    match content:
        case None:
            return ""
        case str():
            return content
        case {"text": str(whole)}:
            return whole
        case list():
            return "\n".join(map(content_text, content))
        case {"type": "image" | "input_image" | "audio" | "input_audio" | "document" | "encrypted_content" as kind}:
            return f"[{kind.removeprefix('input_')}]"
    return to_json(content).decode()


def usage_from_total(prompt: Any, output: Any, cache_read: Any, cache_write: Any) -> Usage:
    """Usage from a source whose count of prompt tokens includes both kinds of cache token."""
    total, read, written = count(prompt), count(cache_read), count(cache_write)
    fresh = None if total is None else max(0, total - (read or 0) - (written or 0))
    return Usage(input_tokens=fresh, output_tokens=count(output), cache_read_tokens=read, cache_write_tokens=written)


def covers(total: Usage, seen: Usage) -> bool:
    """Whether a stated total can be the whole run's, which it can if it is at least the sum of the requests seen."""
    return total.total is not None and total.total >= (seen.total or 0)


def seconds_between(start: str | None, end: str | None) -> float | None:
    try:
        return amount((datetime.fromisoformat(end or "") - datetime.fromisoformat(start or "")).total_seconds())
    except (ValueError, TypeError):
        return None


def api_failure(message: str, status: int | None = None) -> RunFinished:
    """The end of a run that the model's API refused, with whether another attempt could help."""
    if status is None and (named := _HTTP_STATUS.search(message)):
        status = int(named[1])
    fault: Literal["passing", "lasting"] | None
    if status == 413 or _ONE_REQUEST.search(message):
        fault = None
    elif status:
        fault = "passing" if status in (408, 409, 429) or status >= 500 else "lasting"
    else:
        fault = "lasting" if _PERMANENT.search(message) else "passing" if _TRANSIENT.search(message) else None
    return RunFinished(status="failed", reason=message or "the model's API failed", fault=fault)


UNFINISHED = RunFinished(status="interrupted", reason="the transcript ends before the agent's answer")
INTERRUPTED = RunFinished(status="interrupted", reason="it was interrupted")
