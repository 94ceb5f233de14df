"""Finds chains and the cases beside them. It parses, and looks at no skill."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from harness.cases.draft import Draft, Notes
from harness.cases.formats.freeform import by_key
from harness.core import bundled
from harness.core.errors import BadInput
from harness.core.text import limits
from harness.core.text.files import read_text
from harness.core.text.yamlio import parse_yaml
from harness.jobs.chain.spec.cases import read_cases
from harness.jobs.chain.spec.document import CASES_KEYS, ChainDefinition, read_definitions
from harness.jobs.chain.spec.markdown import chain_sections, read_section, yaml_blocks
from harness.jobs.chain.spec.steps import file_safe

_YAML, _MARKDOWN = (".yaml", ".yml"), (".md", ".markdown")
_DEFINES = re.compile(rb"(?ism)\A(?=.*?^(?:\xef\xbb\xbf)?chain *:).*?\bsteps *:")
_HAS_CASES = re.compile(rb"(?i)#[ \t*_]*chain test")
_NOT_SEARCHED = {"node_modules", "out", ".git", ".venv"}


@dataclass(frozen=True)
class ChainFiles:
    path: Path
    definition: ChainDefinition
    notes: tuple[Notes, ...]
    """What was noticed in each file that was read for this chain."""


def find_chains(paths: Sequence[Path], cases: Path | None) -> list[ChainFiles]:
    """The chains in these files, and under these folders. `cases` takes the place of their own cases."""
    found: dict[tuple[Path, str], ChainFiles] = {}
    for path in map(_shipped, paths):
        if path.is_dir():
            chains = [one for file in _search(path) for one in _defined(file)]
        else:
            chains = _named_in(path) if path.suffix.lower() in _MARKDOWN else _defined(path)
        for one in chains:
            key = one.path.resolve(), one.definition.name
            if cases or path.suffix.lower() in _MARKDOWN:
                found[key] = _with_cases(replace(one, definition=replace(one.definition, drafts=[])), [cases or path])
            else:
                found.setdefault(key, _with_cases(one, _markdown_beside(one)))
    return [*found.values()]


def _shipped(path: Path) -> Path:
    """The path of a chain. The name of a bundled one will do, with or without `tasks/chains/` and `.yaml`."""
    shipped = bundled.CHAINS / f"{path.name.removesuffix('.yaml')}.yaml"
    if not path.exists() and path.parent in (Path(), Path("tasks/chains")) and shipped.is_file():
        return shipped
    return path


def _holds(path: Path, suffixes: Sequence[str], pattern: re.Pattern[bytes]) -> bool:
    is_candidate = path.suffix.lower() in suffixes and os.access(path, os.R_OK) and path.is_file()
    return is_candidate and path.stat().st_size <= limits.TEXT_BYTES and bool(pattern.search(path.read_bytes()))


def _search(folder: Path) -> Iterator[Path]:
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(set(folders) - _NOT_SEARCHED)
        yield from (path for name in sorted(names) if _holds(path := Path(parent, name), _YAML, _DEFINES))


def _defined(path: Path) -> list[ChainFiles]:
    notes = Notes(path)
    return [ChainFiles(path, one, (notes,)) for one in read_definitions(parse_yaml(read_text(path), path), notes)]


def _is_named(name: str, chain: ChainFiles) -> bool:
    return file_safe(name).lower() in (file_safe(own).lower() for own in (chain.definition.name, chain.path.stem))


def _markdown_beside(chain: ChainFiles) -> list[Path]:
    folder = chain.path.parent
    near = [
        path for path in sorted([*folder.glob("*"), *folder.glob("tests/*")]) if _holds(path, _MARKDOWN, _HAS_CASES)
    ]
    return [path for path in near if any(_is_named(name, chain) for name in chain_sections(read_text(path), path))]


def _named_in(path: Path) -> list[ChainFiles]:
    """The chains that a Markdown file has cases for. They are defined in it, beside it, or above `tests`."""
    text, notes = read_text(path), Notes(path)
    names = chain_sections(text, path)
    if not names:
        raise BadInput("has no `## Chain Test: NAME` heading", source=path, fix="Name the chain's YAML file.")
    folder = path.parent.parent if path.parent.name == "tests" else path.parent
    near = [
        ChainFiles(path, definition, (notes,))
        for block, line in yaml_blocks(text)
        if _DEFINES.search(block.encode())
        for definition in read_definitions(parse_yaml(block, path, line), notes)
    ] or [one for file in sorted(folder.glob("*")) if _holds(file, _YAML, _DEFINES) for one in _defined(file)]
    for name in names:
        if not any(_is_named(name, chain) for chain in near):
            fix = f"Name the chain's YAML file, and add --cases {path}."
            raise BadInput(f"no YAML file beside it defines the chain `{name}`", source=path, fix=fix)
    return [chain for chain in near if any(_is_named(name, chain) for name in names)]


def _with_cases(chain: ChainFiles, paths: Sequence[Path]) -> ChainFiles:
    notes = [Notes(path) for path in paths]
    drafts = [draft for path, noted in zip(paths, notes, strict=True) for draft in _cases(chain, path, noted)]
    definition = replace(chain.definition, drafts=[*chain.definition.drafts, *drafts])
    return ChainFiles(chain.path, definition, (*chain.notes, *notes))


def _cases(chain: ChainFiles, path: Path, notes: Notes) -> list[Draft]:
    text, steps = read_text(path), chain.definition.steps
    if path.suffix.lower() not in _MARKDOWN:
        data = parse_yaml(text, path)
        top = by_key(data) if isinstance(data, dict) else {}
        return read_cases(next((top[key] for key in CASES_KEYS if key in top), data), steps, notes)
    chains = chain_sections(text, path, notes)
    sections = [section for name, own in chains.items() if _is_named(name, chain) for section in own]
    if not sections:
        name = chain.definition.name
        fix = f"Write `## Chain Test: {name}`, then `### TC-1` and its items."
        raise BadInput(f"has no case for the chain `{name}`", source=path, fix=fix)
    return [read_section(section, steps, notes) for section in sections]
