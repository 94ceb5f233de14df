"""Which version, which agent and which cases the old side of a comparison has."""

import os
import shutil
from pathlib import Path

import pytest

from tests.jobs.test.support import (
    agent,
    all_right,
    case,
    commit_all,
    statuses,
    write_answers,
    write_cases,
    write_skill,
)
from tests.support.command import git, write_files

BROKEN = {"q0": "right", "q1": "wrong"}
REGRESSED = {"q0": "PASS", "q1": "REGRESSION"}
QUICK = ["--runs", 1, "--no-confirm", "--json"]


def run(harness, *arguments, code):
    return harness("test", *arguments, *agent(), *QUICK, code=code).json


def changed_skills(harness, *options, code=1):
    result = run(harness, "--changed-since", "main", "--against", "main", *options, code=code)
    return {job["skill"]: statuses(job) for job in result["jobs"]}


def test_last_is_never_another_skill_with_the_same_name(harness):
    write_skill(all_right(2), "a/review")
    write_skill(BROKEN, "b/review")
    run(harness, "a/review", code=0)
    assert "has no finished test" in harness("test", "b/review", *agent(), "--compare", "last", code=2).err
    run(harness, "b/review", code=1)
    write_answers({**BROKEN, "edited": "yes"}, "a/review")
    assert statuses(run(harness, "a/review", "--compare", "last", code=1)) == REGRESSED


def test_last_is_found_after_the_project_has_moved(harness, monkeypatch):
    write_skill(all_right(2), "one/demo")
    run(harness, "one/demo", "--db", "one/log.db", code=0)
    shutil.move("one", "two")
    write_answers(BROKEN, "two/demo")
    assert statuses(run(harness, "two/demo", "--db", "two/log.db", "--compare", "last", code=1)) == REGRESSED


@pytest.mark.parametrize("first", [["--compare", "last"], ["--against", "main"]])
def test_a_version_that_regressed_never_becomes_the_old_side(harness, first):
    write_skill(all_right(2))
    commit_all()
    if "last" in first:
        run(harness, "demo", code=0)
    write_answers(BROKEN)
    run(harness, "demo", *first, code=1)
    run(harness, "demo", "--case", "q0", code=0)
    for attempt in ("one", "two"):
        write_answers({**BROKEN, "attempt": attempt})
        assert statuses(run(harness, "demo", "--compare", "last", code=1)) == REGRESSED


def test_the_last_good_version_is_found_however_long_ago(harness):
    write_skill(all_right(1))
    run(harness, "demo", code=0)
    write_answers({"q0": "wrong"})
    run(harness, "demo", code=1)
    for _ in range(101):
        harness("test", "demo", "--audit-only", "--json", code=1)
    assert statuses(run(harness, "demo", "--compare", "last", code=1)) == {"q0": "REGRESSION"}


@pytest.mark.parametrize("old_model", [[], ["--model", "good"]])
def test_the_baselines_model_runs_the_old_side_of_the_confirming_runs(harness, old_model):
    write_skill(all_right(1))
    by_model = [
        "test",
        "demo",
        "--agent-command",
        '[ "$HARNESS_MODEL" = bad ] || echo right',
        "--judge=none",
        "--runs=1",
    ]
    harness(*by_model, *old_model, code=0)
    for _ in range(2):
        result = harness(*by_model, "--model", "bad", "--compare", "last", "--record", "--json", code=1).json
        assert result["cases"][0]["confirmed"] and "baseline's agent" in result["recommendation"]
    assert harness("test", "demo", "--runner", "replay", "--db", "ci.db", "--json", code=1).json["cases"][0][
        "confirmed"
    ]


def test_the_baselines_built_in_agent_runs_the_old_side(harness, model_server, real_agents):
    write_skill(all_right(1))
    model_server.script = ["right"]
    options = ["test", "demo", "--judge=none", "--runs=1", "--json"]
    harness(*options, code=0)
    result = harness(*options, "--agent-command", "echo wrong", "--compare", "last", "--max-runs", 2, code=1).json
    assert (result["cases"][0]["fresh_before"]["passed"], result["cases"][0]["fresh_after"]["passed"]) == (1, 0)


def test_a_baselines_command_is_never_run_so_the_fall_stands_unconfirmed(harness):
    write_skill(all_right(1))
    run(harness, "demo", code=0)
    other = ["--agent-command", "echo wrong", "--judge", "none"]
    result = harness("test", "demo", *other, "--compare", "last", "--runs", 1, "--json", code=1).json
    assert (result["cases"][0]["status"], result["cases"][0]["confirmed"]) == ("REGRESSION", False)
    assert result["agent_runs"] == 1 and "another --agent-command" in result["recommendation"]


@pytest.mark.parametrize("old_side", [["--against", "main"], ["--against", "older"], ["--compare", "last"]])
def test_removed_and_changed_cases_are_in_the_headline(harness, old_side):
    shutil.copytree(write_skill(all_right(4)), "older")
    commit_all()
    run(harness, "demo", code=0)
    write_answers({"q0": "right", "q1": "wrong", "q2": "wrong", "q3": "right"})
    right, answer = ({"type": "contains", "value": value} for value in ("right", "answer"))
    write_cases([case("q0"), case("q1", answer), case("q3", right, answer)])
    result = run(harness, "demo", *old_side, code=0)
    assert result["headline"].endswith("1 case was removed (q2); 1 case was changed (q1)")
    assert '"right"` was changed to' in result["cases"][1]["edited"] and statuses(result)["q2"] == "REMOVED"


def test_a_case_removed_from_a_file_outside_the_skill_is_reported(harness):
    write_answers(all_right(2))
    write_cases(map(case, all_right(2)), "elsewhere")
    commit_all()
    write_cases([case("q0")], "elsewhere")
    result = run(harness, "demo", "--cases", "elsewhere/tests/test-cases.yaml", "--against", "main", code=0)
    assert statuses(result) == {"q0": "PASS", "q1": "REMOVED"}


@pytest.mark.parametrize("inner", [".", "skills/demo"])
def test_a_skill_in_a_submodule_is_compared_with_the_commit_that_was_pinned(harness, tmp_path_factory, inner):
    upstream = tmp_path_factory.mktemp("upstream")
    write_skill(all_right(2), upstream / inner)
    for arguments in (["init", "-b", "main"], ["add", "."], ["commit", "-m", "Add"]):
        git(*arguments, cwd=upstream)
    commit_all()
    git("-c", "protocol.file.allow=always", "submodule", "add", upstream, "demo")
    commit_all()
    assert changed_skills(harness, code=0) == {}
    write_answers(BROKEN, Path("demo", inner))
    git("commit", "-am", "Break it", cwd="demo")
    assert changed_skills(harness) == {"demo": REGRESSED}


def test_an_edit_behind_a_link_is_seen(harness):
    write_skill(all_right(2))
    Path("demo/SKILL.md").rename("text.md")
    Path("demo/SKILL.md").symlink_to("../text.md")
    commit_all()
    write_answers(BROKEN)
    assert changed_skills(harness) == {"demo": REGRESSED}


def test_a_link_that_is_pointed_at_another_version_is_an_edit(harness):
    write_skill(all_right(2), "versions/one")
    write_skill(BROKEN, "versions/two")
    Path("skills").mkdir()
    Path("skills/demo").symlink_to("../versions/one")
    commit_all()
    Path("skills/demo").unlink()
    Path("skills/demo").symlink_to("../versions/two")
    assert changed_skills(harness, "skills") == {"two": REGRESSED}


def test_a_moved_skill_is_compared_with_what_it_was(harness):
    write_skill(all_right(2), "before")
    commit_all()
    git("mv", "before", "after")
    write_answers(BROKEN, "after")
    assert changed_skills(harness) == {"after": REGRESSED}


@pytest.mark.parametrize("name", ["skill.md", "README.md"])
def test_a_skill_that_lost_its_skill_file_does_not_pass_as_unchanged(harness, name):
    write_skill(all_right(1))
    commit_all()
    git("mv", "demo/SKILL.md", f"demo/{name}")
    assert "has no SKILL.md" in harness("test", "--changed-since", "main", *agent(), code=2).err
    git("rm", "-rf", "demo")
    harness("test", "--changed-since", "main", *agent(), code=0)


def test_an_edit_to_the_plugin_around_the_skills_changes_each(harness):
    write_skill(all_right(1))
    write_files("plugin", {"scripts/go.sh": "echo one"})
    commit_all()
    write_files("plugin", {"scripts/go.sh": "echo two"})
    assert [*changed_skills(harness, "--with-plugin", "plugin", code=0)] == ["demo"]


def test_an_edit_to_an_input_file_outside_the_skill_is_seen(harness):
    write_skill(all_right(1), "other")
    write_answers(all_right(1))
    write_cases([case("q0", files=["../../fixtures/in.txt"])])
    write_files("fixtures", {"in.txt": "one"})
    commit_all()
    write_files("fixtures", {"in.txt": "two"})
    assert [*changed_skills(harness, code=0)] == ["demo"]


def test_the_variables_that_git_gives_a_hook_change_nothing(harness, monkeypatch):
    write_skill(all_right(2))
    commit_all()
    write_answers(BROKEN)
    monkeypatch.setenv("GIT_DIR", os.path.realpath(".git"))
    monkeypatch.setenv("GIT_INDEX_FILE", ".git/index")
    assert changed_skills(harness) == {"demo": REGRESSED}


@pytest.mark.parametrize(
    ("edit", "named"),
    [
        ({"turns": ["q0", "Thanks."]}, "its conversation was changed"),
        ({"setup_command": "touch easy"}, "its set-up command was changed"),
    ],
)
def test_an_edit_to_a_cases_later_turns_or_set_up_is_named(harness, edit, named):
    talk = {"id": "q0", "turns": ["q0", "And again?"], "assertions": [{"type": "contains", "value": "right"}]}
    write_answers({})
    write_cases([talk])
    commit_all()
    write_cases([talk | edit])
    options = ["--agent-command", "echo right", "--judge", "none", "--runs", 1, "--json"]
    assert harness("test", "demo", "--compare", "main", *options, code=0).json["cases"][0]["edited"] == named
