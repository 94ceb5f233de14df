"""Finds checks that look for something which no run can hold, and so would pass or fail whatever the agent did."""

import posixpath
import re
from collections.abc import Iterable, Iterator

from harness.cases.assertions import BUILT_IN
from harness.cases.draft import Notes
from harness.cases.model import SKIPPED_CHECK, Check
from harness.core.log.snapshot import is_inside

_ALTERNATIVES = re.compile(r"\{[^{},]*,[^{}]*\}")
_PERMISSION_RULE = re.compile(r"\w+\(.*\)")
_USUAL_SPELLING = {name.lower(): name for name in ("Bash", "Edit", "Glob", "Grep", "WebFetch", "WebSearch")}


def skip_unanswerable(checks: Iterable[Check], notes: Notes) -> tuple[Check, ...]:
    """Return the checks, with each one that no run can answer replaced by a skipped check."""
    return tuple(_skip_if_unanswerable(check, notes) for check in checks)


def _skip_if_unanswerable(check: Check, notes: Notes) -> Check:
    for tool in _tools(check):
        if usual := _USUAL_SPELLING.get(tool):
            notes.add("letter case matters in a tool's name, so these miss Claude Code's", f"`{tool}` (`{usual}`)")
    for written, reason in problems_of(check):
        notes.add(f"these checks are skipped, as {reason}", f"`{written}`")
        return check.model_copy(update={"type": SKIPPED_CHECK, "args": {"reason": reason}})
    return check


def problems_of(check: Check) -> Iterator[tuple[str, str]]:
    """Each path or tool name that can match nothing, with the reason."""
    if path := _path(check):
        if "\\" in path:
            yield path, "a path needs `/` between its folders"
        if path.startswith("~/") or not is_inside(posixpath.normpath(path)):
            yield path, "only a `command` check can look outside the workspace"
        if _ALTERNATIVES.search(path):
            yield path, "a glob can't list alternatives in braces"
    for tool in filter(_PERMISSION_RULE.fullmatch, _tools(check)):
        yield tool, "a tool's arguments go in a pattern for its input, and not in its name"


def _path(check: Check) -> str | None:
    if check.type not in BUILT_IN:
        return None
    return check.args.get("value" if check.type in ("file_exists", "file_absent") else "path")


def _tools(check: Check) -> list[str]:
    if check.type == "tool_order":
        return [step if isinstance(step, str) else step["value"] for step in check.args["value"]]
    return [check.args["value"]] if check.type in ("tool_used", "tool_not_used") else []
