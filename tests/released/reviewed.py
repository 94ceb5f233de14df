"""Makes a release's `reviewed.db`: `python -m tests.released.reviewed tests/fixtures/release-N`.

It has what a session of plain commands can't write: labels from the served page, a judge that was tried on them, a
re-execution that diverged, a remote store's answers and a user's own session. The labels and the judge are scripts.
"""

import json
import os
import re
import signal
import subprocess
from pathlib import Path

import httpx2

from tests.agents.scripting import shell, write_skill
from tests.jobs.audit.server.loom_server import LoomServer
from tests.released import surface
from tests.released.make import keep_log, run_maker, write_json
from tests.released.session import JUDGE, MODEL, judge
from tests.support.agents import AGENTS_BIN
from tests.support.command import HARNESS, Harness
from tests.support.logs import DB, SRE
from tests.transcripts import claude

harness = Harness().process


def _diverge(server):
    write_skill({"type": "judge", "value": "It says that it is done."}, inputs=["count.txt"])
    Path("demo/tests/count.txt").write_text("3")
    server.script = lambda request: judge if request.schema else [shell("claude-code", "cat count.txt"), "Done."]
    path = {"PATH": os.pathsep.join([str(AGENTS_BIN), os.environ["PATH"]])}
    harness("test", "demo", "--model", MODEL, *JUDGE, "--runs", 2, env=path, code=0)
    skill = Path("demo/SKILL.md")
    skill.write_text(skill.read_text().replace("Counts", "Adds up"))
    harness("test", "demo", "--runner", "replay", "--execute", "--no-sandbox", env=path, code=3)


def _label():
    with subprocess.Popen([*HARNESS, "report", "--serve"], stdout=subprocess.PIPE, text=True) as served:
        address = httpx2.URL(served.stdout.readline().strip())
        view = httpx2.get(address.copy_with(path="/label")).text
        for verdicts in (["skip", None, "pass"], ["fail"]):  # None undoes a label
            asked = re.search(r'data-action="pass" data-id="(\w+)"', view)[1]
            for verdict in verdicts:
                label = {"id": asked, "verdict": verdict, "note": "Scripted."}
                view = httpx2.post(address.copy_with(path="/labels"), json=label).raise_for_status().text
        served.send_signal(signal.SIGINT)


def _import_session():
    listing = {"type": "skill_listing", "content": "- demo: Counts lines.", "names": ["demo"]}
    records = claude.session(
        {"type": "attachment", "attachment": listing},
        claude.user("<command-name>/demo</command-name>"),
        claude.user("Base directory for this skill: /skills/demo\n\nRun scripts/count.sh.", isMeta=True),
        claude.reply("m1", "Done.", stop="end_turn"),
    )
    Path("session.jsonl").write_text("".join(json.dumps(record) + "\n" for record in records))
    harness("log", "import", "session.jsonl", code=0)


def make(fixtures, scratch, server):
    os.chdir(scratch)
    _diverge(server)
    _label()
    harness("doctor", "--try-judge", "--labels", *JUDGE)
    with LoomServer() as loom:
        harness(*SRE, "good_agent", "--memory", "loom", env=loom.environment, code=0)
    _import_session()
    keep_log(DB, fixtures / "reviewed.db")
    jobs = harness("regrade", "--json", code=0).json["runs"]
    write_json(fixtures / "reviewed.json", {job["job_id"]: surface.decisions(job) for job in jobs})


if __name__ == "__main__":
    run_maker(make)
