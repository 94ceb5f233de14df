"""Turns what the user named into the subjects of one command. Bad input is refused here, before the log is opened."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from harness.agents.options import AgentOptions
from harness.cases.files import plugin_of
from harness.cases.loading import NoCases, fits
from harness.core.errors import BadInput
from harness.core.system import git
from harness.core.system.folders import skill_folder
from harness.core.validate import did_you_mean
from harness.suite.changed_targets import changed_targets
from harness.suite.discovery import is_folder_to_search, targets_in
from harness.suite.grading.plan import ALPHA
from harness.suite.old_tree import Changes, since_copy, since_revision
from harness.suite.options import LAST, Options
from harness.suite.subject import SkillUnderTest, as_new, find_target, read_target, without_cases
from harness.suite.targets import Target
from harness.suite.unseen import UnseenChange, unseen_changes


@dataclass
class Selection:
    is_search: bool = False
    """Whether a folder was searched. One skill that can't be tested then does not stop the others."""
    subjects: list[SkillUnderTest] = field(default_factory=list)
    untested: list[str] = field(default_factory=list)
    """The paths that were found and have no cases."""
    not_picked: list[str] = field(default_factory=list)
    """The paths with no case that `--tag` or `--case` picks."""
    unreadable: dict[str, str] = field(default_factory=dict)
    """Why each thing that was found can't be tested, by path."""
    unseen: list[UnseenChange] = field(default_factory=list)
    """What has changed since the old side, and is tested by none of the subjects."""

    def refuse(self, path: Path, error: BadInput) -> None:
        self.unreadable[str(path)] = str(error).replace(".\n", "\n").replace("\n", ". ")

    def names(self, path: str) -> bool:
        """Whether the report already says why the thing at this path is not tested."""
        return Path(path).resolve() in {Path(one).resolve() for one in (*self.not_picked, *self.unreadable)}

    def alpha_of_each(self, alpha: float | None) -> float:
        """An even share of `alpha`, which then bounds the chance of any false alarm in the whole command."""
        return (alpha or ALPHA) / max(1, len(self.subjects))


def select(paths: Sequence[Path], changed_since: str | None, options: Options, agent: AgentOptions) -> Selection:
    if changed_since is not None:
        targets = dict.fromkeys(changed_targets(changed_since, paths, options, agent.shared_folders), False)
    else:
        targets = _targets(paths)
    selection = Selection(is_search=changed_since is None and not all(targets.values()))
    copies = _old_copies(targets, paths, options.against) if selection.is_search else {}
    if copies:
        targets = dict.fromkeys(copies, False)
    if len(targets) > 1:
        _refuse_files_of_one(replace(options, against=None) if copies else options, len(targets))
    if selection.is_search and options.against and not Path(options.against).exists():
        git.find_commit(next(iter(targets)).folder, options.against)  # one bad revision is no fault of each skill
    for target, was_named in targets.items():
        try:
            _add(selection, target, options, copies.get(target), was_named=was_named)
        except NoCases:
            if was_named:
                raise
            if selection.is_search:
                selection.untested.append(str(target.path))
            else:  # a changed skill with no cases gets no verdict, and the others still get theirs
                selection.subjects.append(without_cases(target))
        except BadInput as error:
            if was_named or not selection.is_search:
                raise
            selection.refuse(target.path, error)
    _refuse_shared_baseline(selection.subjects if options.baseline else ())
    if selection.not_picked and not selection.subjects and changed_since is None:
        raise _nothing_picked([target for target in targets if str(target.path) in selection.not_picked], options)
    folders = _changes(paths, changed_since, options.against, has_copy=bool(copies))
    unseen = (one for changes in folders for one in unseen_changes(changes, selection.subjects, options, agent))
    selection.unseen = [one for one in dict.fromkeys(unseen) if not selection.names(one.path)]
    return selection


def _changes(paths: Sequence[Path], changed_since: str | None, against: str | None, *, has_copy: bool) -> list[Changes]:
    """How each folder that was searched differs from its old side, if it has one."""
    if changed_since is not None:
        folders = [path for path in paths or [Path()] if path.is_dir()]
        return [since_revision(folder, changed_since, from_fork=True) for folder in folders]
    if against is None:
        return []
    if has_copy:
        return [since_copy(paths[0], Path(against))]
    found = []
    for folder in () if Path(against).exists() else filter(is_folder_to_search, paths):
        with suppress(BadInput):  # a folder that lacks the revision has an error for each of its skills
            found.append(since_revision(folder, against, from_fork=False))
    return found


def _targets(paths: Sequence[Path]) -> dict[Target, bool]:
    """Each target once, with whether the user named it."""
    targets: dict[Path, tuple[Target, bool]] = {}
    for path in paths:
        if is_folder_to_search(path):
            if not (found := targets_in(path)):
                fix = "Name a skill's folder, or one that holds skills."
                raise BadInput("has no SKILL.md, and no skill or plugin under it", source=path, fix=fix)
            targets = {target.path.resolve(): (target, False) for target in found} | targets
        else:
            target = find_target(path)
            targets[target.path.resolve()] = (target, True)
    return dict(targets.values())


def _old_copies(targets: Iterable[Target], paths: Sequence[Path], against: str | None) -> dict[Target, Path]:
    """Where each target would be in an older copy of the searched folder. Empty unless `against` names such a copy."""
    if against is None or len(paths) > 1 or not is_folder_to_search(old := Path(against)):
        return {}
    current = [target for target in targets if not target.path.resolve().is_relative_to(old.resolve())]
    copies = {target: old / target.path.relative_to(paths[0]) for target in current}
    if not any(copy.is_dir() for copy in copies.values()):
        fix = "Name an older copy of that same folder, or a git revision."
        raise BadInput(f"is not an older copy of {paths[0]}: no skill has the same path in both", source=old, fix=fix)
    return copies


def _refuse_files_of_one(options: Options, count: int) -> None:
    given = {
        "--cases": options.cases,
        "--replay": options.replay,
        "--transcript": options.transcript,
        "--compare with a file": options.compare not in (None, LAST),
        "--compare with a folder": options.against and Path(options.against).exists(),
    }
    if option := next((name for name, value in given.items() if value), None):
        cause = f"a file of one skill is named, but there are {count} skills"
        raise BadInput(cause, fix=f"Test one skill at a time, or leave out {option}.")


def _refuse_shared_baseline(subjects: Sequence[SkillUnderTest]) -> None:
    """A baseline's file is named after its skill, so one would replace the other and then be taken for it."""
    first_by_name: dict[str, SkillUnderTest] = {}
    for subject in subjects:
        if (first := first_by_name.setdefault(subject.skill.name.casefold(), subject)) is not subject:
            cause = f"{first.path} and {subject.path} have one name, so their baselines would be one file"
            raise BadInput(cause, fix="Test each with an --out-dir of its own, or use --record or `--compare last`.")


def _add(selection: Selection, target: Target, options: Options, old_copy: Path | None, *, was_named: bool) -> None:
    if target.kind == "skill":
        skill_folder(target.path)  # a search also finds a `skill.md`, which no agent loads
    if options.tags or (options.globs and selection.is_search):
        if not (picked := _picked(target, options)):
            selection.not_picked.append(str(target.path))
            return
        options = replace(options, globs=picked)
    is_in_a_plugin = target.kind == "skill" and plugin_of(target.path) is not None
    stands_alone = options.in_plugin and not was_named and not is_in_a_plugin
    if stands_alone:
        options = replace(options, in_plugin=False)
    if old_copy is None:
        subject = read_target(target, options, was_named=was_named)
    elif old_copy.is_dir():
        subject = read_target(target, replace(options, against=str(old_copy)))
    else:
        subject = as_new(read_target(target, replace(options, against=None)), str(options.against))
    if selection.is_search:
        subject.suite.require_inputs()
    if options.in_plugin and was_named:
        subject.in_its_plugin()  # so that it is refused before another subject's runs are paid for
    selection.subjects.append(replace(subject, stands_alone=stands_alone))


def _picked(target: Target, options: Options) -> tuple[str, ...]:
    """The ids of the cases that have one of the tags, if any is given, and fit one of the globs, if any is given."""
    tags = {tag.casefold() for tag in options.tags}
    return tuple(
        case.id
        for case in target.cases(options.cases, in_plugin=options.in_plugin).cases
        if not tags or tags & {tag.casefold() for tag in case.tags}
        if not options.globs or any(fits(case, glob) for glob in options.globs)
    )


def _nothing_picked(targets: Sequence[Target], options: Options) -> BadInput:
    cases = [case for target in targets for case in target.cases(options.cases, in_plugin=options.in_plugin).cases]
    if not options.tags:
        glob = options.globs[0]
        return BadInput(f"no case has an id or name like `{glob}`", fix=did_you_mean(glob, {c.id for c in cases}))
    known = sorted({tag for case in cases for tag in case.tags})
    fix = did_you_mean(options.tags[0], known) if known else "Give a case `tags: [NAME]`."
    return BadInput(f"no case{' that --case picks' if options.globs else ''} has the tag `{options.tags[0]}`", fix=fix)
