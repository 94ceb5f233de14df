"""Names what an author may think is part of a test, and is not: files of cases, and files of a fixture."""

import os
import re
from collections.abc import Collection, Iterable
from contextlib import suppress
from pathlib import Path

from harness.cases.formats.plugin_eval import PROMPT_FILE
from harness.core.log.snapshot import Snapshot
from harness.core.system.files import statuses
from harness.core.text.lists import first_few
from harness.core.text.safe import well_formed

_SUFFIXES = (".json", ".jsonl", ".ndjson", ".yaml", ".yml", ".toml", ".csv", ".tsv")
_KEY_OF_A_PROMPT = re.compile(
    rb"""(?:^|[\s,{"'\[])(?:user_?)?(?:prompts?|query|question|input|stimuli|turns|messages)["']?[ \t]*[:=,\t\r\n]""",
    re.IGNORECASE | re.MULTILINE,
)
_HOLDS_NO_CASES = {"results", "mocks", "node_modules", "graders", "files", "fixtures", "outputs"}
_PART_OF_A_CASE = re.compile(r"case\.ya?ml|(.+/)?graders/.+\.(md|markdown|ya?ml|json)", re.IGNORECASE)
_NAMED_LIKE_CASES = re.compile(r"case|eval|trigger", re.IGNORECASE)
_LOOKED_AT_BYTES = 16_384
_MOST_ENTRIES = 2000
_MOST_NAMED = 10


def some_of(names: Iterable[str]) -> str:
    return first_few([*map(well_formed, sorted(names))], _MOST_NAMED)


def unread_case_files(folder: Path, used: Collection[Path]) -> list[Path]:
    """The files under a folder that look like cases, and are not among or inside those that a suite `used`."""
    taken = {path.resolve() for path in used}

    def is_closed(relative: str) -> bool:
        name = relative.rpartition("/")[2]
        return name in _HOLDS_NO_CASES or name.startswith(".") or (folder / relative).resolve() in taken

    if folder.resolve() in taken:
        return []
    paths = (folder / relative for relative in sorted(statuses(folder, is_closed, limit=_MOST_ENTRIES)))
    return [path for path in paths if _looks_like_cases(path) and path.resolve() not in taken]


def unread_among_tests(folder: Path, used: Collection[Path]) -> list[Path]:
    """The same for `tests`, which also holds chains and a project's own data. There a file's name must fit too."""
    taken = {path.resolve() for path in used}
    paths = (path for path in sorted(folder.glob("*")) if _NAMED_LIKE_CASES.search(path.name))
    return [path for path in paths if _looks_like_cases(path) and path.resolve() not in taken]


def _looks_like_cases(path: Path) -> bool:
    if path.name != PROMPT_FILE and path.name.lower() == PROMPT_FILE:
        return True
    is_recording = path.name.endswith("recording.jsonl")
    if path.suffix.lower() in _SUFFIXES and not is_recording and os.path.isfile(path):  # noqa: PTH113
        with suppress(OSError), path.open("rb") as file:
            return bool(_KEY_OF_A_PROMPT.search(file.read(_LOOKED_AT_BYTES).removeprefix(b"\xef\xbb\xbf")))
    return False


def unread_graders(folder: Path, read: Collection[str]) -> list[str]:
    """The files in a `claude plugin eval` case's folder that look as if they hold graders, and are not `read`."""
    closed = _HOLDS_NO_CASES - {"graders"}
    paths = statuses(folder, lambda relative: relative.rpartition("/")[2] in closed, limit=_MOST_ENTRIES)
    return [well_formed(path) for path in sorted(paths) if _PART_OF_A_CASE.fullmatch(path) and path not in read]


def left_out_of(fixture: Path, place: str, inputs: Snapshot) -> list[str]:
    """The paths in a fixture's folder that the agent won't get, such as credential files and what git ignores.

    `place` is where the folder lands in the workspace. A folder of which nothing is taken is named once.
    """
    prefix = "" if place == "." else f"{place}/"
    taken = {path.removeprefix(prefix) for path in inputs.files if path.startswith(prefix)}
    for path in list(taken):
        while (path := path.rpartition("/")[0]) and path not in taken:
            taken.add(path)
    there = statuses(fixture, lambda folder: folder not in taken)
    return [prefix + path for path in there if path not in taken and not path.endswith("__pycache__")]
