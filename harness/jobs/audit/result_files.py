"""An audit's result files. Each holds all that `--compare` needs, so it works without the log behind it."""

from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import Any

from harness.core.grading.jobs import GradedJob
from harness.core.system.output import writing
from harness.core.text.jsonio import to_json
from harness.core.text.safe import name_part
from harness.jobs.audit.grading.job import AuditGrade
from harness.jobs.audit.grading.plan import AuditPlan
from harness.report import jobs as reports

Job = GradedJob[AuditPlan, AuditGrade]
_STAMP = "%Y%m%dT%H%M%SZ"


def _started(job: Job) -> datetime:
    return datetime.fromisoformat(job.evidence.job.rows[0].ts)


def _parts(content: dict[str, Any]) -> Iterator[bytes]:
    """The indented JSON of the content, a run at a time, since the text of thousands of runs is large."""
    for number, (name, value) in enumerate(content.items()):
        yield (b",\n  " if number else b"{\n  ") + to_json(name) + b": "
        if name == "runs":
            for index, run in enumerate(value):
                yield (b",\n    " if index else b"[\n    ") + to_json(run, indent=True).replace(b"\n", b"\n    ")
            yield b"\n  ]"
        else:
            yield to_json(value, indent=True).replace(b"\n", b"\n  ")
    yield b"\n}\n"


def _file(job: Job, *ending: str, **more: Any) -> tuple[str, Iterator[bytes]]:
    name = "_".join(map(name_part, [job.plan.name, *ending]))
    return f"skill_eval_{name}.json", _parts({**reports.data(job), "ts": f"{_started(job):{_STAMP}}", **more})


def _details(job: Job) -> tuple[str, Iterator[bytes]]:
    return _file(job, job.plan.runner, f"{_started(job):{_STAMP}-%f}")


def files(job: Job) -> dict[str, bytes]:
    name, parts = _details(job)
    return {name: b"".join(parts)}


def baseline_file(job: Job) -> tuple[str, bytes]:
    name, parts = _file(job, "baseline", baseline=True)
    return name, b"".join(parts)


def write_details(job: Job, folder: Path) -> Path:
    """Write what `files` gives, without holding it whole."""
    name, parts = _details(job)
    with writing(folder / name) as file:
        file.writelines(parts)
    return folder / name
