"""The commands that show what there is: runs, one run, and sessions to import."""

import re
from collections.abc import Sequence
from dataclasses import asdict
from datetime import datetime, timedelta
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from harness.console.options import db_option, json_option, markdown_option
from harness.console.output import note, print_document, print_json

if TYPE_CHECKING:
    from harness.importing.sessions import SessionFilter
    from harness.report.document import Document

_LINES, _JSON_ITEMS = 25, 1000
_HOURS = {"h": 1, "d": 24, "w": 7 * 24}

_limit_option = click.option(
    "--limit",
    type=click.IntRange(1, 2**31),
    metavar="N",
    help=f"List at most this many.  [default: {_LINES}; with --json, {_JSON_ITEMS}]",
)


def _most(limit: int | None, as_json: bool) -> int:
    return limit or (_JSON_ITEMS if as_json else _LINES)


def _print_list(name: str, items: Sequence[Any], most: int, document: "Document | None", order: str = "newest") -> None:
    """Print a list, as JSON if there is no document. `items` has one more than `most` if the list was cut short."""
    more = len(items) > most
    if document is None:
        print_json({name: [*map(asdict, items[:most])], "more": more})
    else:
        print_document(document)
    if more:
        note(f"These are the {order} {most} {name}. There are more: raise --limit.")


@click.command("list")
@click.option("--jobs", is_flag=True, help="List jobs (commands) in place of trials.")
@click.option("--all", "everything", is_flag=True, help="List trials and jobs.")
@_limit_option
@json_option
@db_option
def list_(jobs: bool, everything: bool, limit: int | None, as_json: bool, db: Path) -> None:
    """List trials, newest first.

    A trial is one attempt by one agent. Its verdict is its own, as the newest job that graded it found.
    """
    from harness.core.log.listing import current
    from harness.core.log.store import Kind, Log
    from harness.report.listings import runs_document
    from harness.report.run_verdicts import with_own_verdicts

    most = _most(limit, as_json)
    kind: Kind = "job" if jobs else "trial"
    with Log(db) as log:
        runs = [*with_own_verdicts(log, islice(current(log, None if everything else kind), most + 1))]
    _print_list("runs", runs, most, None if as_json else runs_document(runs[:most]))


def _since(_context: click.Context, _option: click.Parameter, given: str | None) -> datetime | None:
    if given is None:
        return None
    try:
        if age := re.fullmatch(r"(\d+) ?([hdw])", given, re.IGNORECASE):
            return datetime.now().astimezone() - timedelta(hours=int(age[1]) * _HOURS[age[2].lower()])
        return datetime.fromisoformat(given).astimezone()
    except (ValueError, OverflowError):
        raise click.BadParameter("give a date such as 2026-03-10, or an age such as 12h, 30d or 4w.") from None


@click.command()
@click.option("--by-skill", is_flag=True, help="For each skill, count the sessions that offered it and that fired it.")
@click.option("--skill", metavar="NAME", help="Only sessions in which this skill fired, those that went badly first.")
@click.option(
    "--project", metavar="TEXT", help="Only sessions whose folder's path contains this text. `.` is this folder."
)
@click.option(
    "--since", metavar="DATE|AGE", callback=_since, help="Only sessions since 2026-03-10, or in the last 30d."
)
@_limit_option
@json_option
@db_option
def sessions(
    by_skill: bool,
    skill: str | None,
    project: str | None,
    since: datetime | None,
    limit: int | None,
    as_json: bool,
    db: Path,
) -> None:
    """List your own Claude Code and Codex sessions, newest first, or see which skills fire in them.

    It looks in ~/.claude (or CLAUDE_CONFIG_DIR) and ~/.codex (or CODEX_HOME), and stores and sends nothing. Give a
    session's path to `harness log import`.
    """
    from harness.importing.sessions import SessionFilter, homes, own_sessions
    from harness.report.listings import sessions_document

    wanted = SessionFilter(project, since)
    if by_skill:
        if skill:
            raise click.UsageError("Give either --by-skill or --skill.")
        if limit:
            raise click.UsageError("--by-skill counts every session. Narrow it with --since or --project, not --limit.")
        _print_skills(wanted, as_json)
        return
    most = _most(limit, as_json)
    if skill:
        _print_sessions_of(skill, wanted, db, most, as_json)
        return
    found = own_sessions(db, wanted, most + 1)
    _print_list("sessions", found, most, None if as_json else sessions_document([*map(asdict, found[:most])], homes()))


def _print_sessions_of(skill: str, wanted: "SessionFilter", db: Path, most: int, as_json: bool) -> None:
    from harness.importing.sessions import homes
    from harness.importing.skill_sessions import sessions_of_skill
    from harness.report.listings import sessions_document

    found = sessions_of_skill(db, skill, wanted)
    document = None if as_json else sessions_document([*map(asdict, found[:most])], homes())
    _print_list("sessions", found, most, document, order="first")
    if found and not as_json:
        note("To make a case from one: harness init SKILL --from PATH")


def _print_skills(wanted: "SessionFilter", as_json: bool) -> None:
    from harness.cli.log.skill_report import document
    from harness.importing.sessions import homes
    from harness.importing.skill_use import survey_skills

    survey = survey_skills(wanted)
    if as_json:
        print_json(asdict(survey))
    else:
        print_document(document(survey, homes()))


@click.command()
@click.argument("name", metavar="RUN")
@click.option("--events", is_flag=True, help="Show the run's events as they are stored.")
@markdown_option
@json_option
@db_option
def show(name: str, events: bool, markdown: Path | None, as_json: bool, db: Path) -> None:
    """Show a trial's timeline, or a job's report.

    The exit code is 0 whatever the run's verdict.
    """
    from harness.core.log.listing import newest_job_of
    from harness.core.log.store import Log
    from harness.core.system.output import write_file
    from harness.report.markdown import markdown as markdown_text
    from harness.report.runs import events_view, run_view

    with Log(db) as log:
        run = log.read(log.resolve(name))
        view = events_view(run) if events else run_view(run, log.read)
        if markdown:
            write_file(markdown, markdown_text(view.document()))
        if as_json:
            print_json(view.data())
        else:
            print_document(view.document())
            if job := newest_job_of(log, run.id):
                note(f"To see the job that it belongs to: harness log show {job}")
            note(f"To see it on a page: harness report {run.id}")
