"""Skill Ledger: log every run of an agent skill, and grade it from the log alone.

The names in `__all__` are the Python API, and all else is private. Each loads on first use, so that a command pays for
none of them.
"""

from importlib import import_module
from typing import TYPE_CHECKING

_MODULES = {
    "api": ("open_log", "LogReader", "Result", "Change"),
    "errors": ("HarnessError",),
    "grading.trial": ("Trial", "ToolCall"),
    "reports.document": ("Outcome",),
    "specs.cases.assertions": ("Assertion",),
    "grading.checks.result": ("Decision",),
    "grading.audit.subject": ("Auditor", "Subject", "Measure", "measure"),
}

__all__ = [
    "Assertion",
    "Auditor",
    "Change",
    "Decision",
    "HarnessError",
    "LogReader",
    "Measure",
    "Outcome",
    "Result",
    "Subject",
    "ToolCall",
    "Trial",
    "measure",
    "open_log",
]

if TYPE_CHECKING:
    from harness.api import Change, LogReader, Result, open_log
    from harness.errors import HarnessError
    from harness.grading.audit.subject import Auditor, Measure, Subject, measure
    from harness.grading.checks.result import Decision
    from harness.grading.trial import ToolCall, Trial
    from harness.reports.document import Outcome
    from harness.specs.cases.assertions import Assertion
else:

    def __getattr__(name):
        for module, names in _MODULES.items():
            if name in names:
                return getattr(import_module(f"harness.{module}"), name)
        raise AttributeError(f"module 'harness' has no attribute {name!r}")

    def __dir__():
        return __all__
