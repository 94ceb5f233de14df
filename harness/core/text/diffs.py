"""The unified diff of two texts."""

import re
from difflib import unified_diff

CONTEXT_LINES = 3
_NO_FINAL_NEWLINE = "\n\\ No newline at end of file\n"


def diff_lines(old: str, new: str, old_name: str, new_name: str, context: int = CONTEXT_LINES) -> list[str]:
    """The diff's lines with their ends, or none for equal texts. As in git, only a line feed ends a line."""
    before, after = (re.findall(r".*\n|.+", text) for text in (old, new))
    lines = unified_diff(before, after, old_name, new_name, n=context)
    return [line if line.endswith("\n") else line + _NO_FINAL_NEWLINE for line in lines]
