"""The report of a command that tested several things: the overall verdict, and then a row for each, the worst first."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from harness.core.grading.jobs import GradedJob
from harness.core.grading.verdicts import worst
from harness.core.log.events import Verdict
from harness.core.text.safe import excerpt
from harness.report import jobs as reports
from harness.report.document import VERDICT_TONES, Block, Cell, Document, Outcome, Paragraph, Span, Table
from harness.report.kind import kind_of
from harness.report.numbers import plural
from harness.suite.report.headline import some_of

_ORDER = ("FAIL", "ERROR", "INCONCLUSIVE", "UNTESTED", "REMOVED", "MOVED", "PASS")
_CHANGES = {"UNTESTED": "changed and untested", "REMOVED": "removed", "MOVED": "moved"}


@dataclass(frozen=True)
class OverviewRow:
    name: str
    verdict: Verdict | None
    """The verdict, or None for something that has no cases and is not required to."""
    answer: str
    has_caveats: bool = False
    """Whether it passed with something unseen, such as a case that was removed."""
    is_untested: bool = False
    report: Document | None = None
    change: str | None = None
    """For a change that no job tests, its status: `UNTESTED`, `REMOVED` or `MOVED`."""

    @property
    def status(self) -> str:
        return self.verdict.upper() if self.verdict else self.change or "UNTESTED"


@dataclass(frozen=True)
class Overview:
    noun: str
    """What the rows are, such as `skill`."""
    jobs: Sequence[tuple[str, GradedJob[Any, Any]]]
    """The jobs, each with the name to show for it."""
    others: Sequence[OverviewRow] = ()
    """What got no job."""
    notes: Sequence[str] = ()
    if_none_ran: str | None = None
    """How the headline starts where it is no fault that there is no job, as when no skill has changed."""

    @property
    def rows(self) -> list[OverviewRow]:
        rows = [*(_row(name, job) for name, job in self.jobs), *self.others]
        return sorted(rows, key=lambda row: (_ORDER.index(row.status), row.is_untested, not row.has_caveats))

    @property
    def documents(self) -> list[Document]:
        """The overview, and then the whole report of each job that did not pass."""
        rows = self.rows
        cells: list[list[Cell]] = [
            [Span(row.status, VERDICT_TONES[row.verdict] if row.verdict else "quiet"), row.name, row.answer]
            for row in rows
        ]
        blocks: list[Block] = [Table(["Status", self.noun.capitalize(), "Result"], cells)] if rows else []
        blocks += [Paragraph(Span(text, "quiet")) for text in self.notes]
        verdict = "pass" if self.if_none_ran else worst(row.verdict for row in rows if row.verdict)
        failed = [row.report for row in rows if row.report and row.verdict != "pass"]
        return [Document(self._headline(rows), blocks, verdict), *failed]

    @property
    def not_run(self) -> list[Outcome]:
        """What got no job, for JUnit. If nothing at all has a verdict, that is an error, as the exit code says."""
        found = [Outcome(row.name, row.verdict or "error", row.answer, skipped=not row.verdict) for row in self.others]
        if not (self.jobs or self.if_none_ran) and all(outcome.skipped for outcome in found):
            found.append(Outcome("verdict", "error", self._headline(self.rows)))
        return found

    def _headline(self, rows: Sequence[OverviewRow]) -> str:
        tested = [row for row in rows if not row.is_untested]
        groups = {
            "failed": [row for row in tested if row.verdict == "fail"],
            "got no verdict": [row for row in tested if row.verdict in ("error", "inconclusive")],
            "passed with something unseen": [row for row in tested if row.verdict == "pass" and row.has_caveats],
            "untested, for lack of cases": [row for row in rows if row.is_untested],
            **{how: [row for row in rows if row.change == change] for change, how in _CHANGES.items()},
        }
        clauses = [
            f"{len(found)} {how} ({some_of([row.name for row in found])})" for how, found in groups.items() if found
        ]
        passed = sum(row.verdict == "pass" for row in rows)
        total = plural(sum(row.change is None for row in rows), self.noun)
        return "; ".join([self.if_none_ran or f"{passed} of {total} passed", *clauses])


def _row(name: str, job: GradedJob[Any, Any]) -> OverviewRow:
    report = reports.document(job)
    answer = report.title.removeprefix(f"{job.evidence.started.name}: ")
    return OverviewRow(name, job.grade.verdict, answer, has_caveats=bool(kind_of(job).caveats(job)), report=report)


def rows_without_a_job(untested: Sequence[str], unreadable: Mapping[str, str], *, required: bool) -> list[OverviewRow]:
    """With `required`, to have no cases is a failure."""
    return [
        *(OverviewRow(path, "error", excerpt(why, 300)) for path, why in unreadable.items()),
        *(OverviewRow(path, "fail" if required else None, "it has no cases", is_untested=True) for path in untested),
    ]
