"""Finds the changes since an old side that none of a command's jobs will test, so that its report can name them."""

import os
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from harness.agents.options import AgentOptions
from harness.cases.files import CASES_FOLDERS, in_skill, plugin_of
from harness.core.errors import BadInput
from harness.core.log.snapshot import TOOL_FOLDERS
from harness.core.plugin import MANIFEST, Plugin
from harness.core.skill import SKILL_FILE
from harness.core.system.skill_tree import is_skill
from harness.suite.changed import is_fixture, is_touched, outside_paths
from harness.suite.changed_targets import is_a_part, paths_of_instructions
from harness.suite.discovery import instruction_files_in
from harness.suite.old_tree import Changes
from harness.suite.options import Options
from harness.suite.plugin_folder import is_plugin, plugin_snapshot
from harness.suite.report.headline import some_of
from harness.suite.subject import SkillUnderTest
from harness.suite.targets import Target

_LOADED_PARTS = ("hooks", "agents", "commands", ".mcp.json", ".lsp.json", Path(MANIFEST).parts[0])
"""An agent loads these only as parts of a plugin. It does nothing with a copy of them in or around a skill."""
_FOR_PEOPLE = ("license", "licence", "notice", "marketplace.json", "harness.toml")


@dataclass(frozen=True)
class UnseenChange:
    path: str
    """The skill, plugin, instruction file, or file that an option names. For one that is gone, this is where it was."""
    change: Literal["edited", "removed", "moved"]
    message: str
    files: tuple[str, ...] = ()
    """The edited files, from its folder."""
    advice: str = ""


def unseen_changes(
    changes: Changes, subjects: Sequence[SkillUnderTest], options: Options, agent: AgentOptions
) -> list[UnseenChange]:
    gone = _gone(changes)
    tested = {subject.path.resolve() for subject in subjects if subject.kind != "skill"}
    edits = [path for path in changes.paths if not is_touched([*gone, options.out_dir.resolve()], [path])]
    plugins = {plugin for folder in {path.parent for path in edits} if (plugin := plugin_of(folder))} - tested
    found = [_removal(folder, marker, changes) for folder, marker in gone.items()]
    for plugin in filter(changes.concerns, plugins):
        own = [path for path in edits if path.is_relative_to(plugin) and plugin_of(path.parent) == plugin]
        if untested := _untested_in(plugin, own, subjects, options, agent.shared_folders):
            found.append(_plugin_edit(plugin, untested, changes))
    for file in instruction_files_in(changes.root) if changes.paths else ():
        if file.path.resolve() not in tested:
            found += _instructions_edit(file, changes)
    for option, named in {"--cases": options.cases, "--mcp-config": agent.mcp_config}.items():
        if named and not subjects:
            found += _named_file_edit(option, named, changes)
    return sorted(found, key=lambda one: one.path)


def _gone(changes: Changes) -> dict[Path, str]:
    """The folders that are no longer a skill or a plugin, each with the file that made it one."""
    lost = {
        path.parents[marker.count("/")]: marker
        for marker in (MANIFEST, SKILL_FILE)
        for path in changes.paths
        if path.match(marker) and not os.path.lexists(path)
    }
    return {
        folder: marker
        for folder, marker in lost.items()
        if folder.is_relative_to(changes.root) and TOOL_FOLDERS.isdisjoint(folder.relative_to(changes.root).parts)
        if not (is_skill(str(folder)) or is_fixture(folder))
        if not any(up.name.lower() in CASES_FOLDERS and up.parent in lost for up in (folder, *folder.parents))
    }


def _removal(folder: Path, marker: str, changes: Changes) -> UnseenChange:
    path, noun = os.path.relpath(folder), "skill" if marker == SKILL_FILE else "plugin"
    if now := changes.moves.get(folder / marker):
        place = os.path.relpath(now.parents[marker.count("/")])
        return UnseenChange(path, "moved", f"the {noun} has been moved to {place} since {changes.since}")
    return UnseenChange(path, "removed", f"the {noun} has been removed or renamed since {changes.since}")


def _untested_in(
    plugin: Path, edits: Sequence[Path], subjects: Sequence[SkillUnderTest], options: Options, shared: Sequence[Path]
) -> list[Path]:
    """The edits to a plugin's parts and own cases that reach no run of the skills that are tested."""
    skills = [subject for subject in subjects if subject.kind == "skill" and subject.suite.cases]
    is_loaded = options.in_plugin and any(plugin_of(skill.path) == plugin for skill in skills)
    given = [path.resolve() for skill in skills for path in (*skill.suite.sources, *skill.suite.input_paths, *shared)]
    given += [path for skill in skills for path in outside_paths(skill.path)]
    cases, loaded = _own_cases(plugin), [*(plugin / name for name in _LOADED_PARTS), *_documents(plugin)]

    def is_untested(path: Path) -> bool:
        top = path.relative_to(plugin).parts[0]
        if is_touched(cases, [path]):
            return not is_touched(given, [path])
        if is_loaded or path.name.lower().startswith(_FOR_PEOPLE):
            return False
        return is_touched(loaded, [path]) or (
            not top.startswith(".") and is_a_part(path, plugin) and not is_touched(given, [path])
        )

    return [*filter(is_untested, edits)]


def _documents(plugin: Path) -> list[Path]:
    """A plugin's commands and subagents. Its manifest may put them anywhere, even among the pages for people."""
    try:
        parts = Plugin(plugin_snapshot(plugin))
    except BadInput:
        return []
    return [plugin / path for path in (*parts.commands.values(), *parts.agents.values())]


def _own_cases(plugin: Path) -> list[Path]:
    if not (is_plugin(plugin) and in_skill(plugin)):
        return []
    try:
        suite = Target(plugin, "plugin").cases(None)
    except BadInput:
        return in_skill(plugin)
    return [path.resolve() for path in (*suite.sources, *suite.input_paths)]


def _plugin_edit(plugin: Path, edits: Sequence[Path], changes: Changes) -> UnseenChange:
    path = shlex.quote(os.path.relpath(plugin))
    if not is_plugin(plugin):
        advice = f"To test the plugin's parts, run `harness test {path} --in-plugin`."
    elif in_skill(plugin):
        advice = f"To test the plugin whole, run `harness test {path}`."
    elif any(in_skill(file.parent) for file in plugin.glob(f"skills/*/{SKILL_FILE}")):
        advice = (
            f"To test the plugin whole on its skills' cases, run `harness test {path}`. For this command to test "
            f"such an edit, add --in-plugin, or give the plugin cases of its own with `harness init {path}`."
        )
    else:
        advice = f"To test the plugin, give it cases with `harness init {path}`."
    return _edit(plugin, plugin, edits, changes, advice)


def _instructions_edit(file: Target, changes: Changes) -> Iterator[UnseenChange]:
    try:
        own = paths_of_instructions(file, None)
    except BadInput:
        own = [file.path.resolve()]
    if edits := [path for path in changes.paths if is_touched(own, [path])]:
        command = shlex.join(["harness", "test", os.path.relpath(file.path)])
        advice = f"An instruction file is tested only if it is named: run `{command}`."
        yield _edit(file.path, file.folder, edits, changes, advice)


def _named_file_edit(option: str, named: Path, changes: Changes) -> Iterator[UnseenChange]:
    if edits := [path for path in changes.paths if is_touched([named.resolve()], [path])]:
        advice = f"An edit to what {option} names picks no skill. To test it, leave out --changed-since."
        yield _edit(named, named.resolve().parent, edits, changes, advice)


def _edit(path: Path, folder: Path, edits: Sequence[Path], changes: Changes, advice: str) -> UnseenChange:
    files = tuple(os.path.relpath(edit, folder) for edit in edits)
    message = f"nothing tested the change since {changes.since} to {some_of(files)}"
    return UnseenChange(os.path.relpath(path), "edited", message, files, advice)
