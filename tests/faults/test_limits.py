"""Input past each stated limit is refused by name, in a process with little memory and little processor time."""

import json
import os
from pathlib import Path

import pytest
import zstandard

from harness.core.log.snapshot import File
from harness.core.text import limits
from harness.core.text.limits import MB
from harness.core.text.patterns import TIMED_OUT
from tests.faults.confined import memory_cap
from tests.soak.readers import AROUND, written
from tests.support.exports import HEADER, chained, opened, trial_with_skill

REPLAY = "run --task brief.md --runner replay --replay replay.jsonl"
DRY_RUN = "test demo --judge none --cases cases.yaml --dry-run"
ALIASES = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(60))


@pytest.fixture
def refusal(harness):
    written(AROUND)
    return lambda command: harness.process(*command.split(), preexec_fn=memory_cap(1000), code=2).err


def grow(name, size):
    """A sparse file, which takes no room on the disk."""
    Path(name).touch()
    os.truncate(name, size)


def case(**fields):
    return {"test_cases": [{"id": "one", "prompt": "Go.", "assertions": ["It is short"], **fields}]}


@pytest.mark.parametrize(
    ("name", "command", "limit"),
    [
        ("brief.md", REPLAY, "8 MB"),
        ("cases.yaml", DRY_RUN, "8 MB"),
        ("demo/SKILL.md", DRY_RUN, "8 MB"),
        ("replay.jsonl", REPLAY, "64 MB for one line"),
        ("stream.jsonl", "log import stream.jsonl", "64 MB for one line"),
        ("base.json", f"{REPLAY} --compare base.json", "256 MB"),
    ],
)
def test_a_file_of_four_gigabytes(refusal, name, command, limit):
    grow(name, 4096 * MB)

    assert f"over the limit of {limit}" in refusal(command)


@pytest.mark.parametrize(
    ("name", "content", "command", "limit"),
    [
        ("replay.jsonl", "[" * MB, REPLAY, "100 levels"),
        ("stream.jsonl", '{"a":' * MB + "\n", "log import stream.jsonl", "100 levels"),
        ("cases.yaml", "- " * MB, DRY_RUN, "100 levels"),
        ("cases.yaml", ALIASES, DRY_RUN, "200,000 values"),
        ("brief.md", f"---\n{ALIASES}---\nGo.", REPLAY, "200,000 values"),
        ("cases.yaml", case(files=["n/" * 200_000]), DRY_RUN, "100 levels"),
        ("cases.yaml", case(files=[{"from": "cases.yaml", "to": "n/" * 200_000}]), DRY_RUN, "100 levels"),
        *(
            ("cases.yaml", case(assertions=[{"type": "regex", "value": pattern}]), DRY_RUN, "100,000 times")
            for pattern in ("((a{999}){999}){999}", "(?x)((a{999}) #\n{999}) #\n{999}", "(a{999})(?#){999}")
        ),
    ],
    ids=lambda value: str(value)[:12],
)
def test_a_small_file_that_would_expand(refusal, name, content, command, limit):
    written({name: content})

    assert f"limit of {limit}" in refusal(command)


@pytest.mark.parametrize(
    ("content", "command"),
    [
        ({"steps": ["demo"] * 10_000}, "chain many.yaml --skills . --dry-run"),
        (
            {f"c{number}": "Cites a line" for number in range(10_000)},
            "loop demo --target demo/tests --criteria many.yaml --agent-command cat --judge human",
        ),
    ],
    ids=["steps", "criteria"],
)
def test_too_many_items(refusal, content, command):
    written({"many.yaml": content})

    assert "1 to 50" in refusal(command)


def test_a_compressed_export_that_would_expand(refusal):
    Path("small.zst").write_bytes(zstandard.compress(f"{json.dumps(HEADER)}\n".encode()))
    with Path("small.zst").open("ab") as file:
        file.write(zstandard.compress(b"a" * MB) * 4096)

    assert "line 2: is over the limit of 256 MB" in refusal("log import small.zst")


def test_an_export_that_names_one_blob_under_many_paths(harness, refusal):
    blobs, events = opened(trial_with_skill({"SKILL.md": File(bytes(4 * MB))}))
    files = events[1]["payload"]["files"]
    files |= dict.fromkeys(map(str, range(2000)), files["SKILL.md"])
    written({"forged.jsonl": chained(blobs, events)})
    harness("log", "import", "forged.jsonl", code=0)

    assert "over the limit of 512 MB" in refusal("log checkout forged skill")


def test_input_paths_just_within_the_limit(refusal):
    paths = ["/".join(f"{file}-{level}" for level in range(limits.FOLDER_DEPTH)) for file in range(20)]
    written({"cases.yaml": case(files=paths)})

    assert "there is no input file 0-0/0-1/" in refusal("test demo --judge none --cases cases.yaml --agent-command cat")


def test_an_input_file_that_is_too_large(refusal):
    grow("demo/tests/in.txt", 4096 * MB)
    written({"cases.yaml": case(files=["demo/tests/in.txt"])})

    assert "over the limit of 32 MB" in refusal(DRY_RUN)


@pytest.mark.parametrize(("files", "size"), [(100, limits.FILE_BYTES), (limits.SNAPSHOT_FILES, 0)])
def test_a_skill_that_is_too_large(refusal, files, size):
    for number in range(files):
        grow(f"demo/{number}", size)

    assert "limit of 50,000 files or 512 MB" in refusal(DRY_RUN)


@pytest.mark.parametrize(
    "check",
    [
        {"type": "regex", "value": "(a|aa)+$"},
        {"type": "json_schema", "value": {"type": "string", "pattern": "(a|aa)+$"}},
    ],
)
def test_a_pattern_that_backtracks_for_ever_is_an_error(harness, check):
    written(AROUND | {"cases.yaml": case(prompt=json.dumps("a" * 60 + "!"), assertions=[check])})

    command = ["test", "demo", "--judge", "none", "--cases", "cases.yaml", "--runs", "1", "--agent-command", "cat"]
    done = harness(*command, "--json", code=3)

    assert done.json["verdict"] == "error"
    assert TIMED_OUT in done.out
