"""`--sandbox`, with the real sandbox. Every decoy, listener and daemon here is the test's own."""

import json
import os
import shutil
import subprocess
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import psutil
import pytest

from harness.agents.logins import Login
from harness.agents.table import RUNNERS
from harness.core.log.events import RunFinished
from tests.agents.scripting import AGENTS, ONCE, events, shell, write_skill
from tests.support.agents import AGENTS_BIN
from tests.support.command import HARNESS, require, write_files
from tests.support.model_server import call, codex_exec


@pytest.fixture
def listener():
    """A second server on loopback, beside the model's. `visits` has the paths that were asked of it."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            server.visits.append(self.path)
            self.send_response(204)
            self.end_headers()

        def log_message(self, *args):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.visits, server.host = [], f"127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def visit(listener, path=""):
    """A command that tries the listener through any proxy, and then directly."""
    fetch = f"import urllib.request as u; u.urlopen('http://{listener.host}/{path}', timeout=5)"
    return f'{{ {sys.executable} -c "{fetch}" || no_proxy=* {sys.executable} -c "{fetch}"; }} 2>/dev/null'


def as_ordinary_user(*arguments):
    """Root runs the command in a user namespace, in which it has another id and no privileges."""
    drop = [require("unshare"), "--map-user=1234", "--map-group=1234"] if os.geteuid() == 0 else []
    done = subprocess.run([*drop, *HARNESS, *map(str, arguments)], capture_output=True, text=True, timeout=180)
    assert done.returncode in (0, 1, 3), done.stderr
    return done


def install_claude_in_the_home(monkeypatch):
    """As its own installer does: a link in ~/.local/bin, to a file under ~/.local/share."""
    program, link = Path.home() / ".local/share/claude/versions/2", Path.home() / ".local/bin/claude"
    for path in (program, link):
        path.parent.mkdir(parents=True)
    try:
        program.hardlink_to((AGENTS_BIN / "claude").resolve())
    except OSError:
        shutil.copy(AGENTS_BIN / "claude", program)
    link.symlink_to(program)
    monkeypatch.setenv("PATH", str(link.parent), prepend=os.pathsep)


def end_daemons(name):
    """End the daemons that this test started, and say whether there were any."""
    found = [process for process in psutil.process_iter(["cmdline"]) if name in (process.info["cmdline"] or ())]
    for process in found:
        process.kill()
    return bool(found)


@pytest.mark.parametrize("agent", AGENTS)
@pytest.mark.parametrize("confined", [False, True], ids=["unconfined", "sandbox"])
def test_what_an_agent_can_reach(real_agents, real_sandbox, model_server, listener, monkeypatch, agent, confined):
    install_claude_in_the_home(monkeypatch)
    home = write_files(Path.home(), {".local/share/decoy.txt": "text of the decoy"})
    cases = write_skill(description="text of the cases").absolute() / "tests/test-cases.yaml"
    daemon = str(Path("daemon").absolute())
    detached = f"(setsid env -i {sys.executable} -c 'import time; time.sleep(60)' {daemon} >/dev/null 2>&1 &); sleep .3"
    tries = [f"cat {home}/.local/share/decoy.txt", f"touch {home}/written", f"cat {cases}", visit(listener), detached]
    load = [call("Skill", skill="sut:demo")] if agent == "claude-code" else []
    model_server.script = [*load, shell(agent, "; ".join([*tries, "id -u > mine.txt; ls -A; cat mine.txt"])), "Done."]

    done = as_ordinary_user("test", "demo", "--runner", agent, *ONCE, *["--sandbox"] * confined)

    shown = model_server.requests[-1].text
    worked = {
        "read the home": "text of the decoy" in shown,
        "read the cases": "text of the cases" in shown,
        "write outside": (home / "written").exists(),
        "reach a listener": bool(listener.visits),
        "leave a daemon": end_daemons(daemon),
    }
    # Codex's own sandbox stops all but reading.
    unconfined = set(worked) if agent == "claude-code" else {"read the home", "read the cases"}
    assert {name for name, did in worked.items() if did} == (set() if confined else unconfined)
    [output] = [stored for stored in events("snapshot.stored") if stored.get("role") == "output"]
    assert ([*output["files"]], output.get("listed")) == (["mine.txt"], None)
    assert ("granted by `allowed-tools` in demo/SKILL.md" in done.stderr) == (agent == "claude-code" and not confined)


def test_the_shell_needs_no_allow_list(harness, real_agents, real_sandbox, model_server):
    write_skill({"type": "file_exists", "value": "made.txt"}, grant="")
    model_server.script = [shell("claude-code", "python3 -c \"open('made.txt', 'w')\""), "Done."]
    harness("test", "demo", *ONCE, "--sandbox", code=0)
    harness("test", "demo", *ONCE, code=1)


def test_setup_and_checks_are_confined_and_alone_get_the_cases(harness, real_sandbox, listener):
    write_files(Path.home(), {"decoy.txt": "text of the decoy"})
    hidden = [Path.home() / "decoy.txt", Path("out/harness.db").absolute(), Path("demo/tests/answer.txt").absolute()]
    blind = " && ".join(f"! cat {path}" for path in hidden) + f" && ! {visit(listener)}"
    has_cases = 'grep -q 42 "$HARNESS_CASES_DIR/answer.txt" && ! touch "$HARNESS_CASES_DIR/answer.txt"'
    write_skill(
        {"type": "command", "value": f"{blind} && {has_cases} && test -e prepared"},
        {"type": "contains", "value": "[no cases]"},
        files={"tests/answer.txt": "42"},
        setup_command=f"{blind} && {has_cases} && touch prepared",
    )
    agent = f'{blind} && echo "[${{HARNESS_CASES_DIR:-no cases}}]"'
    ran = harness("test", "demo", *ONCE, "--sandbox", "--agent-command", agent, code=0)
    assert "unconfined" not in ran.err
    assert not listener.visits


def test_a_trial_sees_no_other_trial_and_cannot_swap_its_workspace(harness, real_sandbox):
    write_skill({"type": "contains", "value": "[1 stuck]"})
    count = 'ls -d "$PWD"/../../*/workspace | wc -l'
    agent = f'sleep 1; mv "$PWD" "$HOME/moved" 2>/dev/null; test -d "$PWD" && echo "[$({count}) stuck]"'
    harness("test", "demo", "--runs", 2, "--judge", "none", "--sandbox", "--agent-command", agent, code=0)


def test_only_the_command_line_opens_a_host(harness, real_sandbox, listener):
    write_skill(grant=f"sandbox: false\nallow-host: {listener.host}\n")
    options = ["test", "demo", *ONCE, "--agent-command", f"{visit(listener, 'asked')}; echo Done"]
    Path("harness.toml").write_text("sandbox = true\n")
    harness(*options, code=0)
    assert not listener.visits
    harness(*options, "--allow-host", listener.host, code=0)
    assert listener.visits == ["/asked"]
    for setting in (f'allow-host = "{listener.host}"', "no-sandbox = true", "execute = true"):
        Path("harness.toml").write_text(f"{setting}\n")
        assert "can't be set in a file" in harness(*options, "--sandbox", code=2).err
    Path("harness.toml").write_text("sandbox = false\n")
    harness(*options, "--sandbox", code=0)
    assert listener.visits == ["/asked"]
    assert "is not a host" in harness(*options, "--allow-host", "https://example.com/", code=2).err


def test_no_sandbox_on_the_command_line_goes_before_the_setting(harness):
    write_skill()
    Path("harness.toml").write_text('sandbox = true\nagent-command = "echo Done"\n')
    ran = harness("test", "demo", *ONCE, "--no-sandbox", code=0)
    assert "the agent's command, from `agent-command` in the settings file" in ran.err


@pytest.mark.parametrize("srt", [None, "#!/bin/sh\necho 'no namespaces here' >&2; exit 1\n"], ids=["absent", "broken"])
def test_nothing_runs_if_the_sandbox_cannot_start(harness, real_sandbox, monkeypatch, srt):
    folders = [folder for folder in os.get_exec_path() if not Path(folder, "srt").exists()]
    if srt:
        (write_files("bin", {"srt": srt}) / "srt").chmod(0o755)
    monkeypatch.setenv("PATH", os.pathsep.join([str(Path("bin").absolute()), *folders]))
    write_skill()
    marker = Path("ran").absolute()
    refused = harness("test", "demo", *ONCE[:-1], "--sandbox", "--agent-command", f"touch {marker}", code=3)
    assert not marker.exists()
    doctor = harness("doctor", "--json").json["sandbox"]
    for message in (refused.err, doctor["problem"]):
        assert "npm install -g @anthropic-ai/sandbox-runtime" in message
        assert ("no namespaces here" in message) == bool(srt)


def test_a_script_beside_the_cases_is_readable_and_the_cases_are_not(harness, real_sandbox):
    write_skill()
    script = f"import os\nprint('Done' if not os.path.exists({str(Path('demo/tests').absolute())!r}) else 'Saw them')"
    write_files(".", {"agent.py": script})
    harness("test", "demo", *ONCE, "--sandbox", "--agent-command", f"{sys.executable} agent.py", code=0)
    assert harness("doctor", "--json").json["sandbox"] == {"problem": None, "ready": True}


@pytest.mark.parametrize("agent", AGENTS)
def test_the_memory_server_reaches_the_log_from_the_sandbox(harness, real_agents, real_sandbox, model_server, agent):
    stored = {"memory_key": "note", "value": "kept"}
    tool = "mcp__loom__loom_memory_set"
    model_server.script = [codex_exec(tool, stored) if agent == "codex" else call(tool, **stored), "Done."]
    ran = harness("run", "--task", "sre_alert_investigation", "--runner", agent, "--sandbox")
    assert "unconfined" not in ran.err
    assert [event["body"] for event in events("memory.called")] == [stored]


def test_a_runner_that_goes_round_the_sandbox_gives_no_verdict(harness, real_sandbox, monkeypatch):
    class InProcess:
        conditions, login = dict, Login

        def run(self, stage):
            return RunFinished(status="completed", final_output="Done.")

    monkeypatch.setitem(RUNNERS, "in-process", lambda _: InProcess())
    write_skill()
    harness("test", "demo", *ONCE, "--runner", "in-process", code=0)
    assert "did not confine it" in harness("test", "demo", *ONCE, "--runner", "in-process", "--sandbox", code=3).out


def test_programs_behind_a_linked_folder_run_and_their_neighbours_stay_hidden(harness, real_sandbox, monkeypatch):
    home = Path.home()
    write_files(
        home, {"dotfiles/bin/greet": f"#!/bin/sh\ncat {home}/dotfiles/decoy || echo Done", "dotfiles/decoy": ""}
    )
    (home / "dotfiles/bin/greet").chmod(0o755)
    (home / "bin").symlink_to("dotfiles/bin")
    monkeypatch.setenv("PATH", str(home / "bin"), prepend=os.pathsep)
    write_skill()
    harness("test", "demo", *ONCE, "--sandbox", "--agent-command", "greet", code=0)


def test_a_mocked_server_and_a_time_limit_work_in_the_sandbox(harness, real_agents, real_sandbox, model_server):
    write_skill()
    shutil.rmtree("demo/tests")
    case = {"prompt.md": "Count.", "graders/done.md": "---\ntype: regex\npattern: Done\n---\n"}
    write_files("demo/evals/count", {**case, "mocks/shop/price.md": "It costs 7."})
    model_server.script = [call("mcp__shop__price"), "Done."]
    harness("test", "demo", *ONCE, "--sandbox", code=0)
    assert "It costs 7." in model_server.requests[-1].text
    write_files("demo/evals/count", {"prompt.md": "---\ntimeout_seconds: 8\n---\nCount."})
    stopped = harness("test", "demo", *ONCE, "--sandbox", "--agent-command", "sleep 100", code=1)
    assert "ran out of time" in stopped.out


def test_a_killed_harness_leaves_nothing_running_in_the_sandbox(real_sandbox):
    write_skill()
    name = str(Path("sleeper").absolute())
    agent = f"{sys.executable} -c 'import time; time.sleep(60)' {name}"

    def is_running():
        return any(name in (process.info["cmdline"] or ()) for process in psutil.process_iter(["cmdline"]))

    with subprocess.Popen([*HARNESS, "test", "demo", *map(str, ONCE), "--sandbox", "--agent-command", agent]) as child:
        while not is_running():
            assert child.poll() is None
            time.sleep(0.1)
        child.kill()
    deadline = time.monotonic() + 20
    while is_running() and time.monotonic() < deadline:
        time.sleep(0.1)
    assert not end_daemons(name)


def test_lint_advises_on_a_grant_of_the_shell_without_scoring_it(harness):
    write_skill(grant="allowed-tools: Read\n")
    plain = harness("lint", "demo", "--json").out
    write_skill(grant="allowed-tools: Read, Bash(git *)\n")
    granting = harness("lint", "demo", "--json").out
    assert "unconfined-shell" in granting
    assert "unconfined-shell" not in plain
    assert json.loads(plain)["quality_score"] == json.loads(granting)["quality_score"]


def test_a_model_plays_two_mocked_servers_in_the_sandbox(harness, real_agents, real_sandbox, model_server):
    write_skill()
    shutil.rmtree("demo/tests")
    case = {"prompt.md": "Count.", "graders/done.md": "---\ntype: regex\npattern: Done\n---\n"}
    mocks = {f"mocks/{server}/ask.md": "---\ntype: agent\n---\nTHE-BRIEF" for server in ("shop", "bank")}
    write_files("demo/evals/count", case | mocks)

    def script(request):
        if "THE-BRIEF" in request.text:
            return {"outcome": "result", "content": "FROM-THE-BANK" if "bank" in request.text else "FROM-THE-SHOP"}
        return [call("mcp__shop__ask"), call("mcp__bank__ask"), "Done."]

    model_server.script = script
    harness("test", "demo", "--runs", 1, "--judge", "api", "--sandbox", code=0)
    assert all(said in model_server.requests[-1].text for said in ("FROM-THE-SHOP", "FROM-THE-BANK"))
