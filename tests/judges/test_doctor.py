import json
import os
from pathlib import Path

import pytest

from tests.support.agents import PINS
from tests.support.command import write_files
from tests.support.model_server import API_KEY


def test_with_nothing_installed_it_says_what_to_do(harness):
    found = harness("doctor", "--json", code=0).json

    assert [(agent["ready"], agent["version"], agent["login"]) for agent in found["agents"]] == [
        (False, None, None)
    ] * 2
    assert not found["judge"]["ready"]
    shown = " ".join(harness("doctor", code=0).out.split())
    assert "npm install -g @anthropic-ai/claude-code" in shown
    assert "codex login" in shown


def test_it_finds_the_real_programs_and_asks_no_model(harness, real_agents, model_server):
    result = harness("doctor", "--json", code=0)

    pinned = json.loads((PINS / "package.json").read_text())["dependencies"].values()
    assert [agent["version"] for agent in result.json["agents"]] == list(pinned)
    assert [agent["login"] for agent in result.json["agents"]] == ["ANTHROPIC_API_KEY", "OPENAI_API_KEY"]
    assert all(part["ready"] for part in [*result.json["agents"], result.json["judge"]])
    assert API_KEY not in result.out
    assert not model_server.requests
    assert not list(Path.home().iterdir())


def test_an_expired_login_is_not_ready(harness):
    stored = {"claudeAiOauth": {"accessToken": "made-up-token", "expiresAt": 1}}
    write_files(Path.home(), {".claude/.credentials.json": json.dumps(stored)})

    assert "expired" in harness("doctor", "--json", code=0).json["agents"][0]["problems"][-1]


@pytest.mark.parametrize("script", ["#!/bin/sh\necho no node >&2; exit 1\n", "#!/no/shell\n"])
def test_a_broken_program_is_not_ready(harness, monkeypatch, tmp_path, script):
    (write_files("bin", {"codex": script}) / "codex").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path / "bin"), prepend=os.pathsep)

    assert "gives no version" in harness("doctor", "--json", code=0).json["agents"][1]["problems"][0]
