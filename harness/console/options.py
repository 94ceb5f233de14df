"""Options that mean the same in every command."""

import math
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

Command = Callable[..., Any]


class FiniteRange(click.FloatRange):
    """A range of finite numbers. Click's own lets `nan` through any bounds, and `inf` through an open end."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> float:
        number: float = super().convert(value, param, ctx)
        if not math.isfinite(number):
            self.fail(f"{value} is not a finite number.", param, ctx)
        return number


class CommandLineOnly(click.Option):
    """An option that no settings file can give, though another command's option of the same name may be set there."""


def stacked(*options: Callable[[Command], Command]) -> Callable[[Command], Command]:
    """One decorator that adds all these options to a command, in this order."""

    def decorate(command: Command) -> Command:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


FILE = click.Path(dir_okay=False, path_type=Path)
FOLDER = click.Path(file_okay=False, path_type=Path)
PATH = click.Path(path_type=Path)

cases_option = click.option(
    "--cases", type=PATH, help="Read the cases from this file or folder.  [default: those in the skill's folder]"
)
case_option = click.option(
    "--case", "globs", multiple=True, metavar="GLOB", help="Only the cases whose id or name matches. Repeatable."
)
in_plugin_option = click.option(
    "--in-plugin", is_flag=True, help="Load the rest of the skill's plugin around it, hooks and servers too."
)
db_option = click.option(
    "--db",
    type=FILE,
    default="out/harness.db",
    envvar="HARNESS_DB",
    show_default=True,
    show_envvar=True,
    help="The log.",
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON document and nothing else.")
junit_option = click.option("--junit", type=FILE, help="Also write JUnit XML to this file.")
markdown_option = click.option("--markdown", type=FILE, help="Also write the report as Markdown to this file.")
out_dir_option = click.option("--out-dir", type=FOLDER, default="out", show_default=True, help="Where results go.")
result_options = stacked(out_dir_option, db_option, json_option, junit_option, markdown_option)
"""Where a job that runs agents puts its results, and in which forms."""
