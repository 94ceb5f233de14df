"""A document on a terminal or a pipe. Text reaches rich only as `Text`, so nothing in it is markup."""

import os
import sys

from rich import box
from rich.console import Console
from rich.table import Table as RichTable
from rich.text import Text

from harness.reports.document import VERDICT_TONES, Block, Cell, Code, Document, Heading, Items, Paragraph, Table, span
from harness.text.safe import printable

_STYLES = {"good": "green", "bad": "red", "warn": "yellow", "quiet": "dim", None: ""}
_DIFF_STYLES = {"+": "green", "-": "red", "@": "cyan"}
_PIPE_WIDTH = 200
"""A pipe has no edge, and wrapping there would only split what someone searches for."""


def _text(cell: Cell) -> Text:
    return Text(printable(span(cell).text), _STYLES[span(cell).tone])


def show(document: Document) -> None:
    piped = not sys.stdout.isatty() and "COLUMNS" not in os.environ
    console = Console(highlight=False, width=_PIPE_WIDTH if piped else None)
    title = Text(printable(document.title), "bold")
    if document.verdict:
        badge = Text(document.verdict.upper(), f"bold {_STYLES[VERDICT_TONES[document.verdict]]}")
        title = Text.assemble(badge, "  ", title)
    if title:
        console.print(title, soft_wrap=True)
    for block in document.blocks:
        _show_block(console, block)


def _show_block(console: Console, block: Block) -> None:
    match block:
        case Heading(text):
            console.print(Text(f"\n{printable(text)}", "bold"), soft_wrap=True)
        case Paragraph(text):
            console.print(_text(text), soft_wrap=True)
        case Items(items, numbered):
            for number, item in enumerate(items, 1):
                console.print(Text.assemble(f"  {number}. " if numbered else "  - ", _text(item)), soft_wrap=True)
        case Code(text, language):
            for line in printable(text).rstrip("\n").split("\n"):
                style = _DIFF_STYLES.get(line[:1], "") if language == "diff" else ""
                console.print(Text(f"    {line}", style), soft_wrap=True)
        case Table():
            console.print(_table(block))


def _table(block: Table) -> RichTable:
    table = RichTable(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, header_style="dim", collapse_padding=True)
    for index, name in enumerate(block.columns):
        table.add_column(_text(name), justify="right" if index in block.numeric else "left", overflow="fold")
    for row in block.rows:
        table.add_row(*map(_text, row))
    return table
