"""What `--bisect` found: the lines at fault, and a patch that takes back only those."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from harness.core.grading.jobs import GradedJob
from harness.core.log.snapshot import Snapshot
from harness.report.document import Block, Code, Heading, Paragraph, Span
from harness.report.numbers import plural
from harness.report.patches import apply_command, patch, patch_notes
from harness.suite.grading.comparison.bisect import Bisection, Culprit
from harness.suite.grading.comparison.job import ComparisonGrade
from harness.suite.grading.comparison.plan import ComparisonPlan
from harness.suite.grading.comparison.split_edit import SplitEdit
from harness.suite.report.files import file_name
from harness.suite.report.headline import some_of

Job = GradedJob[ComparisonPlan, ComparisonGrade]


def _culprits(job: Job) -> list[Culprit]:
    return [culprit for found in job.grade.bisections.values() for culprit in found.culprits]


def _where(culprit: Culprit) -> str:
    return f"{culprit.file} line {culprit.line}" if culprit.line else culprit.file


def _sides(job: Job) -> tuple[Snapshot, Snapshot]:
    """The new version, and the same without the lines at fault."""
    numbers = {number for culprit in _culprits(job) for number in culprit.changes}
    edit = SplitEdit(job.evidence.snapshot(job.plan.old.skill), job.evidence.snapshot(job.plan.skill))
    return edit.new, edit.without(numbers)


def _patch(job: Job) -> bytes:
    """Empty if no culprit was named."""
    return patch(*_sides(job)) if _culprits(job) else b""


def _patch_name(job: Job) -> str:
    return file_name(job.plan.name, f"{job.id}.patch")


def files(job: Job) -> dict[str, bytes]:
    return {_patch_name(job): content} if (content := _patch(job)) else {}


def clauses(job: Job) -> list[str]:
    """For the headline."""
    if places := [*dict.fromkeys(map(_where, _culprits(job)))]:
        return [f"caused by {some_of(places)}"]
    return ["--bisect could not tell which part caused it"] if job.grade.bisections else []


def advice(job: Job) -> str | None:
    if not _culprits(job):
        return None
    sides, text = _sides(job), "Fix the lines at fault, or take them back"
    command = apply_command(*sides)
    text += f": run `{command}` in the skill's folder on {_patch_name(job)}." if command else "."
    text = " ".join([text, *patch_notes(*sides)])
    if rest := [case_id for case_id, found in job.grade.bisections.items() if found.unfinished]:
        text += f" That may not be enough for {some_of(rest)}."
    return text


def blocks(job: Job) -> Iterator[Block]:
    for case_id, found in job.grade.bisections.items():
        yield Heading(f"What broke {case_id}")
        yield from _findings(found, job)
    if content := _patch(job):
        yield Heading("A patch that takes back only those lines")
        yield Code(content.decode(errors="replace").replace("\r\n", "\n").removesuffix("\n"), "diff")
    if job.plan.bisect and job.grade.suite == "confirmed" and not job.grade.bisections:
        yield Paragraph(Span("--bisect had no case to search on, since no single case went from pass to fail.", "warn"))


def _findings(found: Bisection, job: Job) -> Iterator[Block]:
    for culprit in found.culprits:
        yield Paragraph(_confirmation(culprit, job))
        lines = [*(f"-{line}" for line in culprit.removed), *(f"+{line}" for line in culprit.added)]
        if lines:
            yield Code("\n".join(lines), "diff")
    for group in _groups(found.culprits):
        places = " and ".join(map(_where, group))
        yield Paragraph(f"{places} are needed together: the case breaks only when all of them are there.")
    if found.unfinished:
        doubt = "There may be another cause" if found.culprits else "It could not tell"
        yield Paragraph(Span(f"{doubt}: {found.unfinished}.", "warn"))
    if found.runs:
        yield Paragraph(Span(f"The search and its confirmation took {plural(len(found.runs), 'run')}.", "quiet"))


def _groups(culprits: Sequence[Culprit]) -> list[list[Culprit]]:
    sizes = Counter(culprit.group for culprit in culprits)
    return [[culprit for culprit in culprits if culprit.group == group] for group, size in sizes.items() if size > 1]


def _confirmation(culprit: Culprit, job: Job) -> Span:
    fresh = culprit.fresh
    if not (fresh and fresh.better and fresh.worse):
        return Span(f"{_where(culprit)} is the whole edit.", "bad")
    counts = (
        f"{fresh.worse.passed} of {fresh.worse.sound} passed with it, and {fresh.better.passed} of {fresh.better.sound}"
    )
    shown = fresh.worse.first("fail") or fresh.worse.runs[0]
    return Span(f"{_where(culprit)}: in fresh runs, {counts} without.", "bad", job.evidence.run_id(shown.place))


def case_data(job: Job, case_id: str) -> dict[str, Any]:
    """The fields that a case has in `--json`."""
    found = job.grade.bisections.get(case_id)
    if found is None:
        return {"culprits": [], "bisect": None}
    culprits = [culprit.model_dump(mode="json", exclude={"changes", "fresh"}) for culprit in found.culprits]
    return {"culprits": culprits, "bisect": {"runs": len(found.runs), "unfinished": found.unfinished}}


def patch_text(job: Job) -> str | None:
    return _patch(job).decode(errors="replace") or None
