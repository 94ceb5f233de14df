"""Finds a recorded answer by what it was about, so that a recording outlives any rewording of our prompts.

A question about runs is known by those runs and by the author's words that it quotes: the expectations, the criteria
and the skill. How a run is shown to the judge is ours to change. Any other question is known by all that it quotes.
"""

from collections.abc import Callable, Hashable, Sequence
from functools import cached_property
from typing import Any

from harness.core.grading.evidence import Evidence
from harness.core.grading.places import scopes
from harness.core.grading.quoting import quotations
from harness.core.grading.requests import Question
from harness.core.grading.trial import Trial
from harness.core.log.events import Answered, SnapshotStored
from harness.core.log.runs import Row, Run

_AUTHORS_WORDS = ("expectation", "background", "criteri", "skill")
"""How the labels of those quotations start."""


def _identity(trial: Trial) -> Hashable:
    """A re-execution is the same run as its source, for as long as it also left the same files."""
    outputs = [stored for stored in trial.run.all(SnapshotStored) if stored.role == "output"]
    left = tuple((path, file.blob) for stored in outputs for path, file in stored.files.items())
    removed = tuple(path for stored in outputs for path in stored.removed)
    return trial.started.reexecutes.id if trial.started.reexecutes else trial.id, left, removed


class _Subjects:
    """Says what each question of one job is about."""

    def __init__(self, evidence: Evidence) -> None:
        self._runs: dict[str, set[Hashable]] = {}
        for place in evidence.citations:
            run = _identity([*evidence.attempts(place)][-1])
            for scope in scopes(place):
                self._runs.setdefault(scope, set()).add(run)

    def of(self, asked: Question[Any] | Answered) -> Hashable:
        quoted = quotations(asked.prompt)
        scope = next((scope for scope in scopes(asked.place) if scope in self._runs), None)
        if scope is None:
            return asked.role, asked.place, tuple(quoted) or asked.prompt
        words = tuple(quotation for quotation in quoted if quotation[0].startswith(_AUTHORS_WORDS))
        return asked.role, frozenset(self._runs[scope]), asked.place.removeprefix(scope), words


class RecordedAnswers:
    def __init__(self, recordings: Sequence[Run], evidence: Evidence, read: Callable[[str], Trial]) -> None:
        """`evidence` is that of the job which asks now."""
        self._recordings, self._asking, self._read = recordings, _Subjects(evidence), read

    @cached_property
    def _by_subject(self) -> dict[Hashable, list[Row]]:
        found: dict[Hashable, list[Row]] = {}
        for job in self._recordings:
            subjects = _Subjects(Evidence(job, self._read))
            for row in reversed(job.rows):
                if row.type == Answered.TYPE:
                    found.setdefault(subjects.of(row.as_event(Answered)), []).append(row)
        return found

    def about(self, question: Question[Any]) -> list[Row]:
        """The recorded answers on the same subject: by recording in the order given, and in each the latest first."""
        return self._by_subject.get(self._asking.of(question), [])
