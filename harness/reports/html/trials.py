"""A trial's steps, cut to its share of the page. An event that something links to is always there."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from harness.events import AgentStarted, Answered, SnapshotStored
from harness.grading.trial import Trial
from harness.reports import timeline
from harness.reports.document import Span
from harness.reports.html.grids import Mark
from harness.reports.numbers import count, plural
from harness.reports.timeline import Step

_WIDEST, _NARROWEST = 6000, 160
"""Characters of a step's detail."""
_MARKUP = 150
"""Characters that a step takes besides its detail."""
_FEWEST_STEPS, _MOST_FILES = 10, 20


@dataclass(frozen=True)
class Grading:
    job_id: str
    mark: Mark
    answers: Sequence[Answered]


@dataclass
class TrialView:
    trial: Trial
    gradings: list[Grading] = field(default_factory=list)
    """Newest first."""
    linked: set[int] = field(default_factory=set)
    """The events that the page links to."""

    @property
    def end(self) -> int:
        return self.trial.run.rows[-1].seq

    def seq_of(self, note: Span) -> int | None:
        """A failure that names no event is about how the run ended: its answer, or what it never did."""
        return note.seq or (self.end if note.tone == "bad" else None)

    @property
    def faults(self) -> Mapping[int | None, Sequence[Span]]:
        """By event, the failed checks and the findings that it is behind."""
        found: dict[int | None, dict[Span, None]] = {}
        for note in (note for one in self.gradings for note in one.mark.notes if note.tone != "good"):
            found.setdefault(self.seq_of(note), {})[note] = None
        return {seq: [*notes] for seq, notes in found.items()}

    def steps(self, room: int) -> list[Step]:
        """`room` is in characters. A step with `seq` 0 stands for those that are left out."""
        every = self._every_step()
        half = max(_FEWEST_STEPS, min(timeline.MOST_STEPS, room // (_NARROWEST + _MARKUP))) // 2
        width = max(_NARROWEST, min(_WIDEST, room // min(len(every) or 1, 2 * half) - _MARKUP))
        scratch, shown, left_out = self._scratch(), [], 0
        for index, step in enumerate(every):
            linked = step.seq in self.linked
            if not linked and half <= index < len(every) - half:
                left_out += 1
                continue
            if left_out:
                shown.append(Step(0, "", 0, "…", f"{plural(left_out, 'step')} left out", "quiet"))
                left_out = 0
            detail = step.detail.replace(scratch, "<scratch>") if scratch else step.detail
            shown.append(step._replace(detail=cut(detail, _WIDEST if linked or step.seq == self.end else width)))
        return shown

    def _scratch(self) -> str | None:
        """The folder that a live run had to itself, which would make any two runs differ."""
        started = self.trial.run.last(AgentStarted) if self.trial.started.job else None
        return started.cwd.rpartition("/")[0] if started and started.cwd else None

    def _every_step(self) -> list[Step]:
        run = self.trial.run
        steps = [*timeline.steps(self.trial), *self._files()]
        if self.trial.started.prompt and not any(step.what == "user" for step in steps):
            steps.append(Step(1, "", 0, "prompt", self.trial.started.prompt, None))
        if ended := run.finished:
            done = ended.status == "completed"
            detail = "\n".join(filter(None, [ended.reason, ended.final_output])) or "(none)"
            steps.append(Step(self.end, "", 0, "answer" if done else ended.status, detail, None if done else "warn"))
        plain = self.linked - {step.seq for step in steps}
        steps += [Step(row.seq, "", 0, row.type, row.payload, "quiet") for row in run.rows if row.seq in plain]
        return sorted(steps, key=lambda step: step.seq)

    def _files(self) -> Iterator[Step]:
        for seq, stored in self.trial.run.numbered(SnapshotStored):
            if stored.role == "output" and (stored.files or stored.removed):
                names = [*stored.files, *(f"{path} (deleted)" for path in stored.removed)]
                texts = [
                    f"── {path}\n{'(binary)' if _is_binary(content) else content[:_WIDEST].decode(errors='replace')}"
                    for path, file in [*stored.files.items()][:_MOST_FILES]
                    for content in [self.trial.run.blob(file.blob)]
                ]
                yield Step(seq, "", 0, "files", "\n\n".join([", ".join(names), *texts]), None)


def _is_binary(content: bytes) -> bool:
    return b"\0" in content


def cut(text: str, width: int = _WIDEST) -> str:
    return text if len(text) <= width else f"{text[:width]}… [{count(len(text) - width)} more characters]"
