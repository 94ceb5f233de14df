"""Saves an audit: its result file, and on request its task's baseline."""

from pathlib import Path

from harness.effects.output import write_file
from harness.reports.audit_files import Job, baseline_file
from harness.workflows.results import write_results


def save(job: Job, folder: Path, *, baseline: bool) -> dict[str, Path]:
    """The paths written, by their field in `--json`. A job with no sound run never replaces a baseline."""
    written = {"result_file": write_results(job, folder)[0]}
    if baseline and any(run.verdict != "error" for run in job.grade.runs):
        name, content = baseline_file(job)
        write_file(written.setdefault("baseline_file", folder / name), content)
    return written
