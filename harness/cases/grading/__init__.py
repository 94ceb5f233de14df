"""Checks on one trial: its reply, its files, commands run among them, its tool calls, and a judge's verdicts."""

from harness.cases.grading.result import CheckResult, Decision
from harness.cases.grading.run import run_checks

__all__ = ["CheckResult", "Decision", "run_checks"]
