"""A patch from one version of a skill to another, exact to the byte, for `git apply` or `patch -p1` in its folder.

The versions come from the log, where secrets are masked. The user's files hold the secrets themselves, so a line with
a mask would not match them, and is never part of the patch.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from harness.core.log.snapshot import File, Snapshot
from harness.core.system.outside_files import UP
from harness.core.text.diffs import CONTEXT_LINES, diff_lines
from harness.core.text.secrets import MARKER

_NO_CONTEXT = "The patch needs `git apply --unidiff-zero`, as a masked secret next to a change leaves it no context."


@dataclass(frozen=True)
class _FileChange:
    path: str
    lines: Sequence[str]
    by_hand: str = ""
    """Why the patch can't make this change, if it can't."""
    lacks_context: bool = False


def patch(before: Snapshot, after: Snapshot) -> bytes:
    """A change that the patch can't make, such as one to a binary file, is named and shown in comments at the top."""
    changes = _changes(before, after)
    comments = [f"{note}\n" for note in _notes(changes)]
    comments += [line.replace("\n\\", "\n# \\") for change in changes if change.by_hand for line in change.lines]
    diffs = [line for change in changes if not change.by_hand for line in change.lines]
    return "".join([*(f"# {line}" for line in comments), *diffs]).encode(errors="surrogateescape")


def patch_notes(before: Snapshot, after: Snapshot) -> list[str]:
    """Sentences on what a plain `git apply` of the patch won't do. There are none if it does all."""
    return _notes(_changes(before, after))


def apply_command(before: Snapshot, after: Snapshot) -> str | None:
    """The command that applies the patch, or None if every change is to be made by hand."""
    changes = [change for change in _changes(before, after) if not change.by_hand]
    if not changes:
        return None
    return "git apply --unidiff-zero" if any(change.lacks_context for change in changes) else "git apply"


def _notes(changes: Sequence[_FileChange]) -> list[str]:
    notes = [f"The patch can't change {one.path}, as {one.by_hand}. Edit it by hand." for one in changes if one.by_hand]
    return [*notes, _NO_CONTEXT] if any(change.lacks_context for change in changes) else notes


def _changes(before: Snapshot, after: Snapshot) -> list[_FileChange]:
    return [_change(path, before.files.get(path), after.files.get(path)) for path in before.differences(after)]


def _change(path: str, old: File | None, new: File | None) -> _FileChange:
    """The diff of one file, with as much context as has no mask in it."""
    name = f"{path}\t" if " " in path else path  # without the tab, `patch` ends the name at the space
    names = [side + name if file else "/dev/null" for side, file in (("a/", old), ("b/", new))]
    texts = [file.content.decode(errors="surrogateescape") if file else "" for file in (old, new)]

    def diff(context: int) -> list[str]:
        return diff_lines(texts[0], texts[1], names[0], names[1], context)

    is_text = not any(file.link or b"\0" in file.content for file in (old, new) if file)
    if not (is_text and (whole := diff(CONTEXT_LINES))):
        return _FileChange(path, (), "its change is not one of lines")
    if path.startswith(f"{UP}/"):
        return _FileChange(path, whole, "it lies outside the skill's folder")
    for context in range(CONTEXT_LINES, -1, -1):
        lines = whole if context == CONTEXT_LINES else diff(context)
        if any(map(MARKER.search, lines)):
            continue
        # A private key's mask stands for several lines, and without context only the line numbers place a change.
        if not context and any(found[1] == "private-key" for found in MARKER.finditer(texts[0])):
            return _FileChange(path, whole, "a masked key of several lines hides where the change belongs")
        return _FileChange(path, lines, lacks_context=not context)
    return _FileChange(path, whole, "a changed line holds a masked secret")
