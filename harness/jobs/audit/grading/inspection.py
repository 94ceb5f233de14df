"""Applies the rules to what an agent left. A rule that says nothing about a store is skipped, with the reason."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache

from harness.core import extensions
from harness.core.grading.trial import Trial
from harness.core.log.events import MemoryCalled
from harness.jobs.audit.grading.results import COUNTERS, SAMPLES, AuditFinding, Sample, shared
from harness.jobs.audit.grading.rules import RULES
from harness.jobs.audit.grading.subject import Auditor, Measure, Subject
from harness.jobs.audit.memory.history import History
from harness.jobs.audit.memory.stores.base import Aspect, Store
from harness.jobs.audit.spec.thresholds import Thresholds


def history_of(
    trial: Trial, *, fresh: bool = False, files: Mapping[str, str] | None = None, folder: str | None = None
) -> History:
    """Read what a run did to its memory, from the server's record if there is one, or else from its tool calls."""
    history = History(fresh=fresh, files=files, folder=folder)
    for seq, called in trial.run.numbered(MemoryCalled):
        history.add_operation(seq, called)
    if not history.seqs:
        for call in trial.tool_calls:
            history.add_tool_call(call.seq, call.name, call.input, call.output if call.succeeded else None, call.at)
    return history


@dataclass
class Inspection:
    findings: dict[str, AuditFinding] = field(default_factory=dict)
    counters: dict[str, float] = field(default_factory=dict)
    skipped: dict[str, str] = field(default_factory=dict)
    unchecked: list[str] = field(default_factory=list)
    """The skipped rules that apply but could not be run, so that a pass would say more than was seen."""

    def skip(self, name: str, reason: str) -> None:
        self.skipped[name] = reason
        self.findings.pop(name, None)
        self.counters.pop(name, None)


class _Inspector:
    def __init__(self, history: History, limits: Thresholds) -> None:
        self.history, self.limits = history, limits
        self.stores = tuple(history.stores.values())
        self.exempt = {aspect for store in self.stores for aspect in store.exempt}
        self._subjects: dict[tuple[Store, ...], Subject] = {}
        self.everywhere = self._subject(self.stores)

    def _subject(self, stores: tuple[Store, ...]) -> Subject:
        if stores not in self._subjects:
            recalls = [recall for store in stores for recall in self.history.recalls[store]]
            self._subjects[stores] = Subject(stores, recalls, self.limits)
        return self._subjects[stores]

    def subject(self, aspect: Aspect | None) -> Subject | str:
        """Return the stores that are not exempt from an aspect, or the reason why all of them are."""
        if aspect is None or aspect not in self.exempt:
            return self.everywhere
        if stores := tuple(store for store in self.stores if aspect not in store.exempt):
            return self._subject(stores)
        return "; ".join(f"{store.name} {store.exempt[aspect]}" for store in self.stores)

    def count(self, found: Inspection) -> None:
        rows, keyed, parted = self.everywhere.rows, self.subject("keys"), self.subject("parts")
        found.counters["rows"] = len(rows)
        if rows:
            plain = sum(isinstance(row.value, str) for row in rows) - len(self.everywhere.serialized)
            found.counters["plain_text_value_share"] = round(plain / len(rows), 4)
        if isinstance(keyed, str):
            found.skip("readable_key_share", keyed)
        elif keyed.rows:
            hashed = found.findings["hash_keys"].count
            found.counters["readable_key_share"] = round(1 - hashed / len(keyed.rows), 4)
        if isinstance(parted, str):
            found.skipped |= dict.fromkeys(("documents", "records", "working_memory_blocks"), parted)
        else:
            spaces = [store.namespace for store in parted.stores]
            found.counters["documents"] = sum(len(space.documents) for space in spaces)
            found.counters["records"] = sum(len(records) for space in spaces for records in space.records.values())
            found.counters["working_memory_blocks"] = sum(len(space.blocks) for space in spaces)
        for name in COUNTERS:
            if name not in found.counters:
                found.skipped.setdefault(name, "there are no rows")


def inspect(history: History, limits: Thresholds, outside: Mapping[str, Auditor]) -> Inspection:
    inspector, found = _Inspector(history, limits), Inspection()

    def note(code: str, auditor: Auditor, subject: Subject | str) -> None:
        measured = subject if isinstance(subject, str) else auditor.check(subject)
        if isinstance(measured, str):
            found.skip(code, measured)
        else:
            found.findings[code] = _finding(code, auditor.remedy, measured, history.seqs)

    for code, rule in RULES.items():
        subject = inspector.subject(rule.aspect)
        if rule.whole and not isinstance(subject, str) and not all(store.known for store in subject.stores):
            hint = " (see --memory-dir)" if any(store.has_folder for store in subject.stores) else ""
            subject = f"what the store held before the session is not known{hint}"
        note(code, rule, subject)
    for code, auditor in outside.items():
        try:
            note(code, auditor, inspector.everywhere)
        except Exception as error:
            raise extensions.faulty("auditors", code, f"broke: {error!r}") from error
    inspector.count(found)
    return found


@cache
def _nothing_found(code: str, remedy: str) -> AuditFinding:
    return AuditFinding(code=code, severity="info", count=0, remedy=remedy)


def _finding(code: str, remedy: str, found: Measure, seqs: Sequence[int]) -> AuditFinding:
    if not found.count and found.severity == "info":
        return _nothing_found(code, remedy)
    finding = AuditFinding(
        code=code,
        severity=found.severity,
        count=found.count,
        share=round(found.share, 4),
        bytes=found.bytes,
        samples=tuple(_sample(key, op, found.first_reads.get(key), seqs) for key, op in found.samples[:SAMPLES]),
        remedy=remedy,
    )
    return shared(finding)


def _sample(key: str, op: int | None, read_op: int | None, seqs: Sequence[int]) -> Sample:
    shown = read_op or op
    return Sample(key=key, op=op, read_op=read_op, seq=seqs[shown - 1] if shown else None)
