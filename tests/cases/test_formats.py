import json
import re

import pytest
from jsonschema import Draft202012Validator

from harness.cases.loading import NoCases, load_cases
from harness.cases.model import Case
from harness.cases.schema import cases_schema
from harness.core.errors import BadInput
from harness.core.text.yamlio import parse_yaml
from tests.cases.support import load, own, skill, texts
from tests.support.command import ROOT, write_files

YAML = "tests/test-cases.yaml"
EXAMPLE = re.search(r"```yaml\n(.*?)```", (ROOT / "docs/reference/cases.md").read_text(), re.DOTALL)[1]
FREE_FORM = """\
rubric_anchors: [a]
cases:
  - name: 약력
    input: {product: 이어폰, price: 1.10}
    expected:
      format: Markdown
      contains: [하나, 2]
      page_size: A4
      assertion: [It is polite]
    pass_criteria:
      - word_count: {max: 500}
    assertions:
      - {type: file_created, value: "*.md"}
      - {type: not_contains_glyph, patterns: [□]}
"""


def test_the_example_in_the_docs_loads_and_survives_a_plan():
    suite = load({YAML: EXAMPLE, "tests/fixtures/log.txt": "one"})
    (case,) = suite.cases
    assert [check.type for check in case.checks] == [
        "skill_fired",
        "file_contains",
        "not_contains",
        "tool_order",
        "judge",
    ]
    assert (case.floors, case.files, suite.warnings) == ({"correctness": 0.75}, ("log.txt",), ())
    assert Case.model_validate_json(case.model_dump_json()) == case


@pytest.mark.parametrize(
    ("assertion", "said"),
    [
        ("{type: contians, value: x}", "Did you mean `contains`?"),
        ("{type: not_contain, value: x}", "Did you mean `not_contains`?"),
        ("{type: contains, vlaue: x}", "Did you mean `value`?"),
        ("{type: contains}", "`value` is missing"),
        ("{type: contains, value: ''}", "at least 1 character"),
        ("{value: x}", "no `type`"),
        ("{type: format, value: rtf}", "'markdown'"),
        ("{type: regex, value: '('}", "not valid"),
        ("{type: regex, value: '(a{400}){400}'}", "limit of 100,000"),
        ("{type: tool_used, value: Read, max: 0}", "could never pass"),
        ("{type: tool_used, value: Read, min: 0}", "could never fail"),
        ("{type: json_schema, value: {type: thing}}", "not a valid JSON Schema"),
        ("{type: json_schema, value: {$ref: other.json}}", "nothing is fetched"),
        ("[a]", "neither a sentence"),
    ],
)
def test_a_slip_in_our_form_is_refused_with_its_line(assertion, said):
    with pytest.raises(BadInput, match=re.escape(said)) as refusal:
        load({YAML: f"test_cases:\n  - prompt: Go\n    assertions:\n      - Fine\n      - {assertion}\n"})
    assert (refusal.value.source, refusal.value.line) == (f"notes/{YAML}", 5)


@pytest.mark.parametrize(
    ("text", "line", "said"),
    [
        ("test_cases:\n  - prompt: Go\n    asertions: [x]\n", 3, "Did you mean `assertions`?"),
        ("test_cases:\n  - {id: a, prompt: Go}\n  - {id: a, prompt: Stop}\n", 3, "same id"),
        ("test_cases:\n  - prompt: Go\n    prompt: Stop\n", 3, "repeats the key"),
        ('cases:\n  - input: Go\n    name: "a" b\n', 3, "not valid YAML"),
        ("cases:\n  - input: Go\n  - expected: [x]\n", 3, "no `prompt`"),
        ("cases:\n  - input: Go\n    expected:\n      - {type: contians, value: x}\n", 4, "Did you mean"),
        ("skill: notes\n", 1, "no list of cases"),
        ("test_cases: []\n", None, "has no cases"),
    ],
)
def test_a_bad_file_is_refused_with_its_line(text, line, said):
    with pytest.raises(BadInput, match=re.escape(said)) as refusal:
        load({YAML: text})
    assert refusal.value.line == line


def test_free_form_expectations_go_to_code_or_to_the_judge_and_none_is_lost():
    suite = load({YAML: FREE_FORM})
    (case,) = suite.cases
    assert (case.id, case.prompt) == ("약력", "product: 이어폰\nprice: '1.10'\n")
    assert texts(case) == [
        ("format", "the reply or a file made is markdown"),
        ("contains", 'the reply or a file made contains "하나"'),
        ("contains", 'the reply or a file made contains "2"'),
        ("judge", "page_size: A4"),
        ("judge", "It is polite"),
        ("judge", 'word_count: {"max":500}'),
        ("file_exists", "`*.md` exists"),
        ("judge", 'type: not_contains_glyph; patterns: ["□"]'),
    ]
    assert "not used: `rubric_anchors`" in suite.warnings[0]


def test_a_file_as_people_save_it_reads_like_the_clean_one():
    saved = "\ufeff\n" + FREE_FORM.replace("cases:", "Cases:").replace("input:", "Input:").replace("\n", "\r\n")
    assert load({YAML: saved}).cases == load({YAML: FREE_FORM}).cases


def evals(**fields):
    return {"evals/evals.json": {"skill_name": "notes", "evals": [{"id": 0, "prompt": "Go", **fields}]}}


@pytest.mark.parametrize(
    ("written", "asked"),
    [
        ({"type": "file_exists", "text": "out.md"}, "type: file_exists; text: out.md"),
        ({"type": "negative", "text": "Names a price"}, "type: negative; text: Names a price"),
        ({"text": "Names a price", "expected": False}, "text: Names a price; expected: false"),
    ],
)
def test_the_judge_gets_each_field_that_bears_on_the_meaning(written, asked):
    (case,) = load(evals(assertions=[written])).cases
    assert texts(case) == [("judge", asked)]


def test_assertions_and_expectations_are_the_same_list():
    listed = ["The file `a.md` exists", 'The output contains "10"', "It is short"]
    (case,) = load(evals(assertions=listed, expected_output="Notes")).cases
    assert (case,) == load(evals(expectations=listed, expected_output="Notes")).cases
    assert (case.id, [check.type for check in case.checks]) == ("0", ["file_exists", "contains", "judge"])
    assert case.checks[2].args == {"value": "It is short", "background": "Notes"}


def test_a_first_draft_is_judged_on_its_expected_output():
    assert texts(load(evals(expected_output="Good notes")).cases[0]) == [("judge", "Good notes")]


@pytest.mark.parametrize(
    ("item", "read"),
    [
        ({"id": "x", "text": "It is short", "type": "semantic"}, ("judge", "It is short")),
        ({"type": "contains", "text": "Mentions the price"}, ("judge", "Mentions the price")),
        ({"type": "not_contains", "text": "Prices"}, ("judge", "type: not_contains; text: Prices")),
        ({"type": "regex", "name": "n", "pattern": "a+"}, ("regex", "the reply or a file made matches /a+/")),
        ({"type": "file_exists", "path": "a.md"}, ("file_exists", "`a.md` exists")),
        ({"type": "notContains", "value": "a", "text": "Has no a"}, ("not_contains", 'the reply does not contain "a"')),
        ({"type": "contains", "path": "a.md", "text": "b"}, ("judge", "type: contains; path: a.md; text: b")),
        ({"type": "contains_any", "values": ["a.", 2]}, ("regex", r"the reply or a file made matches /a\.|2/")),
        ({"type": "regex", "pattern": "a", "flags": "i"}, ("regex", "the reply or a file made matches /(?i)a/")),
        (
            {"type": "contains", "expected": "a", "caseSensitive": False},
            ("contains", 'the reply or a file made contains "a" in any letter case'),
        ),
        ({"type": "format", "name": "has_table"}, ("judge", "type: format; name: has_table")),
        ({"text": "It is short", "passed": None, "evidence": ""}, ("judge", "It is short")),
        ({"failed_sections": []}, ("judge", "failed_sections: []")),
    ],
)
def test_other_tools_objects(item, read):
    assert texts(load(evals(assertions=[item])).cases[0]) == [read]


GO = {"prompt": "Go", "expect": ["Fine"]}


@pytest.mark.parametrize(
    ("written", "prompts", "warned"),
    [
        ({"query": "Go", "expected_behavior": ["Fine"]}, ["Go"], None),
        ({"triggerEvals": [{"query": "Add", "shouldTrigger": False}], "output_evals": [GO]}, ["Add", "Go"], None),
        ({"evals": [GO], "should_trigger": ["Add"]}, ["Go", "Add"], None),
        ({"evals": [GO], "trigger_evals": [{"query": "Add", "should_trigger": False}]}, ["Go", "Add"], None),
        ({"evals": [GO], "triggers": {"positive": ["Add"], "negative": ["Sum"]}}, ["Go", "Add", "Sum"], None),
        ({"evals": [GO], "triggers": ["Add"]}, ["Go"], "not used: `triggers`"),
        ({"should_trigger": ["Add"], "behaviors": [{"given": "Go"}]}, ["Add"], "not used: `behaviors`"),
        ([{"messages": [{"role": "user", "content": "Go"}], "expect": "Fine"}], ["Go"], None),
        ([{"id": "chat", "turns": ["Hi", "More"]}, GO], ["Hi", "Go"], None),
        ([GO | {"allowed_tools": "Read, Bash"}], ["Go"], "not used: `allowed_tools`: Input should be a valid list"),
    ],
)
def test_files_in_other_shapes_load_and_name_what_is_left_out(written, prompts, warned):
    suite = load({"evals/evals.json": written})
    assert [case.prompt for case in suite.cases] == prompts
    assert [warned in warning for warning in suite.warnings] == [True] * bool(warned)


def test_a_conversation_that_dictates_the_agents_replies_is_kept_and_skipped():
    messages = [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Hello"}]
    [case] = load({"evals/evals.json": [{"messages": messages}]}).cases
    assert "not all messages of the user's" in case.skipped


def test_a_trigger_set_in_camel_case_and_json_lines_is_decided_by_code():
    lines = '{"query": "Take notes", "shouldTrigger": true}\n\n{"query": "Add up", "shouldTrigger": false}\n'
    cases = load({"queries.jsonl": lines}, "notes/queries.jsonl").cases
    assert [(case.should_trigger, case.trigger_only) for case in cases] == [(True, True), (False, True)]


def test_a_trigger_keeps_its_id_when_the_set_is_reordered_and_equal_queries_merge():
    queries = [{"query": "Take notes", "should_trigger": True}, {"query": "Add up", "should_trigger": False}]
    cases = load({"evals/trigger_eval.json": [*queries, queries[0]]}).cases
    assert [(case.should_trigger, case.trigger_only) for case in cases] == [(True, True), (False, True)]
    assert load({"evals/trigger_eval.json": queries[::-1]}).cases == cases[::-1]
    with pytest.raises(BadInput, match="both should and should not"):
        load({"evals/trigger_eval.json": [*queries, {"query": "Add up", "should_trigger": True}]})


@pytest.mark.parametrize(
    "files",
    [
        {YAML: "positive: [Take notes]\nnegative: [Add up]\n"},
        {
            ".skill-lab/tests/triggers.yaml": "test_cases:\n"
            "- {id: a, type: implicit, prompt: Take notes, expected: trigger}\n"
            "- {id: b, type: negative, prompt: Add up, expected: {skill_triggered: false, no_loops: true}}\n"
        },
    ],
)
def test_other_trigger_sets(files):
    assert [(case.prompt, case.should_trigger) for case in load(files).cases] == [
        ("Take notes", True),
        ("Add up", False),
    ]


def test_every_file_in_a_skill_is_loaded_and_globs_pick_among_them():
    files = own("Fine", id="0") | evals(assertions=["Fine"])
    assert [case.id for case in load(files).cases] == ["0", "0-2"]
    assert [case.id for case in load(files, globs=["*-2"]).cases] == ["0-2"]
    with pytest.raises(BadInput, match="no case has an id or name like `x`"):
        load(files, globs=["x"])


def test_a_skill_without_cases_is_told_how_to_get_some():
    with pytest.raises(NoCases, match="harness init notes"):
        load({})


@pytest.mark.parametrize(
    ("files", "prompt", "landed"),
    [
        (["fixtures/src/a.py"], "Fix it", ["a.py"]),
        (["fixtures/src/a.py"], "Fix src/a.py.", ["src/a.py"]),
        (["fixtures/src/a.py", "tests/fixtures/b.txt"], "a.py와 b.txt", ["a.py", "b.txt"]),
        (["fixtures/src/a.py", "fixtures/b.txt"], "Fix it", ["b.txt", "src/a.py"]),
        (["fixtures/src/"], "Fix it", ["src/a.py"]),
        (["notes/tests/fixtures/b.txt"], "Fix it", ["b.txt"]),
        ([{"from": "fixtures/src", "to": "."}], "Fix it", ["a.py"]),
    ],
)
def test_where_input_files_land(files, prompt, landed):
    suite = load(own("Fine", files=files, prompt=prompt) | {"tests/fixtures/src/a.py": "", "tests/fixtures/b.txt": ""})
    assert sorted(suite.inputs["a"].files) == landed


@pytest.mark.parametrize("entry", ["../../private.txt", "link.txt", {"from": "SKILL.md", "to": "../up.md"}])
def test_input_files_stay_in_the_project_and_in_the_workspace(entry, tmp_path):
    write_files(".", {"private.txt": "mine"})
    folder = skill(own("Fine", files=[entry]))
    (folder / "link.txt").symlink_to(tmp_path / "private.txt")
    with pytest.raises(BadInput, match=r"outside the project|not a place in the workspace"):
        load_cases(folder)


def test_an_absent_input_is_a_warning_in_a_dry_run_and_stops_a_live_one(harness, tmp_path):
    skill(own({"type": "contains", "value": "x"}, files=["gone.txt"]))
    dry = harness("test", "notes", "--dry-run", code=0)
    assert "gone.txt" in dry.out + dry.err
    assert "gone.txt" in harness("test", "notes", "--agent-command", f"touch {tmp_path}/ran", code=2).err
    assert not (tmp_path / "ran").exists()


def test_init_writes_a_file_that_loads_and_never_replaces_it(harness):
    folder = skill({})
    harness("init", folder, code=0)
    assert [case.id for case in load_cases(folder).cases] == ["happy-path", "bad-input", "near-miss"]
    Draft202012Validator(cases_schema()).validate(parse_yaml((folder / YAML).read_text()))
    assert "is there already" in harness("init", folder, code=2).err


def test_the_published_schema_is_current_and_catches_slips():
    assert json.loads((ROOT / "docs/test-cases.schema.json").read_text()) == cases_schema()
    editor = Draft202012Validator(cases_schema())
    editor.validate(parse_yaml(EXAMPLE))
    assert not editor.is_valid(parse_yaml(EXAMPLE.replace("not_contains", "not_contians")))
    assert not editor.is_valid(parse_yaml(EXAMPLE.replace("path:", "pth:")))


@pytest.mark.parametrize(
    ("written", "read"),
    [
        ({"type": "regex", "pattern": "a+"}, ("regex", "the reply matches /a+/")),
        ({"type": "file_exists", "path": "a.md"}, ("file_exists", "`a.md` exists")),
        ({"type": "tool_not_used", "tool": "Bash"}, ("tool_not_used", "Bash is not used")),
        ({"type": "command", "command": "true"}, ("command", "`true` exits 0")),
        ({"type": "matches", "value": "a+"}, ("regex", "the reply or a file made matches /a+/")),
        ({"has_section": "Fixed"}, ("contains", 'the reply or a file made contains "Fixed"')),
        ({"Should contain": "a summary"}, ("judge", "Should contain: a summary")),
        ({"Command": "is explained"}, ("judge", "Command: is explained")),
    ],
)
def test_code_decides_what_has_one_plain_meaning_in_our_own_file(written, read):
    assert texts(load(own(written)).cases[0]) == [read]


@pytest.mark.parametrize("blank", ["", {"text": None}, {"text": " ", "passed": False}])
def test_a_blank_expectation_is_no_check(blank):
    assert load({"evals/evals.json": {"evals": [{"prompt": "Go", "expectations": [blank]}]}}).cases[0].checks == ()


def test_an_input_that_is_both_a_file_and_a_folder_is_refused_before_any_run(harness):
    cases = {"evals": [{"id": 1, "prompt": "Go.", "files": {"a": "one", "a/b": "two"}, "assertions": ["It goes."]}]}
    write_files(
        "demo", {"SKILL.md": "---\nname: demo\ndescription: Goes.\n---\n", "evals/evals.json": json.dumps(cases)}
    )
    assert "`a` is both a file and a folder" in harness("test", "demo", "--dry-run", code=2).err
