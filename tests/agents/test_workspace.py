"""What a command agent is given, and what is recorded of its work."""

import json
from pathlib import Path

import pytest

from harness.core.errors import BadInput
from harness.core.log.store import Log
from tests.agents.plans import GREET, SKILL, is_alive, plans, request, snapshot
from tests.support.command import write_files
from tests.support.logs import DB, everything_stored

TOKEN = "ghp_" + "a1B2" * 9


def test_the_agent_gets_the_prompt_the_files_the_skill_and_the_model(run):
    command = 'cat - in.txt; echo "$HARNESS_MODEL"; cat "${HARNESS_SKILL_DIR:-/none}/words.txt" || echo no skill'
    files = snapshot({"in.txt": "input\n"})

    done = run(
        request("a", "hi\n", files=files, skill=SKILL), request("b", "hi\n", files=files), command=command, model="m"
    )

    assert [trial.final_output for trial in done.results] == ["hi\ninput\nm\ncroeso", "hi\ninput\nm\nno skill"]
    assert (done.first.skill.digest, done.first.started.skill) == (SKILL.digest, "greet")
    assert done.first.cost_usd is None


def test_a_long_prompt_reaches_an_agent_that_writes_as_it_reads_and_is_no_fault_if_unread(run):
    prompt = "é" * 500_000

    assert run(request(prompt=prompt), command="cat").first.final_output == prompt
    assert run(request(prompt=prompt), command="echo unread").first.final_output == "unread"


def test_changes_are_recorded_and_untouched_files_are_not(run):
    files = snapshot({"same.txt": "a", "edited.txt": "a", "gone/x.txt": "a", "touched.txt": "a"})
    command = """printf b > edited.txt; rm -r gone; touch touched.txt; mkdir -p dist node_modules/x
    echo new > dist/n.txt
    mkdir .git; echo dist > .gitignore; mkfifo pipe; ln -s /etc/passwd out; echo A=1 > .env"""

    trial = run(request(files=files), command=command).first

    assert sorted(trial.outputs.files) == [".gitignore", "dist/n.txt", "edited.txt"]
    assert sorted(trial.outputs.omitted) == [".env", ".git", "node_modules", "out", "pipe"]
    assert sorted(trial.workspace.files) == [".gitignore", "dist/n.txt", "edited.txt", "same.txt", "touched.txt"]


def test_what_the_preparation_makes_is_input_and_its_failure_is_an_error(run):
    good, bad = request("a", prepare="echo seeded > seed.txt"), request("b", prepare="echo broken; exit 4")

    made, missing = run(good, bad, command="cat seed.txt").results

    assert (made.final_output, made.outputs.files, list(made.workspace.files)) == ("seeded", {}, ["seed.txt"])
    assert missing.reason == "the command that prepares the workspace exited with status 4: broken"


def test_only_named_variables_reach_the_agent_and_no_credential_reaches_a_check(run, monkeypatch):
    variables = {"ANTHROPIC_API_KEY": "the-users-own-key", "REGION": "europe-west", "DESK_TOKEN": "the-desks-token"}
    for name, value in {**variables, "UNNAMED": "private"}.items():
        monkeypatch.setenv(name, value)

    trial = run(request(commands=("env; touch by-check",)), command="env", env=("REGION", "DESK_TOKEN")).first

    assert "REGION=europe-west" in trial.final_output
    assert "ANTHROPIC_API_KEY=[secret:" in trial.final_output
    assert "DESK_TOKEN=[secret:" in trial.final_output
    assert f"HOME={Path.home()}\n" not in trial.final_output
    assert b"UNNAMED" not in everything_stored()
    (check,) = trial.commands.values()
    assert check.exit_code == 0
    assert not any(name in check.output for name in variables)
    assert trial.outputs.files == {}


def test_a_check_written_later_runs_in_the_workspace_made_again(run):
    run(request(files=snapshot({"a": "1", "b": "2"})), command="rm a; echo 3 > c", checks=["cat *; test -e a"])
    assert [(ran.exit_code, ran.output) for ran in run.checked] == [(1, "23\n")]

    run(request(), command="mkdir .git", checks=["ls .git"])
    assert ".git was not recorded" in run.checked[0].reason


def test_the_agent_gets_the_real_file_where_the_log_has_a_marker(run):
    files = run.log.masked(snapshot({"token.txt": TOKEN}))

    trial = run(request(files=files), command="head -c 6 token.txt").first

    assert trial.final_output == TOKEN[:6]
    assert TOKEN.encode() not in everything_stored()


def test_a_marker_that_cannot_be_revealed_is_never_run_but_a_literal_one_is(temporary):
    with plans() as earlier:
        masked = earlier.log.masked(real := snapshot({"token.txt": TOKEN}))
        earlier(request(files=real), command="true")
    literal = snapshot({"notes.txt": masked.files["token.txt"].text})

    with plans() as later:
        refused, ran = later(request("a", files=masked), request("b", files=literal), command="cat *").results

        assert "token.txt held a credential" in refused.reason
        assert ran.final_output.startswith("[secret:github-token")


def test_other_skills_a_plugins_files_and_servers_are_the_same_in_both_arms(run, monkeypatch):
    monkeypatch.setenv("DESK_TOKEN", "the-desks-token")
    servers = {"desk": {"command": "node", "args": ["desk.js"], "env": {"LOGIN": "${DESK_TOKEN}", "N": "${N:-1}"}}}
    files = {
        "kit/skills/other/SKILL.md": GREET,
        "kit/skills/unnamed/SKILL.md": GREET,
        "kit/scripts/x.sh": "",
        "desk.js": "",
    }
    write_files(".", {**files, "mcp.json": "\ufeff" + json.dumps({"mcpServers": servers})})
    given = {"with_skills": (Path("kit/skills/other"),), "with_plugin": Path("kit"), "mcp_config": Path("mcp.json")}
    command = 'cat "$HARNESS_MCP_CONFIG"; echo; cd "$HARNESS_SKILLS_DIR/.."; echo */*'

    done = run(request("a", skill=SKILL, namespace="ops"), request("b", namespace="ops"), command=command, **given)

    (config, with_skill), (same, without) = (trial.final_output.splitlines() for trial in done.results)
    assert (with_skill, without) == ("scripts/x.sh skills/greet skills/other", "scripts/x.sh skills/other")
    assert config == same
    ((name, server),) = json.loads(config)["mcpServers"].items()
    assert (name, server["args"], server["env"]["N"]) == ("desk", [str(Path("desk.js").absolute())], "1")
    assert server["env"]["LOGIN"].startswith("[secret:credential:15:")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"runner": "claude"}, "Did you mean `claude-code`"),
        ({"command": None}, "--agent-command"),
        ({"runner": "codex"}, "takes no --agent-command"),
        ({"env": ("KEY=value",)}, "--env KEY: no variable"),
        ({"with_skills": (Path("nowhere"),)}, "nowhere: does not exist"),
        ({"with_skills": (Path("empty.json"),)}, "empty.json: is not a folder"),
        ({"with_plugin": Path("nowhere")}, "nowhere: does not exist"),
        ({"mcp_config": Path("empty.json")}, "`mcpServers` is missing"),
        ({"mcp_config": Path("nothing.json")}, "neither `command` nor `url`"),
        ({"mcp_config": Path("unset.json")}, "UNSET}, which is not set"),
    ],
)
def test_bad_options_are_refused_before_anything_is_appended(run, options, cause):
    configs = {"empty": {}, "nothing": {"mcpServers": {"a": {}}}, "unset": {"mcpServers": {"a": {"url": "${UNSET}"}}}}
    write_files(".", {f"{name}.json": json.dumps(config) for name, config in configs.items()})

    with pytest.raises(BadInput, match=cause):
        run(request(), **{"command": "true", **options})
    with Log(Path(DB)) as log:
        assert log.run_ids() == []


@pytest.mark.parametrize("command", ["./agent.sh", "sh agent.sh", "A=1 sh -e 'agent.sh' > notes.txt; cat notes.txt"])
def test_the_agents_own_script_is_found_from_where_the_command_was_given(run, command):
    write_files(".", {"agent.sh": "#!/bin/sh\necho found", "notes.txt": "the user's"})
    Path("agent.sh").chmod(0o755)

    assert run(request(), command=command).first.final_output == "found"
    assert Path("notes.txt").read_text() == "the user's"


def test_with_a_folder_the_agent_works_there(run):
    folder = write_files("out", {"a.txt": "a"})  # it holds the log too, which is no output

    trial = run(request(files=snapshot({"a.txt": "a"})), command="echo b > b.txt", folder=folder).first

    assert (folder / "b.txt").read_text() == "b\n"
    assert list(trial.outputs.files) == ["b.txt"]


def test_an_agent_that_never_stops_printing_is_stopped(run):
    assert "over the limit" in run(request(), command="yes").first.reason


@pytest.mark.parametrize("ending", ["true", "trap '' INT; sleep 60"])
def test_no_process_outlives_a_run_however_it_detached(run, ending, monkeypatch):
    monkeypatch.setattr("harness.core.system.process.GRACE_SECONDS", 0.5)
    new_session = "python3 -c 'import os, time; os.setsid(); print(os.getpid(), flush=True); time.sleep(60)'"
    command = f"({new_session} > pids &); while [ ! -s pids ]; do sleep 0.02; done; env -i sleep 60 & echo $! >> pids"

    trial = run(request(), command=f"{command}; {ending}", timeout_s=60 if ending == "true" else 2).first

    assert trial.status == ("completed" if ending == "true" else "timeout")
    assert [is_alive(pid) for pid in trial.outputs.files["pids"].text.split()] == [False, False]
