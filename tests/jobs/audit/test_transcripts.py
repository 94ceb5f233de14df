"""Audits of many runs that were made elsewhere, and the old sides that `run --compare` takes."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

from harness.core.grading import trial_cache
from tests.jobs.audit.recordings import REPLAY, TASK, clean, put, record
from tests.support import outside
from tests.support.command import HARNESS, git, write_files
from tests.support.model_server import call, codex_exec, in_order
from tests.transcripts.atif import trajectory

HASH = "9f86d081884c7d659a2feaa0c55ad015"
SET = "mcp__loom__loom_memory_set"
GATE = "--fail-on-regression"


def session(*keys):
    calls = [(SET, {"memory_key": key, "value": f"A claim about {key}."}) for key in keys]
    return json.dumps(trajectory("Remember.", "Done.", calls))


def write_sessions(folder, *, good=0, bad=0):
    files = {f"good-{number}.json": session("notes/one") for number in range(good)}
    return write_files(folder, files | {f"bad-{number}.json": session(HASH) for number in range(bad)})


def test_a_folder_opens_with_each_rule_and_its_worst_run(harness):
    write_sessions("runs", good=2, bad=1)
    write_files("runs", {"worse.json": session(HASH, HASH[::-1]), "chat.json": session(), "README.md": "Runs."})
    shutil.copy("runs/bad-0.json", "runs/copy.json")
    result = harness("run", "--transcript", "runs", "--json", code=0).json
    first = result["rules"][0]
    assert (first["found"], first["checked"], first["worst_file"]) == (2, 4, "runs/worse.json")
    assert (len(result["runs"]), result["copies"], result["ignored"]) == (5, ["runs/copy.json"], ["runs/README.md"])
    title, heading, _, row = harness("run", "--transcript", "runs", code=0).out.splitlines()[:4]
    assert "4 of 4 runs pass" in title and "1 more made no memory call" in title
    assert "Worst run" in heading and "2 of 4" in row and first["code"] in row


def test_a_report_with_a_finding_ends_with_the_command_that_opens_its_run(harness):
    write_sessions("good", good=2), write_sessions("mixed", good=2, bad=1)
    assert "harness report" not in harness("run", "--transcript", "good", code=0).out
    worst = harness("run", "--transcript", "mixed", "--json", code=0).json["rules"][0]["worst_run_id"]
    last_line = harness("run", "--transcript", "mixed", code=0).out.splitlines()[-1]
    assert f"`harness report {worst}`" in last_line
    harness("report", worst, code=0)
    assert Path("out/report.html").is_file()


def test_the_result_file_is_the_printed_json_and_the_stored_grade_holds(harness):
    write_sessions("old", good=2), write_files(write_sessions("new", good=1, bad=2), {"é.json": session("né/\n")})
    printed = harness("run", "--transcript", "new", "--compare", "old", "--json", code=0).json
    text = Path(printed.pop("details")).read_text()
    assert text == json.dumps(printed | {"ts": json.loads(text)["ts"]}, indent=2, ensure_ascii=False) + "\n"
    harness("regrade", "--check", code=0)


def test_an_audit_is_the_same_when_few_of_its_runs_fit_in_memory(harness, monkeypatch):
    write_sessions("runs", good=12, bad=12)
    all_kept = harness("run", "--transcript", "runs", "--json", code=0).json
    monkeypatch.setattr(trial_cache, "_MOST_CHARACTERS", 15_000)
    assert harness("run", "--transcript", "runs", "--json", code=0).json["runs"] == all_kept["runs"]


def test_a_large_grade_is_stored_whole_and_its_findings_can_be_queried(harness):
    write_sessions("runs", good=30, bad=30)
    harness("run", "--transcript", "runs", code=0)
    harness("log", "verify", code=0)
    harness("regrade", "--check", code=0)
    with closing(sqlite3.connect("out/harness.db")) as log:
        assert log.execute("SELECT count(*) FROM findings WHERE code = 'hash_keys'").fetchall() == [(30,)]


def test_every_transcript_option_counts(harness):
    write_sessions("runs", good=1, bad=1)
    result = harness("run", "--transcript", "runs/bad-0.json", "--transcript", "runs/good-0.json", "--json").json
    assert [run["file"] for run in result["runs"]] == ["runs/bad-0.json", "runs/good-0.json"]


def test_a_transcript_that_cannot_be_read_takes_a_pass_away(harness):
    write_files(write_sessions("runs", good=2), {"cut.json": session(HASH)[:200]})
    assert harness("run", "--transcript", "runs", "--json", code=3).json["damaged"] == ["runs/cut.json"]


def test_a_rise_that_the_runs_cannot_settle_has_no_verdict(harness):
    write_sessions("old", good=2), write_sessions("few", bad=2), write_sessions("enough", bad=8)
    options = ["run", "--compare", "old", "--json"]
    harness(*options, "--transcript", "few", code=0)
    [rise] = harness(*options, GATE, "--transcript", "few", code=3).json["comparison"]["unsettled"]
    assert rise == {"code": "hash_keys", "more_runs": 1}
    assert harness(*options, GATE, "--transcript", "enough", code=1).json["comparison"]["regressions"] == ["hash_keys"]


def test_compare_last_never_takes_a_regression_for_the_norm(harness):
    assert "has no audit" in harness(*REPLAY, record(clean(3)), "--compare", "last", code=2).err
    harness(*REPLAY, record(clean(3)), code=0)
    for _ in range(2):
        result = harness(*REPLAY, record([put(HASH)]), "--compare", "last", GATE, "--json", code=1).json
        assert result["comparison"]["regressions"]


def test_a_recording_replays_with_its_old_side_in_another_log(harness):
    write_sessions("old", good=4), write_sessions("new", bad=4)
    made = harness("run", "--transcript", "new", "--compare", "old", GATE, "--record", "--json", code=1).json
    shutil.rmtree("old"), shutil.rmtree("new")
    for how in (["--runner", "replay"], ["--replay", made["recording"]]):
        again = harness("run", *how, "--db", "other.db", "--json", code=1).json
        assert again["comparison"] == made["comparison"] and again["comparison"]["regressions"]


def test_a_baseline_a_recording_and_a_revision_are_old_sides(harness):
    saved = harness("run", "--transcript", write_sessions("old", good=4), "--baseline", "--record", "--json").json
    git("init", "-b", "main"), git("add", "-f", saved["recording"]), git("commit", "-m", "Record")
    for old in (saved["baseline"], saved["recording"], "main"):
        result = harness("run", "--transcript", write_sessions("new", bad=4), "--compare", old, "--json", code=0).json
        assert result["comparison"]["regressions"], old
    assert "not a git revision" in harness("run", "--transcript", "new", "--compare", "nowhere", code=2).err


def test_a_live_audit_runs_the_old_skill_and_its_recording_goes_stale(harness):
    skill = "---\nname: notes\ndescription: Keeps notes.\n---\n"
    write_files(".", {"old/SKILL.md": f"{skill}Old.\n", "notes/SKILL.md": f"{skill}New.\n"})
    agent = f'tail -n 1 "$HARNESS_SKILL_DIR/SKILL.md" >> {Path("seen").absolute()}'
    options = ["run", "--task", TASK, "--skill", "notes"]
    live = [*options, "--agent-command", agent, "--runs", "2", "--compare", "old"]
    assert harness(*live, "--dry-run", "--json", code=0).json["planned_runs"] == 4
    assert not Path("out").exists() and not Path("seen").exists()
    harness(*live, "--record", code=1)
    assert sorted(Path("seen").read_text().split()) == ["New.", "New.", "Old.", "Old."]
    assert "comparison" in harness(*options, "--runner", "replay", "--json", code=1).json
    write_files("notes", {"SKILL.md": f"{skill}Newer.\n"})
    assert "stale" in harness(*options, "--runner", "replay", code=3).err


def test_real_sessions_in_two_folders_show_a_new_finding(harness, real_agents, model_server):
    command, *arguments = [*HARNESS, "memory", "serve", "--db", str(Path("server.db").absolute())]
    servers = json.dumps({"mcpServers": {"loom": {"command": command, "args": arguments}}})
    settings = {"command": command, "args": arguments, "required": True, "default_tools_approval_mode": "approve"}
    overrides = [f"--config=mcp_servers.loom.{name}={json.dumps(value)}" for name, value in settings.items()]
    for folder, key in (("old", "deploys/day"), ("new", HASH)):
        note = {"memory_key": key, "value": "Deploys go out on Tuesdays."}
        for _ in range(2):
            model_server.script = [call(SET, **note), "Saved."]
            outside.claude("Remember this.", "--mcp-config", servers, "--allowedTools", SET)
            model_server.script = in_order(codex_exec(SET, note), "Saved.")
            outside.codex(model_server, "Remember this.", *overrides)
        sessions = outside.move_sessions(folder)
        shutil.copy(min(sessions.iterdir()), sessions / "copy.jsonl")
        write_files(folder, {"stray.json": "{}"})
    result = harness("run", "--transcript", "new", "--compare", "old", GATE, "--json", code=1).json
    assert len(result["runs"]) == 4 and result["comparison"]["regressions"]
    harness("run", "--transcript", "old", "--compare", "new", GATE, code=0)
    shutil.rmtree("old"), shutil.rmtree("new")
    harness("regrade", "--check", code=0)
