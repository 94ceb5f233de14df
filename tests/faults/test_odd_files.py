"""Files that fuzzing and odd ways of saving turned up, each with its right result."""

from tests.runners.commands import suite
from tests.soak import samples
from tests.soak.readers import written
from tests.transcripts import claude


def test_a_transcript_that_is_cut_off_makes_its_case_an_error(harness):
    written({"cut.jsonl": samples.STREAM[:3]})

    result = harness(*suite("one"), "--case", "one", "--transcript", "cut.jsonl", code=3).json

    assert [case["status"] for case in result["cases"]] == ["ERROR"]


def test_an_integer_that_no_float_can_hold_is_kept_exported_and_imported(harness):
    call = claude.reply("m", claude.use("a", "factor", n=7**900, why="x" * 2000))
    written({"run.jsonl": [claude.INIT, call, claude.result("Done.")]})

    harness("log", "import", "run.jsonl", code=0)
    harness("log", "export", "-o", "all.jsonl", code=0)
    harness("log", "import", "all.jsonl", "--db", "copy.db", code=0)

    assert harness("log", "show", "last", "--json", "--db", "copy.db").json["tool_calls"][0]["input"]["n"] == 7**900
    harness("log", "verify", "--db", "copy.db", code=0)
