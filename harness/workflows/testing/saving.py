"""Saves a test for later: as a baseline, and as a recording. Both carry their runs, so neither needs the log."""

import io
from collections.abc import Callable
from pathlib import Path
from typing import Any

from harness.effects.output import write_file
from harness.grading.jobs import GradedJob
from harness.reports import jobs as reports
from harness.reports.test.files import file_name
from harness.store import exchange
from harness.store.log import Log
from harness.text.jsonio import to_json
from harness.workflows.testing.earlier import Earlier
from harness.workflows.testing.options import Options


def save(
    log: Log, job: GradedJob[Any, Any], options: Options, recording: Path, say: Callable[[str], None]
) -> dict[str, Path]:
    """The paths written, by kind."""
    if not (options.baseline or options.record):
        return {}
    stream = io.BytesIO()
    exchange.export(log, exchange.with_related(log, [job.id]), stream)
    export, files = stream.getvalue(), {}
    if options.baseline:
        baseline = to_json({**reports.data(job), "log": export.decode()}, indent=True) + b"\n"
        files["baseline"] = (options.out_dir / file_name(job.plan.name, "baseline.json"), baseline)
    if options.record:
        files["recording"] = (recording, export)
    has_runs = any(Earlier(job.evidence).trials.values()) and not job.grade.stale
    written = {}
    for kind, (path, content) in files.items():
        if path.exists() and not has_runs:
            say(f"{path} is kept as it was, since this test lacks the runs to replace it.")
        else:
            write_file(path, content)
            written[kind] = path
    return written
