"""`--bisect` names the lines of an edit that broke a case, and its patch takes back only those."""

import shutil
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from harness.core.log.snapshot import File, Snapshot
from harness.suite.grading.comparison.split_edit import SplitEdit
from tests.benchmarks import depth as benchmark
from tests.benchmarks.simulation import means
from tests.jobs.test.support import case, write_cases
from tests.support.command import git, write_files

HEAD = "---\nname: demo\ndescription: Answers questions. Use when asked one.\n---\n"


def rules(wording, **others):
    lines = [others.get(f"line{number}", f"Rule {number} is {wording}.") for number in range(8)]
    return HEAD + "\n".join([*lines[:4], "", *lines[4:]]) + "\n"


def bisect(harness, old, new, breaks, *options, code=1):
    """The case `a` fails where the shell test `breaks` holds. In it, `has` searches the skill's files."""
    write_cases([case("a"), case("b")], write_files("demo", old))
    shutil.copytree("demo", "old")
    write_files("demo", new)
    Path("agent.sh").write_text(
        f'read -r prompt\ncd "$HARNESS_SKILL_DIR"\nhas() {{ grep -rq "$1" .; }}\n'
        f'if [ "$prompt" = a ] && {{ {breaks}; }}; then echo wrong; else echo right; fi\n'
    )
    agent = ["--agent-command", f"sh {Path('agent.sh').absolute()}", "--judge", "none"]
    return harness("test", "demo", "--compare", "old", "--depth", "quick", "--bisect", *agent, *options, code=code)


def culprits(result):
    return [(culprit["file"], culprit["text"]) for culprit in result.json["cases"][0]["culprits"]]


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_the_bad_line_is_named_and_the_patch_takes_back_only_that(harness, ending):
    old = {"SKILL.md": rules("old"), "my notes.md": rules("old").removesuffix("\n")}
    new = {"SKILL.md": rules("new"), "my notes.md": rules("new", line7="BAD").removesuffix("\n")}
    old, new = ({path: text.replace("\n", ending) for path, text in files.items()} for files in (old, new))
    result = bisect(harness, old, new, "has BAD", "--json", "--record")
    assert culprits(result) == [("my notes.md", "BAD")] and "my notes.md line 13" in result.json["headline"]
    assert result.json["cases"][0]["bisect"]["runs"] <= 30 and result.json["cases"][1]["culprits"] == []
    assert culprits(harness("test", "demo", "--runner", "replay", "--json", code=1)) == culprits(result)
    harness("regrade", "--check", code=0)
    harness("report", code=0)
    git("apply", Path(result.json["patch"]).absolute(), cwd="demo")
    assert Path("demo/SKILL.md").read_bytes() == new["SKILL.md"].encode()
    assert Path("demo/my notes.md").read_bytes() == new["my notes.md"].replace("BAD", "Rule 7 is old.").encode()


TOKEN = "ghp_" + "a1" * 18
KEY = "-----BEGIN PRIVATE KEY-----\n" + "QUJD" * 10 + "\n" + "REVG" * 10 + "\n-----END PRIVATE KEY-----"


@pytest.mark.parametrize(
    ("secret", "command"),
    [
        ({"line4": TOKEN}, "git apply"),
        ({"line4": KEY}, "git apply"),
        ({"line5": TOKEN}, "git apply --unidiff-zero"),
        ({"line7": TOKEN}, "git apply --unidiff-zero"),
    ],
)
def test_a_patch_near_a_secret_applies_by_the_command_that_is_given(harness, secret, command):
    old, new = rules("old", **secret), rules("old", line6="BAD", **secret)
    result = bisect(harness, {"SKILL.md": old}, {"SKILL.md": new}, "has BAD", "--json")
    patch = Path(result.json["patch"]).absolute()
    assert f"run `{command}` in" in result.json["recommendation"]
    assert not any(text in result.out + patch.read_text() for text in (TOKEN, "QUJD"))
    git(*command.split()[1:], patch, cwd="demo")
    assert Path("demo/SKILL.md").read_text() == old


@pytest.mark.parametrize(
    ("old", "new", "why"),
    [
        ({}, {"line6": f"BAD {TOKEN}"}, "a changed line holds a masked secret"),
        ({"line6": TOKEN}, {"line6": "BAD"}, "a changed line holds a masked secret"),
        ({"line5": KEY}, {"line5": KEY, "line6": "BAD"}, "a masked key of several lines"),
    ],
)
def test_a_patch_that_cannot_apply_says_why_and_never_writes_a_mask(harness, old, new, why):
    old, new = ({"SKILL.md": rules("old", **lines)} for lines in (old, new))
    result = bisect(harness, old, new, "has BAD", "--json").json
    assert f"can't change SKILL.md, as {why}" in result["recommendation"]
    assert "git apply" not in result["recommendation"]
    lines = Path(result["patch"]).read_text().splitlines()
    assert all(line.startswith("#") for line in lines) and any(line.startswith("# -BAD") for line in lines)


def test_a_removed_line_is_named_by_its_old_text(harness):
    old, new = rules("old", line2="KEEP this"), rules("old", line6="Reworded").replace("Rule 2 is old.\n", "")
    result = bisect(harness, {"SKILL.md": old}, {"SKILL.md": new}, "! has KEEP", "--json")
    assert culprits(result) == [("SKILL.md", "KEEP this")] and "+KEEP this" in result.json["diff"]


def test_two_lines_that_do_harm_only_together_are_said_to(harness):
    new = {"SKILL.md": rules("new", line1="ONE"), "extra.md": "Fine.\nTWO\n"}
    out = bisect(harness, {"SKILL.md": rules("old")}, new, "has ONE && has TWO").out
    assert "SKILL.md line 6 and extra.md line 2 are needed together" in out


def test_two_lines_that_each_do_harm_are_both_named(harness):
    new = {"SKILL.md": rules("new", line1="ONE", line6="TWO")}
    result = bisect(harness, {"SKILL.md": rules("old")}, new, "has ONE || has TWO", "--json")
    assert [(one["text"], one["group"]) for one in result.json["cases"][0]["culprits"]] == [("ONE", 0), ("TWO", 1)]


def test_a_harm_that_needs_many_lines_is_traced_to_their_file(harness):
    new = {"SKILL.md": rules("new"), "list.md": "".join(f"MANY {number}\n" for number in range(6))}
    breaks = '[ "$(cat ./*.md | grep -c MANY)" = 6 ]'
    result = bisect(harness, {"SKILL.md": rules("old")}, new, breaks, "--json")
    assert culprits(result) == [("list.md", new["list.md"].strip())]


def test_it_says_so_when_its_runs_do_not_suffice(harness):
    old, new = {"SKILL.md": rules("old")}, {"SKILL.md": rules("new", line5="BAD")}
    result = bisect(harness, old, new, "has BAD", "--max-runs", "16", "--json")
    assert culprits(result) == [] and result.json["diff"] is None and "could not tell" in result.json["headline"]


def test_an_edit_of_one_line_needs_no_search(harness):
    result = bisect(harness, {"SKILL.md": rules("old")}, {"SKILL.md": rules("old", line5="BAD")}, "has BAD", "--json")
    assert culprits(result) == [("SKILL.md", "BAD")] and result.json["cases"][0]["bisect"]["runs"] == 0


def test_a_harmless_edit_is_not_searched(harness):
    result = bisect(harness, {"SKILL.md": rules("old")}, {"SKILL.md": rules("new")}, "false", "--json", code=0)
    assert result.json["agent_runs"] == 4


LINES = st.lists(st.sampled_from(["", "a b c", "a b d", "e", "f g"]), max_size=10)


@settings(derandomize=True, max_examples=200)
@given(LINES, LINES, st.data())
def test_taking_changes_back_moves_only_their_own_lines(old, new, data):
    edit = SplitEdit(*(Snapshot(files={"a.md": File("".join(f"{x}\n" for x in one).encode())}) for one in (old, new)))
    numbers = range(len(edit.changes))
    assert edit.without({*numbers}).digest == edit.old.digest
    chosen = {number for number in numbers if data.draw(st.booleans())}
    lines = edit.without(chosen).files["a.md"].content.splitlines()
    added = [line for number in chosen for line in edit.changes[number].added]
    removed = [line for number in chosen for line in edit.changes[number].removed]
    assert sorted([*lines, *added]) == sorted([*map(str.encode, new), *removed])


def test_a_noisy_case_is_bisected_in_few_runs():
    named, wrong, runs = means(benchmark.bisect_once, "bisect", seeds=50)
    assert named >= 0.9 and wrong <= 0.05 and runs <= 40
