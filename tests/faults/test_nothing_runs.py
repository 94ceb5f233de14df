"""Only a live run executes a command that came from a file."""

import pytest

from tests.soak import samples
from tests.soak.readers import AROUND, written

_TEST = "test demo --judge none --cases cases.yaml --runs 1"


@pytest.fixture
def ran(harness, tmp_path):
    """The file that each of the project's commands makes. The log and the recording are from before its last check."""
    ran = tmp_path / "ran"
    touch = f"touch {ran}"
    written(AROUND | {"harness.toml": f'agent-command = "{touch}; cat"', "demo/scripts/go.sh": touch})
    harness(*_TEST.split(), "--record")
    ran.unlink()
    checks = [{"type": "command", "value": touch}]
    written({"cases.yaml": {"test_cases": [{"id": "one", "prompt": "Notes", "assertions": checks}]}})
    return ran


@pytest.mark.parametrize("how", ["--runner replay", "--audit-only", "--case one --transcript stream.jsonl"])
def test_a_check_with_no_recorded_result_is_an_error(harness, ran, how):
    harness(*_TEST.split(), *how.split(), code=3)

    assert not ran.exists()


def test_commands_that_only_read_run_nothing(harness, ran):
    written({"demo/tests/scenarios.md": samples.SCENARIOS, "chain.yaml": samples.CHAIN})
    dry_runs = [f"{job} --dry-run" for job in (_TEST, "models demo", "chain chain.yaml --skills .")]
    for command in ["lint demo", "regrade", "report", "log import demo/tests/recording.jsonl", *dry_runs]:
        harness(*command.split(), code=0)

    assert not ran.exists()
    harness(*_TEST.split(), code=0)
    assert ran.exists()
