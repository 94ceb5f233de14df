"""The pytest plugin: each case of a skill is a test.

pytest loads this in every run wherever the package is installed. So it imports nothing of `harness`, a name that a
project may well have for a module of its own, and asks the `harness` command for all that it needs.
"""

import json
import subprocess
import sys
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pytest

_OPTION = "--skill-ledger"
_NO_CASES = "has no cases: there is no"


def pytest_addoption(parser: "pytest.Parser") -> None:
    parser.getgroup("skill-ledger").addoption(
        _OPTION,
        choices=("replay", "live"),
        help="Test every skill that has cases, from its recording or with a live agent. "
        "By default, only skills that are named or have a recording are tested, by replay.",
    )


def pytest_collect_file(file_path: Path, parent: "pytest.Collector") -> "Skill | None":
    if file_path.name != "SKILL.md":
        return None
    config, folder = parent.config, file_path.parent
    is_named = config.args_source == config.ArgsSource.ARGS and any(map(parent.session.isinitpath, (file_path, folder)))
    if is_named or config.getoption(_OPTION) or (folder / "tests" / "recording.jsonl").is_file():
        return Skill.from_parent(parent, path=file_path)
    return None


@pytest.hookimpl(tryfirst=True)
def pytest_report_teststatus(report: "pytest.TestReport") -> tuple[str, str, str] | None:
    stale = report.failed and ("skill_ledger", "stale") in getattr(report, "user_properties", ())
    return ("error", "E", "STALE") if stale else None


class Skill(pytest.File):
    def collect(self) -> Iterator["Case"]:
        planned = self._harness_test("--dry-run")
        if isinstance(planned, dict):
            yield from (Case.from_parent(self, name=case["id"]) for case in planned["cases"])
        elif _NO_CASES not in planned:
            raise self.CollectError(planned)

    @property
    def _is_live(self) -> bool:
        return bool(self.config.getoption(_OPTION) == "live")

    def result_for(self, case_id: str) -> dict[str, Any] | str:
        """One job serves all the cases, but a pytest-xdist worker can't know which will be its own to pay for."""
        if self._is_live and hasattr(self.config, "workerinput"):
            return self._harness_test(f"--case={case_id}")
        return self._result

    @cached_property
    def _result(self) -> dict[str, Any] | str:
        return self._harness_test(*(f"--case={item.name}" for item in self.session.items if item.parent is self))

    def _harness_test(self, *options: str) -> dict[str, Any] | str:
        """What `harness test --json` prints, or else its message. A replay leaves no file behind."""
        with TemporaryDirectory() as scratch:
            replay = [] if self._is_live else ["--runner=replay", f"--db={scratch}/log.db", f"--out-dir={scratch}"]
            done = subprocess.run(
                [sys.executable, "-P", "-m", "harness", "test", str(self.path.parent), "--json", *replay, *options],
                cwd=self.config.invocation_params.dir,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                encoding="utf-8",
                errors="replace",
            )
        return json.loads(done.stdout) if done.stdout else done.stderr.strip()


class Case(pytest.Item):
    """A case with no verdict ends in its setup, which is how pytest tells an error from a failure."""

    parent: Skill

    def setup(self) -> None:
        result = self.parent.result_for(self.name)
        if isinstance(result, str):
            pytest.fail(result, pytrace=False)
        case = next(case for case in result["cases"] if case["id"] == self.name)
        self._tally = case.get("with_skill") or case["after"]
        lacking = {run["lacking"] for run in self._tally["runs"]}
        if self._tally["verdict"] != "fail" and (self._tally["verdict"] == "error" or lacking & {"stale", "unrun"}):
            self.user_properties.append(("skill_ledger", "stale" if "stale" in lacking else "error"))
            pytest.fail(self._reasons("error"), pytrace=False)

    def runtest(self) -> None:
        if self._tally["verdict"] == "fail":
            counts = f"{self._tally['passed']} of {self._tally['sound']} runs passed"
            pytest.fail(f"{counts}: {self._reasons('fail')}", pytrace=False)

    def _reasons(self, verdict: str) -> str:
        reasons = dict.fromkeys(run["reason"] for run in self._tally["runs"] if run["verdict"] == verdict)
        # A reason may quote an agent, and pytest would hand its control characters to the terminal.
        return "\n".join("".join(c if c.isprintable() else ascii(c)[1:-1] for c in reason) for reason in reasons)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, f"{self.path.parent.name}: {self.name}"
