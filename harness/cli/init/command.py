"""`harness init`."""

import os
import shlex
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from harness.console.judge_options import judge_options
from harness.console.options import PATH, db_option
from harness.console.output import note
from harness.core.errors import BadInput
from harness.core.text.safe import printable
from harness.judges.options import JudgeOptions

if TYPE_CHECKING:
    from harness.cli.init.new_cases import NewCases


@click.command()
@click.argument("skill", type=PATH)
@click.option("--draft", is_flag=True, help="Experimental: have the judge's model draft the cases, for you to review.")
@click.option("--from", "session", metavar="RUN|FILE", help="Make a case from a session in which the skill did badly.")
@click.option(
    "--turn",
    type=click.IntRange(1),
    metavar="N",
    help="With --from: the turn that went wrong.  [default: the one before your first correction]",
)
@click.option("--yes", is_flag=True, help="Don't ask before writing what was shown.")
@judge_options
@db_option
def init(
    skill: Path, draft: bool, session: str | None, turn: int | None, yes: bool, judge: JudgeOptions, db: Path
) -> None:
    """Write cases for the skill in the folder SKILL. No file is ever replaced.

    By default it writes tests/test-cases.yaml with three cases to fill in: a typical request, a bad input, and a
    request that the skill should leave alone. For this, SKILL may also be a plugin's folder, a CLAUDE.md or an
    AGENTS.md.

    --draft is experimental: its prompt has not been measured on a capable model. --from needs no model; find a session
    with `harness log sessions --skill NAME`.
    """
    if draft and session:
        raise click.UsageError("Give either --draft or --from.")
    if turn and not session:
        raise click.UsageError("--turn needs --from.")
    if draft or session:
        _require_a_skill(skill, "--draft" if draft else "--from")
    if draft:
        _draft(skill, judge, yes)
    elif session:
        _from_session(skill, session, turn, judge, db, yes)
    else:
        _starter(skill)


def _require_a_skill(path: Path, option: str) -> None:
    from harness.suite.targets import kind_of

    if (kind := kind_of(path)) != "skill":
        what = "a plugin" if kind == "plugin" else "an instruction file"
        fix = f"Name a skill's folder, or leave {option} out to get cases to fill in."
        raise BadInput(f"is {what}, and {option} is for a skill", source=path, fix=fix)


def _starter(skill: Path) -> None:
    from harness.cli.init.starter import write_first_cases
    from harness.core.plugin import MANIFEST
    from harness.core.skill import SKILL_FILE
    from harness.suite.instruction_file import is_instruction_file

    path, others = write_first_cases(skill)
    click.echo(printable(f"Wrote {path}"))
    if others:
        note(f"It has other cases too, such as {others[0]}. They will run beside these.")
    if is_instruction_file(skill) and any((skill.parent / name).is_file() for name in (SKILL_FILE, MANIFEST)):
        note("The skill or plugin in that folder will take these for its own cases too.")
        note("To keep them apart, move the file and name it with --cases.")
    note(f"Fill in each REPLACE ME, then see how it is read: harness test {shlex.quote(str(skill))} --dry-run")


def _draft(skill: Path, options: JudgeOptions, yes: bool) -> None:
    from harness.cli.init.draft import draft_suite
    from harness.cli.init.new_cases import CASES_FILE, require_free
    from harness.core.system.folders import skill_folder
    from harness.core.text.secrets import Masker
    from harness.judges.choose import Unavailable, make_judge

    folder, masker = skill_folder(skill), Masker(os.environ)
    require_free(folder, CASES_FILE)
    judge = make_judge(options, masker)
    if judge is None or judge.model is None or isinstance(judge, Unavailable):
        why = judge.problem if isinstance(judge, Unavailable) else "Choose one with --judge, or leave --draft out."
        raise BadInput("--draft needs a model", fix=why)
    note(f"Asking {judge.model} for a draft. This is experimental, so review every case.")
    drafted = draft_suite(folder, judge, masker, note)
    notes = [
        *(f"No case tests this promise: {promise}" for promise in drafted.untested),
        *(f"The draft has no {kind}." for kind in drafted.missing_kinds),
        *(f"A live test will run this drafted command: {command}" for command in drafted.commands),
    ]
    _show_and_write(drafted.cases, notes, drafted.tools, ask=bool(drafted.commands) and not yes)


def _from_session(skill: Path, session: str, turn: int | None, options: JudgeOptions, db: Path, yes: bool) -> None:
    from harness.cli.init.from_session import case_from, read_session
    from harness.core.system.folders import skill_folder
    from harness.core.text.secrets import Masker
    from harness.judges.choose import Unavailable, make_judge

    folder, masker = skill_folder(skill), Masker(os.environ)
    judge = make_judge(options, masker)
    judged = judge is not None and not isinstance(judge, Unavailable)
    made = case_from(read_session(session, db), folder, turn, masker, judged=judged)
    _show_and_write(made.cases, [], made.tools, ask=not yes)


def _show_and_write(new: "NewCases", notes: Sequence[str], tools: Sequence[str], *, ask: bool) -> None:
    """With `ask`, a user at a terminal must agree first."""
    from harness.cases.weaknesses import weaknesses

    suite = new.load()
    new.require_room()
    click.echo(printable(f"This goes into {new.skill / new.path}:\n\n{new.text}"))
    weak = (f"Case {case.id} {why}." for case in suite.cases for why in weaknesses(case, suite.inputs[case.id]))
    sizes = (f"Input file {new.skill / path}: {len(content):,} bytes" for path, content in new.fixtures.items())
    for line in (*sizes, *notes, *weak):
        click.echo(printable(line))
    if ask and sys.stdin.isatty() and not click.confirm("Write it?", err=True):
        raise BadInput("nothing was written")
    click.echo(printable(f"Wrote {new.write()}"))
    if tools:
        click.echo(printable(f"The cases need tools that only you can grant: {', '.join(tools)}"))
    grants = [word for tool in tools for word in ("--allow-tools", tool)]
    note(f"Review it, then run: {shlex.join(['harness', 'test', str(new.skill), *grants])}")
