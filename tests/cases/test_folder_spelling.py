"""`Tests` and `Evals` hold cases as `tests` and `evals` do, even where a file system keeps both spellings apart."""

import json
from pathlib import Path

import pytest

from harness.cases.loading import load_cases
from tests.cases.support import load, own, skill
from tests.jobs.test.support import agent, all_right, case, commit_all, statuses, write_answers, write_skill
from tests.support.command import write_files

PLUGIN = {".claude-plugin/plugin.json": '{"name": "kit"}'}


def cases(*ids):
    return json.dumps({"test_cases": [*map(case, ids)]})


def test_a_recording_does_not_hide_the_cases(harness):
    write_files(write_answers(all_right(1)), {"Tests/test-cases.yaml": cases("q0")})
    harness("test", "demo", *agent(), "--runs", 1, "--record", code=0)
    assert [*statuses(harness("test", "demo", "--runner", "replay", "--json", code=0).json)] == ["q0"]


def test_both_spellings_are_read():
    suite = load({"Evals/test-cases.yaml": cases("a"), "evals/evals.json": cases("b")})
    assert {one.id for one in suite.cases} == {"a", "b"}


def test_a_link_under_the_other_spelling_adds_no_cases():
    folder = skill(own("It is short"))
    if (folder / "Tests").exists():
        pytest.skip("this file system has one name for both")
    (folder / "Tests").symlink_to("tests")
    assert [one.id for one in load_cases(folder).cases] == ["a"]


def test_mocks_are_inherited_and_unread_cases_are_named():
    files = {"group/one/prompt.md": "Go", "group/one/graders/a.md": "---\ntype: regex\n---\nhi\n"}
    files |= {"mocks/db/get.md": "shared", "more.json": cases("b")}
    suite = load({f"Evals/{path}": text for path, text in files.items()})
    assert suite.cases[0].mocks == {"db": {"get": "shared"}}
    assert "look like cases, but are not read: notes/Evals/more.json" in suite.warnings[-1]


def test_a_skill_among_the_cases_is_a_fixture(harness):
    write_skill(all_right(1), "skills/demo")
    write_skill(all_right(1), "skills/demo/Evals/fixture")
    assert [job["skill"] for job in harness("test", "skills", "--dry-run", "--json", code=0).json["jobs"]] == ["demo"]


def test_a_case_removed_from_a_plugin_is_reported(harness):
    write_answers(all_right(2), "kit/skills/demo")
    write_files("kit", {**PLUGIN, "Evals/test-cases.yaml": cases("q0", "q1")})
    commit_all()
    write_files("kit", {"Evals/test-cases.yaml": cases("q0")})
    result = harness("test", "kit/skills/demo", "--compare", "main", *agent(), "--runs", 1, "--json", code=0)
    assert statuses(result.json)["q1"] == "REMOVED"


def test_the_agent_gets_none_of_a_plugins_cases(harness):
    write_skill(all_right(1))
    write_files("kit", {"scripts/go.sh": "echo", "Evals/answers.txt": "right"})
    seen = Path("seen").absolute()
    lister = f"find $HARNESS_SKILL_DIR/../.. -type f > {seen}; echo right"
    harness("test", "demo", "--with-plugin", "kit", "--agent-command", f"sh -c '{lister}'", "--judge", "none", code=0)
    assert "go.sh" in seen.read_text() and "answers.txt" not in seen.read_text()
