"""Reads the version that `--against` names, at a git revision or in a folder, with the cases that it had."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from harness.cases.files import CASES_FOLDERS, plugin_of, spellings
from harness.cases.loading import NoCases
from harness.cases.model import Case
from harness.core.errors import BadInput
from harness.core.grading.variant import VariantKind
from harness.core.log.snapshot import Snapshot
from harness.core.plugin import MANIFEST
from harness.core.skill import SKILL_FILE
from harness.core.system import git
from harness.core.system.folders import places_under, skill_folder
from harness.core.system.outside_files import named_entries
from harness.core.system.revision import Revision, revision_of
from harness.suite.instruction_file import read_instructions
from harness.suite.plugin_folder import is_plugin, plugin_around
from harness.suite.targets import Target


class NoSkillYet(BadInput):
    """A git revision lacks the skill."""


@dataclass(frozen=True)
class OldVersion:
    skill: Snapshot
    cases: tuple[Case, ...] = ()
    warnings: tuple[str, ...] = ()


def is_skill(path: Path) -> bool:
    """Whether the path is a skill's folder or its SKILL.md."""
    return (path if path.name == SKILL_FILE else path / SKILL_FILE).is_file()


def read_old_version(
    path: Path, against: str, cases: Path | None, leave_out: Sequence[Path], kind: VariantKind = "skill"
) -> OldVersion:
    """`cases` is the file that the user named, and `leave_out` has what the agent's copy of today's version lacks."""
    target = Target(path, kind)
    if target.kind == "instructions":
        return _read_old_instructions(target.path, against, cases)
    folder, hidden = target.folder, places_under(target.folder, leave_out)
    marker, is_a_copy = (MANIFEST, is_plugin) if target.kind == "plugin" else (SKILL_FILE, is_skill)
    if is_a_copy(Path(against)):
        other = Path(against) if target.kind == "plugin" else skill_folder(Path(against))
        same_file = [other / inner for inner in places_under(folder, [cases] if cases else [])]
        return _read(replace(target, path=other), hidden, same_file if cases else None)
    try:
        with revision_of(folder, against) as revision:
            old = _fetch_folder(revision, folder, marker)
            if old is None:
                fix = f"Name a revision that has the {target.kind}."
                raise NoSkillYet(f"had no {marker} at `{against}`", source=folder, fix=fix)
            if cases:
                return _read(replace(target, path=old), hidden, [path for path in [revision.fetch(cases)] if path])
            _fetch_shared_cases(revision, folder)
            return _read(replace(target, path=old), hidden, None)
    except BadInput as error:
        error.fix = f"{error.fix} You can also name the folder of an older copy, with its {marker}."
        raise


def edits_around(skill: Path, against: str, leave_out: Sequence[Path]) -> tuple[str, ...]:
    """The other files of a skill's plugin that differ in the old version. `--in-plugin` gives both sides today's."""
    now, plugin = plugin_around(skill, leave_out).plugin, plugin_of(skill)
    assert now and plugin
    try:
        if is_skill(Path(against)):
            then = plugin_around(skill_folder(Path(against)), leave_out).plugin
        else:
            with revision_of(skill, against) as revision:
                old = revision.fetch(plugin) and revision.fetch(skill.resolve())
                then = plugin_around(old, ()).plugin if old else None
    except BadInput:  # the old skill was in no plugin, so there is nothing to set beside today's
        return ()
    return tuple(then.differences(now)) if then else ()


def _read_old_instructions(path: Path, against: str, cases: Path | None) -> OldVersion:
    """The old side may be a file of any name, a folder that holds one of the same name, or a git revision."""
    for copy in (Path(against), Path(against, path.name)):
        if copy.is_file():
            return OldVersion(read_instructions(copy, path.name))
    with revision_of(path.parent, against) as revision:
        old = revision.fetch(path)
        if old is None:
            raise NoSkillYet(
                f"did not exist at `{against}`", source=path, fix="Name a revision that has it, or use --ab."
            )
        files = read_instructions(old, path.name, lambda inner: revision.fetch(path.parent / inner))
        old_cases = cases and revision.fetch(cases)
        return replace(_read(Target(old, "instructions"), set(), [old_cases] if old_cases else []), skill=files)


def _fetch_folder(revision: Revision, folder: Path, marker: str) -> Path | None:
    """The old folder, which had the file `marker`. One that was moved or renamed since is found under its old name."""
    if not revision.fetch(folder / marker):
        former = git.former_path(revision.top, revision.commit, revision.inner(folder / marker) or "")
        if former is None:
            return None
        folder = (revision.top / former).parents[marker.count("/")]
        if not revision.fetch(folder / marker):
            return None
    old = revision.fetch(folder)
    for entry in named_entries(old) if old else ():
        revision.fetch(folder.resolve() / entry)
    return old


def _fetch_shared_cases(revision: Revision, folder: Path) -> None:
    """A skill may use its plugin's cases, less those that are for the skills beside it."""
    if plugin := plugin_of(folder):
        siblings = folder.resolve().parent.glob(f"*/{SKILL_FILE}")
        folders = {*(plugin / name for name in CASES_FOLDERS), *spellings(plugin, *CASES_FOLDERS)}
        for path in (plugin / MANIFEST, *folders, *siblings):
            revision.fetch(path)


def _read(target: Target, hidden: set[str], named_cases: Sequence[Path] | None) -> OldVersion:
    """`named_cases` are the places where the user's cases file may have been, or None if they named none."""
    cases_path = next((path for path in named_cases or () if path.exists()), None)
    cases: tuple[Case, ...] = ()
    sources: tuple[Path, ...] = ()
    warnings = []
    try:
        if named_cases is None or cases_path:
            suite = target.cases(cases_path)
            cases, sources = suite.cases, suite.sources
    except NoCases:
        pass
    except BadInput as error:
        warnings.append(f"The old version's cases can't be read, so edits to them are not reported: {error.cause}.")
    skill = target.snapshot([*sources, *(target.folder / inner for inner in hidden)])
    return OldVersion(skill, cases, tuple(warnings))
