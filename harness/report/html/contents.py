"""All that a page shows, gathered from the runs that were asked for."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from harness.core.errors import HarnessError
from harness.core.grading.jobs import GradedJob, grade_job
from harness.core.grading.trial import Trial
from harness.core.log.events import Answered
from harness.core.log.runs import Run
from harness.core.text.limits import MB
from harness.report.charts import IntervalPlot, Tradeoff
from harness.report.document import VERDICT_TONES, Document, Items, Paragraph, Span, Table, span
from harness.report.grid import Grid
from harness.report.html import history
from harness.report.html.room import UNLIMITED, Room
from harness.report.html.trials import Grading, TrialView, files_that_fit, room_for
from harness.report.kind import Headline, kind_of
from harness.report.passages import Passage

MOST_RUNS = 5000
_MOST_CHARACTERS = 256 * MB
"""The limit on the events of the trials on a page, which are all in memory at once."""


@dataclass(frozen=True)
class JobView:
    job: GradedJob[Any, Any]
    document: Document
    headline: Headline
    grid: Grid | None
    changes: IntervalPlot | None
    tradeoff: Tradeoff | None
    passages: Sequence[Passage]

    @property
    def id(self) -> str:
        return self.job.id

    @property
    def name(self) -> str:
        return self.job.evidence.started.name

    @property
    def started(self) -> str:
        return self.job.evidence.job.rows[0].ts

    @property
    def ran_cases(self) -> bool:
        return kind_of(self.job).runs_cases

    @property
    def failures(self) -> list[Span]:
        """The failures in its document that lead to a run."""
        return [cell for cell in _spans(self.document) if cell.tone == "bad" and cell.run_id]


def _view(job: GradedJob[Any, Any]) -> JobView:
    kind = kind_of(job)
    headline, grid, changes = kind.headline(job), kind.grid(job), kind.changes(job)
    if job.evidence.job.finished is None:
        advice = f"Repeat the same `harness {kind.command}` command to go on from here."
        headline = replace(headline, answer="It has not finished.", advice=advice, tone="warn")
    return JobView(
        job,
        kind.document(job),
        replace(headline, tone=headline.tone or VERDICT_TONES[job.grade.verdict]),
        grid if grid and grid.rows else None,
        changes if changes and changes.rows else None,
        kind.tradeoff(job),
        kind.passages(job),
    )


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
    is_served: bool = False
    """A served page fetches each run when it is opened, so it has no limits."""
    jobs: dict[str, JobView] = field(default_factory=dict)
    """The jobs by id, with the newest first."""
    trials: dict[str, TrialView] = field(default_factory=dict)
    unreadable: dict[str, str] = field(default_factory=dict)
    """The reason why each unreadable run is not shown, by run id."""
    left_out: int = 0
    """How many older runs the page had no room for."""
    _characters: int = 0

    @cached_property
    def skills(self) -> list[history.SkillHistory]:
        return history.skills(view.job for view in reversed(self.jobs.values()))

    @cached_property
    def skill_of(self) -> dict[str, history.SkillHistory]:
        """The skill that each job worked on."""
        return {job_id: skill for skill in self.skills for job_id in skill.sides}

    @cached_property
    def room(self) -> Room:
        return UNLIMITED if self.is_served else room_for(self.trials.values())

    @cached_property
    def files_here(self) -> set[tuple[str, str]]:
        """The run and path of each file whose contents a saved page holds."""
        return files_that_fit(self.trials.values(), self.room)

    def version_of(self, view: TrialView) -> str:
        """The skill that a run had, with its version, such as "notes v2". It is empty for a run that no job grades."""
        started = view.trial.started
        skill = next((self.skill_of[one.job_id] for one in view.gradings if one.job_id in self.skill_of), None)
        if skill is None:
            return started.skill or ""
        if started.skill is None:
            return f"without {skill.name}" if started.place else ""
        numbers = (version.number for version in skill.versions if version.snapshot.digest == started.skill_digest)
        return next((f"{skill.name} v{number}" for number in numbers), skill.name)

    @property
    def is_full(self) -> bool:
        runs = len(self.jobs) + len(self.trials)
        return not self.is_served and (runs >= MOST_RUNS or self._characters >= _MOST_CHARACTERS)

    def lead(self, skill: history.SkillHistory | None = None) -> JobView | None:
        """Return the main job of a skill or of the page: the newest that ran cases, or else the newest."""
        views = [self.jobs[job_id] for job_id in reversed(skill.sides)] if skill else self.jobs.values()
        return min(views, key=lambda view: not view.ran_cases, default=None)

    def anchor(self, cell: Span) -> str | None:
        """Where on the page a span leads."""
        if cell.run_id not in self.trials:
            return None
        target = self.trials[cell.run_id].target_of(cell)
        return f"run-{cell.run_id}/{target}" if target else f"run-{cell.run_id}"

    def add(self, run_id: str) -> None:
        try:
            run = self.read(run_id)
            if run.is_job:
                self._add_job(grade_job(run, self.read))
            else:
                self._trial(run_id)
        except HarnessError as error:
            self.unreadable[run_id] = error.cause

    def _trial(self, run_id: str, graded: Trial | None = None) -> None:
        if run_id not in self.trials:
            trial = graded or Trial(self.read(run_id))
            self.trials[run_id] = TrialView(trial)
            self._characters += sum(len(row.payload) for row in trial.run.rows)

    def _add_job(self, job: GradedJob[Any, Any]) -> None:
        view = _view(job)
        marks = [*view.grid.marks] if view.grid else []
        spans = [*_spans(view.document), *(note for mark in marks for note in mark.notes)]
        places = job.evidence.citations if kind_of(job).shows_cited_runs else {}
        cited = [citation.key for place in places for citation in job.evidence.citations[place]]
        graded = _graded_trials(job, places)
        for run_id in filter(None, [*cited, *(cell.run_id for cell in spans)]):
            self._trial(run_id, graded.get(run_id))
        for cell in spans:
            if cell.run_id:
                self.trials[cell.run_id].link(cell)
        answers = _answers_by_place(job)
        for mark in marks:
            if mark.run_id:
                self.trials[mark.run_id].gradings.append(Grading(job.id, mark, answers.get(mark.place, [])))
        self.jobs[job.id] = view


def _graded_trials(job: GradedJob[Any, Any], places: Iterable[str]) -> dict[str, Trial]:
    """The trials as the grader has them, with their calls already parsed. After damage, each is read by itself."""
    try:
        return {trial.id: trial for place in places for trial in job.evidence.attempts(place)}
    except HarnessError:
        return {}


def _answers_by_place(job: GradedJob[Any, Any]) -> dict[str, list[Answered]]:
    """Group the answers by the run that they concern. A question has that run's place, or one just under it."""
    found: dict[str, list[Answered]] = {}
    for place, answer in job.evidence.answers.items():
        found.setdefault(place if place in job.evidence.citations else place.rpartition("/")[0], []).append(answer)
    return found


def gather(run_ids: Sequence[str], read: Callable[[str], Run], *, is_served: bool) -> Contents:
    """Take runs, which come newest first, until the page is full. A job comes whole, with its trials."""
    contents, superseded = Contents(read, is_served), set[str | None]()
    for run_id in run_ids:
        if contents.is_full:
            contents.left_out += run_id not in contents.trials
        elif run_id in superseded:
            superseded.add(Trial(read(run_id)).started.supersedes)
        else:
            contents.add(run_id)
            superseded.add(contents.trials[run_id].trial.started.supersedes if run_id in contents.trials else None)
    return contents
