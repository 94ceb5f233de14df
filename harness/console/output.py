"""How a command ends: results on standard output, progress on standard error, the verdict as the exit code."""

import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn

import click

from harness.core.grading.verdicts import worst
from harness.core.text.jsonio import to_json
from harness.core.text.safe import printable

if TYPE_CHECKING:
    from harness.core.grading.jobs import GradedJob
    from harness.core.log.events import Verdict
    from harness.report.document import Document, Outcome
    from harness.suite.report.overview import Overview
    from harness.suite.tester import JobOutcome

_EXIT_CODES = {"fail": 1, "error": 3, "inconclusive": 3, "pass": 0}


def exit_with(verdict: "Verdict") -> NoReturn:
    raise click.exceptions.Exit(_EXIT_CODES[verdict])


def note(text: str) -> None:
    click.echo(printable(text), err=True)


def print_json(value: Any) -> None:
    sys.stdout.buffer.writelines([to_json(value, indent=True), b"\n"])
    sys.stdout.flush()


def print_document(document: "Document") -> None:
    from harness.report.terminal import show

    show(document)


def finish(
    jobs: "Sequence[GradedJob[Any, Any]]",
    *,
    as_json: bool,
    junit: Path | None = None,
    markdown: Path | None = None,
    extra: Mapping[str, Any] | None = None,
    as_list: bool = False,
    overview: "Document | None" = None,
    details: "Sequence[Document]" = (),
    not_run: "Sequence[Outcome]" = (),
) -> NoReturn:
    """Report graded jobs and exit.

    `extra` has the JSON fields that are about this call, such as `agent_runs`. With `as_list`, even one job is printed
    under `jobs`: for a call whose number of jobs the caller can't know. An `overview` takes the place of the jobs' own
    reports and gives the verdict, and `details` follow it. `not_run` has the subjects that got no job, for JUnit.
    """
    from harness.core.system.output import write_file
    from harness.report import jobs as reports

    verdict = overview.verdict if overview and overview.verdict else worst(job.grade.verdict for job in jobs)
    documents = [overview, *details] if overview else [reports.document(job) for job in jobs if markdown or not as_json]
    if junit:
        from harness.report.junit import junit as junit_xml

        others = [("not run", not_run)] if not_run else []
        write_file(junit, junit_xml([*map(reports.suite, jobs), *others]))
    if markdown:
        from harness.report.markdown import markdown as markdown_text

        write_file(markdown, "\n".join(map(markdown_text, documents)))
    if as_json:
        each = [*map(reports.data, jobs)]
        data = {"verdict": verdict, "jobs": each} if as_list or len(each) > 1 else each[0]
        print_json({**data, **(extra or {})})
    else:
        for index, document in enumerate(documents):
            if index > 0:
                click.echo()
            print_document(document)
    exit_with(verdict)


def finish_tests(
    tested: "Sequence[JobOutcome]",
    as_json: bool,
    junit: Path | None,
    markdown: Path | None,
    list_of: str | None = None,
    overview: "Overview | None" = None,
    extra: Mapping[str, Any] | None = None,
) -> NoReturn:
    """Call `finish` for jobs that run agents. With `list_of`, a word such as `skill`, list all their cases too.

    Several jobs are reported under an overview, which is made here unless the caller has more to put in it.
    """
    from harness.suite.report.overview import Overview

    jobs, files = [one.job for one in tested], [pair for one in tested for pair in one.files.items()]
    _note_files(files, several=len(jobs) > 1)
    fields: dict[str, Any] = {"agent_runs": sum(one.agent_runs for one in tested), **(extra or {})}
    if list_of:
        fields["cases"] = [
            {list_of: job.evidence.started.name, "id": case.id, "status": case.status}
            for job in jobs
            for case in job.grade.cases
        ]
    else:
        fields |= {kind: str(path) for kind, path in files}
    if list_of and len(jobs) > 1 and not overview:
        overview = Overview(list_of, [(job.evidence.started.name, job) for job in jobs])
    first, *details = overview.documents if overview else [None]
    finish(
        jobs,
        as_json=as_json,
        junit=junit,
        markdown=markdown,
        extra=fields,
        as_list=bool(list_of),
        overview=first,
        details=[*filter(None, details)],
        not_run=overview.not_run if overview else (),
    )


def _note_files(files: Sequence[tuple[str, Path]], *, several: bool) -> None:
    """Say which files were written. With several jobs, the files that every job writes share one line."""
    usual = [path for kind, path in files if several and kind in ("report", "details")]
    if usual:
        note(f"Wrote the reports and their details to {usual[0].parent}")
    for kind, path in files:
        if path not in usual:
            note(f"Wrote the {kind} to {path}")


def print_plans(
    plans: "Sequence[tuple[Document, dict[str, Any]]]",
    as_json: bool,
    list_of: str | None = None,
    extra: Mapping[str, Any] | None = None,
) -> None:
    """Print the result of a dry run: each job's plan, as a document or as JSON. `extra` joins a list's fields."""
    each = [data for _, data in plans]
    if not as_json:
        for document, _ in plans:
            print_document(document)
    elif list_of:
        cases = [{list_of: data[list_of], **case} for data in each for case in data["cases"]]
        print_json({"jobs": each, "cases": cases, "agent_runs": 0, **(extra or {})})
    else:
        print_json({**each[0], "agent_runs": 0})


def nothing_changed(message: str, as_json: bool, junit: Path | None, markdown: Path | None) -> None:
    """Report that nothing changed, and write the files that CI asked for, so that the pull request is not blocked."""
    from harness.core.system.output import write_file
    from harness.report.document import Document
    from harness.report.junit import junit as junit_xml
    from harness.report.markdown import markdown as markdown_text

    document = Document(message, [])
    if junit:
        write_file(junit, junit_xml([]))
    if markdown:
        write_file(markdown, markdown_text(document))
    if as_json:
        print_json({"verdict": "pass", "jobs": [], "cases": [], "untested": [], "unseen_changes": [], "agent_runs": 0})
    else:
        print_document(document)
