"""What a run can't take from `--mcp-config` is named before anything is spent."""

import json
from pathlib import Path

from tests.jobs.test.support import all_right, write_skill

SHOWS_SERVERS = "cat $HARNESS_MCP_CONFIG >> {}; echo right"


def run_with(harness, **server):
    write_skill(all_right(1))
    Path("mcp.json").write_text(json.dumps({"mcpServers": {"notes": {"command": "true", **server}}}))
    seen = Path("seen.json").absolute()
    options = [
        "--runs",
        1,
        "--judge",
        "none",
        "--mcp-config",
        "mcp.json",
        "--agent-command",
        SHOWS_SERVERS.format(seen),
    ]
    return harness("test", "demo", *options, code=0).err, json.loads(seen.read_text())["mcpServers"]["notes"]


def test_a_key_that_is_left_out_is_named(harness):
    said, server = run_with(harness, cwd="/srv", headersHelper="echo ${NOT_SET}")
    assert "The server `notes` in mcp.json is started without its `cwd`, `headersHelper`" in said
    assert server == {"command": "true", "args": []}


def test_a_folder_by_its_relative_path_is_named(harness):
    said, server = run_with(harness, args=["demo", "."])
    assert "looks for `demo` in each run's workspace" in said and "`.`" not in said
    assert server["args"] == ["demo", "."]


def test_a_plain_server_gets_no_warning(harness):
    said, _ = run_with(harness, args=["--port", "0"], env={"MODE": "test"})
    assert "The server" not in said
