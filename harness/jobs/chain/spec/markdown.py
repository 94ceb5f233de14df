"""A chain's cases in Markdown: `## Chain Test: NAME`, then `### TC-n` sections of `Label: text` items."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from textwrap import dedent
from typing import Any

from markdown_it import MarkdownIt

from harness.cases.draft import Draft, Notes
from harness.core.errors import BadInput
from harness.core.text.safe import excerpt
from harness.jobs.chain.spec.cases import read_case
from harness.jobs.chain.spec.model import ChainStep

_TITLE_CHARS = 200
_BLOCKS = MarkdownIt("commonmark").disable(["inline", "lheading"])
_CHAIN = re.compile(r"[*_]*chain\stests?\s*[:：][*_\s`\"]*(.+?)[*_`\"]*", re.IGNORECASE)
_CASE = re.compile(r"[*_]*(TC[-_ ]?\w*\d\w*)[*_\s:：.)–—-]*(.*?)[*_]*", re.IGNORECASE)
_LABELS = {
    "input": r"input",
    "steps": r"expected (?:output (?:of|for) )?step ?(?P<number>\d{1,3})(?: outputs?)?(?: ?\([^)]*\))?",
    "final": r"expected(?: final)?(?: outputs?| results?)?",
    "expected_behavior": r"expected behaviou?rs?",
    "pass_criteria": r"(?:pass|success) criteri(?:a|on)",
    "on_failure": r"(?:(?P<step_before>step ?\d{1,3}) )?on[ _-]failure"
    r"(?: (?:of |at |in |\()(?P<step_after>[^:：)]+)\)?)?",
    "without": r"without|leave out|left out|omit|skip(?:ped)?(?: steps?)?",
}
_ITEM = re.compile(
    rf" {{0,3}}(?P<marker>[-*+#]\s+|\d+[.)]\s+)?[*_]*(?:{'|'.join(f'(?P<{k}>{v})' for k, v in _LABELS.items())})"
    r"[*_]*\s*[:：](?:[*_]+(?=\s|$))?(?P<text>.*)",
    re.IGNORECASE,
)
_POLICY = re.compile(
    r"[*_`]*(?P<policy>halt|skip|retry)[*_`]*(?: (?:at |on )?(?P<step>step ?\d{1,3}))?(?:\s*[.,;:(–—-].*)?",
    re.IGNORECASE | re.DOTALL,
)
"""An expected behaviour that starts with a policy, as in `retry` or `skip step 2: the draft goes on as it is`."""
_MARKED = re.compile(r"(?:[-*+#]|\d+[.)])\s+[*_]*([^:：*]*).*")
_RULE = re.compile(r"([-*_])\1{2,}\s*")


@dataclass
class CaseSection:
    """One case, before it is known which steps its chain has."""

    id: str
    name: str
    line: int
    tag: str
    """The level of its heading, such as `h3`. A deeper heading is an item's label."""
    body: list[tuple[str, bool]] = field(default_factory=list)
    """The section's lines, each with whether it is in a fenced block."""


def _item(line: str) -> re.Match[str] | None:
    """Match a line that starts an item. Text that was copied from a page may have no-break spaces."""
    return _ITEM.fullmatch(line) or _ITEM.fullmatch(line.replace("\xa0", " "))


def yaml_blocks(text: str) -> list[tuple[str, int]]:
    """The fenced YAML blocks of a text, each with the line where it starts."""
    blocks = (token for token in _BLOCKS.parse(text) if token.info.strip().lower() in ("yaml", "yml"))
    return [(block.content, block.map[0] + 2) for block in blocks if block.map]


def chain_sections(text: str, source: object, notes: Notes | None = None) -> dict[str, list[CaseSection]]:
    """The sections that hold cases, by the name of their chain. A heading in a fenced block is only text."""
    tokens, lines = _BLOCKS.parse(text), text.split("\n")
    fenced = {number for token in tokens if token.type == "fence" and token.map for number in range(*token.map)}
    headings = {
        token.map[0]: (token.tag, inline.content[:_TITLE_CHARS])
        for token, inline in pairwise(tokens)
        if token.type == "heading_open" and token.map and token.level == 0
    }
    chains: dict[str, list[CaseSection]] = {}
    sections, section, depth = None, None, ""
    for number, line in enumerate(lines):
        tag, title = headings.get(number, ("", ""))
        if found := _CHAIN.fullmatch(title):
            sections, section, depth = chains.setdefault(found[1], []), None, tag
        elif sections is not None and (found := _CASE.fullmatch(title)):
            sections.append(section := CaseSection(found[1], found[2], number + 1, tag))
        elif section and tag > section.tag:
            section.body.append((f"# {title.rstrip(':')}:", False))
        elif tag:
            if notes and (found := _CASE.fullmatch(title)):
                notes.add("these cases are under no `Chain Test:` heading, so they are not run", found[1])
            sections, section = (sections if tag > depth else None), None
        elif section:
            section.body.append((line, number in fenced))
        elif sections is not None and number not in fenced and _item(line):
            fix = "Start each case with a heading such as `### TC-1: Happy path`."
            raise BadInput("has an item that is outside any case", source=source, line=number + 1, fix=fix)
    return chains


def _items(section: CaseSection, notes: Notes) -> list[tuple[re.Match[str], list[str]]]:
    """The items of a section, each with the lines that continue it. An unknown item gets a warning."""
    items: list[tuple[re.Match[str], list[str]]] = []
    more: list[str] = []
    in_list = True
    for line, is_fenced in section.body:
        if not is_fenced and (found := _item(line)):
            items.append((found, more := []))
            in_list = (found["marker"] or "#")[0] != "#"
        elif not is_fenced and (in_list or line.startswith("#")) and (other := _MARKED.fullmatch(line)):
            notes.add("these items are not used", f"`{excerpt(other[1], 40)}`")
            more = []
        elif is_fenced or not _RULE.fullmatch(line):
            more.append(line)
    return items


def read_section(section: CaseSection, steps: Sequence[ChainStep], notes: Notes) -> Draft:
    written: dict[str, Any] = {"id": section.id, "name": section.name, "steps": {}, "without": []}
    for found, more in _items(section, notes):
        key = next(key for key in _LABELS if found[key])
        text = "\n".join([found["text"].strip(), dedent("\n".join(more))]).strip()
        if key == "input":
            written[key] = "\n".join(filter(None, [written.get(key), text]))
        elif text and key == "steps":
            written[key].setdefault(str(int(found["number"])), {}).setdefault("assertions", []).append(text)
        elif text and key == "without":
            written[key] += [_step_name(name) for name in re.split(r",|\n|\band\b", text) if name.strip()]
        elif text and key == "on_failure":
            _set_policy(written, found["step_before"] or found["step_after"], text.strip("*_`. "))
        elif text:
            written.setdefault(key, []).append(text)
            if key == "expected_behavior" and (said := _POLICY.fullmatch(text)):
                _expect(written, steps, said["step"], said["policy"].lower())
    return read_case(written, 0, steps, notes, section.line)


def _step_name(text: str) -> str:
    """A step's number or name, from `Step 3`, `step 3 (cover)` or a name in backticks."""
    name = text.strip("-*_`. ")
    numbered = re.match(r"step ?(\d{1,3})\b", name, re.IGNORECASE)
    return str(int(numbered[1])) if numbered else name


def _set_policy(written: dict[str, Any], step: str | None, policy: str) -> None:
    """Set what happens when a step fails. A policy that names no step is for each step that has none of its own."""
    if step:
        written["steps"].setdefault(_step_name(step), {})["on_failure"] = policy
    else:
        written["on_failure"] = policy


def _expect(written: dict[str, Any], steps: Sequence[ChainStep], step: str | None, policy: str) -> None:
    """Act on an expected behaviour that names a policy. To skip an optional step is to leave it out."""
    numbered = {str(number): one for number, one in enumerate(steps, 1)}
    named = numbered.get(_step_name(step or ""))
    if named and named.optional and policy == "skip":
        written["without"].append(named.id)
    elif not step or (named and named.on_failure != policy):
        _set_policy(written, step, policy)
