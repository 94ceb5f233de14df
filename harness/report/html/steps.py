"""A trial's timeline as a page shows it: calls spelled out for a reader, each followed by its own result."""

import difflib
from collections import deque
from collections.abc import Iterator
from typing import Any, NamedTuple

from harness.core.grading.tool_calls import ToolCall
from harness.core.grading.trial import Trial
from harness.core.log.events import AgentStarted, SnapshotStored, ToolReturned
from harness.report import timeline
from harness.report.document import Tone


class PageStep(NamedTuple):
    seq: int
    """0 for a step that stands for those which are left out."""
    what: str
    detail: str
    tone: Tone | None = None
    depth: int = 0
    """How many subagents deep it is."""
    subject: str = ""
    """The file that a call is about. Its result has it too."""
    is_diff: bool = False
    failed: bool = False
    """Whether the step is a failed result, or the call that led to one."""
    digest: str = ""
    """Stands for the whole detail where two runs are compared, however much of it is shown."""

    @property
    def is_long(self) -> bool:
        """Whether a page folds its detail away."""
        return len(self.detail) > 400 or self.detail.count("\n") > 7


def steps_of(trial: Trial) -> list[PageStep]:
    """The timeline, with the prompt, the names of the files that the agent left and its answer in their places."""
    steps = [
        PageStep(one.seq, one.what, one.detail, one.tone, one.depth, failed=one.tone == "bad")
        for one in timeline.steps(trial)
    ]
    if trial.started.prompt and not any(step.what == "user" and not step.depth for step in steps):
        steps.append(PageStep(1, "prompt", trial.started.prompt))
    steps += _ending(trial)
    scratch = _scratch(trial)
    return [
        step._replace(
            detail=step.detail.replace(scratch, "<scratch>"), subject=step.subject.replace(scratch, "<scratch>")
        )
        if scratch and (scratch in step.detail or scratch in step.subject)
        else step
        for step in _with_results_after_calls(trial, {step.seq: step for step in steps})
    ]


def _scratch(trial: Trial) -> str | None:
    """The folder that a live run had to itself, which would make any two runs differ."""
    started = trial.run.last(AgentStarted) if trial.started.key and trial.started.place else None
    return started.cwd.rpartition("/")[0] if started and started.cwd else None


def _ending(trial: Trial) -> Iterator[PageStep]:
    for seq, stored in trial.run.numbered(SnapshotStored):
        if stored.role == "output":
            names = [*stored.files, *(f"{path} (deleted)" for path in stored.removed)]
            names += [f"{path} (not recorded: {reason})" for path, reason in stored.omitted.items()]
            if names:
                yield PageStep(seq, "files", "\n".join(names))
    if ended := trial.run.finished:
        done = ended.status == "completed"
        detail = "\n".join(filter(None, [ended.reason, ended.final_output])) or "(none)"
        yield PageStep(trial.run.rows[-1].seq, "answer" if done else ended.status, detail, None if done else "warn")


def _with_results_after_calls(trial: Trial, steps: dict[int, PageStep]) -> Iterator[PageStep]:
    """Parallel calls return in any order. A subagent's result stays where it came, after the subagent's own steps."""
    results: dict[tuple[str | None, str], deque[int]] = {}
    for seq, result in trial.run.numbered(ToolReturned):
        results.setdefault((result.agent, result.call_id), deque()).append(seq)
    calls = {call.seq: call for call in trial.tool_calls}
    for seq in sorted(steps):
        if seq not in steps:
            continue
        if (call := calls.get(seq)) is None:
            yield steps[seq]
            continue
        yield (step := _spelled_out(call, steps[seq]))
        if call.kind != "subagent" and (waiting := results.get((call.agent, call.call_id))):
            returned = steps.pop(waiting.popleft())
            yield returned._replace(subject=step.subject) if step.subject else returned


def _spelled_out(call: ToolCall, step: PageStep) -> PageStep:
    """A command, an edit's diff or a written file's text. Any other call keeps its arguments as JSON."""
    step = step._replace(failed=call.is_error)
    if call.command is not None:
        return step._replace(detail=call.command)
    if call.kind in ("read", "write"):
        step = step._replace(subject=", ".join(file.path for file in call.files))
    if call.kind != "write":
        return step
    if isinstance(content := call.argument("content"), str):
        return step._replace(detail=content)
    if isinstance(call.input, str):
        return step._replace(is_diff=True)  # a patch
    edits = call.argument("edits")
    diffs = [*map(_diff, edits if isinstance(edits, list) else [call.input])]
    return step._replace(detail="\n\n".join(diffs), is_diff=True) if diffs and all(diffs) else step


def _diff(edit: Any) -> str:
    match edit:
        case {"old_string": str(old), "new_string": str(new)}:
            before, after = old.splitlines(), new.splitlines()
            _, _, _, *lines = [*difflib.unified_diff(before, after, n=len(before), lineterm="")] or [""] * 3
            return "\n".join(lines)
    return ""
