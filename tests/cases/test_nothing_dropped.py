"""What a cases file asks for is checked as its author meant it, or else a warning names it."""

import pytest

from harness.cases.loading import load_cases
from tests.cases.support import load, own, skill, texts

EVALS = "evals/evals.json"
GRADER = "---\ntype: regex\n---\nhi\n"


def verdicts(harness, agent, *, code):
    result = harness("test", "notes", "--runs", 1, "--judge", "none", "--agent-command", agent, "--json", code=code)
    return [check["verdict"] for check in result.json["cases"][0]["with_skill"]["runs"][0]["checks"]]


def test_a_path_that_can_match_nothing_gives_no_verdict(harness):
    paths = ["../left.md", "/left.md", "~/left.md", "docs\\a.md", "docs/*.{md,txt}", "./docs/../b.md"]
    skill(own(*({"type": "file_absent", "value": path} for path in paths)))
    assert verdicts(harness, "mkdir docs; touch docs/a.md; echo Done", code=3) == [*["error"] * 5, "pass"]


@pytest.mark.parametrize(
    ("assertion", "kind", "said"),
    [
        ({"type": "file_contains", "path": "/out/a.md", "value": "x"}, "skipped", "outside the workspace: `/out/a.md`"),
        ({"type": "tool_not_used", "value": "Bash(rm:*)"}, "skipped", "not in its name: `Bash(rm:*)`"),
        ({"type": "tool_order", "value": ["Read", {"value": "Bash(ls)"}]}, "skipped", "`Bash(ls)`"),
        ({"type": "tool_not_used", "value": "bash"}, "tool_not_used", "`bash` (`Bash`)"),
    ],
)
def test_a_path_or_a_tool_that_would_never_match_is_named(assertion, kind, said):
    suite = load(own(assertion))
    assert [check.type for check in suite.cases[0].checks] == [kind]
    assert said in suite.warnings[0]


@pytest.mark.parametrize(
    ("entry", "read"),
    [
        ({"id": "a1", "text": "It is short", "critical": True}, ["id: a1; text: It is short; critical: true"]),
        ({"name": "greets", "contains": "Hi"}, ['the reply or a file made contains "Hi"']),
        ({"description": "It greets", "contains": "Hi"}, ["It greets", 'the reply or a file made contains "Hi"']),
        ({"name": "tone", "checks": ["It is polite", "It is short"]}, ["It is polite", "It is short"]),
        ({"size": "A4", "pages": 2}, ["size: A4", "pages: 2"]),
    ],
)
def test_the_judge_is_not_asked_whether_a_label_holds(entry, read):
    (case,) = load({EVALS: {"evals": [{"prompt": "Go", "assertions": [entry]}]}}).cases
    assert [check.text for check in case.checks] == read


def test_another_tools_type_keeps_its_weight():
    entry = {"type": "contains_text", "value": "Hi", "weight": 3}
    (case,) = load({EVALS: {"evals": [{"prompt": "Go", "assertions": [entry]}]}}).cases
    assert [(check.type, check.weight) for check in case.checks] == [("contains", 3)]


def test_a_heading_that_yaml_takes_for_a_comment_is_named():
    text = """\
cases:
  - prompt: Go
    must_contain: ## Summary
    expected:
      contains:
        - ## Risks
        - Owner
    assertions:
      - # Title comes first
"""
    suite = load({"tests/test-cases.yaml": text})
    assert texts(suite.cases[0]) == [("contains", 'the reply or a file made contains "Owner"')]
    assert suite.warnings[0].endswith("needs quotes): `must_contain`, `contains`, line 9")


def test_a_key_that_json_repeats_is_named():
    suite = load({EVALS: '{"evals": [{"prompt": "Go", "assertions": ["First"], "assertions": ["Second"]}]}'})
    assert texts(suite.cases[0]) == [("judge", "Second")]
    assert suite.warnings[0].endswith("only the last is read: `assertions`")


def test_graders_that_are_not_read_are_named():
    folder = skill(
        {
            "evals/a/prompt.md": "---\ngraders: [{type: regex, pattern: bye}]\nadd_dirs: ['']\n---\nGo",
            "evals/a/case.yml": "graders: [{type: regex, pattern: bye}]",
            "evals/shared.md": GRADER,
            **{f"evals/a/graders/{name}": GRADER for name in ("read.md", "LOUD.MD", "more/deep.md", "plain.yaml")},
        }
    )
    (folder / "evals/a/graders/linked.md").symlink_to("../../shared.md")
    suite = load_cases(folder)
    assert texts(suite.cases[0]) == [("regex", "read: the reply matches /hi/")]
    assert [warning.rpartition(": ")[2] for warning in suite.warnings] == [
        "case.yml, graders/LOUD.MD, graders/linked.md, graders/more/deep.md, graders/plain.yaml",
        "`graders`",
    ]


def test_a_count_of_none_holds_where_no_file_was_made(harness):
    grader = "---\ntype: regex\ntarget: files\nmatch: count:0\n---\ntmp\n"
    skill({"evals/a/prompt.md": "Go", "evals/a/graders/tidy.md": grader})
    assert verdicts(harness, "echo Done", code=0) == ["pass"]
    assert verdicts(harness, "touch a.tmp; echo Done", code=1) == ["fail"]


def test_dotnets_expected_output_of_several_lines_must_be_there_whole(harness):
    command = {"type": "run_command_and_assert", "command_to_run": "cat", "command_arguments": "log"}
    wanted = ["Passed\n", "Built (1)\nPassed", "built (1)\nFailed\n"]
    assertions = [{**command, "expected_std_output_contains": text} for text in wanted]
    skill({"tests/eval.yaml": {"scenarios": [{"name": "a", "prompt": "Go", "assertions": assertions}]}})
    assert verdicts(harness, "printf 'Built (1)\\nFailed\\n' > log; echo Done", code=1) == ["fail", "fail", "pass"]


def test_a_trigger_set_keeps_its_tags_and_needs_no_id():
    queries = [{"id": None, "query": "Take notes", "should_trigger": True, "tags": ["smoke"]}]
    (case,) = load({"evals/trigger_eval.json": queries}).cases
    assert (case.id.partition("-")[0], case.tags) == ("trigger", ("smoke",))


def test_a_schema_with_keywords_in_odd_places_is_no_crash(harness):
    schemas = [
        {"type": "object", "properties": {"a": {"$ref": "#/type"}}},
        {"properties": {"type": {"type": "string"}, "a": {"$ref": "#/properties"}}},
        {"properties": {"patternProperties": True}},
    ]
    skill(own(*({"type": "json_schema", "value": schema} for schema in schemas)))
    assert verdicts(harness, """echo '{"a": 1}'""", code=3) == ["error", "error", "pass"]
