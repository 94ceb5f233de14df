"""The result files of a job that runs cases: the report as Markdown, and the details as YAML."""

from collections.abc import Iterator
from typing import Any

import yaml

from harness.core.grading.jobs import GradedJob
from harness.core.text.safe import name_part
from harness.report import jobs as reports
from harness.report.kind import kind_of
from harness.report.markdown import markdown

_Dumper = getattr(yaml, "CSafeDumper", yaml.SafeDumper)


def file_name(skill: str, ending: str) -> str:
    return f"skill_test_{name_part(skill)}_{ending}"


def _yaml(value: Any) -> str:
    return yaml.dump(value, Dumper=_Dumper, sort_keys=False, allow_unicode=True)


def _yaml_parts(data: dict[str, Any]) -> Iterator[str]:
    """One mapping, written a case at a time, since PyYAML takes many times the memory of what it writes."""
    for name, value in data.items():
        if name == "cases" and value:
            yield "cases:\n"
            yield from (_yaml([case]) for case in value)
        else:
            yield _yaml({name: value})


def files(job: GradedJob[Any, Any]) -> dict[str, bytes]:
    """The files of `test`, `ablate` and `improve` are named alike, so the details open with the command."""
    details = "".join(_yaml_parts({"command": kind_of(job).command, **reports.data(job)}))
    return {
        file_name(job.plan.name, f"{job.id}.md"): markdown(reports.document(job)).encode(),
        file_name(job.plan.name, f"{job.id}.yaml"): details.encode(),
    }
