"""Finds the skills and plugins in a folder."""

import os
from collections.abc import Callable, Iterator
from pathlib import Path

from harness.cases.files import in_skill, plugin_of
from harness.core.log.snapshot import TOOL_FOLDERS
from harness.core.plugin import MANIFEST
from harness.core.system import git
from harness.core.system.skill_tree import is_skill
from harness.suite.changed import is_fixture, skills_under
from harness.suite.instruction_file import is_instruction_file
from harness.suite.plugin_folder import is_plugin
from harness.suite.targets import Target, kind_of


def is_folder_to_search(path: Path) -> bool:
    """Whether the path is a folder that is not itself something to test."""
    return path.is_dir() and kind_of(path) == "skill" and not is_skill(str(path))


def targets_in(folder: Path) -> list[Target]:
    """Each skill, and each plugin that has cases of its own or has no skill. What git ignores is left out.

    A plugin's cases stand for those of its skills that have none, so that no case runs twice.
    """
    root = folder.absolute()
    is_wanted = _wanted_in(root)
    skills = [*filter(is_wanted, skills_under(root))]
    holders = {plugin_of(skill) for skill in skills}
    plugins = [path for path in filter(is_wanted, _plugins(root)) if in_skill(path) or path.resolve() not in holders]
    whole = {plugin.resolve() for plugin in plugins}
    targets = [
        *(Target(folder / path.relative_to(root), "plugin") for path in plugins),
        *(Target(folder / path.relative_to(root)) for path in skills if plugin_of(path) not in whole or in_skill(path)),
    ]
    return sorted(targets, key=lambda target: target.path)


def instruction_files_in(root: Path) -> list[Target]:
    """The instruction files that have cases beside them. Cases in a skill's or a plugin's folder are not the file's."""
    files = [
        folder / name
        for folder, _, names in _walk(root)
        for name in names
        if is_instruction_file(folder / name)
        if in_skill(folder) and not (is_skill(str(folder)) or is_plugin(folder) or is_fixture(folder))
    ]
    return [Target(path, "instructions") for path in filter(_wanted_in(root), files)] if files else []


def _wanted_in(root: Path) -> Callable[[Path], bool]:
    ignored = {root / path for path in git.ignored(root)} - {root}

    def is_wanted(path: Path) -> bool:
        inner = path.relative_to(root)
        return TOOL_FOLDERS.isdisjoint(inner.parts) and ignored.isdisjoint([path, *path.parents])

    return is_wanted


def _plugins(root: Path) -> Iterator[Path]:
    for folder, inner, _ in _walk(root):
        if Path(MANIFEST).parts[0] in inner and is_plugin(folder) and not is_fixture(folder.resolve()):
            yield folder


def _walk(root: Path) -> Iterator[tuple[Path, list[str], list[str]]]:
    for path, folders, files in os.walk(root):
        yield Path(path), folders, files
        folders[:] = [name for name in folders if name not in TOOL_FOLDERS]
