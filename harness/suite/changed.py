"""Finds the skills of which the agent would get something other than it did at a git revision."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from harness.cases import files as case_files
from harness.cases.loading import load_cases
from harness.core.errors import BadInput
from harness.core.plugin import MANIFEST
from harness.core.skill import SKILL_FILE
from harness.core.system import git
from harness.core.system.outside_files import named_entries
from harness.core.system.skill_tree import find_skills, is_skill


def changed_skills(
    ref: str, within: Sequence[Path], shared: Sequence[Path] = (), *, in_plugin: bool = False
) -> list[Path]:
    """The skills in these folders that differ from `ref`. A change to a `shared` path is a change to every skill."""
    if absent := [path for path in within if not path.exists()]:
        raise BadInput("does not exist", source=absent[0], fix="Name a skill's folder, or one that holds skills.")
    found: dict[Path, Path] = {}
    for root in [(path if path.is_dir() else path.parent).absolute() for path in within or [Path()]]:
        changed = git.changed_since(ref, root)
        skills = skills_under(root)
        owned = {owner_of(path) for path in changed}
        for skill in skills:
            given = [*outside_paths(skill), *map(Path.resolve, shared)]
            given += filter(None, [case_files.plugin_of(skill)] if in_plugin else [])
            is_edited = skill.resolve() in owned or is_touched(given, changed)
            if is_edited or (changed and is_touched(_cases_and_inputs(skill), changed)):
                found.setdefault(skill.resolve(), skill)
        found |= {folder: folder for folder in _lost_skills(changed) if folder.is_relative_to(root.resolve())}
    return sorted(Path(os.path.relpath(folder)) for folder in found.values())


def skills_under(root: Path) -> list[Path]:
    """Each skill in a folder, once. A skill that lies among the cases of another, or of a plugin, is a fixture."""
    skills: dict[Path, Path] = {}
    for folder in map(Path, find_skills(str(root))):
        if folder == root or not is_fixture(folder.resolve()):
            skills.setdefault(folder.resolve(), folder)
    return [*skills.values()]


def is_fixture(folder: Path) -> bool:
    holders = (up.parent for up in (folder, *folder.parents) if up.name.lower() in case_files.CASES_FOLDERS)
    return any(is_skill(str(holder)) or (holder / MANIFEST).exists() for holder in holders)


def owner_of(path: Path) -> Path | None:
    """The nearest skill that holds a file."""
    return next((folder for folder in path.parents if is_skill(str(folder)) and not is_fixture(folder)), None)


def links_to(skill: Path) -> Iterator[Path]:
    """Each link on the way to the skill's SKILL.md, and where it leads. To point a link elsewhere is an edit too."""
    for start in (skill / SKILL_FILE, skill, *skill.parents):
        path, seen = start.parent.resolve() / start.name, set()
        while path.is_symlink() and path not in seen:
            seen.add(path)
            yield path
            target = path.parent / path.readlink()
            path = target.parent.resolve() / target.name
    yield (skill / SKILL_FILE).resolve()


def outside_paths(skill: Path) -> list[Path]:
    """The links to a skill, and the paths that it names outside its folder, as written and with links followed."""
    written = [skill.resolve() / entry for entry in named_entries(skill)]
    return [*links_to(skill), *(Path(form(path)) for path in written for form in (os.path.normpath, os.path.realpath))]


def _cases_and_inputs(skill: Path) -> list[Path]:
    """They may lie outside the skill, as its plugin's cases and a fixture that several skills share do."""
    try:
        suite = load_cases(skill)
    except BadInput:
        return []
    return [path.resolve() for path in (*suite.sources, *suite.input_paths)]


def is_touched(paths: Sequence[Path], changed: Sequence[Path]) -> bool:
    starts = tuple(f"{path}/" for path in paths)
    return any(f"{path}/".startswith(starts) for path in changed)


def _lost_skills(changed: Sequence[Path]) -> list[Path]:
    """The folders that have lost their SKILL.md and still have their cases, which no one does to remove a skill."""
    folders = [path.parent for path in changed if path.name == SKILL_FILE and not path.is_file()]
    return [folder for folder in folders if case_files.in_skill(folder) and not is_fixture(folder)]
