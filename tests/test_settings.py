import subprocess
from pathlib import Path

import pytest

from tests.support.command import HARNESS, write_files
from tests.support.logs import SRE


@pytest.mark.parametrize(
    "files",
    [
        {"harness.toml": 'db = "runs/log.db"\n[run]\nrunner = "replay"\n'},
        {
            "harness.toml": '\ufeffDB = "runs/log.db"\r\n\r\n[Run]\r\nrunner = "replay"\r\nfail_on_regression = false\r\n'
        },
        {
            "pyproject.toml": '[tool.harness]\ndb = "runs/log.db"\nmin-score = 80\n[tool.harness.run]\nrunner = "replay"\n'
        },
    ],
)
def test_a_file_gives_defaults_with_paths_from_its_own_folder(harness, files, monkeypatch):
    root = write_files(Path.cwd(), {**files, "inner/keep": ""})
    monkeypatch.chdir("inner")
    harness("run", "--task", "sre_alert_investigation", "--replay", "good_agent", code=0)
    assert (root / "runs/log.db").exists()
    assert len(harness("log", "list", "--json").json["runs"]) == 1


def test_the_command_line_and_the_environment_go_first(harness):
    write_files(".", {"harness.toml": 'db = "file.db"'})
    harness(*SRE, "good_agent", env={"HARNESS_DB": "env.db"})
    harness(*SRE, "good_agent", "--db", "flag.db", env={"HARNESS_DB": "env.db"})
    assert sorted(path.name for path in Path().glob("*.db")) == ["env.db", "flag.db"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("max-cots = 1", "Did you mean `max-cost`?"),
        ("[rnu]\nruns = 1", "`rnu` is no command"),
        ("[run]\nmin-score = 1", "no option of `run`"),
        ('runs = "many"', "`runs`: 'many' is not a valid integer"),
        ("runs = [1, 2]", "takes one value"),
        ("runs = ", "line 1"),
    ],
)
def test_a_mistake_names_the_file_and_the_cause(harness, text, message):
    write_files(".", {"harness.toml": text + "\n"})
    error = harness(*SRE, "good_agent", code=2).err
    assert "harness.toml" in error
    assert message in error


def test_bash_completes_commands_and_options(harness):
    script = harness("completion", "bash", code=0).out
    write_files(".", {"bin/harness": f'#!/bin/sh\nexec {" ".join(HARNESS)} "$@"\n'})
    Path("bin/harness").chmod(0o755)
    ask = 'PATH=$PWD/bin:$PATH; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _harness_completion harness; echo $COMPREPLY'
    for words, completed in [(["reg"], "regrade"), (["regrade", "--ch"], "--check")]:
        done = subprocess.run(
            ["bash", "-c", f"{script}\n{ask}", "-", "harness", *words], capture_output=True, text=True
        )
        assert done.stdout.strip() == completed
