import os
from pathlib import Path

import pytest

from harness.core.log.events import Graded, JobStarted, RunFinished, TrialCited, TrialStarted
from harness.core.log.snapshot import File, Snapshot
from harness.core.log.store import Log
from tests.transcripts import codex
from tests.transcripts.claude import reply, result_of, session, use, user
from tests.transcripts.files import imported, listed, read, write

KEY = "ghp" + "_" + "b2" * 18
SKILL = Snapshot("greet", {"SKILL.md": File(b"Say hello.\n"), "bin/run.sh": File(b"echo hi\n", executable=True)})


@pytest.fixture
def log():
    with Log(Path("out/harness.db"), write=True) as opened:
        yield opened


def trial(log, *events):
    return log.start(TrialStarted(runner="command"), *events, RunFinished(status="completed"))


def job(log, trial_id, verdict):
    cited = TrialCited(place="a", key=trial_id, hash=log.head(trial_id).hash)
    graded = Graded(grader="test", version=1, release="0.1.0", verdict=verdict, grade={})
    return log.start(JobStarted(grader="test", key="k", plan={}), cited, graded, RunFinished(status="completed"))


def test_a_trial_is_listed_with_the_verdict_of_the_newest_job_that_graded_it(harness, log):
    graded = trial(log)
    jobs = [job(log, graded, "pass"), job(log, graded, "fail")]
    unfinished = log.start(TrialStarted(runner="manual"))
    runs = harness("log", "list", "--json", code=0).json["runs"]
    assert [(run["run_id"], run["status"], run["job_verdict"], run["job_id"]) for run in runs] == [
        (unfinished, "open", None, None),
        (graded, "completed", "fail", jobs[1]),
    ]
    assert listed(harness, "--jobs") == jobs[::-1]
    assert listed(harness, "--all") == [unfinished, *jobs[::-1], graded]


def test_a_list_says_when_there_are_more(harness, log):
    with log.transaction():
        run_ids = [trial(log) for _ in range(230)][::-1]
    page = harness("log", "list", code=0)
    assert [run_id in page.out for run_id in run_ids[24:26]] == [True, False]
    assert "There are more" in page.err
    assert listed(harness) == run_ids
    assert [harness("log", "list", "--json", "--limit", limit).json["more"] for limit in (229, 230)] == [True, False]


def test_a_timeline_shows_what_happened_as_plain_text(harness):
    steps = [
        reply("m1", use("c", "Skill", skill="kit:greet")),
        result_of("c", "Launching"),
        reply("m2", use("d", "Write")),
    ]
    denied = result_of("d", "Permission to use Write has been denied", True)
    read(harness, session(user("Greet [bold]me[/bold]."), *steps, denied, reply("m3", "Hello\x1b[2J")))
    shown = harness("log", "show", "last", "--markdown", "trial.md", code=0).out
    for part in (
        "Greet [bold]me[/bold].",
        "Skills that fired: greet",
        "Write denied",
        "Hello\\x1b[2J",
        "30 in, 60 out",
        "$0.00",
    ):
        assert part in shown
    assert "Write denied" in Path("trial.md").read_text()
    events = harness("log", "show", "last", "--events", "--json", code=0).json["events"]
    assert (events[0]["type"], events[-1]["payload"]["status"]) == ("trial.started", "completed")


def test_a_job_is_shown_as_its_report(harness):
    write("greet/SKILL.md", "---\nname: greet\ndescription: Greets. Use when someone arrives.\n---\nSay hello.\n")
    write(
        "greet/evals/evals.json",
        {"evals": [{"id": 1, "prompt": "Hi", "assertions": [{"type": "contains", "value": "Bye"}]}]},
    )
    ran = harness("test", "greet", "--agent-command", "cat", "--judge", "none", "--json", code=1).json
    shown = harness("log", "show", ran["job_id"], "--json", code=0).json
    assert (shown["verdict"], shown["cases"], shown["status"]) == ("fail", ran["cases"], "completed")
    assert "FAIL" in harness("log", "show", ran["job_id"], code=0).out
    harness("log", "checkout", "last", "copy", code=0)
    assert Path("copy/SKILL.md").read_text() == Path("greet/SKILL.md").read_text()


def test_sessions_are_listed_newest_first_without_subagents(harness, monkeypatch):
    monkeypatch.setenv("HOME", str(Path("home").absolute()))
    older = write("home/.claude/projects/-srv-shop/s.jsonl", session(user(f"Use {KEY}"), reply("m", "No.")))
    write("home/.claude/projects/-srv-shop/empty.jsonl", [{"type": "summary"}])
    write("home/.codex/sessions/2026/03/01/rollout-a.jsonl", [codex.meta(), codex.says("user", "Post it.")])
    write("home/.codex/sessions/2026/03/01/rollout-b.jsonl", [codex.meta("child", parent_thread_id="t")])
    os.utime(older, (86400, 86400))
    assert KEY not in harness("log", "sessions", code=0).out
    run_id = imported(harness, older)["run_id"]
    found = harness("log", "sessions", "--json", code=0).json["sessions"]
    assert [(one["program"], one["project"], one["run_id"]) for one in found] == [
        ("codex", "/srv/blog", None),
        ("claude-code", "/srv/shop", run_id),
    ]
    assert (found[0]["prompt"], found[1]["updated"]) == ("Post it.", "1970-01-02T00:00:00Z")
    assert harness("log", "sessions", "--project", "Shop", "--json", code=0).json["sessions"] == found[1:]


def test_with_no_session_it_says_where_it_looked(harness):
    assert "elsewhere" in harness("log", "sessions", env={"CODEX_HOME": "elsewhere"}, code=0).out


def test_a_skill_is_checked_out_by_run_or_by_digest(harness, log):
    run_id = trial(log, log.put_snapshot(SKILL, "skill"))
    for name in (run_id, SKILL.digest[:8]):
        assert harness("log", "checkout", name, name, "--json", code=0).json["digest"] == SKILL.digest
        assert Path(name, "SKILL.md").read_text() == "Say hello.\n"
        assert os.access(Path(name, "bin/run.sh"), os.X_OK)
    assert "--force" in harness("log", "checkout", run_id, run_id, code=2).err
    assert "holds no workspace" in harness("log", "checkout", run_id, "new", "--workspace", code=2).err
    assert "holds no skill" in harness("log", "checkout", trial(log), "new", code=2).err


def test_a_workspace_is_checked_out_as_the_agent_left_it(harness, log):
    given = log.put_snapshot(Snapshot(files={"kept": File(b"1"), "gone": File(b"2")}), "input")
    run_id = trial(log, given, log.put_snapshot(Snapshot(files={"made": File(b"3")}), "output", ["gone"]))
    harness("log", "checkout", run_id, "left", "--workspace", code=0)
    assert sorted(path.name for path in Path("left").iterdir()) == ["kept", "made"]


def test_a_marker_is_announced_and_never_replaces_the_secret(harness, log):
    run_id = trial(log, log.put_snapshot(SKILL.with_files({"token.txt": File(KEY.encode())}), "skill"))
    assert "token.txt has a marker" in harness("log", "checkout", run_id, "copy", code=0).err
    write("copy/token.txt", KEY)
    assert "own copy was kept" in harness("log", "checkout", run_id, "copy", "--force", code=0).err
    assert Path("copy/token.txt").read_text() == KEY


def job_of_trials(log, number):
    trials = [log.start(TrialStarted(runner="manual"), RunFinished(status="completed")) for _ in range(number)]
    cited = (TrialCited(place=trial, key=trial, hash=log.read(trial).head) for trial in trials)
    return log.start(JobStarted(grader="test", key="k", plan={}), *cited)


@pytest.mark.parametrize("trials", [1, 2])
def test_an_export_of_a_trial_says_how_to_get_its_job_if_that_is_left_out(harness, log, trials):
    job = job_of_trials(log, trials)
    said = harness("log", "export", "last", "-o", "one.jsonl", code=0).err
    assert (f"harness log export {job}" in said) == (trials > 1)
    assert harness("log", "export", job, "-o", "all.jsonl", code=0).err == f"Wrote {trials + 1} runs to all.jsonl.\n"


def test_a_shown_trial_ends_with_the_commands_for_its_job_and_its_page(harness, log):
    job = job_of_trials(log, 1)
    [trial] = listed(harness)
    commands = [line.partition(": ")[2] for line in harness("log", "show", "last", code=0).err.splitlines()]
    assert commands == [f"harness log show {job}", f"harness report {trial}"]
    assert harness("log", "show", "last", "--json", code=0).err == ""
