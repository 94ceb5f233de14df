"""A change that no job tests is named, and changes no exit code."""

import shutil
from pathlib import Path
from xml.etree import ElementTree

import pytest

from tests.jobs.test.support import agent, all_right, case, commit_all, write_answers, write_cases, write_skill
from tests.support.command import git, write_files

CHANGED = ["--changed-since", "main"]
SEARCHES = [CHANGED, ["repo", "--compare", "main"], ["repo", "--compare", "old"]]
PARTS = ["hooks/go.sh", "agents/a.md", "commands/c.md", ".mcp.json", ".claude-plugin/plugin.json", "scripts/s.py"]


@pytest.fixture(autouse=True)
def repository(made_up_machine):
    write_files("repo/plug", dict.fromkeys(PARTS, '{"name": "plug"}'))
    for folder in ("repo/plug/skills/inner", "repo/kept", "repo/other"):
        write_skill(all_right(1), folder)
    save()


def save():
    """Make what is there the old side, both as the revision `main` and as the folder `old`."""
    commit_all()
    write_files(".git", {"info/exclude": "old/\n"})
    shutil.rmtree("old", ignore_errors=True)
    shutil.copytree("repo", "old")


def run(harness, *arguments):
    return harness("test", *arguments, *agent(), "--runs", 1, code=0)


def unseen(harness, *arguments):
    found = run(harness, *arguments, "--dry-run", "--json").json["unseen_changes"]
    return {one["path"]: one["files"] or one["change"] for one in found}


@pytest.mark.parametrize("part", PARTS)
def test_an_edit_to_any_part_of_a_plugin_is_named(harness, part):
    write_files("repo/plug", {part: '{"name": "plug", "edited": true}'})
    assert [unseen(harness, *search) for search in SEARCHES] == [{"repo/plug": [part]}] * 3
    assert unseen(harness, *CHANGED, "--in-plugin") == unseen(harness, *CHANGED, "repo/kept") == {}


@pytest.mark.parametrize("with_a_job", [False, True])
def test_every_form_of_the_report_names_it_and_says_how_to_test_it(harness, with_a_job):
    Path("repo/plug/hooks/go.sh").unlink()
    if with_a_job:
        write_answers(all_right(2), "repo/kept")
    shown = run(harness, *CHANGED, "--markdown", "pr.md", "--junit", "junit.xml").out
    for report in (shown, Path("pr.md").read_text()):
        assert "1 changed and untested (repo/plug)" in report.splitlines()[0]
        assert "hooks/go.sh" in report and "harness test repo/plug" in report
    junit = ElementTree.parse("junit.xml")
    assert (len(junit.findall(".//skipped")), len(junit.findall(".//error"))) == (1, 0)
    result = run(harness, *CHANGED, "--require-cases", "--json").json
    assert (result["verdict"], result["untested"], len(result["jobs"])) == ("pass", ["repo/plug"], with_a_job)
    assert "hooks/go.sh" in run(harness, *CHANGED, "--dry-run").out
    assert run(harness, "repo/plug", "--dry-run", "--json").json["kind"] == "plugin"


def test_what_is_tested_or_is_for_people_is_not_named(harness):
    skill = Path("repo/plug/skills/inner/SKILL.md")
    skill.write_text(skill.read_text().replace("---\n", "---\nmetadata: {harness-needs: ../../scripts}\n", 1))
    save()
    edited = ["README.md", "LICENSE", ".github/ci.yml", "docs/a.txt", "scripts/s.py", "skills/inner/notes.txt"]
    write_files("repo/plug", dict.fromkeys(edited, "Edited."))
    assert [unseen(harness, *search) for search in SEARCHES[:2]] == [{}] * 2
    write_files("repo/plug", {"hooks/go.sh": "Edited."})
    write_cases([case("q0")], "repo/plug")
    assert [unseen(harness, *search) for search in SEARCHES] == [{}] * 3


def test_a_plugin_with_no_skill_to_load_it_around_is_named_under_in_plugin_too(harness):
    write_files("repo/bare", {".claude-plugin/plugin.json": "{}"})
    assert "harness init repo/bare" in run(harness, *CHANGED, "--in-plugin").out


def test_the_hook_of_a_plugin_that_is_itself_a_skill_is_named(harness):
    write_files("repo/kept", {".claude-plugin/plugin.json": "{}"})
    save()
    write_files("repo/kept", {"hooks/go.sh": "New.", "scripts/s.py": "New."})
    assert unseen(harness, *CHANGED) == {"repo/kept": ["hooks/go.sh"]}


def test_an_edit_to_a_plugins_cases_that_no_skill_shares_is_named(harness):
    write_cases([case("q0")], "repo/plug")
    save()
    write_cases([case("q1")], "repo/plug")
    assert unseen(harness, *CHANGED) == {"repo/plug": ["tests/test-cases.yaml"]}


@pytest.mark.parametrize("search", SEARCHES)
def test_a_removed_skill_is_named_without_its_fixtures(harness, search):
    write_skill(all_right(1), "repo/other/tests/fixture")
    save()
    for folder in ("repo/other", "repo/plug/skills/inner"):
        shutil.rmtree(folder)
    assert "2 removed (repo/other, repo/plug/skills/inner)" in run(harness, *search).out.splitlines()[0]
    assert "repo/plug" not in unseen(harness, *search)


def test_a_moved_skill_is_named_with_where_it_went(harness):
    git("mv", "repo/other", "repo/renamed")
    for search in SEARCHES[:2]:
        assert "moved to repo/renamed" in run(harness, *search).out
    assert unseen(harness, *SEARCHES[2]) == {"repo/other": "removed"}


def test_an_instruction_file_with_cases_is_named_unless_it_is_tested(harness):
    write_files("repo", {"CLAUDE.md": "See @style.md", "style.md": "Be brief.", "app/AGENTS.md": "Be kind."})
    write_cases([case("q0")], "repo")
    save()
    write_files("repo", {"style.md": "Ramble.", "app/AGENTS.md": "It has no cases."})
    assert [unseen(harness, *search) for search in SEARCHES] == [{"repo/CLAUDE.md": ["style.md"]}] * 3
    assert unseen(harness, *CHANGED, "repo", "repo/CLAUDE.md") == {}


def test_an_edit_to_the_cases_that_an_option_names_is_named(harness):
    write_cases([case("q0")], "shared")
    save()
    arguments = ["repo/kept", *CHANGED, "--cases", "shared/tests/test-cases.yaml"]
    assert unseen(harness, *arguments) == {}
    write_cases([case("q1")], "shared")
    assert unseen(harness, *arguments) == {"shared/tests/test-cases.yaml": ["test-cases.yaml"]}


def test_an_edit_to_the_servers_that_an_option_names_is_named(harness):
    write_files(".", {"mcp.json": '{"mcpServers": {}}'})
    save()
    assert unseen(harness, *CHANGED, "--mcp-config", "mcp.json") == {}
    write_files(".", {"mcp.json": '{"mcpServers": {"notes": {"command": "true"}}}'})
    assert unseen(harness, *CHANGED, "--mcp-config", "mcp.json") == {"mcp.json": ["mcp.json"]}


def test_a_command_that_the_manifest_puts_beside_the_readme_is_named(harness):
    write_files("repo/plug", {".claude-plugin/plugin.json": '{"commands": ["./go.md"]}', "go.md": "Go."})
    save()
    write_files("repo/plug", {"go.md": "Stop."})
    assert unseen(harness, *CHANGED) == {"repo/plug": ["go.md"]}


def test_a_changed_skill_with_no_picked_case_is_named(harness):
    write_answers(all_right(2), "repo/kept")
    assert "1 skill (repo/kept)" in run(harness, *CHANGED, "--tag", "smoke").out
    assert run(harness, *CHANGED, "--tag", "smoke", "--json").json["not_picked"] == ["repo/kept"]
