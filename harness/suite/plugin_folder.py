"""Reads a plugin's folder: the copy that an agent gets, the part around one of its skills, and its cases."""

import posixpath
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

from harness.cases.draft import Draft
from harness.cases.files import in_skill, plugin_of
from harness.cases.formats.graders import GraderTarget
from harness.cases.loading import NoCases, Suite, load_cases, plugin_name, selected
from harness.cases.model import Case, Check
from harness.core.errors import BadInput
from harness.core.grading.variant import Variant
from harness.core.log.snapshot import Snapshot, is_inside
from harness.core.plugin import MANIFEST, Plugin
from harness.core.skill import SKILL_FILE
from harness.core.system.folders import is_for_the_author, places_under, take_snapshot
from harness.transcripts.fields import mapping


def is_plugin(path: Path) -> bool:
    """A folder that is a skill as well as a plugin is tested as a skill, unless `--in-plugin` loads the rest."""
    return (path / MANIFEST).is_file() and not (path / SKILL_FILE).is_file()


def plugin_snapshot(folder: Path, leave_out: Iterable[Path] = ()) -> Snapshot:
    """The plugin under the name in its manifest, without its own or its skills' cases, recordings and outputs."""
    hidden = places_under(folder, leave_out)

    @cache
    def cases_files(top: str) -> set[str]:
        return {path.name for path in in_skill(folder / top) if path.parent == folder / top}

    def is_left_out(path: str) -> bool:
        parent, name = posixpath.split(path)
        if path in hidden:
            return True
        if path == "out" and not (folder / "out/harness.db").exists():  # there it may hold a server's built code
            return False
        at_a_top = not parent or (folder / parent / SKILL_FILE).is_file()
        return at_a_top and (is_for_the_author(name) or name in cases_files(parent))

    return replace(take_snapshot(folder, skip=is_left_out), name=plugin_name(folder) or "")


def plugin_around(skill: Path, leave_out: Sequence[Path]) -> Variant:
    """The rest of a skill's plugin, as `--in-plugin` installs it in every arm."""
    folder = plugin_of(skill)
    if folder is None:
        fix = f"Give its plugin a {MANIFEST}, or load the skills beside it with --with-skill."
        raise BadInput("is in no plugin, which --in-plugin needs", source=skill, fix=fix)
    whole, inner = plugin_snapshot(folder, leave_out), "/".join(skill.resolve().relative_to(folder).parts)
    if inner not in Plugin(whole).skills.values():
        fix = f"Move it to the plugin's `skills` folder, or name its folder under `skills` in {MANIFEST}."
        raise BadInput(f"is not one of the skills that the plugin {whole.name} loads", source=skill, fix=fix)
    rest = {path: file for path, file in whole.files.items() if not _belongs_to_skill(path, inner)}
    return Variant(plugin=replace(whole, files=rest), path_in_plugin=inner)


def _belongs_to_skill(path: str, inner: str) -> bool:
    """Whether a path is the skill's. For a skill at the plugin's top, only SKILL.md can be told from the rest."""
    return path.startswith(f"{inner}/") if inner else path == SKILL_FILE


def parts_beside(skill: Path) -> tuple[str, ...]:
    """The names of the other skills, commands and subagents in the usual folders of a skill's plugin."""
    folder = plugin_of(skill)
    if folder is None:
        return ()
    skills = [path.parent.name for path in folder.glob(f"skills/*/{SKILL_FILE}")]
    others = [path.stem for kind in ("commands", "agents") for path in folder.glob(f"{kind}/*.md")]
    return tuple(sorted({*skills, *others} - {skill.resolve().name}))


def load_plugin_cases(folder: Path, named: Path | None, globs: Sequence[str] = ()) -> Suite:
    """The cases that the user named, or else the plugin's own, or else those of all its skills."""
    plugin = Plugin(plugin_snapshot(folder))
    skills = plugin.skills
    if named is None and isinstance(inner := mapping(plugin.manifest.get("experimental")).get("evals"), str):
        named = folder / inner if is_inside(posixpath.normpath(inner)) else None
    if named or in_skill(folder):
        return load_cases(folder, named, globs, target=GraderTarget("", plugin.name, tuple(skills)))
    suites = {name: load_cases(folder / inner) for name, inner in skills.items() if in_skill(folder / inner)}
    if not suites:
        fix = f"Run `harness init {folder}` to write a first file, or name one with --cases."
        raise NoCases("has no cases, and neither has any of its skills", source=folder, fix=fix)
    cases = [_of_skill(case, name) for name, suite in suites.items() for case in suite.cases]
    inputs = {f"{name}/{case_id}": files for name, suite in suites.items() for case_id, files in suite.inputs.items()}
    picked = {draft.case.id: draft.case for draft in selected([Draft(case, folder) for case in cases], list(globs))}
    return Suite(
        cases=tuple(picked.values()),
        inputs={case_id: inputs[case_id] for case_id in picked},
        warnings=tuple(warning for suite in suites.values() for warning in suite.warnings),
        sources=tuple(source for suite in suites.values() for source in suite.sources),
        absent=tuple(refusal for suite in suites.values() for refusal in suite.absent),
        left_out=tuple(case.id for case in cases if case.id not in picked),
        folders={digest: files for suite in suites.values() for digest, files in suite.folders.items()},
    )


def _of_skill(case: Case, skill: str) -> Case:
    """A skill's case as one of its plugin's. Where it asks whether the skill fires, it still means that skill."""

    def naming_the_skill(check: Check) -> Check:
        return (
            check.model_copy(update={"args": {"skill": skill, **check.args}}) if check.type == "skill_fired" else check
        )

    checks = tuple(map(naming_the_skill, case.checks))
    return case.model_copy(update={"id": f"{skill}/{case.id}", "checks": checks, "should_trigger": None})
