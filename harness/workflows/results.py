"""Writes a job's result files. They are projections of the log, so `regrade --out-dir` can write them again."""

from pathlib import Path
from typing import Any

from harness.effects.output import write_file
from harness.errors import DamagedLog
from harness.grading.jobs import GradedJob
from harness.reports import jobs as reports
from harness.snapshot import is_inside


def write_results(job: GradedJob[Any, Any], folder: Path) -> list[Path]:
    files = reports.files(job)
    if outside := [name for name in files if not is_inside(name)]:
        raise DamagedLog(f"job {job.id} would write `{outside[0]}`, which is outside {folder}")
    for name, content in files.items():
        write_file(folder / name, content)
    return [folder / name for name in files]
