"""Makes a release's fixtures with that release's code: `python -m tests.released.make tests/fixtures/release-N`.

The folder must hold `project` and `house-rules`. This runs once for each release, and its output never changes.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.released import surface
from tests.released.session import CARELESS, JUDGE, MODEL, PLUGIN_SESSION, SESSION, judge
from tests.support.agents import AGENTS_BIN
from tests.support.command import Harness, clean_environment
from tests.support.logs import DB, SRE, sql
from tests.support.model_server import ModelServer, call

REPLAYS = {
    "ab": ("test", "notes", "--replay", "saved/notes.jsonl"),
    "regression": (
        "test",
        "broken/notes",
        "--cases",
        "notes/tests/test-cases.yaml",
        "--case",
        "nothing-new",
        "--replay",
        "saved/broken.jsonl",
    ),
    "claude-code": ("test", "greet", "--replay", "saved/claude-code.jsonl"),
    "codex": ("test", "greet", "--replay", "saved/codex.jsonl"),
    "chain": ("chain", "post.yaml", "--runner", "replay"),
    "test-baseline": (
        "test",
        "notes",
        "--agent-command",
        "sh agent.sh",
        *JUDGE,
        "--compare",
        "saved/skill_test_notes_baseline.json",
    ),
    "chain-baseline": (
        "chain",
        "post.yaml",
        "--agent-command",
        "sh agent.sh",
        *JUDGE,
        "--compare",
        "saved/chain_post_baseline.json",
    ),
    "conversation": ("test", "talk", "--replay", "saved/talk.jsonl"),
    "quick": ("test", *CARELESS[:3], "--case", "alpha", "--replay", "saved/quick.jsonl"),
    "audit-baseline": (*SRE, "bad_agent", "--compare", "saved/skill_eval_sre_alert_investigation_baseline.json"),
}
"""The commands that read what the release saved. Each starts with no log."""

_SAVE = "echo Hello > greeting.txt"
_AGENTS = {
    "claude-code": [
        call("Skill", skill="sut:greet"),
        call("Write", file_path="greeting.txt", content="Hello"),
        "Done.",
    ],
    "codex": [call("exec_command", cmd=f"cat $HOME/.agents/skills/greet/SKILL.md; {_SAVE}"), "Done."],
}


def install_package(source, folder):
    """Installs a package into a folder with no network, and returns the environment in which it is found."""
    offline = ["--isolated", "--no-index", "--no-deps", "--no-build-isolation", "--no-cache-dir"]
    subprocess.run(
        [sys.executable, "-m", "pip", "install", "--quiet", *offline, "--target", folder, source], check=True
    )
    return {"PYTHONPATH": str(folder)}


def _run(arguments, env=None):
    done = Harness().process(*arguments, "--json", env=env)
    print(done.code, *arguments[:2], done.err if done.code > 1 else "")
    return {"exit": done.code, "fields": surface.fields(done.json), "decisions": surface.decisions(done.json)}


def _record_real_agents(server):
    path = {"PATH": os.pathsep.join([str(AGENTS_BIN), os.environ["PATH"]])}
    for runner, script in _AGENTS.items():
        server.script = lambda request, script=script: judge if request.schema else script
        _run(("test", "greet", "--runner", runner, "--model", MODEL, *JUDGE, "--runs", "1", "--record"), path)
        shutil.move("greet/tests/recording.jsonl", f"saved/{runner}.jsonl")


def keep_log(source, target):
    sql("VACUUM INTO ?", str(target), db=source)


def write_json(path, data):
    path.write_text(json.dumps(data, indent=1, ensure_ascii=False) + "\n")


def make(fixtures, scratch, server):
    os.chdir(shutil.copytree(fixtures / "project", scratch / "project"))
    Path("saved").mkdir()
    session = {name: _run(arguments) for name, arguments in SESSION.items()}
    _record_real_agents(server)
    shutil.move("notes/tests/recording.jsonl", "saved/notes.jsonl")
    shutil.move("broken/notes/tests/recording.jsonl", "saved/broken.jsonl")
    shutil.move("talk/tests/recording.jsonl", "saved/talk.jsonl")
    shutil.move("careless/careful/tests/recording.jsonl", "saved/quick.jsonl")
    for path in [*Path("out").glob("*_baseline.json"), Path("post.recording.jsonl")]:
        shutil.copy(path, "saved")
    shutil.copytree("saved", fixtures / "saved")
    keep_log(DB, fixtures / "harness.db")
    Harness().process("log", "export", "-o", fixtures / "export.jsonl.zst", code=0)
    jobs = Harness().process("regrade", "--json", code=0).json["runs"]
    write_json(fixtures / "jobs.json", {job["job_id"]: surface.decisions(job) for job in jobs})
    write_json(
        fixtures / "surface.json", {"commands": surface.commands(), "sql": surface.views(DB), "api": surface.api()}
    )

    replays = {}
    for name, arguments in REPLAYS.items():
        done = _run((*arguments, "--db", f"out/{name}.db"))
        replays[name] = {"arguments": arguments, "exit": done["exit"], "decisions": done["decisions"]}
    write_json(fixtures / "replays.json", replays)

    package = install_package(fixtures / "house-rules", scratch / "site")
    session |= {
        name: _run((*arguments, "--db", "out/plugins.db"), package) for name, arguments in PLUGIN_SESSION.items()
    }
    keep_log("out/plugins.db", fixtures / "plugins.db")
    write_json(
        fixtures / "session.json",
        {name: {"exit": one["exit"], "fields": one["fields"]} for name, one in session.items()},
    )


def run_maker(make):
    """Calls `make` on a made-up machine, with the folder of fixtures, a scratch folder and a model server."""
    fixtures = Path(sys.argv[1]).absolute()
    with ModelServer(judge) as server, tempfile.TemporaryDirectory() as scratch:
        Path(scratch, "home").mkdir()
        environment = clean_environment(Path(scratch, "home")) | server.environment
        os.environ.clear()
        os.environ.update(environment)
        make(fixtures, Path(scratch), server)


if __name__ == "__main__":
    run_maker(make)
