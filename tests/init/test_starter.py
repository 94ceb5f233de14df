"""`harness init` gives cases to whatever `harness test` takes."""

from pathlib import Path

import pytest

from tests.jobs.test.support import write_answers
from tests.support.command import write_files


@pytest.fixture(autouse=True)
def subjects(made_up_machine):
    write_answers({})
    write_files(".", {"CLAUDE.md": "Be brief.", "app/AGENTS.md": "Be kind."})
    write_files("plug", {".claude-plugin/plugin.json": '{"name": "plug"}'})


@pytest.mark.parametrize(
    ("path", "kind"),
    [("CLAUDE.md", "instructions"), ("app/AGENTS.md", "instructions"), ("plug", "plugin"), ("demo/SKILL.md", "skill")],
)
def test_the_cases_are_written_where_a_test_finds_them(harness, path, kind):
    assert "`harness init " in harness("test", path, "--dry-run", code=2).err
    harness("init", path, code=0)
    plan = harness("test", path, "--dry-run", "--json", code=0).json
    assert (plan["kind"], len(plan["cases"])) == (kind, 3)
    assert any(case["should_trigger"] is not None for case in plan["cases"]) == (kind != "instructions")
    assert "is there already" in harness("init", path, code=2).err


def test_an_instruction_file_that_is_not_there_gets_no_cases(harness):
    assert "does not exist" in harness("init", "AGENTS.md", code=2).err and not Path("tests").exists()


def test_cases_that_a_plugin_will_share_are_said_to_be_shared(harness):
    write_files("plug", {"CLAUDE.md": "Be brief."})
    assert "will take these for its own cases too" in harness("init", "plug/CLAUDE.md", code=0).err


@pytest.mark.parametrize(("path", "what"), [("CLAUDE.md", "an instruction file"), ("plug", "a plugin")])
def test_a_draft_is_refused_with_what_to_do_instead(harness, path, what):
    assert f"is {what}, and --draft is for a skill" in harness("init", path, "--draft", code=2).err
