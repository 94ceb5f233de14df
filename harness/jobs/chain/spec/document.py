"""The chains that a YAML file defines: one under `chain`, or several in the `chain_tests` of a skill's cases."""

import re
from dataclasses import dataclass
from typing import Any

from harness.cases.assertions import Text
from harness.cases.draft import Draft, Notes
from harness.cases.formats.freeform import by_key
from harness.core.errors import BadInput
from harness.core.text.yamlio import YamlMap
from harness.core.validate import Spec, line_of
from harness.jobs.chain.spec.cases import read_case, read_cases
from harness.jobs.chain.spec.fields import OnFailure, read_fields
from harness.jobs.chain.spec.model import ChainStep
from harness.jobs.chain.spec.steps import read_steps

CASES_KEYS = ("tests", "test_cases", "cases")
_ALIASES = dict.fromkeys(CASES_KEYS, "tests")
_ARROW = re.compile(r"→|->|=>")
_SKILL = re.compile(r"[a-z0-9][\w-]*(?::[a-z0-9][\w-]*)?", re.IGNORECASE | re.ASCII)
_ASIDE = re.compile(r"^[^:]*:\s|\([^()]*\)")


@dataclass(frozen=True)
class ChainDefinition:
    name: str
    steps: list[ChainStep]
    lines: list[int | None]
    """The line on which each step is defined."""
    drafts: list[Draft]


class _WrittenChain(Spec):
    name: Text | None = None
    description: str = ""
    version: str = ""
    on_failure: OnFailure = "halt"
    steps: Any = None
    tests: Any = None


def read_definitions(data: Any, notes: Notes) -> list[ChainDefinition]:
    top = by_key(data) if isinstance(data, dict) else {}
    if "chain" not in top and isinstance(top.get("chain_tests"), list):
        return _from_titles(top["chain_tests"], notes)
    if not top.keys() & {"chain", "steps"}:
        fix = "Start it with `chain:`, and put its `name` and `steps` under that."
        raise BadInput("defines no chain", source=notes.source, line=line_of(data), fix=fix)
    fields = _flattened(data, notes)
    written = read_fields(_WrittenChain, fields, notes, _ALIASES)
    steps, lines = read_steps(written.steps, written.on_failure, notes, line_of(fields, "steps"))
    drafts = read_cases(written.tests, steps, notes, line_of(fields, "tests"))
    return [ChainDefinition(written.name or notes.source.name.partition(".")[0], steps, lines, drafts)]


def _flattened(data: dict[str, Any], notes: Notes) -> YamlMap:
    """Read one chain. People put `steps` and `tests` under `chain` or beside it, and `on_failure` under `execution`."""
    fields = YamlMap(line_of(data) or 1)
    for outer, value in data.items():
        is_group = outer.lower() in ("chain", "execution") and isinstance(value, dict)
        holder = value if is_group else data
        for key in holder if is_group else [outer]:
            name = key
            if key.lower() == "chain":
                name = "steps" if isinstance(value, list) else "name"
            line = line_of(holder, key) or fields.line
            if name in fields:
                raise BadInput(f"gives `{name}` twice", source=notes.source, line=line, fix="Keep one of the two.")
            fields[name], fields.lines[name] = holder[key], line
    return fields


def _from_titles(entries: list[Any], notes: Notes) -> list[ChainDefinition]:
    """Read entries such as `{id: C01, name: "Happy: a → b → c"}`, where only the name gives the steps."""
    definitions: dict[str, ChainDefinition] = {}
    for index, entry in enumerate(entries):
        line = line_of(entries, index)
        title = str(by_key(entry).get("name", "")) if isinstance(entry, dict) else ""
        skills = [found[0] if (found := _SKILL.search(part)) else "" for part in _ARROW.split(_ASIDE.sub("", title))]
        if len(skills) < 2 or not all(skills):
            notes.add("these chain tests are not run, as their names list no skills", f"line {line}")
            continue
        steps, lines = read_steps(skills, "halt", notes, line)
        name = "+".join(step.id for step in steps)
        chain = definitions.setdefault(name, ChainDefinition(name, steps, lines, []))
        chain.drafts.append(read_case(entry, index + 1, steps, notes, line))
    if not definitions:
        raise BadInput("has no chain test that lists its skills", source=notes.source, fix="Name one `a → b → c`.")
    return [*definitions.values()]
