"""Words for the causes that explain failed runs better than the skill does. A report leads with them."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from harness.core.grading.evidence import Evidence
from harness.report.document import Block, Code, Paragraph, Span
from harness.report.kind import sentence
from harness.suite.grading.causes import Cause, how_to_allow
from harness.suite.report.headline import some_of

_MOST_SHOWN = 3
_WHAT = {
    "denied_tool": "a call to {name} was denied",
    "missing_tool": "the agent has no tool {name}",
    "missing_program": "the program `{name}` was not found",
    "missing_module": "a script could not import `{name}`",
    "hidden_skill": "the model can't see the skill",
    "absent_sibling": "the skill needs `{name}`, which is another part of its plugin",
    "unloaded_command": "the agent can't load the plugin's command `/{name}`",
    "unfinished_case": "the case still has a {name}",
}
_FIX = {
    "missing_tool": "If the skill needs it, add --allow-tools {name}, or give the agent its server with --mcp-config.",
    "missing_program": "Put `{name}` on the PATH. A run has an empty home, so it can't use what needs yours.",
    "missing_module": "Install `{name}` for the interpreter on the PATH, and not under your home, which a run lacks.",
    "hidden_skill": "Call the skill by name at the start of each prompt, or remove `{name}`.",
    "absent_sibling": "Add --in-plugin, to test it with the rest of its plugin around it.",
    "unloaded_command": "Run the case with --runner claude-code, or leave it out with --case.",
    "unfinished_case": "Put a real request, and what a good reply has, in its place.",
}


def what_happened(cause: Cause) -> str:
    return _WHAT[cause.kind].format(name=cause.name)


def _fix(cause: Cause) -> str:
    return how_to_allow(cause.name) if cause.kind == "denied_tool" else _FIX[cause.kind].format(name=cause.name)


def advice(cause: Cause) -> str:
    return f"{sentence(what_happened(cause))} {_fix(cause)}"


def unexplained(case_ids: Sequence[str], causes: Sequence[Cause]) -> list[str]:
    """The cases for which the skill itself may be blamed."""
    return [case_id for case_id in case_ids if not any(case_id in cause.cases for cause in causes)]


def blocks(causes: Sequence[Cause], evidence: Evidence) -> list[Block]:
    shown: list[Block] = []
    for cause in causes[:_MOST_SHOWN]:
        text = f"In {some_of(cause.cases)}, {what_happened(cause)}. {_fix(cause)}"
        shown += [Paragraph(Span(text, "warn", evidence.run_id(cause.place), cause.seq)), Code(cause.error)]
    return shown


def data(causes: Sequence[Cause]) -> list[dict[str, Any]]:
    return [{**asdict(cause), "cases": [*cause.cases]} for cause in causes]
