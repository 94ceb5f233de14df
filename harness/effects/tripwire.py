"""Notices any change to a folder that is meant to stay as it is, `.git` and ignored files included."""

import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

MOST_LISTED = 20
_REFRESHED_BY_READERS = {".git/index", ".git/FETCH_HEAD"}  # an editor's `git status` rewrites these


class Tripwire:
    def __init__(self, folder: Path, skip: Callable[[str], bool]) -> None:
        self._folder, self._skip = folder, skip
        self._before = self._state()

    def _state(self) -> dict[str, tuple[int, int, int]]:
        """The change time can't be set back, so it shows an edit that keeps the size and the modification time."""
        state, waiting = {}, [""]
        while waiting:
            prefix = waiting.pop()
            with suppress(OSError):
                for entry in list(os.scandir(self._folder / prefix)):
                    relative = prefix + entry.name
                    if self._skip(relative) or relative in _REFRESHED_BY_READERS:
                        continue
                    if entry.is_dir(follow_symlinks=False):
                        waiting.append(f"{relative}/")
                    else:
                        status = entry.stat(follow_symlinks=False)
                        state[relative] = (status.st_mode, status.st_size, status.st_ctime_ns)
        return state

    def changes(self) -> list[str]:
        before, now = self._before, self._state()
        found = [
            f"{path} was {'added' if path not in before else 'deleted' if path not in now else 'changed'}"
            for path in sorted(before.keys() | now.keys(), key=lambda path: (path.startswith(".git/"), path))
            if before.get(path) != now.get(path)
        ]
        return found[:MOST_LISTED] + [f"and {len(found) - MOST_LISTED} more"] * (len(found) > MOST_LISTED)
