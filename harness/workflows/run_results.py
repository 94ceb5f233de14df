"""An audit's result files. Each holds all that `--compare` needs, so it works without the log behind it."""

import re
from datetime import datetime
from pathlib import Path

from harness.effects.output import write_file
from harness.reports import jobs as reports
from harness.text.jsonio import to_json
from harness.workflows.run import AuditJob


def _file(folder: Path, *parts: str) -> Path:
    safe = (re.sub(r"[^\w.-]+", "-", part)[:60] for part in parts)
    return folder / f"skill_eval_{'_'.join(safe)}.json"


def write_results(job: AuditJob, folder: Path, *, baseline: bool) -> dict[str, Path]:
    """Returns the files written, by their field in `--json`. A job with no sound run never replaces a baseline."""
    task, started = job.plan.task or "session", datetime.fromisoformat(job.evidence.job.rows[0].ts)
    data = {**reports.data(job), "ts": f"{started:%Y%m%dT%H%M%SZ}"}
    files = {"result_file": _file(folder, task, job.plan.runner, f"{data['ts']}-{started:%f}")}
    write_file(files["result_file"], to_json(data, indent=True) + b"\n")
    if baseline and any(run.verdict != "error" for run in job.grade.runs):
        files["baseline_file"] = _file(folder, task, "baseline")
        write_file(files["baseline_file"], to_json({**data, "baseline": True}, indent=True) + b"\n")
    return files
