"""How a command ends: results on standard output, progress on standard error, the verdict as the exit code."""

import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn

import click

from harness.grading.verdicts import worst
from harness.text.jsonio import to_json
from harness.text.safe import printable

if TYPE_CHECKING:
    from harness.events import Verdict
    from harness.grading.jobs import GradedJob
    from harness.reports.document import Document

_EXIT_CODES = {"fail": 1, "error": 3, "inconclusive": 3, "pass": 0}


def exit_with(verdict: "Verdict") -> NoReturn:
    raise click.exceptions.Exit(_EXIT_CODES[verdict])


def note(text: str) -> None:
    click.echo(printable(text), err=True)


def note_files(files: Mapping[str, Path]) -> dict[str, str]:
    """Say where each kind of file went, and give the same as JSON fields."""
    for kind, path in files.items():
        note(f"Wrote the {kind} to {path}")
    return {kind: str(path) for kind, path in files.items()}


def print_json(value: Any) -> None:
    sys.stdout.buffer.write(to_json(value, indent=True) + b"\n")
    sys.stdout.flush()


def print_document(document: "Document") -> None:
    from harness.reports.terminal import show

    show(document)


def finish(
    jobs: "Sequence[GradedJob[Any, Any]]",
    *,
    as_json: bool,
    junit: Path | None = None,
    markdown: Path | None = None,
    extra: Mapping[str, Any] | None = None,
    as_list: bool = False,
) -> NoReturn:
    """Report graded jobs and exit.

    `extra` has the JSON fields that are about this call, such as `agent_runs`. With `as_list`, even one job is printed
    under `jobs`: for a call whose number of jobs the caller can't know.
    """
    from harness.effects.output import write_file
    from harness.reports import jobs as reports

    verdict = worst(job.grade.verdict for job in jobs)
    if junit:
        from harness.reports.junit import junit as junit_xml

        write_file(junit, junit_xml(map(reports.suite, jobs)))
    if markdown:
        from harness.reports.markdown import markdown as markdown_text

        write_file(markdown, "\n".join(markdown_text(reports.document(job)) for job in jobs))
    if as_json:
        each = [*map(reports.data, jobs)]
        data = {"verdict": verdict, "jobs": each} if as_list or len(each) > 1 else each[0]
        print_json({**data, **(extra or {})})
    else:
        for index, job in enumerate(jobs):
            click.echo("\n" * bool(index), nl=False)
            print_document(reports.document(job))
    exit_with(verdict)


def nothing_changed(message: str, as_json: bool, junit: Path | None, markdown: Path | None) -> None:
    """A pull request that touches no skill is not blocked, and CI still gets the files that it asked for."""
    from harness.effects.output import write_file
    from harness.reports.document import Document
    from harness.reports.junit import junit as junit_xml
    from harness.reports.markdown import markdown as markdown_text

    document = Document(message, [])
    if junit:
        write_file(junit, junit_xml([]))
    if markdown:
        write_file(markdown, markdown_text(document))
    if as_json:
        print_json({"verdict": "pass", "jobs": [], "cases": [], "agent_runs": 0})
    else:
        print_document(document)
