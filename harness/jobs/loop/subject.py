"""Reads a loop's skill, criteria and target. Bad input is refused here, before the log is opened."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from harness.core.errors import BadInput
from harness.core.log.snapshot import Snapshot
from harness.core.results_folder import ignore_files
from harness.core.skill import SKILL_FILE
from harness.core.system.folders import places_under, require_folder, skill_folder, skill_snapshot, take_snapshot
from harness.core.text.files import read_text
from harness.core.text.secrets import Masker
from harness.jobs.loop.grading.model import METHOD, LoopPlan
from harness.jobs.loop.inputs import cautions, choose_inputs
from harness.jobs.loop.spec import Criterion, parse_criteria
from harness.jobs.loop.tripwire import Tripwire
from harness.suite.applying import UsersFile
from harness.suite.options import Options
from harness.suite.planning import path_ending

RECORDING = "tests/loop.recording.jsonl"


@dataclass(frozen=True, kw_only=True)
class LoopOptions(Options):
    skill: Path
    target: Path
    criteria: Sequence[str]
    """The path of a file of criteria, or the criteria themselves."""
    inputs: Sequence[str]
    held_out: str | None
    prompt: str | None
    setup: str | None
    max_iterations: int
    max_minutes: float
    write_target: bool
    apply: bool


@dataclass(frozen=True)
class LoopSubject:
    options: LoopOptions
    users_file: UsersFile
    skill: Snapshot
    criteria: tuple[Criterion, ...]
    criteria_files: Sequence[Path]
    root: Path
    """The target's folder."""
    target: Snapshot
    tripwire: Tripwire
    inputs: tuple[str, ...]
    held_out: str | None

    @classmethod
    def read(cls, options: LoopOptions) -> "LoopSubject":
        folder, root = skill_folder(options.skill), options.target.resolve()
        users_file = UsersFile.read(folder)
        criteria, criteria_files = _read_criteria(options.criteria)
        own = [options.out_dir, options.db, *ignore_files(options.db.parent), folder / RECORDING, *criteria_files]
        skill = skill_snapshot(folder, leave_out=own)
        is_ours = places_under(root, [*own, folder if folder.resolve() != root else folder / SKILL_FILE]).__contains__
        require_folder(options.target, "Name the repository to run the skill on.")
        tripwire, target = Tripwire(root, is_ours), take_snapshot(root, skip=is_ours, keep_links=True)
        if not target.files:
            fix = "Name a repository with files for the skill to work on."
            raise BadInput("is empty", source=options.target, fix=fix)
        held_out = None if options.held_out is None else _in_target(root, options.held_out)
        inputs, held_out = choose_inputs(target, skill, [_in_target(root, one) for one in options.inputs], held_out)
        return cls(options, users_file, skill, criteria, criteria_files, root, target, tripwire, inputs, held_out)

    @property
    def recording(self) -> Path:
        return self.users_file.path.parent / RECORDING

    def plan(
        self, masker: Masker, recorded: LoopPlan | None = None, *, judged: bool, conditions: dict[str, Any]
    ) -> LoopPlan:
        """A replay takes the inputs, the prompt and the set-up from `recorded`, unless the command gives them."""
        options, inputs, held_out = self.options, self.inputs, self.held_out
        if recorded and not options.inputs:
            inputs = recorded.inputs
        if recorded and inputs == recorded.inputs and options.held_out is None:
            held_out = recorded.held_out
        return LoopPlan(
            skill=self.skill.map_contents(masker.mask_bytes).id,
            target=self.target.map_contents(masker.mask_bytes).id,
            criteria=self.criteria,
            case_files=tuple(map(path_ending, self.criteria_files)),
            inputs=inputs,
            held_out=held_out,
            prompt=_template(options.setting("prompt", recorded), self.skill.name),
            setup=options.setting("setup", recorded),
            max_iterations=options.max_iterations,
            max_minutes=options.max_minutes,
            write_target=options.write_target,
            judged=judged,
            conditions=conditions,
            notes=tuple(cautions(self.target, inputs, held_out)),
            method=recorded.method if recorded else METHOD,
        )


def _exists(path: str | Path) -> bool:
    return os.path.exists(path)  # noqa: PTH110 (`Path.exists` raises for words too long to be a name)


def _read_criteria(given: Sequence[str]) -> tuple[tuple[Criterion, ...], list[Path]]:
    names_a_file = any(map(_exists, given))
    if len(given) == 1 and (names_a_file or ":" not in given[0]):
        return parse_criteria(read_text(Path(given[0])), given[0]), [Path(given[0])]
    if names_a_file:
        raise BadInput("a file of criteria can't be combined with another --criteria", fix="Put them all in one file.")
    return parse_criteria("\n".join(given), "--criteria"), []


def _in_target(root: Path, given: str) -> str:
    """Rewrite a path into the target as the agent will see it. Text that is not such a path is unchanged."""
    if not given.strip():
        raise BadInput("an input is empty", fix="Give a path in the target, or a request in words.")
    for path in (root / given, Path(given).absolute()):
        if _exists(path) and (found := path.parent.resolve() / path.name).is_relative_to(root):
            return found.relative_to(root).as_posix()
    return given


def _template(prompt: str | None, skill: str) -> str:
    if prompt is None:
        return f"Use the {skill} skill on this input. The repository is your working directory.\n\n{{input}}"
    return prompt if "{input}" in prompt else f"{prompt}\n\n{{input}}"
