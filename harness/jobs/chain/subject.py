"""Reads each chain with its skills and input files. Bad input is refused here, before the log is opened."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from harness.cases.checks import placed
from harness.cases.files import left_out_warning, read_inputs
from harness.cases.loading import selected
from harness.core.errors import BadInput
from harness.core.log.snapshot import Snapshot
from harness.core.system import git
from harness.core.system.folders import skill_snapshot
from harness.core.text.safe import name_part
from harness.core.text.secrets import Masker, map_strings
from harness.jobs.chain.files import ChainFiles, find_chains
from harness.jobs.chain.grading.plan import ChainPlan
from harness.jobs.chain.skills import resolve_skill
from harness.jobs.chain.spec.cases import read_case, settled
from harness.jobs.chain.spec.model import Chain, ChainCase
from harness.jobs.chain.spec.steps import short_name
from harness.suite.changed import links_to
from harness.suite.options import LAST, Options
from harness.suite.planning import path_ending


@dataclass(frozen=True)
class ChainSelection:
    """The paths and filters by which a user picks chains."""

    paths: Sequence[Path]
    skills: Sequence[Path]
    """Further folders to look for skills in."""
    changed: Sequence[str]
    changed_since: str | None
    input: str | None

    @property
    def is_filtered(self) -> bool:
        return bool(self.changed) or self.changed_since is not None


@dataclass(frozen=True)
class ChainUnderTest:
    path: Path
    chain: Chain
    folders: dict[str, Path]
    """The folder of each step's skill."""
    skills: dict[str, Snapshot]
    inputs: dict[str, Snapshot]
    """Each case's input files."""
    sources: tuple[Path, ...]
    """The files that the chain and its cases were read from, which an agent must not get."""
    left_out: tuple[str, ...]
    """The ids of the cases that `--case` did not pick."""
    notes: tuple[str, ...]
    unrunnable: tuple[BadInput, ...]
    """The problems that stop a real run. A dry run only warns of them."""

    @property
    def recording(self) -> Path:
        return self.path.with_name(f"{name_part(self.chain.name)}.recording.jsonl")

    def plan(self, masker: Masker, **settings: Any) -> ChainPlan:
        def ids(snapshots: dict[str, Snapshot]) -> dict[str, str]:
            return {name: snapshot.map_contents(masker.mask_bytes).id for name, snapshot in snapshots.items()}

        notes = (*self.notes, *(str(error).replace("\n", ". ") for error in self.unrunnable))
        plan = ChainPlan(
            chain=self.chain,
            skills=ids(self.skills),
            inputs=ids(self.inputs),
            case_files=tuple(map(path_ending, self.sources)),
            left_out=self.left_out,
            notes=notes,
            **settings,
        )
        return ChainPlan.model_validate(map_strings(plan.model_dump(mode="json"), masker.mask))


def read_subjects(selection: ChainSelection, options: Options) -> list[ChainUnderTest]:
    paths = selection.paths or [Path()]
    found = find_chains(paths, options.cases)
    if selection.is_filtered:
        found = _touched(found, selection)
    elif not found:
        raise BadInput("holds no chain", source=paths[0], fix="Name a YAML file that starts with `chain:`.")
    if len(found) > 1 and options.compare not in (None, LAST):
        raise BadInput(f"a baseline is of one chain, but there are {len(found)}", fix="Name one, or --compare last.")
    by_name: dict[str, ChainFiles] = {}
    for one in found if options.baseline or options.compare or options.audit_only else ():
        if (first := by_name.setdefault(one.definition.name, one)) is not one:
            cause = f"has the same name as the chain in {first.path}, so their earlier tests can't be told apart"
            raise BadInput(cause, source=one.path, fix="Give each its own `name`.")
    return [_read(one, selection, options) for one in found]


def _skill_names(chain: ChainFiles) -> set[str]:
    return {name for step in chain.definition.steps for name in (step.skill, short_name(step.skill))}


def _touched(chains: Sequence[ChainFiles], selection: ChainSelection) -> list[ChainFiles]:
    """Return the chains whose skills or own files changed. The other chains' skills need not exist."""
    changed = set() if selection.changed_since is None else {*git.changed_since(selection.changed_since, Path())}
    names = {name for chain in chains for name in _skill_names(chain)}
    gone = {folder.name for path in changed for folder in path.parents if not folder.exists()}
    by_name = {skill for skill in selection.changed if skill in names}
    for skill in selection.changed:
        if skill not in by_name:
            changed.add(resolve_skill(skill, Path(), selection.skills).resolve())

    def own_paths(chain: ChainFiles) -> list[Path]:
        drafts = chain.definition.drafts
        paths = [Path(notes.source) for notes in chain.notes]
        paths += [Path(draft.source).parent / one.source for draft in drafts for one in draft.inputs if one.source]
        paths = [path.resolve() for path in paths]
        for step in chain.definition.steps:
            with suppress(BadInput):
                folder = resolve_skill(step.skill, chain.path.parent, selection.skills)
                paths += [folder.resolve(), *links_to(folder.absolute())]
        return paths

    return [
        chain
        for chain in chains
        if _skill_names(chain) & (by_name | gone)
        or any(path.is_relative_to(own) for own in own_paths(chain) for path in changed)
    ]


def _folders(found: ChainFiles, also: Sequence[Path]) -> dict[str, Path]:
    folders = {}
    for number, (step, line) in enumerate(zip(found.definition.steps, found.definition.lines, strict=True), 1):
        try:
            folders[step.id] = resolve_skill(step.skill, found.path.parent, also)
        except BadInput as error:
            source = f"{error.source} " if error.source else ""
            raise placed(error, found.path, line, f"step {number} ({step.id}): {source}") from None
    return folders


def _read(found: ChainFiles, selection: ChainSelection, options: Options) -> ChainUnderTest:
    definition, folders = found.definition, _folders(found, selection.skills)
    drafts, unrunnable = definition.drafts, []
    if selection.input and all(draft.case.prompt for draft in drafts):
        drafts = [read_case({"id": "input"}, 0, definition.steps, found.notes[0], None)]
    if not drafts:
        fix = "Add `tests: [{id: TC-1, input: ...}]`, or try the chain on one request with --input."
        unrunnable.append(BadInput("has no cases", source=found.path, fix=fix))
    cases = []
    warnings: list[str | None] = [warning for notes in found.notes for warning in notes.warnings]
    inputs: dict[str, Snapshot] = {}
    for draft in selected(settled(drafts), list(options.globs)):
        prompt = draft.case.prompt or selection.input or ""
        files, places, absent = read_inputs(draft, found.path.parent)
        warnings.append(left_out_warning(draft, found.path.parent, files))
        cases.append(ChainCase.model_validate({**dict(draft.case), "prompt": prompt, "files": places}))
        if files.files:
            inputs[draft.case.id] = files
        if not prompt:
            unrunnable.append(draft.refusal("it has no `input`", "Add the request that starts it, or give --input."))
        if absent:
            unrunnable.append(draft.refusal(f"there is no input file {absent[0]}", "Give its path from this file."))
    sources = tuple(Path(notes.source) for notes in found.notes)
    hidden = [*sources, options.db, options.out_dir]
    return ChainUnderTest(
        path=found.path,
        chain=Chain(name=definition.name, steps=tuple(definition.steps), cases=tuple(cases)),
        folders=folders,
        skills={step: skill_snapshot(folder, leave_out=hidden) for step, folder in folders.items()},
        inputs=inputs,
        left_out=tuple(draft.case.id for draft in drafts if all(case.id != draft.case.id for case in cases)),
        sources=sources,
        notes=tuple(dict.fromkeys(filter(None, warnings))),
        unrunnable=tuple(unrunnable),
    )
