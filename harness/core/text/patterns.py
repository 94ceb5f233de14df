"""Users' regular expressions. None can hang: repeats are capped before compiling, and a search has a time limit."""

import re
from functools import lru_cache

import regex

from harness.core.errors import BadInput
from harness.core.text import limits

TIMED_OUT = f"the pattern took more than {limits.PATTERN_SECONDS:g} s to search"
"""The reason for an `error` that depends on the machine's speed, and so may not repeat."""

_ITEM = r"\\.|\[\^?\]?(?:\\.|[^\]\\])*+\]|\{\s*(\d+)\s*(?:,\s*\d*\s*)?\}|(\(\?#[^)]*\)|\s%s)|."
# Group 2 is what may stand between a group and its repeat. In verbose mode, that includes a `#` comment.
_TOKENS = [re.compile(_ITEM % comment, re.DOTALL) for comment in ("", r"|#[^\n]*")]


class PatternTimeout(Exception):
    """A search timed out. Any check that depends on it is `error`, with the reason `TIMED_OUT`."""


def _repeated(pattern: str, tokens: re.Pattern[str]) -> int:
    """How many items the compiler makes when it unrolls the least count of each repeat."""
    groups, last = [0], 0
    for token in tokens.finditer(pattern):
        if token[1]:
            added = last * max(int(token[1][:9]) - 1, 0)
            groups[-1] += added
            last += added
        elif token[0] == "(":
            groups.append(0)
        elif not token[2]:
            last = groups.pop() if token[0] == ")" and len(groups) > 1 else 1
            groups[-1] += last
    return sum(groups)


@lru_cache(maxsize=512)
def compile_pattern(pattern: str, source: object = None, line: int | None = None) -> regex.Pattern[str]:
    """Compile a pattern, or raise `BadInput` if it is invalid or too large."""
    if max(_repeated(pattern, tokens) for tokens in _TOKENS) > limits.PATTERN_REPEATS + len(pattern):
        cause = f"the pattern repeats more than the limit of {limits.PATTERN_REPEATS:,} times"
        raise BadInput(cause, source=source, line=line, fix="Use `+` or `*` in place of a large count.")
    try:
        return regex.compile(pattern)
    except (regex.error, ValueError, KeyError, OverflowError, RecursionError) as error:
        fix = "Put a backslash before a symbol that stands for itself."
        raise BadInput(f"the pattern is not valid: {error}", source=source, line=line, fix=fix) from error


def search(pattern: str, text: str) -> str | None:
    """Return the text of the first match, which may be empty, or None if nothing matches."""
    try:
        found = compile_pattern(pattern).search(text, timeout=limits.PATTERN_SECONDS)
    except (TimeoutError, MemoryError):
        raise PatternTimeout(TIMED_OUT) from None
    return found[0] if found else None


def count(pattern: str, text: str) -> int:
    """Count the matches that don't overlap."""
    try:
        return len(compile_pattern(pattern).findall(text, timeout=limits.PATTERN_SECONDS))
    except (TimeoutError, MemoryError):
        raise PatternTimeout(TIMED_OUT) from None
