"""Reads a user's list of assertions."""

from pathlib import PurePath
from typing import Any

from harness.specs.cases.assertions import BUILT_IN
from harness.specs.cases.model import Check
from harness.specs.validate import validated


def make_check(type: str, **args: Any) -> Check:
    assertion = validated(BUILT_IN[type], args, None)
    return Check(type=type, args=args, text=assertion.describe(), scored=type != "skill_fired")


def read_checks(written: Any, source: str | PurePath | None) -> tuple[Check, ...]:
    return tuple(
        make_check("judge", value=item) if isinstance(item, str) else make_check(**item) for item in written or ()
    )
