"""What a reader makes of one file, and the Markdown that all the readers write."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field


@dataclass
class Reading:
    """The fields mean what those of the event `DocumentRead` do, except that `images` holds contents."""

    text: str = ""
    images: list[bytes] = field(default_factory=list)
    not_shown: list[str] = field(default_factory=list)
    broken: str | None = None
    unread: str | None = None
    uncomputed_formulas: int = 0


class Unreadable(Exception):
    """The file may be valid, but it is past a limit or locked. The message says which."""


def paragraphs(blocks: Iterable[str]) -> str:
    return "\n\n".join(block for block in blocks if block.strip())


def table(rows: Sequence[Sequence[str]]) -> str:
    """A Markdown table, with the first row as its head."""
    width = max(map(len, rows), default=0)
    if not width:
        return ""
    padded = [[*map(_table_cell, row), *[""] * (width - len(row))] for row in rows]
    return "\n".join(f"| {' | '.join(row)} |" for row in [padded[0], ["---"] * width, *padded[1:]])


def _table_cell(text: str) -> str:
    return " ".join(text.split()).replace("|", "\\|")


def placeholder(kind: str, name: str | None) -> str:
    """What stands in the text for a picture or a chart."""
    return f"[{kind}: {name}]" if name else f"[{kind}]"
