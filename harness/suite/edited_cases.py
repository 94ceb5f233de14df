"""Says how today's cases differ from the old side's, since removing or weakening a case can hide a fall."""

from collections.abc import Iterable, Iterator, Sequence

from harness.cases.model import Case, Check
from harness.core.text.safe import excerpt


def edited_cases(then: Iterable[Case], now: Sequence[Case]) -> dict[str, str]:
    """Say what changed in each case, by id. A check that was only added can hide nothing, and is not named."""
    old = {case.id: case for case in then}
    edits = {case.id: [*_edits(old[case.id], case)] for case in now if case.id in old}
    return {case_id: "; ".join(found) for case_id, found in edits.items() if found}


def _edits(old: Case, new: Case) -> Iterator[str]:
    gone, added = _lacking(old.checks, new.checks), _lacking(new.checks, old.checks)
    if gone and added:
        yield f"the check {_named(gone)} was changed to {_named(added)}"
    elif gone:
        yield f"the check {_named(gone)} was removed"
    for name, floor in old.floors.items():
        if new.floors.get(name, 0) < floor:
            yield f"its floor for {name} was lowered from {floor:g}"
    if old.prompt.split() != new.prompt.split():
        yield "its prompt was changed"
    if old.conversation.key_parts != new.conversation.key_parts:
        yield "its conversation was changed"
    if (old.prepare or "").split() != (new.prepare or "").split():
        yield "its set-up command was changed"


def _lacking(checks: Sequence[Check], others: Sequence[Check]) -> list[Check]:
    """The checks that ask something which none of the others does. Their wording for a report does not count."""
    asked = [(check.type, check.args, check.turn) for check in others]
    return [check for check in checks if (check.type, check.args, check.turn) not in asked]


def _named(checks: Sequence[Check]) -> str:
    return " and ".join(f"`{excerpt(check.text, 100)}`" for check in checks)
