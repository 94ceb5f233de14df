"""Reads the list under `Expected behaviors`."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from harness.errors import BadInput
from harness.specs.cases.draft import Notes
from harness.specs.scenarios.lines import Line, items
from harness.specs.scenarios.model import FORM, Behavior

_FIELD = re.compile(
    r"(?P<minimum>minimum)|(?P<criteria>(?:quality )?criteri(?:a|on)|quality)|(?P<pitfalls>(?:\w+ )?pitfalls?)"
    r"|(?P<weight>weight)"
)
_WEIGHT_IN_NAME = re.compile(r"[(\[]\W{0,2}weight\W{1,5}(\d[^)\]]{0,8})[)\]]", re.IGNORECASE)
_WEIGHT = re.compile(r"[`*\"]*0?([1-5])(?:\.0+)?(?: ?/ ?5)?[`*\"]*\.?(?:$|\s*[(（]|\s+[-–—] \D)")
_CLAUSE = re.compile(r"(?:`[^`]*`|\"[^\"]*\"|\([^()]*\)|[^;；])+")


def field_of(line: Line) -> str | None:
    """Which of a behaviour's fields the line starts."""
    found = (
        line.label and (line.label.marked or line.text[len(line.label.name) :]) and _FIELD.fullmatch(line.label.name)
    )
    return found.lastgroup if found else None


@dataclass
class _Written:
    first: Line
    fields: dict[str, list[Line]] = field(default_factory=dict)

    def texts(self, name: str) -> tuple[str, ...]:
        return tuple(item.text for item in items(self.fields.get(name, [])))


def _split(lines: Sequence[Line], notes: Notes) -> list[_Written]:
    """An item starts a behaviour if it is of the first one's kind, and is indented less than a field of one."""
    written: list[_Written] = []
    current, depth = "name", 0
    for line in (line for line in lines if line.text):
        first, name = written[0].first if written else line, field_of(line)
        if (
            not name
            and line.kind not in ("text", "fence")
            and line.kind == first.kind
            and line.indent <= first.indent + 1
        ):
            written.append(_Written(line, {"name": [line]}))
            current, depth = "name", 0
        elif not written:
            continue
        elif name and line.label:
            current, depth = name, line.indent
            fields = written[-1].fields.setdefault(name, [])
            fields += [Line(line.number, line.raw, line.label.value, "bullet")] * bool(line.label.value)
        elif line.label and line.label.marked and (current != "criteria" or line.indent <= depth):
            current = "unused"
            notes.unused(line.label.name)
        else:
            written[-1].fields.setdefault(current, []).append(line)
    return written


def _weight(written: _Written, name: str, source: object) -> int:
    given = [(line.number, line.text) for line in written.fields.get("weight", []) if line.kind == "bullet"]
    given += [(written.first.number, text) for text in _WEIGHT_IN_NAME.findall(written.first.text)]
    if not given:
        raise BadInput(f"the behaviour `{name}` has no weight", source=source, line=written.first.number, fix=FORM)
    line, text = given[-1]
    if len(given) > 1:
        fix = "Keep one. If it belongs to the next behaviour, number and indent that one as the first is."
        raise BadInput(f"the behaviour `{name}` has a second weight", source=source, line=line, fix=fix)
    if not (found := _WEIGHT.match(text)):
        raise BadInput(f"`{text}` is no weight", source=source, line=line, fix="Give a whole number from 1 to 5.")
    return int(found[1])


def _behavior(written: _Written, source: object) -> Behavior:
    name = _WEIGHT_IN_NAME.sub("", "; ".join(written.texts("name"))).strip()
    name = name[2:-2] if name.startswith("**") and name.endswith("**") and name.count("**") == 2 else name
    criteria = written.texts("criteria")
    return Behavior(
        name=name,
        minimum="; ".join(written.texts("minimum")) or name,
        criteria=tuple(filter(None, map(str.strip, _CLAUSE.findall(criteria[0])))) if len(criteria) == 1 else criteria,
        pitfalls=written.texts("pitfalls"),
        weight=_weight(written, name, source),
    )


def read_behaviors(lines: Sequence[Line], notes: Notes) -> list[Behavior]:
    return [_behavior(written, notes.source) for written in _split(lines, notes)]
