"""What a loader hands over: cases whose input files are named but not yet read."""

import posixpath
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import takewhile
from pathlib import PurePath, PurePosixPath

from harness.cases.model import Case
from harness.core.errors import BadInput
from harness.core.log.snapshot import is_inside
from harness.core.text import limits
from harness.core.text.safe import excerpt


@dataclass(frozen=True)
class Input:
    """A file or folder to copy, or a text to write, into the workspace."""

    source: str | None = None
    to: str | None = None
    """The input's path in the workspace. If it is None, `landings` chooses one."""
    content: str = ""


@dataclass(frozen=True)
class Draft:
    case: Case
    source: PurePath
    line: int | None = None
    inputs: Sequence[Input] = ()

    def refusal(self, cause: str, fix: str) -> BadInput:
        return BadInput(f"case {self.case.id}: {cause}", source=self.source, line=self.line, fix=fix)


@dataclass
class Notes:
    """Notes for a file's author on how it was read. Notes of the same kind are reported together, once."""

    source: PurePath
    _items: dict[str, dict[str, None]] = field(default_factory=dict)

    def add(self, message: str, *items: str) -> None:
        if items:
            self._items.setdefault(message, {}).update(dict.fromkeys(items))

    def unused(self, *keys: str) -> None:
        self.add("these keys are not used", *(f"`{key}`" for key in keys))

    @property
    def warnings(self) -> list[str]:
        return [f"{self.source}: {message}: {', '.join(items)}" for message, items in self._items.items()]


def _parts(source: str) -> list[str]:
    return [part for part in PurePosixPath(source).parts if part.strip("/") not in ("", "..")]


def _as_named(parts: list[str], prompt: str) -> str | None:
    """The longest end of the path that the prompt names, or that starts with a folder which the prompt names."""
    tails = ["/".join(parts[start:]) for start in range(len(parts))]
    seen = filter(prompt.__contains__, tails)  # Making a pattern takes far longer than this search.
    itself = next((t for t in seen if re.search(rf"(?<![\w-]){re.escape(t)}(?![\w-])", prompt, re.ASCII)), None)
    for start, tail in enumerate(tails):
        folders = takewhile(prompt.__contains__, ("/".join(parts[start:end]) for end in range(start + 1, len(parts))))
        if tail == itself or any(_names_folder(prompt, folder, by_a_file=itself is None) for folder in folders):
            return tail
    return None


def _names_folder(prompt: str, folder: str, *, by_a_file: bool) -> bool:
    """A folder's name may be a plain word, such as `files`, so it counts only where it is written as a folder.

    With `by_a_file`, the path of another file in it counts too, so that a file stays beside one that is named.
    """
    name = rf"(?<![\w-])(?<![\w-]/){re.escape(folder)}"
    spellings = [
        rf"{name}/" if by_a_file else rf"{name}/(?![\w-]|\.\w)",
        rf"(?:\./|[`'\"]){name}(?![\w/-]|\.\w)(?! )|\./{name} ",
        rf"{name} (?:folder|directory|dir)\b|\b(?:folder|directory|dir) {name}(?![\w/-])",
        *([rf"{name}(?![\w/-]|\.\w)"] if re.search("[/_-]", folder) else []),
    ]
    return any(re.search(spelling, prompt, re.ASCII) for spelling in spellings)


def landings(draft: Draft) -> list[str]:
    """Choose each input's path in the workspace.

    Use the path that the case gives, or else the one that its prompt mentions, or else the source path without the
    folders that all inputs share.
    """
    for path in (path for item in draft.inputs for path in (item.source, item.to) if path):
        if len(_parts(path)) > limits.FOLDER_DEPTH:
            cause = f"`{excerpt(path, 60)}` is deeper than the limit of {limits.FOLDER_DEPTH} levels"
            raise draft.refusal(cause, "Shorten the path.")
    loose = [_parts(item.source) for item in draft.inputs if item.source and not item.to]
    folders = [PurePosixPath(*parts).parent for parts in loose]
    shared = len(_parts(posixpath.commonpath(folders))) if folders else 0
    plain = ["/".join(parts[shared:]) for parts in loose]
    named = [_as_named(parts, draft.case.prompt) or path for parts, path in zip(loose, plain, strict=True)]
    counts = Counter(named)
    chosen = (name if counts[name] == 1 else path for name, path in zip(named, plain, strict=True))
    paths = [posixpath.normpath(item.to or next(chosen)) for item in draft.inputs]
    for item, path in zip(draft.inputs, paths, strict=True):
        if not (is_inside(path) or (path == "." and item.source)) or ".git" in path.lower().split("/"):
            raise draft.refusal(
                f"`{path}` is not a place in the workspace", "Give a relative path, without `..` or `.git`."
            )
    texts = {path for item, path in zip(draft.inputs, paths, strict=True) if item.source is None}
    for folder in (str(up) for path in paths for up in PurePosixPath(path).parents if str(up) in texts):
        raise draft.refusal(f"`{folder}` is both a file and a folder among its inputs", "Rename one of them.")
    return paths
