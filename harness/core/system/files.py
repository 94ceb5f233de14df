"""One file's content, and the status of all in a folder. It imports nothing heavy, because `lint` starts from it."""

import math
import os
import stat
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from harness.core.log.snapshot import File
from harness.core.text import limits


def read_file(path: str | Path, limit: int) -> File | str:
    """Return the file, or the reason why it was not read."""
    try:
        status = os.stat(path)  # noqa: PTH116 - `pathlib` would take most of the time on a large tree
        if not stat.S_ISREG(status.st_mode):
            return "it is not a regular file"
        if status.st_size > limit:
            return f"it is over the limit of {limits.megabytes(limit)}"
        with open(path, "rb") as file:  # noqa: PTH123
            return File(file.read(status.st_size), bool(status.st_mode & stat.S_IXUSR))
    except OSError as error:
        return f"it can't be read: {error.strerror}"


def log_files(log: Path) -> list[Path]:
    """A log's real path, and those of the side files that SQLite keeps next to it."""
    return [Path(f"{log.resolve()}{suffix}") for suffix in ("", "-wal", "-shm")]


def nearest_with(folder: Path, marker: str) -> Path | None:
    """The nearest folder, from this one up, that holds `marker`, such as `.git`.

    The home folder and those above it never count, since all of a user's secrets are in them.
    """
    holders = (up for up in (folder, *folder.parents) if (up / marker).exists())
    return next((up for up in holders if not Path.home().is_relative_to(up)), None)


class Status(NamedTuple):
    changed_ns: int
    """The inode's change time. It can't be set back, so it reveals edits that keep the size and modification time."""
    size: int
    mode: int
    inode: int


def statuses(
    folder: Path, closed: Callable[[str], bool], *, leaves: bool = False, limit: float = math.inf
) -> dict[str, Status]:
    """Return the status of each file, link and `closed` folder, by relative path. Closed folders are not entered.

    With `leaves`, a folder that is empty or can't be read is there too. The walk ends once it is past `limit` entries.
    """
    found = {}
    waiting: list[tuple[str, os.DirEntry[str] | None]] = [("", None)]

    def note(relative: str, entry: os.DirEntry[str]) -> None:
        with suppress(OSError):  # such as a log's side file, which comes and goes
            status = entry.stat(follow_symlinks=False)
            found[relative] = Status(status.st_ctime_ns, status.st_size, status.st_mode, status.st_ino)

    while waiting and len(found) <= limit:
        prefix, own_entry = waiting.pop()
        entries = []
        with suppress(OSError), os.scandir(folder / prefix) as listing:
            entries = list(listing)
        if leaves and own_entry and not entries:
            note(prefix.removesuffix("/"), own_entry)
        for entry in entries:
            relative = prefix + entry.name
            if entry.is_dir(follow_symlinks=False) and not closed(relative):
                waiting.append((f"{relative}/", entry))
            else:
                note(relative, entry)
    return found
