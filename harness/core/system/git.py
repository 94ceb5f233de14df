"""What the product asks of git. It only reads, and takes no lock in the repository."""

import os
import shutil
import subprocess
from pathlib import Path

from harness.core.errors import BadInput

SUBMODULE_MODE = "160000"
_HOOK_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_INDEX_FILE", "GIT_PREFIX")
"""Git exports these to a hook. They would make it take any folder that it runs in for the top of that repository."""
_DIFF = ("diff", "-z", "--no-ext-diff", "--ignore-submodules=none")


def run(folder: Path, *arguments: str, stdin: bytes = b"") -> bytes | None:
    """Git's output, or None where git is absent or refuses."""
    command = ["git", "--no-optional-locks", "-c", "core.fsmonitor=false", *arguments]
    env = {name: value for name, value in os.environ.items() if name not in _HOOK_VARIABLES}
    try:
        done = subprocess.run(command, cwd=folder, input=stdin, capture_output=True, env=env)
    except OSError:
        return None
    return done.stdout if done.returncode == 0 else None


def fields(listing: bytes | None) -> list[str]:
    """The parts of a listing that was asked for with `-z`."""
    return [os.fsdecode(part) for part in (listing or b"").split(b"\0") if part]


def _line(folder: Path, *arguments: str) -> str:
    return os.fsdecode(run(folder, *arguments) or b"").rstrip("\n")


def ignored(folder: Path) -> set[str]:
    """The files and folders under `folder` that git ignores, by relative path."""
    listing = run(folder, "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
    return {path.rstrip("/") for path in fields(listing)}


def repository_of(folder: Path) -> Path:
    """The top of the repository whose revisions a user means for this folder, or the folder itself if there is none.

    For a folder in a submodule that is the repository around it, unless the user works inside the submodule.
    """
    top = Path(_line(folder, "rev-parse", "--show-toplevel") or folder.resolve())
    while not Path.cwd().is_relative_to(top) and (outer := _line(top, "rev-parse", "--show-superproject-working-tree")):
        top = Path(outer)
    return top


def find_commit(folder: Path, ref: str) -> str:
    """The commit that `ref` names in the folder's repository."""
    if not shutil.which("git"):
        raise BadInput(f"`{ref}` can't be looked up, as git is not on PATH", fix="Install git.")
    found = _line(repository_of(folder), "rev-parse", "--verify", "--quiet", "--end-of-options", f"{ref}^{{commit}}")
    if not found:
        fix = "Name a branch, tag or commit of the repository. In CI, fetch the history first (`fetch-depth: 0`)."
        raise BadInput(f"`{ref}` is not a git revision here", source=folder, fix=fix)
    return found


def fork_point(ref: str, cwd: Path) -> str:
    """The commit at which this branch left `ref`."""
    commit = find_commit(cwd, ref)
    return _line(repository_of(cwd), "merge-base", commit, "HEAD") or commit


def changed_since(ref: str, cwd: Path) -> list[Path]:
    """The files that differ from where this branch left `ref`: committed, edited, new or deleted, in submodules too."""
    changed = _changed(repository_of(cwd), fork_point(ref, cwd))
    if changed is None:
        raise BadInput(f"git can't compare the working tree with `{ref}`", source=cwd, fix="Fetch the full history.")
    return sorted(changed)


def changed_from(top: Path, commit: str) -> list[Path]:
    """The files that differ from this very commit, as far as git can tell. A submodule that it can't read is one."""
    return sorted(_changed(top, commit, strict=False) or ())


def _changed(top: Path, commit: str, *, strict: bool = True) -> set[Path] | None:
    listing = run(top, *_DIFF, "--raw", "--no-abbrev", "--no-renames", commit, "--")
    if listing is None:
        return None
    changed = {top / path for path in fields(run(top, "ls-files", "-z", "--others", "--exclude-standard"))}
    parts = fields(listing)
    for details, path in zip(parts[::2], parts[1::2], strict=True):
        _, new_mode, old_commit, *_ = details.split()
        is_entered = new_mode == SUBMODULE_MODE and (strict or (top / path / ".git").exists())
        changed |= _changed_in_submodule(top / path, old_commit, strict=strict) if is_entered else {top / path}
    return changed


def _changed_in_submodule(folder: Path, old_commit: str, *, strict: bool) -> set[Path]:
    """If the submodule is new, or its clone lacks the old commit, every file in it counts as changed."""
    if not (folder / ".git").exists():
        raise not_checked_out(folder)
    changed = _changed(folder, old_commit, strict=strict)
    if changed is None:
        return {folder / path for path in fields(run(folder, "ls-files", "-z", "--recurse-submodules"))}
    return changed


def not_checked_out(submodule: Path) -> BadInput:
    fix = "Run `git submodule update --init --recursive`. In CI, check out with `submodules: recursive`."
    return BadInput("is a submodule whose files git can't read", source=os.path.relpath(submodule), fix=fix)


def moves(top: Path, commit: str) -> dict[str, str]:
    """Where each file is that git sees to have been moved since a commit, by its old path. Paths start from the top."""
    parts = fields(run(top, *_DIFF, "--name-status", "--find-renames=20%", "--diff-filter=R", commit, "--"))
    return dict(zip(parts[1::3], parts[2::3], strict=True))


def former_path(top: Path, commit: str, path: str) -> str | None:
    """Where a file was at a commit, if it has been moved since."""
    return next((old for old, new in moves(top, commit).items() if new == path), None)
