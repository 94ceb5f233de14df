"""`setup_command`, `HARNESS_CASES_DIR` and `--audit-only --execute`."""

from pathlib import Path

import pytest

from tests.agents.scripting import ONCE, events, write_skill

AGENT = ("--judge", "none", "--json", "--agent-command")
AUDIT = ("test", "demo", "--audit-only", "--judge", "none")


def command(text):
    return {"type": "command", "value": text}


def test_setup_runs_once_for_equal_inputs_and_each_trial_gets_its_own_copy(harness):
    count = Path("count").absolute()
    build = "git init -q . && mkdir node_modules && echo first > node_modules/log"
    anchored = (
        'printf "#!/bin/sh\\ncat $PWD/node_modules/log" > tool && chmod +x tool && ln -s "$PWD/node_modules" link'
    )
    suite = {"setup_command": f"echo >> {count}\n{build}\n{anchored}"}
    write_skill({"type": "contains", "value": "[first second]"}, command("git status"), suite=suite)
    ran = harness("test", "demo", "--ab", "--runs", 3, *AGENT, "echo second >> link/log; echo [$(./tool)]")
    assert ran.json["cases"][0]["status"] == "PASS"
    assert (ran.json["agent_runs"], count.read_text()) == (6, "\n")
    assert all("files" not in stored for stored in events("snapshot.stored") if stored.get("role") == "output")
    assert "the set-up command of count" in ran.err


def test_a_cases_own_setup_follows_the_suites(harness):
    write_skill(
        {"type": "contains", "value": "a b"}, suite={"setup_command": "echo a > f"}, setup_command="echo b >> f"
    )
    harness("test", "demo", "--runs", 1, *AGENT, "echo $(cat f)", code=0)


def test_a_failed_setup_is_an_error_and_starts_no_agent(harness):
    marker, count = Path("started").absolute(), Path("count").absolute()
    write_skill(suite={"setup_command": f"echo >> {count}; echo no such package; exit 7"}, setup_command="true")
    ran = harness("test", "demo", *AGENT, f"touch {marker}", code=3)
    assert ran.json["cases"][0]["status"] == "ERROR"
    assert "status 7: no such package" in ran.out
    assert (marker.exists(), count.read_text()) == (False, "\n")


def test_an_edited_check_script_runs_again_only_under_execute(harness):
    starts = Path("starts").absolute()
    files = {"tests/check.sh": '. "$HARNESS_CASES_DIR/wanted.sh"; grep -qx $n out', "tests/wanted.sh": "n=3"}
    files |= {"tests/build.sh": "mkdir node_modules; touch node_modules/left-pad gone; echo $PWD > where"}
    checks = [command('sh "$HARNESS_CASES_DIR/check.sh"')]
    setup = {"setup_command": 'sh "$HARNESS_CASES_DIR/build.sh"'}
    write_skill(*checks, files=files, **setup)
    harness("test", "demo", *ONCE, "--agent-command", f"echo >> {starts}; echo 3 > out; rm gone", code=0)
    harness(*AUDIT, code=0)

    write_skill(*checks, command("test -e node_modules/left-pad -a ! -e gone -a $(cat where) = $PWD"), **setup)
    assert "--execute" in harness(*AUDIT, code=3).out
    harness(*AUDIT, "--execute", code=0)
    harness(*AUDIT, code=0)

    Path("demo/tests/wanted.sh").write_text("n=4")
    harness(*AUDIT, code=3)
    harness(*AUDIT, "--execute", code=1)
    Path("demo/tests/build.sh").write_text("true")
    assert "stale" in harness(*AUDIT, "--execute", code=3).out
    assert starts.read_text() == "\n"
    harness("regrade", "--check", code=0)


def test_execute_needs_recorded_runs(harness):
    write_skill()
    assert "--runner replay" in harness("test", "demo", "--execute", code=2).err


def test_trials_on_a_large_fixture_do_not_share_their_files(harness):
    files = {f"tests/big/{number}.txt": "x" for number in range(300)}
    write_skill({"type": "contains", "value": "300 xy."}, files=files, inputs=["big"])
    harness("test", "demo", "-j", 1, *AGENT, "printf y >> big/7.txt; echo $(ls big | wc -l) $(cat big/7.txt).", code=0)
    outputs = [[*stored["files"]] for stored in events("snapshot.stored") if stored.get("role") == "output"]
    assert outputs == [["big/7.txt"]] * 3


@pytest.mark.parametrize(
    ("setup", "agent", "check"),
    [
        ("true", "mkdir -p made/empty", "test -d made/empty"),
        ("mkdir -p a/b; touch a/b/file", "rm -r a", "test ! -e a"),
        ("mkdir -p a/b; touch a/b/file", "rm a/b/file", "test -d a/b"),
        ("mkdir a; touch a/file", "rm -r a; touch a", "test -f a"),
        ("mkdir node_modules; touch node_modules/file .env", "rm -r node_modules .env", 'test -z "$(ls -A)"'),
    ],
)
def test_a_new_check_finds_the_folders_as_the_agent_left_them(harness, setup, agent, check):
    write_skill(setup_command=setup)
    harness("test", "demo", *ONCE, "--agent-command", f"{agent}; echo Done", code=0)
    write_skill(command(check), setup_command=setup)
    harness(*AUDIT, "--execute", code=0)


def test_a_new_check_that_cannot_start_is_an_error(harness):
    write_skill()
    harness("test", "demo", *ONCE, "--agent-command", "echo Done", code=0)
    write_skill(command('rmdir "$PWD"'), command("true"))
    assert harness(*AUDIT, "--execute", "--json", code=3).json["cases"][0]["status"] == "ERROR"
