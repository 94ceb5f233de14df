"""Where a skill's cases are, and the input files that they name. No case reads outside its project."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from harness.cases.draft import Draft, landings
from harness.cases.formats.plugin_eval import CASE_FILE, PROMPT_FILE
from harness.cases.overlooked import left_out_of, some_of
from harness.core.log.snapshot import File, Snapshot
from harness.core.plugin import MANIFEST
from harness.core.skill import SKILL_FILE
from harness.core.system.files import nearest_with
from harness.core.system.folders import named_files

CASES_FOLDERS = ("tests", "evals")
"""They count in any letter case."""
_FOLDERS = (*CASES_FOLDERS, ".skill-lab", ".sklab")
_KNOWN_NAME = re.compile(
    r"(test[-_]cases|evals|eval[-_](set|queries)|trigger(s|ing|[-_](evals?|queries|set|tests)))\.(json|ya?ml)|eval\.ya?ml"
    r"|test-cases\.session-\w+\.yaml",
    re.IGNORECASE,
)
_NOT_CASES = {"results", "mocks", "node_modules", "graders", "files", "fixtures"}


def _entries(folder: Path) -> list[Path]:
    return sorted(folder.iterdir()) if folder.is_dir() else []


def _case_folders(folder: Path) -> Iterator[Path]:
    """The main file of each `claude plugin eval` case at or under the folder."""
    if main := next((folder / name for name in (CASE_FILE, PROMPT_FILE) if (folder / name).is_file()), None):
        yield main
        return
    for inner in _entries(folder):
        if inner.name not in _NOT_CASES and not inner.name.startswith(".") and not inner.is_symlink():
            yield from _case_folders(inner)


def _known_files(folder: Path) -> list[Path]:
    return [path for path in _entries(folder) if _KNOWN_NAME.fullmatch(path.name) and path.is_file()]


def spellings(folder: Path, *names: str) -> list[Path]:
    """A folder's entries of these names, in any letter case. Two spellings that lead to one place count once."""
    entries = _entries(folder)
    found = {(name, os.path.realpath(path)): path for name in names for path in entries if path.name.lower() == name}
    return [*found.values()]


def in_skill(folder: Path) -> list[Path]:
    """Find a skill's cases files under their usual names, with our own names first."""
    places = [path / "tests" if path.name.startswith(".") else path for path in spellings(folder, *_FOLDERS)]
    files = [path for place in [*places, folder] for path in _known_files(place)]
    return [*files, *(path for evals in spellings(folder, "evals") for path in _case_folders(evals))]


def in_folder(folder: Path) -> list[Path]:
    """The cases in a folder that the user named."""
    found = list(dict.fromkeys([*in_skill(folder), *_case_folders(folder)]))
    return found or [path for path in _entries(folder) if path.suffix.lower() in (".json", ".yaml", ".yml")]


def plugin_of(skill: Path) -> Path | None:
    return nearest_with(skill.resolve(), MANIFEST)


def _project(folder: Path) -> Path:
    here = folder.resolve()
    holder = next((up.parent for up in (here, here.parent) if up.name.lower() in _FOLDERS), here)
    return nearest_with(here, ".git") or plugin_of(here) or holder


def _find(source: str, bases: list[Path], skill: Path) -> Path | None:
    """Find an input file. Its path may start above the skill, if it leads back into the skill."""
    here = skill.resolve()
    from_above = [up / source for up in here.parents if (up / source).is_relative_to(here)]
    return next(filter(os.path.exists, [*(base / source for base in bases), *from_above]), None)


def _bases(draft: Draft, skill: Path) -> list[Path]:
    """The folders that a path may start from. An evals.json's paths start from the skill's."""
    beside = Path(draft.source).parent
    return [skill, beside, beside / ".."] if draft.source.suffix == ".json" else [beside, skill, beside / ".."]


def input_paths(draft: Draft, skill: Path) -> list[Path]:
    """The files and folders that a case names and that exist."""
    found = (_find(item.source, _bases(draft, skill), skill) for item in draft.inputs if item.source)
    return [path for path in found if path]


def read_inputs(draft: Draft, skill: Path) -> tuple[Snapshot, list[str], list[str]]:
    """Return a case's input files, the workspace path of each entry, and the entries that were not found."""
    beside, bases = Path(draft.source).parent, _bases(draft, skill)
    named: dict[str, Path] = {}
    places, written, absent = landings(draft), {}, []
    for item, place in zip(draft.inputs, places, strict=True):
        if item.source is None:
            written[place] = File(item.content.encode())
        elif found := _find(item.source, bases, skill):
            real = found.resolve()
            if not any(real.is_relative_to(_project(folder)) for folder in (skill, beside)):
                raise draft.refusal(f"`{item.source}` is outside the project", "Copy it to a folder beside the cases.")
            if ".git" in real.parts or (place == "." and not real.is_dir()):
                raise draft.refusal(f"`{item.source}` can't be copied to `{place}`", "Fix the case's `files`.")
            if named.setdefault(place, real) != real:
                raise draft.refusal(
                    f"two files would be copied to `{place}`", "Place them with `{from: ..., to: ...}`."
                )
        else:
            absent.append(item.source)
    return named_files(beside, named).with_files(written), places, absent


def left_out_warning(draft: Draft, skill: Path, inputs: Snapshot) -> str | None:
    """Names what is in a case's input folders, but not among the `inputs` that were read from them."""
    left_out = []
    for item, place in zip(draft.inputs, landings(draft), strict=True):
        found = _find(item.source, _bases(draft, skill), skill) if item.source else None
        if found and found.is_dir():
            left_out += left_out_of(found, place, inputs)
    if not left_out:
        return None
    return (
        f"These input files are left out, so the agent won't have them: {some_of(left_out)}. "
        "A folder is copied without credential files, empty folders, `.git` and what git ignores. "
        "To include a file, list it by itself in `files`."
    )


def holds_skill(inputs: Snapshot, skill: Path) -> bool:
    copies = [file.content for path, file in inputs.files.items() if path.rpartition("/")[2] == SKILL_FILE]
    return bool(copies) and (skill / SKILL_FILE).is_file() and (skill / SKILL_FILE).read_bytes() in copies
