"""Checks on one trial."""

from harness.grading.checks.result import CheckResult

__all__ = ["CheckResult"]
