"""All that a page shows, gathered from the runs that were asked for."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from harness.errors import HarnessError
from harness.grading.jobs import GradedJob, grade_job
from harness.grading.trial import Trial
from harness.reports import jobs
from harness.reports.document import Document, Items, Paragraph, Span, Table, span
from harness.reports.html import charts, history
from harness.reports.html.grids import Grid, grid
from harness.reports.html.headlines import Headline, headline
from harness.reports.html.trials import Grading, TrialView
from harness.runs import Run

MOST_RUNS = 3000
_STEP_CHARACTERS = 16_000_000
"""For the steps of all trials together."""


@dataclass(frozen=True)
class JobView:
    job: GradedJob[Any, Any]
    document: Document
    headline: Headline
    grid: Grid | None
    changes: charts.Changes | None

    @property
    def id(self) -> str:
        return self.job.id

    @property
    def name(self) -> str:
        return self.job.evidence.started.name

    @property
    def started(self) -> str:
        return self.job.evidence.job.rows[0].ts


def _spans(document: Document) -> Iterator[Span]:
    for block in document.blocks:
        match block:
            case Paragraph(text):
                yield span(text)
            case Items(items):
                yield from map(span, items)
            case Table(rows=rows):
                yield from (span(cell) for row in rows for cell in row)


@dataclass
class Contents:
    read: Callable[[str], Run]
    jobs: dict[str, JobView] = field(default_factory=dict)
    """Newest first."""
    trials: dict[str, TrialView] = field(default_factory=dict)
    unreadable: dict[str, str] = field(default_factory=dict)
    """By run, why it is not shown."""
    left_out: int = 0
    """Older runs, for which the page had no room."""

    @cached_property
    def skills(self) -> list[history.Skill]:
        return history.skills(view.job for view in reversed(self.jobs.values()))

    @cached_property
    def skill_of(self) -> dict[str, history.Skill]:
        """By job."""
        return {job_id: skill for skill in self.skills for job_id in skill.sides}

    @property
    def room(self) -> int:
        """Each trial's share, in characters."""
        return _STEP_CHARACTERS // max(1, len(self.trials))

    def lead(self, skill: history.Skill | None = None) -> JobView | None:
        """The job that speaks for a skill, or for the page: the newest that ran cases, or else the newest."""
        views = [self.jobs[job_id] for job_id in reversed(skill.sides)] if skill else self.jobs.values()
        return min(views, key=lambda view: view.job.grader.name not in ("test", "regression"), default=None)

    def anchor(self, cell: Span) -> str | None:
        """Where on the page a span leads."""
        if cell.run_id not in self.trials:
            return None
        seq = self.trials[cell.run_id].seq_of(cell)
        return f"run-{cell.run_id}-{seq}" if seq else f"run-{cell.run_id}"

    def add(self, run_id: str) -> None:
        try:
            run = self.read(run_id)
            if run.is_job:
                self._add_job(grade_job(run, self.read))
            else:
                self._trial(run_id)
        except HarnessError as error:
            self.unreadable[run_id] = error.cause

    def _trial(self, run_id: str) -> TrialView:
        if run_id not in self.trials:
            self.trials[run_id] = TrialView(Trial(self.read(run_id)))
        return self.trials[run_id]

    def _add_job(self, job: GradedJob[Any, Any]) -> None:
        document = jobs.document(job)
        view = JobView(job, document, headline(job, document), grid(job), charts.changes(job))
        spans = [*_spans(document)]
        for mark in (mark for row in view.grid.rows for cell in row.cells for mark in cell) if view.grid else ():
            if mark.run_id:
                asked = job.evidence.answers.items()
                answers = [answer for place, answer in asked if f"{place}/".startswith(f"{mark.place}/")]
                self._trial(mark.run_id).gradings.append(Grading(job.id, mark, answers))
                spans += mark.notes
        for cell in spans:
            if cell.run_id and (seq := self._trial(cell.run_id).seq_of(cell)):
                self.trials[cell.run_id].linked.add(seq)
        self.jobs[job.id] = view


def gather(run_ids: Sequence[str], read: Callable[[str], Run]) -> Contents:
    """From runs, newest first, until the page is full. A job comes whole, with its trials."""
    contents, waiting = Contents(read), iter(run_ids)
    for run_id in waiting:
        contents.add(run_id)
        if len(contents.jobs) + len(contents.trials) >= MOST_RUNS:
            break
    contents.left_out = sum(run_id not in contents.trials for run_id in waiting)
    return contents
