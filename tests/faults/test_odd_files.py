"""Files that fuzzing and odd ways of saving turned up, each with its right result."""

from tests.runners.commands import suite
from tests.soak import samples
from tests.soak.readers import written


def test_a_transcript_that_is_cut_off_makes_its_case_an_error(harness):
    written({"cut.jsonl": samples.STREAM[:3]})

    result = harness(*suite("one"), "--case", "one", "--transcript", "cut.jsonl", code=3).json

    assert [case["status"] for case in result["cases"]] == ["ERROR"]
