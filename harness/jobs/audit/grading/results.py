"""What an audit says. It names keys and never values, and holds nothing that differs between two replays."""

from collections.abc import Iterable
from functools import cache, lru_cache, partial
from typing import Any, Literal, TypeVar

from pydantic import Field, computed_field

from harness.core.log.events import Frozen, Verdict
from harness.jobs.audit.spec.thresholds import Count

Severity = Literal["info", "warning", "critical"]
RANK: dict[Severity | None, int] = {None: 0, "info": 0, "warning": 1, "critical": 2}
"""Orders the severities. None stands for a rule that was not checked."""
SAMPLES = 5


class Sample(Frozen):
    key: str
    op: int | None = None
    """The number of the operation that wrote the key. It is None if this run did not write it."""
    read_op: int | None = Field(default=None, exclude=True)
    """For a finding about reads: the operation that first read it, which a report shows in place of the write."""
    seq: int | None = Field(default=None, exclude=True)
    """The event for a report to link. It differs between a run and its replay, so it is not recorded."""


class Level(Frozen):
    """The part of a finding that runs are compared by."""

    code: str
    severity: Severity
    count: Count


class AuditFinding(Level):
    share: float = 0.0
    bytes: int = 0
    samples: tuple[Sample, ...] = ()
    remedy: str = ""


class Shape(Frozen):
    rows: Count | None = None
    readable_key_share: float | None = None
    plain_text_value_share: float | None = None
    documents: Count | None = None
    records: Count | None = None
    working_memory_blocks: Count | None = None

    @computed_field  # type: ignore[prop-decorator]
    @property
    def skipped(self) -> list[str]:
        return [name for name in COUNTERS if getattr(self, name) is None]


COUNTERS = tuple(Shape.model_fields)


class Refusal(Frozen):
    op: str
    reason: str
    count: int


class AuditSummary(Frozen):
    """The part of an audit that runs are compared by."""

    findings: tuple[Level, ...]
    shape: Shape


class Audit(Frozen):
    verdict: Verdict
    findings: tuple[AuditFinding, ...] = ()
    shape: Shape = Field(default_factory=Shape)
    error: str | None = None
    """Why there is no verdict, if there is none."""
    skipped: dict[str, str] = Field(default_factory=dict)
    """The rules and counters that could not be checked, each with the reason."""
    missed: dict[str, float] = Field(default_factory=dict)
    """The brief's minimums that the run did not reach."""
    operations: int = 0
    operation_seqs: tuple[int, ...] = Field(default=(), exclude=True)
    """Each operation's event, by which a page numbers the run's steps as the findings do."""
    refused: tuple[Refusal, ...] = ()
    no_memory_call: bool = False
    """Whether the run is known, from a whole transcript, to have left memory alone."""


_Part = TypeVar("_Part", AuditFinding, Shape)


@lru_cache(maxsize=1024)
def _first_equal(part: Any) -> Any:
    return part


def shared(part: _Part) -> _Part:
    """Give one object for equal parts of audits. Each takes a kilobyte or more, and many recur from run to run."""
    first: _Part = _first_equal(part)
    return first


def audits_as_data(audits: Iterable[Audit]) -> list[dict[str, Any]]:
    """Dump each audit as JSON values. Most findings are the same in every run, and equal ones share one dump."""
    dump = cache(partial(AuditFinding.model_dump, mode="json"))
    return [
        {"verdict": audit.verdict, "findings": [*map(dump, audit.findings)]}
        | audit.model_dump(mode="json", exclude={"findings"})
        for audit in audits
    ]
