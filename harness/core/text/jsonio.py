"""The one way in for outside JSON. What comes through can be stored in an event and read back."""

import hashlib
import json
import math
import re
from collections.abc import Iterable, Iterator
from functools import partial
from typing import IO, Any

import orjson

from harness.core.errors import BadInput
from harness.core.text import limits, slips
from harness.core.text.files import not_utf8
from harness.core.text.safe import well_formed

_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")


def _finite(spelling: str) -> float | str:
    number = float(spelling)
    return number if math.isfinite(number) else spelling


_DECODER = json.JSONDecoder(parse_constant=str, parse_float=_finite)


def _repaired(value: Any, depth: int = 0) -> Any:
    if isinstance(value, str):
        return value if value.isascii() else well_formed(value)
    if not isinstance(value, dict | list):
        return value
    if depth >= limits.NESTING:
        raise RecursionError
    if isinstance(value, list):
        return [_repaired(item, depth + 1) for item in value]
    return {_repaired(key): _repaired(item, depth + 1) for key, item in value.items()}


def _is_ordinary(values: Iterable[Any], depth: int = 0) -> bool:
    """Whether what orjson read is within the limit of nesting, and has no float that may stand for a long integer."""
    for value in values:
        kind = type(value)
        if kind is dict or kind is list:
            if depth >= limits.NESTING or not _is_ordinary(value.values() if kind is dict else value, depth + 1):
                return False
        elif kind is float and abs(value) >= 2**63:
            return False
    return True


def parse_json(text: str, source: object = None, first_line: int = 1) -> Any:
    """Parse one document. A lone surrogate becomes U+FFFD, and NaN and infinities become strings."""
    try:
        value = orjson.loads(text)
    except orjson.JSONDecodeError:
        return _parse_unusual(text, source, first_line)
    return value if _is_ordinary((value,)) else _parse_unusual(text, source, first_line)


def _parse_unusual(text: str, source: object, first_line: int) -> Any:
    """Python's parser is slower, but it takes what orjson refuses or rounds, and it words the errors."""
    try:
        value = _DECODER.decode(text)
        needs_walk = text.count("{") + text.count("[") > limits.NESTING or _SURROGATE.search(text)
        return _repaired(value) if needs_walk else value
    except json.JSONDecodeError as error:
        raise BadInput(
            f"is not valid JSON: {error.msg.removesuffix(' at')} at column {error.colno}",
            source=source,
            line=first_line + min(error.lineno - 1, text.rstrip().count("\n")),
            fix=slips.likely_fix(text, error.lineno - 1, slips.JSON) or "Fix the line or remove it.",
        ) from error
    except RecursionError:
        cause = f"is nested deeper than the limit of {limits.NESTING} levels"
        raise BadInput(cause, source=source, line=first_line, fix="Flatten the value.") from None
    except ValueError as error:
        cause = "holds a number with too many digits"
        raise BadInput(cause, source=source, line=first_line, fix="Write it as a string.") from error


def numbered_lines(stream: IO[bytes], source: object, limit: int = limits.LINE_BYTES) -> Iterator[tuple[int, bytes]]:
    """Each line that is not blank, with its number. Only `\\n` ends a line."""
    for number, line in enumerate(iter(partial(stream.readline, limit + 1), b""), 1):
        if len(line) > limit:
            cause = f"is over the limit of {limits.megabytes(limit)} for one line"
            raise BadInput(cause, source=source, line=number, fix="Shorten the line or remove it.")
        if line.removeprefix(b"\xef\xbb\xbf").strip():
            yield number, line


def parsed_lines(lines: Iterable[tuple[int, bytes]], source: object) -> Iterator[tuple[int, bytes, Any]]:
    """Each numbered line with its value, or with the `BadInput` that says why it has none."""
    import jsonlines

    number, line = 0, b""

    def unnumbered() -> Iterator[bytes]:
        nonlocal number, line
        for numbered in lines:
            number, line = numbered
            yield line

    def loads(text: Any) -> Any:
        if "\r" in text and "}\r{" in text:  # A JSON string can't hold a raw CR.
            raise BadInput("has CR alone as its line end", source=source, line=number, fix="Save it with LF or CRLF.")
        return parse_json(text, source, number)

    reader = jsonlines.Reader(unnumbered(), loads=loads)
    while True:
        try:
            value: Any = reader.read(allow_none=True)
        except EOFError:
            return
        except BadInput as error:
            value = error
        except jsonlines.InvalidLineError:  # `loads` reports every other fault itself.
            value = not_utf8(source, number)
        yield number, line, value


def json_lines(stream: IO[bytes], source: object, limit: int = limits.LINE_BYTES) -> Iterator[tuple[int, Any]]:
    """Each value of a JSON Lines stream, with its line's number. The first bad line is refused."""
    for number, _, value in parsed_lines(numbered_lines(stream, source, limit), source):
        if isinstance(value, BadInput):
            raise value
        yield number, value


def write_json_lines(stream: IO[bytes], values: Iterable[Any]) -> None:
    import jsonlines

    jsonlines.Writer(stream, dumps=to_json).write_all(values)


def to_json(value: Any, *, indent: bool = False) -> bytes:
    """Serialize a value as UTF-8 JSON, with keys in the order given."""
    try:
        return orjson.dumps(value, option=orjson.OPT_INDENT_2 if indent else 0)
    except orjson.JSONEncodeError:  # an integer past 64 bits, or a file name that is not UTF-8
        return json.dumps(value, indent=2 if indent else None, separators=None if indent else (",", ":")).encode()


def digest(value: Any) -> str:
    """A 128-bit name for a JSON value, whatever the order of its keys."""
    return hashlib.sha256(json.dumps(value, sort_keys=True, separators=(",", ":")).encode()).hexdigest()[:32]
