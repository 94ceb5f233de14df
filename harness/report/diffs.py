"""The difference between two versions of a skill, as a unified diff."""

from harness.core.log.snapshot import File, Snapshot
from harness.core.text.diffs import diff_lines

_DIFF_LINES = 200


def _text(file: File | None) -> str:
    if file is None:
        return ""
    return f"(binary, {len(file.content):,} bytes)\n" if b"\0" in file.content else file.text


def skill_diff(old: Snapshot, new: Snapshot, most_lines: int | None = _DIFF_LINES) -> str:
    lines: list[str] = []
    for path in sorted(old.differences(new), key=lambda path: path != "SKILL.md"):
        before, after = _text(old.files.get(path)), _text(new.files.get(path))
        changes = "".join(diff_lines(before, after, f"old/{path}", f"new/{path}")).split("\n")[:-1]
        lines += changes or [f"{path} differs in its bytes or its run bit"]
    if most_lines and len(lines) > most_lines:
        lines[most_lines:] = [f"[{len(lines) - most_lines:,} more lines]"]
    return "\n".join(lines)
