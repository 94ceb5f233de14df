import json

import pytest

from tests.transcripts import codex
from tests.transcripts.codex import command_item, event, meta, output, says, script
from tests.transcripts.files import calls, imported, read, tokens, write

START = [meta(), says("user", "<environment_context>…"), says("user", "Go.")]
END = [says("assistant", "Done.")]


def test_an_exec_stream_goes_by_each_items_status(harness):
    rejected = {
        "id": "1",
        "type": "mcp_tool_call",
        "server": "mem",
        "tool": "memory.set",
        "error": None,
        "status": "failed",
    }
    command = {
        "id": "2",
        "type": "command_execution",
        "command": "/bin/bash -lc 'cat a/notes/SKILL.md'",
        "exit_code": 0,
    }
    items = [rejected, command, {"id": "3", "type": "agent_message", "text": "Done."}]
    usage = {"input_tokens": 100, "cached_input_tokens": 60, "cache_write_input_tokens": 15, "output_tokens": 9}
    records = [
        {"type": "error", "message": "Reconnecting"},
        *({"type": "item.completed", "item": item} for item in items),
    ]
    shown = read(harness, [{"type": "thread.started"}, *records, {"type": "turn.completed", "usage": usage}])
    assert (calls(shown), shown["skills"]) == (["mcp__mem__memory_set!", "exec_command"], ["notes"])
    assert shown["tool_calls"][1]["input"] == {"cmd": "cat a/notes/SKILL.md"}
    assert (shown["status"], shown["final_output"], tokens(shown)) == ("completed", "Done.", [25, 9, 60, 15])


@pytest.mark.parametrize(
    ("printed", "failed"),
    [
        (json.dumps({"output": "no", "metadata": {"exit_code": 2}}), True),
        (json.dumps({"output": "Exit code: 1", "metadata": {"exit_code": 0}}), False),
        ("Exit code: 1\nWall time: 0 seconds\nOutput:\n", True),
        ("Process exited with code 0\nOutput:\nProcess exited with code 1\n", False),
        ("Process running with session ID 4\nOutput:\n", False),
        ("unsupported call: shell", True),
    ],
)
def test_a_rollout_without_items_is_read_from_its_raw_outputs(harness, printed, failed):
    shown = read(harness, [*START, codex.calls("c", "shell", command=["ls"]), output("c", printed), *END])
    [call] = shown["tool_calls"]
    assert (call["input"], call["is_error"], call["output"] is None) == ({"command": ["ls"]}, failed, False)
    assert (shown["prompt"], shown["status"], shown["final_output"]) == ("Go.", "completed", "Done.")


def test_the_item_of_a_slow_command_gives_its_outcome(harness):
    slow = [codex.calls("c", "exec_command", cmd="make"), output("c", "Process running with session ID 4\nOutput:\n")]
    assert calls(read(harness, [*START, *slow, command_item("c", "make", 2), *END])) == ["exec_command!"]


def test_an_older_end_event_gives_a_calls_outcome(harness):
    end = event("mcp_tool_call_end", call_id="c", invocation={"server": "mem", "tool": "set"}, result={"Err": "down"})
    assert calls(read(harness, [*START, codex.calls("c", "mcp__mem__set"), end, output("c", "{}"), *END])) == [
        "mcp__mem__set!"
    ]


def test_a_script_counts_only_for_what_no_item_shows(harness):
    both = 'await tools.exec_command({"cmd": "a"}); await tools.exec_command({"cmd": "b"})'
    shown_by_items = [
        script("1", both),
        command_item("x", "a", 0),
        command_item("y", "b", 1),
        output("1", "Script completed"),
    ]
    printed = 'Script completed\nOutput:\n{"chunk_id":"a1","exit_code":1,"output":"Read-only file system"}'
    blocked = [script("2", 'text(await tools.exec_command({"cmd": "touch f"}));'), output("2", printed)]
    shown = read(
        harness, [*START, *shown_by_items, *blocked, script("3", "throw 1"), output("3", "Script failed"), *END]
    )
    assert calls(shown) == ["exec_command", "exec_command!", "exec_command!", "exec!"]
    assert [call["input"] for call in shown["tool_calls"]] == [
        {"cmd": "a"},
        {"cmd": "b"},
        {"cmd": "touch f"},
        "throw 1",
    ]


def test_running_totals_are_counted_once_even_where_a_resume_reset_them(harness):
    totals = [codex.tokens(100, 0, 5), codex.tokens(100, 0, 5), codex.tokens(250, 90, 12), codex.tokens(40, 10, 1)]
    assert tokens(read(harness, [*START, *totals, *END])) == [190, 13, 100, None]


@pytest.mark.parametrize(
    ("last", "status"),
    [
        ([], "interrupted"),
        ([event("turn_aborted")], "interrupted"),
        ([event("task_complete", last_agent_message="Done.")], "completed"),
        ([event("task_complete", error={"message": "unexpected status 401"})], "failed"),
        ([event("error", message="stream disconnected"), event("task_complete")], "failed"),
    ],
)
def test_a_marked_turn_ends_only_by_its_closing_event(harness, last, status):
    assert read(harness, [*START, event("task_started"), *END, *last])["status"] == status


def test_the_first_releases_bare_items_are_read(harness):
    heading = {"id": "t", "timestamp": "2025-08-01T10:00:00Z", "instructions": None}
    items = [record["payload"] for record in (says("user", "Go."), codex.calls("c", "shell"), output("c", "ok"), *END)]
    shown = read(harness, [heading, {"record_type": "state"}, *items])
    assert (calls(shown), shown["final_output"], shown["skipped"]) == (["shell"], "Done.", {})


def test_a_subagent_that_started_the_next_day_is_found(harness):
    spawn = [codex.calls("c", "spawn_agent"), output("c", '{"agent_id":"child"}')]
    parent = write("sessions/2026/02/28/rollout-a.jsonl", [*START, *spawn, codex.tokens(100, 0, 5), *END])
    assert imported(harness, parent)["hidden"] == ["subagents"]
    child = [meta("child", parent_thread_id="t"), codex.calls("d", "shell"), output("d", ""), codex.tokens(7, 0, 1)]
    write("sessions/2026/03/01/rollout-b.jsonl", child)
    shown = imported(harness, "sessions")
    assert (calls(shown), shown["hidden"], tokens(shown)) == (["spawn_agent", "^shell"], [], [107, 6, 0, None])


def old_events(*events):
    return [{"workdir": "/w", "model": "gpt-5"}, {"prompt": "Go."}, *({"id": "0", "msg": one} for one in events)]


SPENT = {"input_tokens": 100, "cached_input_tokens": 60, "output_tokens": 9}
WORK = [
    {"type": "agent_message", "message": "Looking."},
    {"type": "exec_command_begin", "call_id": "a", "command": ["bash", "-lc", "ls gone"]},
    {"type": "exec_command_output_delta", "call_id": "a", "chunk": "bm8="},
    {"type": "exec_command_end", "call_id": "a", "stdout": "", "stderr": "no", "exit_code": 2},
    {"type": "patch_apply_begin", "call_id": "b", "changes": {"a.txt": {"add": {"content": "x"}}}},
    {"type": "patch_apply_end", "call_id": "b", "success": True},
    {"type": "web_search_begin", "call_id": "c"},
    {"type": "web_search_end", "call_id": "c", "query": "tides"},
]


@pytest.mark.parametrize(
    "counts",
    [[SPENT], [{"info": None}, *[{"info": {"total_token_usage": SPENT, "last_token_usage": SPENT}}] * 2]],
    ids=["by request", "as a repeated total"],
)
def test_what_exec_printed_before_it_had_items(harness, counts):
    ending = [{"type": "agent_message", "message": "Done."}, *({"type": "token_count", **one} for one in counts)]
    shown = read(harness, old_events(*WORK, *ending))
    assert (shown["status"], shown["prompt"], shown["final_output"]) == ("completed", "Go.", "Done.")
    assert (calls(shown), shown["skipped"]) == (["exec_command!", "apply_patch", "web_search"], {})
    assert (shown["tool_calls"][0]["input"], shown["tool_calls"][0]["output"]) == ({"cmd": "ls gone"}, "no")
    assert tokens(shown) == [40, 9, 60, None]


def first_items(*kinds):
    items = ({"id": str(number), "item_type": kind, "text": "Done."} for number, kind in enumerate(kinds))
    return [{"type": "session.created"}, *({"type": "item.completed", "item": item} for item in items)]


@pytest.mark.parametrize(
    ("records", "status"),
    [
        (old_events(*WORK), "interrupted"),
        (old_events(*WORK, {"type": "error", "message": "status 401"}), "failed"),
        (first_items("command_execution", "assistant_message"), "completed"),
        (first_items("assistant_message", "command_execution"), "interrupted"),
        ([*first_items(), {"type": "error", "message": "status 401"}], "failed"),
        ([{"id": "t", "timestamp": "2025-07-01T00:00:00Z"}, *(line["payload"] for line in END)], "completed"),
    ],
)
def test_where_a_release_marks_no_turns_the_last_thing_decides(harness, records, status):
    assert read(harness, records)["status"] == status


def test_the_totals_of_threads_appended_to_one_file_are_added(harness):
    turn = {"type": "turn.completed", "usage": {"input_tokens": 10, "output_tokens": 1}}
    records = [record for name in "abb" for record in ({"type": "thread.started", "thread_id": name}, turn)]
    assert tokens(read(harness, records))[:2] == [20, 2]
