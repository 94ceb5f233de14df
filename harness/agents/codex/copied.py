"""Tells which lines of a rollout were copied from the thread that it was forked or spawned from.

Newer releases number the lines, and say where a subagent's own begin. Otherwise the copy starts at the parent's
heading, and ends at the first turn that began after this thread was made.
"""

import re

from harness.transcripts.base import Record
from harness.transcripts.fields import count, mapping, seconds_between, text

_UUID_7 = re.compile(r"([0-9a-f]{8}-[0-9a-f]{4})-7")
"""Such an id starts with the time at which it was made."""
_SECONDS_TO_COPY = 1.0
_TURN_STARTS = ("task_started", "turn_started")


def _made_at(identifier: object) -> str | None:
    found = _UUID_7.match(text(identifier) or "")
    return found[1] if found else None


class CopiedHistory:
    def __init__(self) -> None:
        self.found = False
        """Whether any line so far was a copy."""
        self._heading: Record | None = None
        self._own_from: int | None = None
        self._copying = False
        self._marks_turns = False

    def holds(self, record: Record) -> bool:
        """Whether this line is a copy. Pass every line, in order."""
        payload = mapping(record.get("payload"))
        if self._heading is None:
            if record.get("type") == "session_meta":
                self._heading, self._own_from = record, count(payload.get("subagent_history_start_ordinal"))
            return False
        if self._own_from is not None and (ordinal := count(record.get("ordinal"))) is not None:
            self._copying = ordinal < self._own_from
        elif record.get("type") == "session_meta":
            self._copying |= not self.found and self._is_a_parents(payload)
        elif self._copying:
            self._copying = not self._starts_own_work(record, payload)
        self.found |= self._copying
        return self._copying

    @property
    def _own(self) -> Record:
        return mapping(mapping(self._heading).get("payload"))

    def _is_a_parents(self, heading: Record) -> bool:
        """A resumed thread repeats its own heading, which starts no copy."""
        has_parent = self._own.get("forked_from_id") or self._own.get("parent_thread_id")
        is_subagent = "subagent" in mapping(self._own.get("source"))
        return bool(has_parent or is_subagent) and heading.get("id") != self._own.get("id")

    def _starts_own_work(self, record: Record, payload: Record) -> bool:
        thread, turn = _made_at(self._own.get("id")), _made_at(payload.get("turn_id"))
        if thread and turn and (record.get("type") == "turn_context" or payload.get("type") in _TURN_STARTS):
            self._marks_turns = True
            return turn >= thread
        # With no ids to go by, a line that was written well after the heading is not part of the copy.
        since = seconds_between(text(mapping(self._heading).get("timestamp")), text(record.get("timestamp")))
        return not self._marks_turns and (since or 0) > _SECONDS_TO_COPY
