"""Folders to snapshots and back. Nothing outside a folder is read through a link, or written through one."""

import os
import posixpath
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from harness.core.errors import BadInput
from harness.core.log.snapshot import File, Snapshot, is_inside, may_hold_credentials
from harness.core.skill import SKILL_FILE
from harness.core.system import git
from harness.core.system.files import log_files, read_file
from harness.core.system.outside_files import KEY, LEAVING_LINK, needed_files
from harness.core.text import limits
from harness.core.text.safe import well_formed

_LITTER = {".git", "__pycache__", ".DS_Store"}
_NOT_FOR_THE_AGENT = re.compile(
    r"tests|evals|out|\.skill-validator|\.skill-lab|\.sklab|harness\.toml|harness\.db(-wal|-shm)?"
    r"|(evals|trigger[-_]eval|triggering|eval_set|eval_queries)\.json|\.(pytest|mypy|ruff)_cache",
    re.IGNORECASE,
)


class _Collector:
    """Gathers files up to the stated limits."""

    def __init__(self, source: Path) -> None:
        self.source = source
        self.files: dict[str, File] = {}
        self.omitted: dict[str, str] = {}
        self.size = 0

    def add(self, relative: str, file: File) -> None:
        self.files[relative] = file
        self.size += len(file.content)
        if self.size > limits.SNAPSHOT_BYTES or len(self.files) > limits.SNAPSHOT_FILES:
            limit = f"{limits.SNAPSHOT_FILES:,} files or {limits.megabytes(limits.SNAPSHOT_BYTES)}"
            fix = "Move the large parts out, or have git ignore them."
            raise BadInput(f"holds more than the limit of {limit}", source=self.source, fix=fix)

    def read(self, relative: str, path: Path) -> None:
        file = read_file(path, limits.FILE_BYTES)
        if isinstance(file, File):
            self.add(relative, file)
        else:
            self.omitted[relative] = file

    def walk(self, folder: Path, skip: Callable[[str], bool]) -> Iterator[tuple[str, os.DirEntry[str]]]:
        """Yield every file and link that may go into the snapshot."""
        waiting = [""]
        while waiting:
            prefix = waiting.pop()
            try:
                entries = sorted(os.scandir(folder / prefix), key=lambda entry: entry.name)
            except OSError as error:
                self.omitted[prefix.rstrip("/") or "."] = f"it can't be read: {error.strerror}"
                continue
            for entry in entries:
                relative = prefix + entry.name
                if entry.name in _LITTER or skip(relative):
                    continue
                if may_hold_credentials(entry.name):
                    self.omitted[well_formed(relative)] = "it may hold credentials"
                elif well_formed(relative) != relative or not is_inside(relative):
                    self.omitted[well_formed(relative)] = "its name is not portable"
                elif entry.is_dir(follow_symlinks=False):
                    waiting.append(relative + "/")
                else:
                    yield relative, entry


def take_snapshot(
    folder: Path, *, skip: Callable[[str], bool] | None = None, keep_links: bool = False, keep_ignored: bool = False
) -> Snapshot:
    """Snapshot a folder without `.git`, what git ignores, credential files and the paths that `skip` picks.

    A link within the folder becomes a copy of what it points to, or with `keep_links` a relative link, so that in a
    copy of the folder it points into the copy. A link that leaves the folder is omitted.
    """
    root, ignored = folder.resolve(), set() if keep_ignored else git.ignored(folder)
    taken, links = _Collector(folder), {}
    for relative, entry in taken.walk(root, lambda path: path in ignored or bool(skip and skip(path))):
        if not entry.is_symlink():
            taken.read(relative, Path(entry.path))
        elif (target := Path(os.path.realpath(entry.path))).is_relative_to(root):
            links[relative] = target.relative_to(root).as_posix()
        else:
            taken.omitted[relative] = LEAVING_LINK
    regular = dict(taken.files)
    for relative, inner in links.items():
        if keep_links:
            pointer = posixpath.relpath(root / inner, (root / relative).parent)
            taken.add(relative, File(os.fsencode(pointer), link=True))
            continue
        copies = {relative + path[len(inner) :]: f for path, f in regular.items() if f"{path}/".startswith(f"{inner}/")}
        for path, file in copies.items():
            taken.add(path, file)
        if not copies:
            taken.omitted[relative] = "it is a link to nothing that is kept"
    return Snapshot(well_formed(root.name), dict(sorted(taken.files.items())), taken.omitted)


def require_folder(path: Path, fix: str) -> None:
    """Raise `BadInput` unless the path is a folder."""
    if not path.is_dir():
        raise BadInput("is not a folder" if path.exists() else "does not exist", source=path, fix=fix)


def skill_folder(path: Path) -> Path:
    """The folder that a user means by a skill's folder or its SKILL.md."""
    folder = path.parent if path.name.lower() == SKILL_FILE.lower() else path
    require_folder(folder, f"Name a skill's folder: the one that holds its {SKILL_FILE}.")
    if not (folder / SKILL_FILE).is_file():
        other = next((path.name for path in folder.iterdir() if path.name.lower() == SKILL_FILE.lower()), SKILL_FILE)
        fix = "Name a skill's folder." if other == SKILL_FILE else f"Rename {other}: agents look for {SKILL_FILE}."
        raise BadInput(f"has no {SKILL_FILE}", source=folder, fix=fix)
    return folder


def places_under(folder: Path, paths: Iterable[Path]) -> set[str]:
    """Return those of the paths that lie in the folder, made relative, each with the side files of a SQLite log."""
    root = folder.resolve()
    files = (file for path in paths for file in log_files(path))
    return {file.relative_to(root).as_posix() for file in files if file.is_relative_to(root)}


def is_for_the_author(name: str) -> bool:
    """Whether an entry at the top of a skill or a plugin holds cases, recordings or outputs, which no agent gets."""
    return bool(_NOT_FOR_THE_AGENT.fullmatch(name))


def skill_snapshot(folder: Path, *, leave_out: Iterable[Path] = ()) -> Snapshot:
    """The copy of a skill that an agent gets: without cases, recordings, outputs or the paths in `leave_out`.

    It has the files that the skill names outside its folder.
    """
    leave_out = [*leave_out]
    taken = _without_cases(folder, leave_out)
    text = read_file(folder / SKILL_FILE, limits.FILE_BYTES)  # only this file may be an outside link or git-ignored
    if isinstance(text, str):
        raise BadInput(text, source=folder / SKILL_FILE, fix="Make it a readable text file.")
    omitted = {path: reason for path, reason in taken.omitted.items() if path != SKILL_FILE}
    return _with_needed_files(Snapshot(taken.name, {**taken.files, SKILL_FILE: text}, omitted), folder, leave_out)


def _with_needed_files(skill: Snapshot, folder: Path, leave_out: Sequence[Path]) -> Snapshot:
    needed = needed_files(folder, skill)
    if not needed:
        return skill
    whole = _Collector(folder)
    for path, file in skill.files.items():
        whole.add(path, file)
    whole.omitted = {path: reason for path, reason in skill.omitted.items() if path not in needed}
    for place, source in needed.items():
        if any(source.is_relative_to(path.resolve()) for path in leave_out):
            raise BadInput("holds cases or results, which no agent gets", source=source, fix=f"Take it out of `{KEY}`.")
        if source.is_dir():
            for inner, file in _without_cases(source, leave_out).files.items():
                whole.add(f"{place}/{inner}", file)
        else:
            whole.read(place, source)
        if place in whole.omitted:
            raise BadInput(whole.omitted[place], source=source, fix=f"Take it out of `{KEY}`.")
    return Snapshot(skill.name, whole.files, whole.omitted)


def _without_cases(folder: Path, leave_out: Sequence[Path]) -> Snapshot:
    """A skill's folder as an agent gets it, or a folder that the skill needs, which may be another skill."""
    hidden = places_under(folder, leave_out)
    return take_snapshot(folder, skip=lambda path: path in hidden or is_for_the_author(path))


def named_files(base: Path, named: Mapping[str, Path]) -> Snapshot:
    """The files and folders that a case names, each under its path in the workspace (`.` for a folder's contents).

    A file that is named is taken even if it is a credential file or ignored by git.
    """
    taken = _Collector(base)
    for relative, given in named.items():
        path = base / given
        if path.is_dir():
            for inner, file in take_snapshot(path).files.items():
                taken.add(posixpath.normpath(posixpath.join(relative, inner)), file)
        else:
            taken.read(relative, path)
        if relative in taken.omitted:
            raise BadInput(taken.omitted[relative], source=path, fix="Fix the case's `files`.")
    if outside := [path for path in taken.files if not is_inside(path)]:
        raise BadInput(
            f"`{outside[0]}` would be copied outside the workspace", source=base, fix="Fix the case's `files`."
        )
    return Snapshot(files=taken.files)


def write_snapshot(snapshot: Snapshot, folder: Path) -> None:
    """Write the files under `folder`. A link that would point out of it is left out."""
    folder.mkdir(parents=True, exist_ok=True)
    root = folder.resolve()
    links = []
    try:
        for relative, file in sorted(snapshot.files.items(), key=lambda item: item[1].link):
            path = root / relative
            if not is_inside(relative) or not _stays_in(root, path.parent) or _is_gits(root, path):
                raise BadInput(f"`{relative}` can't be written safely", source=folder, fix="Use an empty folder.")
            path.parent.mkdir(parents=True, exist_ok=True)
            path.unlink(missing_ok=True)
            if not file.link:
                path.write_bytes(file.content)
                path.chmod(0o755 if file.executable else 0o644)
            elif file.content and b"\0" not in file.content:
                path.symlink_to(os.fsdecode(file.content))
                links.append(path)
    finally:
        for path in [link for link in links if not _stays_in(root, link)]:
            path.unlink()


def _is_gits(root: Path, path: Path) -> bool:
    """Whether the path lies in a `.git` folder, where a hook or a setting would run code."""
    real = Path(os.path.realpath(path.parent), path.name)
    return any(part.lower() == ".git" for part in real.relative_to(root).parts)


def _stays_in(root: Path, path: Path) -> bool:
    return Path(os.path.realpath(path)).is_relative_to(root)
