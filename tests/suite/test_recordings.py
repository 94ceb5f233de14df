"""CI with no key: committed recordings, and the skills that a branch touched."""

import shlex
from pathlib import Path

import pytest

from tests.jobs.test.support import (
    agent,
    all_right,
    case,
    commit_all,
    starts,
    statuses,
    write_answers,
    write_cases,
    write_skill,
)
from tests.support.command import git, write_files

REPLAY = ["--runner", "replay"]


@pytest.mark.parametrize(
    "mode", [[], ["--ab"], ["--against", "main"], ["--compare", "last"], ["--compare", "last", "--max-runs", 4]]
)
def test_a_fresh_clone_comes_to_the_same_decision(harness, monkeypatch, mode):
    write_skill(all_right(2))
    harness("test", "demo", *agent(), "--runs", 2, code=0)
    commit_all()
    write_answers({"q0": "right", "q1": "wrong"})
    live = harness("test", "demo", *agent(), *mode, "--runs", 2, "--record", "--json", code=1).json
    commit_all()
    git("clone", "-c", "core.autocrlf=true", ".", "clone")
    started = starts()
    with monkeypatch.context() as patch:
        patch.chdir("clone")
        assert b"\r\n" in Path("demo/SKILL.md").read_bytes()
        replayed = harness("test", "demo", *REPLAY, "--json", code=1).json
        harness("regrade", "--check", code=0)
    assert all(replayed.get(name) == live.get(name) for name in ("cases", "mode", "ab", "gate"))
    assert replayed["agent_runs"] == 0 and starts() == started


def test_after_an_edit_to_one_of_two_skills_only_that_one_is_stale(harness):
    for folder in ("skills/one", "skills/two"):
        write_skill(all_right(1), folder)
    harness("test", "skills/one", "skills/two", *agent(), "--runs", 1, "--record", code=0)
    commit_all()
    assert harness("test", "--changed-since=main", *REPLAY, "--markdown=pr.md", "--json", code=0).json["jobs"] == []
    assert "No skill changed" in Path("pr.md").read_text()

    write_answers({"q0": "right", "more": "words"}, "skills/two")
    both = harness("test", "skills/one", "skills/two", *REPLAY, "--json", code=3).json
    assert [(job["skill"], job["stale"]) for job in both["jobs"]] == [("one", False), ("two", True)]
    changed = harness("test", "--changed-since", "main", *REPLAY, "--json", code=3).json
    assert changed["cases"] == [{"skill": "two", "id": "q0", "status": "ERROR"}]
    harness("test", "skills/one", "--changed-since", "main", *REPLAY, code=0)

    harness(*shlex.split(changed["jobs"][0]["recommendation"].split("`")[1])[1:], code=0)
    harness("test", "--changed-since", "main", *REPLAY, code=0)


def test_a_changed_skill_with_no_cases_or_no_recording_gets_no_verdict(harness):
    write_files(".", {"README.md": "Skills"})
    commit_all()
    write_answers({}, "bare")
    write_skill(all_right(1), "unrecorded")
    write_answers({}, "unrecorded/tests/fixture")
    jobs = harness("test", "--changed-since", "main", *REPLAY, "--json", code=3).json["jobs"]
    assert [(job["skill"], job["verdict"]) for job in jobs] == [("bare", "error"), ("unrecorded", "error")]
    assert "harness init" in jobs[0]["recommendation"] and "has no recording" in jobs[1]["recommendation"]
    alone = harness("test", "unrecorded", *REPLAY, code=3).out
    assert "there is no recording to replay" in alone and "--record" in alone and "stale" not in alone


@pytest.fixture
def recorded(harness):
    write_answers(all_right(2))
    write_files("demo", {"tests/in.txt": "one\ntwo\n"})
    write_cases([case("q0", files=["in.txt"]), case("q1")])
    harness("test", "demo", *agent(), "--runs", 1, "--record", "--baseline", code=0)
    return Path("demo/tests/recording.jsonl")


def test_what_makes_a_case_stale(harness, recorded):
    write_files("demo", {"tests/in.txt": "one\r\ntwo\r\n"})
    write_cases([case("q1", {"type": "contains", "value": "other"}), case("q0", files=["in.txt"])])
    assert statuses(harness("test", "demo", *REPLAY, "--json", code=1).json) == {"q0": "PASS", "q1": "FAIL"}
    write_files("demo", {"tests/in.txt": "three\n"})
    write_cases([case("q0", files=["in.txt"]), case("q1")])
    assert "the recorded runs are stale in q0" in harness("test", "demo", *REPLAY, code=3).out


def test_one_recorded_run_is_one_sample(harness, recorded):
    result = harness("test", "demo", *REPLAY, "--runs", 3, "--json", code=3).json
    assert result["stale"] and result["cases"][0]["with_skill"]["sound"] == 1


def test_a_recording_can_be_compared_with_a_baseline(harness, recorded):
    against_baseline = [*REPLAY, "--compare", "out/skill_test_demo_baseline.json", "--db", "ci.db", "--json"]
    harness("test", "demo", *against_baseline, code=0)
    write_answers({"q0": "right", "q1": "wrong"})
    harness("test", "demo", *agent(), "--runs", 1, "--record", code=1)
    assert statuses(harness("test", "demo", *against_baseline, code=1).json) == {"q0": "PASS", "q1": "REGRESSION"}


def test_a_test_with_no_sound_run_keeps_the_recording(harness, recorded):
    before = recorded.read_bytes()
    assert "kept as it was" in harness("test", "demo", "--agent-command=false", "--judge=none", "--record", code=3).err
    assert recorded.read_bytes() == before


def test_an_edited_recording_is_refused(harness, recorded):
    Path("other.jsonl").write_text(recorded.read_text().replace("answer right", "answer wrong"))
    assert "was edited" in harness("test", "demo", "--replay", "other.jsonl", "--db", "ci.db", code=2).err


@pytest.mark.parametrize("baseline", ["last", "demo/tests/recording.jsonl"])
def test_a_replay_that_repeats_the_recorded_compare_option_keeps_the_regression(harness, recorded, baseline):
    write_answers({"q0": "right", "q1": "wrong"})
    harness("test", "demo", *agent(), "--compare", baseline, "--runs", 1, "--record", code=1)
    for _ in range(2):
        result = harness("test", "demo", *REPLAY, "--compare", baseline, "--db", "ci.db", "--json", code=1).json
        assert statuses(result) == {"q0": "PASS", "q1": "REGRESSION"} and result["cases"][1]["confirmed"]


def test_the_command_that_records_again_keeps_the_agents_tools_and_limits(harness, monkeypatch):
    write_skill(all_right(1))
    monkeypatch.setenv("REGION", "north")
    options = ["--allow-tools", "Bash(git *),WebFetch", "--max-turns", 5, "--timeout", 90]
    harness("test", "demo", *agent(), *options, "--env", "REGION", "--record", code=0)
    write_answers({"q0": "right", "q1": "right"})
    advice = harness("test", "demo", *REPLAY, "--json", code=3).json["recommendation"]
    assert "Add the --env that the runs were made with." in advice
    harness(*shlex.split(advice.split("`")[1])[1:], "--env", "REGION", code=0)
    harness("test", "demo", *REPLAY, *options, code=0)
