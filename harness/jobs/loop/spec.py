"""The loop's criteria: `<id>: <description>` lines, or a YAML list in which a criterion may have assertions."""

import re
from typing import Any

from harness.cases.checks import make_check, read_checks
from harness.cases.model import Check
from harness.cases.unanswerable import problems_of
from harness.core.errors import BadInput
from harness.core.log.events import Frozen
from harness.core.text.yamlio import parse_yaml
from harness.core.validate import Spec, line_of, validated

MOST_CRITERIA = 50

_FORM = "Write one criterion a line, as in `cites-lines: Every finding names a file and a line`."
_LINE = re.compile(r"(?:[-*+]\s+(?:\[[ xX]\]\s+)?|\d+[.)]\s+)?[*`]*(\w[\w .-]{0,63}?)[*`]*\s*[:：][*`]*\s*(.*)")
_YAML_START = re.compile(r"^(?:-\s+\{?\s*(?:id|description)\s*:|criteria\s*:\s*$)", re.MULTILINE | re.IGNORECASE)
_OPEN_QUESTION = re.compile(
    r"how (?!to\b)|(?:why|what)\b.*\?$|(?:rate|score|assess|evaluate) (?:the|how|its?|each|overall|from|on)\b",
    re.IGNORECASE,
)
_TASTE = re.compile(
    r"good|great|nice(ly)?|fine|ok(ay)?|better|best|well|quality|appropriate(ly)?|proper(ly)?|reasonabl[ey]|adequate"
    r"|useful|helpful|sensible|acceptable|satisfactory|excellent|decent|thorough|comprehensive|elegant|professional"
    r"|readable|polished|insightful|engaging|compelling|friendly|beautiful|enough|feels?|sounds?"
)
_EMPTY = re.compile(
    r"an?|the|it|its|is|are|be|of|and|or|to|very|high|overall|should|must|do(es)?|has|have|job|as|expected"
    r"|(work|look|read|seem|produce|give|make|write|output|result|response|answer|review|skill|thing)s?"
    r"|code|reply|everything|clean|clear|correct(ly)?|right|sense|written"
)


class Criterion(Frozen):
    id: str
    description: str
    checks: tuple[Check, ...]
    """All these checks must hold. Without assertions, the only one is the description, for the judge."""


class _WrittenCriterion(Spec):
    id: str
    description: str = ""
    assertions: Any = None


def is_vague(description: str) -> bool:
    """Whether a description asks for a rating or a matter of taste, and names little that could be looked for."""
    if _OPEN_QUESTION.match(description):
        return True
    words = re.findall(r"well.formed|machine.readable|[^\W_]+", description.lower())
    concrete = [word for word in words if not _TASTE.fullmatch(word) and not _EMPTY.fullmatch(word)]
    pinned = re.search(r"[\d`\"]", description)
    return not concrete or (any(map(_TASTE.fullmatch, words)) and len(concrete) <= 2 and not pinned)


def parse_criteria(text: str, source: str) -> tuple[Criterion, ...]:
    """Read the criteria, in their order of priority."""
    is_yaml = source.lower().endswith((".yaml", ".yml", ".json")) or _YAML_START.search(text)
    written = _from_yaml(text, source) if is_yaml else _from_lines(text, source)
    if not 0 < len(written) <= MOST_CRITERIA:
        raise BadInput(
            f"has {len(written)} criteria, but the loop takes 1 to {MOST_CRITERIA}", source=source, fix=_FORM
        )
    criteria: dict[str, Criterion] = {}
    for line, item in written:
        name, description = item.id.strip(), " ".join(item.description.split())
        if not name or name in criteria:
            raise BadInput(f"the id `{name}` is empty or used twice", source=source, line=line, fix="Rename it.")
        checks = read_checks(item.assertions, source) if item.assertions else ()
        for sought, reason in (problem for check in checks for problem in problems_of(check)):
            cause = f"no run could hold `{sought}`, as {reason}"
            raise BadInput(cause, source=source, line=line, fix=f"Rewrite that check of `{name}`.")
        if not checks and is_vague(description):
            fix = "Say what a reader could point to in the output, as in `ends with one recommendation`."
            raise BadInput(f"`{name}` is too vague to answer with yes or no", source=source, line=line, fix=fix)
        criteria[name] = Criterion(
            id=name,
            description=description or "; ".join(check.text for check in checks),
            checks=checks or (make_check("judge", value=description),),
        )
    return tuple(criteria.values())


def _from_lines(text: str, source: str) -> list[tuple[int | None, _WrittenCriterion]]:
    written: list[tuple[int | None, _WrittenCriterion]] = []
    for number, line in enumerate(map(str.strip, text.split("\n")), 1):
        if line and not line.startswith("#"):
            written.append((number, _from_line(line, source, number)))
    return written


def _from_line(text: str, source: str, line: int | None) -> _WrittenCriterion:
    if found := _LINE.fullmatch(text):
        return _WrittenCriterion(id=found[1], description=found[2])
    raise BadInput("is not of the form `<id>: <description>`", source=source, line=line, fix=_FORM)


def _from_item(item: Any, source: str, line: int | None) -> _WrittenCriterion:
    """An item of a YAML list, which may be a plain `<id>: <description>` too."""
    if not isinstance(item, dict):
        return _from_line(str(item), source, line)
    if len(item) == 1 and item.keys().isdisjoint(_WrittenCriterion.model_fields):
        [(name, description)] = item.items()
        if isinstance(description, str):
            return _WrittenCriterion(id=name, description=description)
    return validated(_WrittenCriterion, item, source)


def _from_yaml(text: str, source: str) -> list[tuple[int | None, _WrittenCriterion]]:
    data = parse_yaml(text, source) or []
    if isinstance(data, dict) and [key.lower() for key in data] == ["criteria"]:
        [data] = data.values()
    if isinstance(data, dict) and all(isinstance(value, str) for value in data.values()):
        return [(line_of(data, key), _WrittenCriterion(id=key, description=value)) for key, value in data.items()]
    if not isinstance(data, list):
        raise BadInput(
            "is not a list of criteria", source=source, fix="Write a list of `{id, description, assertions}`."
        )
    lines = [line_of(data, index) for index in range(len(data))]
    return [(line, _from_item(item, source, line)) for line, item in zip(lines, data, strict=True)]
