"""What `harness test --changed-since` tests: the changed skills, plugins, and instruction files that were named."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from harness.cases.files import CASES_FOLDERS, in_skill, plugin_of
from harness.core.system import git
from harness.core.system.folders import skill_folder
from harness.suite.changed import changed_skills, is_touched, owner_of
from harness.suite.discovery import targets_in
from harness.suite.instruction_file import is_instruction_file
from harness.suite.options import Options
from harness.suite.targets import Target


def changed_targets(ref: str, within: Sequence[Path], options: Options, shared: Sequence[Path]) -> list[Target]:
    """A plugin that is tested whole stands for those of its skills that have no cases of their own."""
    files = [Target(path, "instructions") for path in within if is_instruction_file(path)]
    edited = [target for target in files if _is_edited(target, ref, options.cases, shared)]
    roots = [path for path in within or [Path()] if not is_instruction_file(path)]
    if not roots:
        return edited
    skills = changed_skills(ref, roots, shared, in_plugin=options.in_plugin)
    plugins = {plugin.path.resolve(): plugin for root in roots if root.is_dir() for plugin in _plugins(root, ref)}
    alone = [Target(skill_folder(skill)) for skill in skills if plugin_of(skill) not in plugins or in_skill(skill)]
    return [*edited, *plugins.values(), *alone]


def _is_edited(file: Target, ref: str, cases: Path | None, shared: Sequence[Path]) -> bool:
    paths = [*paths_of_instructions(file, cases), *map(Path.resolve, shared)]
    return is_touched(paths, git.changed_since(ref, file.folder.absolute()))


def paths_of_instructions(file: Target, cases: Path | None) -> list[Path]:
    """An instruction file, the files that it imports, and its cases with their input files."""
    given = [file.path, *(file.folder / inner for inner in file.snapshot().files)]
    suite = file.cases(cases)
    return [path.resolve() for path in (*given, *suite.sources, *suite.input_paths)]


def _plugins(root: Path, ref: str) -> Iterator[Target]:
    """The changed plugins with cases of their own, unless a test of the changed skills alone covers the edit.

    It does not where the edit lies outside the skills, or where the plugin was recorded whole.
    """
    plugins = [target for target in targets_in(root) if target.kind == "plugin" and in_skill(target.path)]
    changed = git.changed_since(ref, root.absolute()) if plugins else []
    for plugin in plugins:
        folder = plugin.path.resolve()
        edits = [path for path in changed if path.is_relative_to(folder)]
        is_recorded = (folder / plugin.recording).exists()
        if any(is_recorded or is_a_part(path, folder) for path in edits):
            yield Target(Path(os.path.relpath(plugin.path)), "plugin")


def is_a_part(path: Path, plugin: Path) -> bool:
    """Whether a file may be a hook, a command, a subagent or a server, and is not a skill's, a case or a README."""
    top, *below = path.relative_to(plugin).parts or [""]
    is_for_people = top.lower() in (*CASES_FOLDERS, "docs") or (not below and path.suffix.lower() == ".md")
    return owner_of(path) is None and not is_for_people
