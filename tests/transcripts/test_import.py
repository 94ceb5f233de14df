import signal
import subprocess
import time
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from harness.core import extensions
from harness.core.log.events import Message, RunFinished, SourceRead, SourceStored
from harness.core.log.store import Log
from harness.core.text.secrets import mask_shapes
from harness.transcripts import sources
from harness.transcripts.base import Format
from tests.support.command import HARNESS
from tests.support.logs import everything_stored
from tests.transcripts import codex
from tests.transcripts.claude import INIT, reply, result, result_of, session, totals, use, user
from tests.transcripts.files import calls, imported, lines, listed, read, write
from tests.transcripts.test_atif import ASKS, acts, answers, trajectory

DB = Path("out/harness.db")
TURN = session(user("Go."), reply("m1", use("c", "Read")), result_of("c", "Å"), reply("m2", "Done."))
NEXT_TURN = session(user("More."), reply("m3", "Più."))


def long_session(calls):
    pairs = ((reply(f"m{n}", use(f"c{n}", "Read")), result_of(f"c{n}", f"text {n}")) for n in range(calls))
    return session(*(record for pair in pairs for record in pair), reply("last", "Done."))


def test_the_same_content_is_one_run(harness):
    first = read(harness, TURN)["run_id"]
    [again] = harness("log", "import", write("copy.txt", TURN), "--json", code=0).json["runs"]
    assert (again["run_id"], again["new"], listed(harness)) == (first, False, [first])


def test_a_grown_session_supersedes_its_earlier_import_wherever_it_is(harness):
    first = read(harness, lines(TURN)[:-20])["run_id"]
    [grown] = harness("log", "import", write("moved.jsonl", TURN + NEXT_TURN), "--json", code=0).json["runs"]
    assert (grown["supersedes"], listed(harness), listed(harness, "--all")) == (
        first,
        [grown["run_id"]],
        [grown["run_id"]],
    )
    assert harness("log", "show", first, "--json", code=0).json["status"] == "interrupted"


def test_two_copies_in_a_folder_count_once_and_a_fork_counts_apart(harness):
    write("all/a.jsonl", TURN + NEXT_TURN)
    write("all/b.jsonl", TURN)
    harness("log", "import", "all", code=0)
    assert len(listed(harness)) == 1
    read(harness, TURN[:2] + session(user("Stop, and do something else." * 50)))
    assert len(listed(harness)) == 2


@pytest.mark.parametrize("end", [b"", b"\n", b"\xc3"])
def test_a_cut_off_last_line_keeps_what_came_before(harness, end):
    shown = read(harness, lines(TURN).encode() + b'{"type": "user", "message": "Pi' + end)
    assert (shown["status"], calls(shown), shown["skipped"]) == ("interrupted", ["Read"], {})


def test_unknown_and_unreadable_lines_are_counted_and_named(harness):
    text = "Warning: slow disk\n" + lines(TURN[:2]) + '{"type": "us\n' + lines([{"type": "novel"}] * 2 + TURN[2:])
    assert (
        "2 novel; 2 unreadable, from line 1 of s.jsonl" in harness("log", "import", write("s.jsonl", text), code=0).out
    )
    shown = imported(harness, "s.jsonl")
    assert (shown["status"], calls(shown), sum(shown["skipped"].values())) == ("completed", ["Read"], 4)


def test_a_file_as_windows_saves_it_reads_the_same(harness):
    clean, saved = read(harness, TURN), read(harness, "\ufeff" + lines(TURN).replace("\n", "\r\n\r\n").rstrip())
    assert {**saved, "run_id": clean["run_id"]} == clean


@pytest.mark.parametrize(
    "content", ["", "Notes.\n", {"steps": []}, b"\x89PNG\r\n\xff", '{"type": "resu', lines(TURN).encode("utf-16")]
)
def test_a_file_of_no_known_format_gets_the_list_of_formats(harness, content):
    refused = harness("log", "import", write("odd.json", content), code=2)
    assert all(word in refused.err for word in ("odd.json", "claude-stream", "claude-session", "codex-rollout", "atif"))
    assert not DB.exists()


def test_a_fault_half_way_appends_nothing(harness):
    harness("log", "import", write("good.jsonl", NEXT_TURN), code=0)
    before = everything_stored(DB)
    bad = lines(long_session(200)).encode() + lines(TURN).encode("latin-1")
    assert "bad.jsonl, line 404: is not UTF-8" in harness("log", "import", write("bad.jsonl", bad), code=2).err
    assert everything_stored(DB) == before


def test_in_a_folder_a_bad_file_is_reported_and_the_rest_go_in(harness):
    write("all/deep/good.jsonl", TURN)
    write("all/config.json", {"model": "any"})
    write("all/README.md", "Runs.")
    assert harness("log", "import", "all", "--json", code=0).json["ignored"] == ["all/config.json"]
    write("all/bad.json", '{\n"steps": [\n')
    write("all/more.jsonl", NEXT_TURN)
    done = harness("log", "import", "all", "--json", code=2)
    assert [error["path"] for error in done.json["errors"]] == ["all/bad.json"]
    assert "all/bad.json, line 2" in done.err
    assert len(listed(harness)) == 2


def test_the_source_is_kept_masked_in_pieces_that_a_grown_file_shares(harness, monkeypatch):
    monkeypatch.setattr(sources.SourceFile, "chunk_bytes", 300)
    key = "ghp" + "_" + "a1" * 18
    records = session(user(f"My key is {key}")) + TURN
    run_ids = [read(harness, records)["run_id"], read(harness, records + NEXT_TURN)["run_id"]]
    with Log(DB) as log:
        short, grown = ([piece.blob for piece in log.read(run_id).all(SourceStored)] for run_id in run_ids)
        kept = b"".join(map(log.blob, short)).decode()
        assert log.masker.mask(lines(records)) == kept
    assert len(short) > 1 and grown[: len(short) - 1] == short[:-1]
    assert key not in kept and "[secret:github-token" in kept


def test_a_long_session_with_large_results_and_a_late_secret_goes_in_whole_and_verifies(harness):
    key = "gh" + "p_" + "Qm7xT2vLp9Rk" * 3
    outputs = [f"text {n % 7} " * (500 if n % 90 == 0 else 1) for n in range(700)]
    outputs[630] += key
    pairs = ((reply(f"m{n}", use(f"c{n}", "Read")), result_of(f"c{n}", text)) for n, text in enumerate(outputs))
    shown = read(harness, session(*(record for pair in pairs for record in pair), reply("last", "Done.")))
    assert [call["output"] for call in shown["tool_calls"]] == [*map(mask_shapes, outputs)]
    assert key.encode() not in everything_stored()
    harness("log", "verify", code=0)


@pytest.mark.parametrize("number", [2**63 - 1, 2**64 + 1, -(2**63) - 1, 10**400, 0.1, 1e30])
def test_a_number_in_a_call_is_kept_exactly(harness, number):
    shown = read(harness, session(user("Go."), reply("m", use("c", "Count", of=[{"n": number}]))))
    assert repr(shown["tool_calls"][0]["input"]) == repr({"of": [{"n": number}]})


def test_a_killed_import_leaves_nothing_and_two_at_once_give_one_run(harness):
    harness("log", "import", write("small.jsonl", TURN), code=0)
    command = [*HARNESS, "log", "import", write("long.jsonl", long_session(6000))]
    with subprocess.Popen(command) as victim:
        wal = Path(f"{DB}-wal")
        while victim.poll() is None and not (wal.exists() and wal.stat().st_size):
            time.sleep(0.002)
        victim.kill()
    assert (victim.returncode, len(listed(harness))) == (-signal.SIGKILL, 1)
    assert [racer.wait() for racer in [subprocess.Popen(command), subprocess.Popen(command)]] == [0, 0]
    assert len(listed(harness)) == 2
    harness("log", "verify", code=0)


def test_another_package_adds_a_format(harness, monkeypatch):
    def events(source):
        yield from (Message(role="user", text=record["ask"]) for record in source.records())
        yield from (SourceRead(format="asks"), RunFinished(status="completed", final_output="Yes."))

    added = Format("asks", "questions, one a line", 1, lambda record: "ask" in record, events)
    monkeypatch.setattr(extensions, "installed", lambda kind: {"asks": added})
    assert read(harness, [{"ask": "Well?"}])["prompt"] == "Well?"
    assert "questions, one a line" in harness("log", "import", write("odd.json", {}), code=2).err


SHAPES = [
    [
        INIT,
        reply("m", use("c", "Task")),
        result_of("c", [{"text": "a"}], True),
        result(duration_ms=5, total_cost_usd=1),
    ],
    [*TURN, {"type": "cost-state", "modelUsage": totals(999), "totalCostUSD": 1}],
    [{"type": "thread.started"}, {"type": "item.completed", "item": {"type": "command_execution", "command": "ls"}}],
    [
        codex.meta(),
        codex.script("s", "a"),
        codex.command_item("x", "ls", 0),
        codex.output("s", "b"),
        codex.tokens(3, 2, 1),
    ],
    [trajectory(ASKS, acts("A", subagent_trajectory_ref=[{"trajectory_path": "b"}]), answers(metrics={"cost_usd": 1}))],
]
ODD = [None, True, -1, 2**70, 1e308, "", "x", [], [None, []], {}, {"type": []}]


def with_odd_values(value, chance):
    if chance.random() < 0.08:
        return chance.choice(ODD)
    if isinstance(value, dict):
        return {key: with_odd_values(item, chance) for key, item in value.items()}
    return [with_odd_values(item, chance) for item in value] if isinstance(value, list) else value


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.sampled_from(SHAPES), st.randoms(use_true_random=True))
def test_no_shape_of_record_crashes_a_reader(harness, records, chance):
    done = harness("log", "import", write("odd.jsonl", [with_odd_values(one, chance) for one in records]), "--json")
    assert done.code in (0, 2)
    for run in done.json["runs"] if done.code == 0 else ():
        assert run["status"] in harness("log", "show", run["run_id"], code=0).out
