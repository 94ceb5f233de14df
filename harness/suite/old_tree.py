"""Lists the files in which a searched folder differs from its old side: a git revision, or an older copy."""

import filecmp
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from harness.core.log.snapshot import TOOL_FOLDERS
from harness.core.system import git
from harness.suite.changed import is_fixture


@dataclass(frozen=True)
class Changes:
    root: Path
    """The searched folder, with its links followed."""
    since: str
    """The old side, as the user named it."""
    paths: Sequence[Path]
    """The files that were edited, added or deleted. Those of a repository may lie outside the folder."""
    moves: Mapping[Path, Path] = field(default_factory=dict)
    """Where each file that is known to have been moved is now."""

    def concerns(self, plugin: Path) -> bool:
        """Whether a plugin lies in the searched folder or holds it."""
        return (plugin.is_relative_to(self.root) or self.root.is_relative_to(plugin)) and not is_fixture(plugin)


def since_revision(folder: Path, ref: str, *, from_fork: bool) -> Changes:
    """With `from_fork`, the old side is where this branch left `ref`, as it is for `--changed-since`."""
    top = git.repository_of(folder)
    commit = git.fork_point(ref, folder) if from_fork else git.find_commit(folder, ref)
    paths = git.changed_from(top, commit)
    moves = {} if all(map(os.path.lexists, paths)) else git.moves(top, commit)
    return Changes(folder.resolve(), ref, paths, {top / old: top / new for old, new in moves.items()})


def since_copy(folder: Path, copy: Path) -> Changes:
    new, old = folder.resolve(), copy.resolve()
    names = sorted(_files(new, but=old) | _files(old, but=new))
    _, edited, unmatched = filecmp.cmpfiles(old, new, names, shallow=False)
    return Changes(new, str(copy), sorted(new / name for name in (*edited, *unmatched)))


def _files(root: Path, *, but: Path) -> set[str]:
    """The files under a folder by relative path, without what git ignores. One side may lie within the other."""
    ignored, found = {root / path for path in git.ignored(root)} | {but}, set[str]()
    for place, folders, files in os.walk(root):
        folders[:] = [name for name in folders if name not in TOOL_FOLDERS and Path(place, name) not in ignored]
        paths = (Path(place, name) for name in files)
        found |= {str(path.relative_to(root)) for path in paths if path not in ignored and path.is_file()}
    return found
