"""Loads a skill's cases, from every format, with their input files. It runs nothing."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from pathlib import Path

from harness.agents.cases_folder import Setup, SuiteFiles
from harness.cases import files as case_files
from harness.cases.commands import CasesFolders
from harness.cases.draft import Draft, Notes
from harness.cases.formats.document import parse_document, read_document
from harness.cases.formats.dotnet import is_dotnet_eval, read_dotnet_eval
from harness.cases.formats.foreign import UnsupportedFormat, refuse_scenarios, refuse_unsupported, respell_triggers
from harness.cases.formats.graders import GraderTarget
from harness.cases.formats.plugin_eval import CASE_FILE, PROMPT_FILE, is_plugin_case, read_plugin_case
from harness.cases.model import Case
from harness.cases.overlooked import some_of, unread_among_tests, unread_case_files, unread_graders
from harness.cases.unanswerable import skip_unanswerable
from harness.core.errors import BadInput
from harness.core.log.snapshot import File, Snapshot
from harness.core.plugin import MANIFEST
from harness.core.skill import SKILL_FILE, parse_skill
from harness.core.system.folders import take_snapshot
from harness.core.text.files import read_bytes, read_text
from harness.core.text.jsonio import parse_json
from harness.core.validate import did_you_mean


class NoCases(BadInput):
    """The skill has no cases file at all."""


@dataclass(frozen=True)
class Suite:
    cases: tuple[Case, ...]
    inputs: Mapping[str, Snapshot]
    """Each case's input files, by case id."""
    warnings: tuple[str, ...]
    sources: tuple[Path, ...]
    """The cases files and case folders that were read, which an agent must not get."""
    absent: tuple[BadInput, ...] = ()
    left_out: tuple[str, ...] = ()
    """The ids of the cases that the user did not pick."""
    folders: Mapping[str, Snapshot] = field(default_factory=dict)
    """The cases' folders, for the commands that name `HARNESS_CASES_DIR`."""
    input_paths: tuple[Path, ...] = ()
    """Where the cases' input files and folders were read from."""

    def files_for_executor(self, *hidden: Path) -> SuiteFiles:
        """`hidden` are further paths that a sandbox must hide, besides the cases themselves."""
        setups = {case.id: Setup(self.inputs[case.id], case.prepare) for case in self.cases if case.prepare}
        return SuiteFiles([*self.sources, *hidden], self.folders, setups)

    def require_inputs(self) -> None:
        """Refuse to spend anything on a case that lacks one of its files."""
        if self.absent:
            raise self.absent[0]


def skill_name(folder: Path) -> str:
    skill = parse_skill(Snapshot(folder.resolve().name, {SKILL_FILE: File(read_bytes(folder / SKILL_FILE))}))
    return skill.name or folder.resolve().name


def load_cases(
    skill_folder: Path,
    cases_path: Path | None = None,
    globs: Iterable[str] = (),
    *,
    target: GraderTarget | None = None,
    with_siblings: bool = False,
) -> Suite:
    """The cases at `cases_path`, or else the skill's own, or else its plugin's. `globs` pick among them.

    `target` is what is tested, where that is not a skill in the folder. Of a plugin's cases, those for its other skills
    are left out unless the runs are `with_siblings`.
    """
    plugin = case_files.plugin_of(skill_folder)
    paths = _paths(skill_folder, cases_path)
    shared = not paths and cases_path is None and plugin is not None
    if plugin and shared:
        paths = case_files.in_skill(plugin)
    subject = target or GraderTarget(skill_name(skill_folder), plugin_name(plugin))
    drafts: list[Draft] = []
    warnings = []
    for path in paths:
        notes = Notes(path)
        try:
            read = _read(path, subject, skill_folder.resolve().name, notes)
        except UnsupportedFormat as error:
            if len(paths) == 1:
                raise
            warnings.append(f"{path}: {error.cause}, so its cases are not run")
            continue
        alone = shared and not with_siblings
        if alone and (others := [draft for draft in read if _is_for_a_sibling(draft.case, skill_folder)]):
            notes.add(
                "without --in-plugin, these cases are left out, as each is for another skill of the plugin",
                *(draft.case.id for draft in others),
            )
            read = [draft for draft in read if draft not in others]
        drafts += _with_unique_ids([_answerable(draft, notes) for draft in read], drafts, notes)
        warnings += notes.warnings
    sources = [path.parent if path.name in (CASE_FILE, PROMPT_FILE) else path for path in paths]
    unread = _unread(plugin if plugin and shared else skill_folder, cases_path, sources, drafts)
    if not drafts and unread:
        raise NoCases("has no cases under the usual names", source=skill_folder, fix=unread)
    if not drafts:
        raise _no_cases(skill_folder, cases_path, [] if shared else paths)
    warnings += [unread] if unread else []
    suite = _suite(selected(drafts, list(globs)), skill_folder, warnings, sources)
    return replace(suite, left_out=tuple(draft.case.id for draft in drafts if draft.case.id not in suite.inputs))


def _paths(skill: Path, named: Path | None) -> list[Path]:
    if named is None:
        return case_files.in_skill(skill)
    return case_files.in_folder(named) if named.is_dir() else [named]


def _unread(holder: Path, named: Path | None, sources: Sequence[Path], drafts: Sequence[Draft]) -> str | None:
    """A warning about the files that look like cases and were not read, in the usual folders or the one named."""
    used = [*sources, *(path for draft in drafts for path in case_files.input_paths(draft, holder))]
    evals = [named] if named else case_files.spellings(holder, "evals")
    tests = [] if named else case_files.spellings(holder, "tests")
    unread = [path for folder in evals if folder.is_dir() for path in unread_case_files(folder, used)]
    unread += [path for folder in tests for path in unread_among_tests(folder, used)]
    if not unread:
        return None
    is_misspelled = any(path.name.lower() == PROMPT_FILE for path in unread)
    fix = f"Spell {PROMPT_FILE} in lower case." if is_misspelled else "Name one with --cases."
    return f"These files look like cases, but are not read: {some_of(map(str, unread))}. {fix}"


def _no_cases(skill: Path, named: Path | None, read: Sequence[Path]) -> BadInput:
    if named or read:
        return BadInput("has no cases", source=named or read[0], fix="Add one: a suite with no cases never passes.")
    fix = f"Run `harness init {skill}` to write a first file, or name one with --cases."
    return NoCases("has no cases: there is no tests/test-cases.yaml, and none in evals/", source=skill, fix=fix)


def plugin_name(plugin: Path | None) -> str | None:
    if plugin is None:
        return None
    manifest = parse_json(read_text(plugin / MANIFEST), plugin / MANIFEST)
    return str((isinstance(manifest, dict) and manifest.get("name")) or plugin.name)


def _read(path: Path, subject: GraderTarget, folder_name: str, notes: Notes) -> list[Draft]:
    text = read_text(path)
    if path.name in (CASE_FILE, PROMPT_FILE):
        main = path.with_name(CASE_FILE)
        return [read_plugin_case(_case_texts(path.parent, notes), main if main.is_file() else path, subject, notes)]
    refuse_scenarios(text, path)
    data = parse_document(text, notes)
    if is_plugin_case(data):
        return [read_plugin_case({CASE_FILE: text}, path, subject, notes)]
    if is_dotnet_eval(data, path):
        beside = [other.name for other in sorted(path.parent.iterdir()) if other.name not in (path.name, ".git")]
        return read_dotnet_eval(data, notes, [name for name in beside if name != "recording.jsonl"])
    refuse_unsupported(data, path)
    respell_triggers(data, {subject.name, folder_name}, notes)
    return read_document(data, path, notes)


def _case_texts(folder: Path, notes: Notes) -> dict[str, str]:
    """Read a case folder's files, plus any mocks that it inherits from the folders above it, up to `evals`."""
    above = list(folder.resolve().parents)
    top = next((index for index, up in enumerate(above) if up.name.lower() == "evals"), 0)
    texts: dict[str, str] = {}
    for mocks in (up / "mocks" for up in above[top::-1] if (up / "mocks").is_dir()):
        texts |= {f"mocks/{path}": file.text for path, file in take_snapshot(mocks).files.items()}
    texts |= {path: file.text for path, file in take_snapshot(folder).files.items()}
    # Read again by name: these must be UTF-8, and count even where git ignores them.
    own = [folder / CASE_FILE, folder / PROMPT_FILE, *folder.glob("graders/*.md")]
    inside = [path for path in own if path.is_file() and not path.is_symlink()]
    by_name = {path.relative_to(folder).as_posix(): read_text(path) for path in inside}
    notes.add(
        f"these are not read, as graders must be in {CASE_FILE} or graders/NAME.md, and not behind a link",
        *unread_graders(folder, by_name),
    )
    return texts | by_name


def _is_for_a_sibling(case: Case, skill: Path) -> bool:
    """Whether the case needs another skill to fire, which is impossible when a run has only the skill under test."""
    wanted = [
        c.args["input"]
        for c in case.checks
        if c.type == "tool_used" and c.args["value"] == "Skill" and "input" in c.args
    ]
    here, plugin = skill.resolve(), plugin_name(case_files.plugin_of(skill))
    siblings = [
        GraderTarget(path.parent.name, plugin) for path in here.parent.glob(f"*/{SKILL_FILE}") if path.parent != here
    ]
    return case.should_trigger is not True and any(other.fits(pattern) for other in siblings for pattern in wanted)


def _answerable(draft: Draft, notes: Notes) -> Draft:
    return replace(draft, case=draft.case.model_copy(update={"checks": skip_unanswerable(draft.case.checks, notes)}))


def _with_unique_ids(drafts: list[Draft], earlier: list[Draft], notes: Notes) -> list[Draft]:
    taken = {draft.case.id for draft in earlier}
    unique = []
    for draft in drafts:
        case_id, copy = draft.case.id, 1
        while case_id in taken:
            copy += 1
            case_id = f"{draft.case.id}-{copy}"
        if copy > 1:
            notes.add("these ids were taken, so the cases are renamed", f"{draft.case.id} to {case_id}")
        taken.add(case_id)
        unique.append(replace(draft, case=draft.case.model_copy(update={"id": case_id})))
    return unique


def fits(case: Case, glob: str) -> bool:
    return any(label == glob or fnmatchcase(label.lower(), glob.lower()) for label in (case.id, case.name) if label)


def selected(drafts: list[Draft], globs: list[str]) -> list[Draft]:
    for glob in globs:
        if not any(fits(draft.case, glob) for draft in drafts):
            raise BadInput(
                f"no case has an id or name like `{glob}`", fix=did_you_mean(glob, [d.case.id for d in drafts])
            )
    return [draft for draft in drafts if not globs or any(fits(draft.case, glob) for glob in globs)]


def _suite(drafts: list[Draft], skill: Path, warnings: list[str], sources: list[Path]) -> Suite:
    cases, inputs, refusals = [], {}, []
    folders = CasesFolders()
    for draft in drafts:
        case = folders.attach(draft.case, Path(draft.source).parent)
        inputs[case.id], places, absent = case_files.read_inputs(draft, skill)
        if (left_out := case_files.left_out_warning(draft, skill, inputs[case.id])) and left_out not in warnings:
            warnings.append(left_out)
        cases.append(case.model_copy(update={"files": tuple(places)}))
        if absent:
            fix = "Add what is missing, or fix the path. A path starts from the cases file's folder or the skill's."
            refusals.append(draft.refusal(f"there is no input file {', '.join(absent)}", fix))
            warnings.append(f"{draft.source}: {refusals[-1].cause}, so it can't be run")
        if case_files.holds_skill(inputs[case.id], skill):
            warnings.append(
                f"case {case.id} has the skill's {SKILL_FILE} as an input, so a run without the skill sees it"
            )
    paths = tuple(path for draft in drafts for path in case_files.input_paths(draft, skill))
    return Suite(
        tuple(cases),
        inputs,
        tuple(warnings),
        tuple(sources),
        tuple(refusals),
        folders=folders.by_digest,
        input_paths=paths,
    )
