"""The files of a mocked MCP server."""

from tests.support.command import write_files
from tests.support.judging import write_skill


def test_a_mock_that_expects_an_invalid_pattern_is_refused_before_any_run(harness):
    skill = write_skill()
    case = {"prompt.md": "Count.", "graders/done.md": "---\ntype: regex\npattern: Done\n---\n"}
    write_files(skill / "evals/count", {**case, "mocks/shop/price.md": "---\nexpect: {item: /(tea/}\n---\n7"})
    refused = harness("test", skill, "--dry-run", code=2)
    assert "mocks/shop/price.md" in refused.err and "the pattern is not valid" in refused.err
