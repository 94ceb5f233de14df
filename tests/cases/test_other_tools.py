"""Other tools' files keep their meaning, or are refused by name."""

import pytest

from harness.core.errors import BadInput
from tests.cases.support import load, skill

EVAL_YAML = """\
scenarios:
  - name: main
    prompt: Clean up.
    setup:
      copy_test_files: true
      files: [{path: todo.txt, content: Milk}]
    assertions:
      - {type: output_contains, value: tidy}
      - {type: output_not_matches, pattern: sor+y}
      - {type: file_contains, path: "*.txt", value: milk}
      - {type: file_exists, path: "**/seed.csv"}
      - {type: file_not_exists, path: "*.csv"}
      - {type: run_command_and_assert, command_to_run: cat, command_arguments: todo.txt,
         expected_exit_code: 0, expected_std_output_contains: MILK, expected_std_output_matches: '^m\\w+$'}
      - {type: run_command_and_assert, command_to_run: cat, command_arguments: todo.txt,
         expected_std_output_matches: bread}
      - {type: exit_success}
"""


def checks_of(harness, agent):
    result = harness("test", "notes", "--runs", 1, "--judge", "none", "--agent-command", agent, "--json").json
    return [check["verdict"] for check in result["cases"][0]["with_skill"]["runs"][0]["checks"]]


def test_dotnets_assertions_mean_what_they_do_there(harness):
    skill({"tests/eval.yaml": EVAL_YAML, "tests/data/seed.csv": "a"})
    assert checks_of(harness, "echo TIDY, SORRY") == ["pass", "fail", "fail", "pass", "pass", "pass", "fail", "pass"]


def test_dotnets_other_keys_become_checks_and_its_commands_never_run():
    scenario = {"name": "a", "prompt": "Go", "expect_tools": ["bash"], "rubric": ["One", "Two"], "timeout": 30}
    built = {"name": "b", "prompt": "Go", "expect_activation": False, "setup": {"commands": ["make"]}}
    first, second = load({"evals/eval.yaml": {"scenarios": [scenario, built]}}).cases
    assert [check.text for check in first.checks] == ["Bash is used at least once", "One", "Two"]
    assert (first.timeout_s, second.should_trigger, second.prepare) == (30, False, None)
    assert "never executed" in second.skipped


@pytest.mark.parametrize(
    ("expected", "fires"), [("notes", True), ("desk:notes", True), (["a", "notes"], True), (None, False), ("a", False)]
)
def test_expected_skill_says_whether_this_one_should_fire(expected, fires):
    [case] = load({"evals/evals.json": [{"question": "Go", "expected_skill": expected, "ground_truth": "Ok"}]}).cases
    assert case.should_trigger is fires
    assert [check.type for check in case.checks] == ["skill_fired", "judge"]


@pytest.mark.parametrize(
    ("prompt", "places"),
    [
        ("Review app/.", ["app/main.py", "app/lib/util.py"]),
        ("Review the app folder.", ["app/main.py", "app/lib/util.py"]),
        ("Fix main.py in `app`.", ["app/main.py", "app/lib/util.py"]),
        ("Review evals/files/app", ["evals/files/app/main.py", "evals/files/app/lib/util.py"]),
        ("Fix app/main.py.", ["app/main.py", "app/lib/util.py"]),
        ("Review the files of this app.", ["main.py", "lib/util.py"]),
    ],
)
def test_input_files_land_in_the_folder_that_the_prompt_names(prompt, places):
    files = ["evals/files/app/main.py", "evals/files/app/lib/util.py"]
    evals = {"evals": [{"prompt": prompt, "files": files, "expectations": ["Fine"]}]}
    assert list(load({"evals/evals.json": evals, **dict.fromkeys(files, "x")}).cases[0].files) == places


def test_plugin_evals_globs_stop_at_a_folder_and_an_empty_file_holds_nothing(harness):
    graders = [
        {"type": "file_exists", "path": "*.tmp", "exists": False},
        {"type": "file_exists", "path": "**/*.tmp"},
        {"type": "regex", "pattern": "mail", "match": "not_contains", "target": {"source": "file", "path": "sent"}},
    ]
    skill({"evals/one/case.yaml": {"execution": {"prompt": "Go"}, "graders": graders}})
    assert checks_of(harness, "mkdir cache; touch cache/a.tmp sent; echo ok") == ["pass"] * 3


def test_a_promptfoo_file_is_refused_by_name():
    config = {"prompts": ["Briefly: {{ask}}"], "tests": [{"vars": {"ask": "Why?"}}]}
    with pytest.raises(BadInput, match="is a promptfoo file"):
        load({"config.yaml": config}, cases="notes/config.yaml")


def test_a_second_file_of_cases_in_tests_is_named_but_other_data_is_not():
    more = {"test_cases": [{"id": "a", "prompt": "Go", "assertions": ["Fine"]}]}
    others = {"tests/requests.json": {"query": "x"}, "tests/data/cases.json": more}
    (warning,) = load({"tests/test-cases.yaml": more, "tests/edge-cases.yaml": more, **others}).warnings
    assert warning.endswith("are not read: notes/tests/edge-cases.yaml. Name one with --cases.")


def test_a_prompt_file_in_another_letter_case_is_named():
    with pytest.raises(BadInput, match=r"not read: notes/evals/one/Prompt\.md\. Spell prompt\.md in lower case"):
        load({"evals/one/Prompt.md": "Go"})


def test_a_file_that_looks_like_cases_is_named_if_it_is_not_read():
    more = {"evals/edge.jsonl": '{"prompt": "Stop"}\n', "evals/settings.json": {"runs": 2}}
    with pytest.raises(BadInput, match=r"not read: notes/evals/edge\.jsonl\."):
        load(more)
    evals = {"evals": [{"prompt": "Go", "files": ["evals/data.json"], "expectations": ["Fine"]}]}
    suite = load({"evals/evals.json": evals, "evals/data.json": {"query": "x"}})
    assert suite.warnings == (
        "These files look like cases, but are not read: notes/evals/edge.jsonl. Name one with --cases.",
    )
