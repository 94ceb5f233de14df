"""A new model is out: which skills regress on it, which still help, and which it does not need."""

import json
import shutil
from pathlib import Path

import pytest

from tests.benchmarks.models import need
from tests.jobs.models.support import by_model, judge, scenario
from tests.jobs.models.support import write_skill as write_scenarios
from tests.jobs.test.support import case, write_cases
from tests.support.command import write_files

# A prompt lists `MODEL WITH WITHOUT` for each model: what it answers with the skill and without it.
AGENT = """
read -r prompt
line=$(echo "$prompt" | tr ';' '\\n' | grep "^$HARNESS_MODEL ")
set -- $line
[ -n "$HARNESS_SKILL_DIR" ] || shift
[ "$2" = crash ] && exit 1
echo "$2"
"""
OPTIONS = ("--agent-command", "sh agent.sh", "--judge", "none", "--models", "old,new")


def write_skill(name, new, *, old="right wrong", cases=2):
    """`old` and `new` are what each model answers with the skill and without it."""
    head = f"---\nname: {name}\ndescription: Answers. Use when asked.\n---\nAnswer.\n"
    write_files(".", {"agent.sh": AGENT, f"skills/{name}/SKILL.md": head})
    if cases:
        write_cases([case(f"q{n}", prompt=f"old {old};new {new};{n}") for n in range(cases)], f"skills/{name}")


def answers(result):
    return {job["skill"]: job["models"][-1]["status"] for job in result["jobs"]}


def test_one_table_gives_each_skill_in_a_folder_its_answer(harness):
    write_skill("helpful", "right wrong")
    write_skill("obsolete", "right right", cases=7)
    write_skill("small", "right right", cases=1)
    write_skill("worse", "wrong wrong", cases=1)
    write_skill("bare", "", cases=0)
    result = harness("models", "skills", *OPTIONS, "--ab", "--record", "--json", "--markdown", "table.md", code=1).json
    expected = {"helpful": "still_helps", "obsolete": "not_needed", "small": "cannot_tell", "worse": "regressed"}
    assert (answers(result), result["untested"]) == (expected, ["skills/bare"])
    assert "fresh runs confirm it" in result["jobs"][3]["models"][1]["reason"]
    lines = Path("table.md").read_text().splitlines()
    assert "1 regressed, 1 can't tell, 1 not needed, 1 still helps, 1 untested" in lines[0].replace("\\", "")
    assert [line.split()[1] for line in lines if line.startswith("| ")][-4:] == [
        "worse",
        "small",
        "obsolete",
        "helpful",
    ]
    harness("regrade", "--check", code=0)
    assert harness("report", "--json", code=0).json["jobs"] == 4

    shutil.rmtree("out")
    replayed = harness("models", "skills", "--runner", "replay", "--json", code=1).json
    assert (answers(replayed), replayed["agent_runs"]) == (expected, 0)
    stale = harness("models", "skills/helpful", "--runner", "replay", "--models", "old,newer", "--json", code=3).json
    assert "stale" in stale["recommendation"]


@pytest.mark.parametrize(
    ("old", "new", "more", "status", "code"),
    [
        ("right wrong", "right right", [], "no_worse", 0),
        ("right wrong", "crash wrong", [], "cannot_tell", 3),
        ("right wrong", "right crash", ["--ab"], "cannot_tell", 3),
        ("wrong wrong", "wrong wrong", ["--ab", "--min-gain", "90"], "cannot_tell", 3),
        ("right wrong", "right right", ["--ab", "--min-gain", "60"], "not_needed", 0),
    ],
)
def test_only_what_the_runs_show_is_said(harness, old, new, more, status, code):
    write_skill("demo", new, old=old)
    assert (
        by_model(harness("models", "skills/demo", *OPTIONS, *more, "--json", code=code).json, "status")["new"] == status
    )


def test_a_skill_that_cannot_be_read_leaves_the_others_their_answers(harness):
    write_skill("good", "right wrong")
    write_skill("broken", "right wrong")
    write_files("skills/broken", {"tests/test-cases.yaml": "test_cases: [{"})
    result = harness("models", "skills", *OPTIONS, "--json", "--junit", "junit.xml", code=3).json
    assert (answers(result), [*result["unreadable"]]) == ({"good": "no_worse"}, ["skills/broken"])
    assert "skills/broken" in Path("junit.xml").read_text()


def test_a_dry_run_gives_one_total_and_starts_nothing(harness):
    write_skill("one", "right wrong")
    write_skill("two", "right wrong", cases=3)
    plan = harness("models", "skills", "--models", "haiku,sonnet", "--ab", "--dry-run", "--json", code=0).json
    assert plan["planned_runs"] == 5 * 3 * 2 * 2
    assert 0 < plan["estimated_cost_usd"] < plan["most_cost_usd"]
    assert (
        "2 skills on haiku, sonnet: 60 runs"
        in harness("models", "skills", "--models", "haiku,sonnet", "--ab", "--dry-run").out
    )
    assert "nothing to be compared with" in harness("models", "skills", "--models", "haiku", code=2).err
    assert not Path("out").exists()


def test_scenarios_are_cases_whose_prompt_does_not_name_the_skill(harness, model_server):
    model_server.script = judge
    write_scenarios(scenario("Table"), scenario("List"))
    agent = 'grep -q tables && exit 1; [ -n "$HARNESS_SKILL_DIR" ] && echo fine || echo fail:a-min'
    result = harness("models", "tables", "--agent-command", agent, "--models", "new", "--ab", "--json", code=0).json
    assert by_model(result, "status") == {"new": "still_helps"}


def test_real_claude_and_codex_side_by_side(harness, real_agents, model_server):
    write_skill("demo", "right wrong", cases=1)
    model_server.script = lambda request: "wrong" if request.path.endswith("/responses") else "right"
    options = ("--models", "claude-code:one,codex:two", "--judge", "none", "--runs", "1", "--record", "--json")
    result = harness("models", "skills/demo", *options, code=1).json
    assert by_model(result, "status") == {"claude-code:one": "reference", "codex:two": "regressed"}
    asked = {(request.path.rpartition("/")[2], request.model) for request in model_server.requests}
    assert asked == {("messages", "one"), ("responses", "two")}
    assert result["other_agents"]["codex"]["runner"] == "codex"
    assert harness("models", "skills/demo", "--runner", "replay", "--json", code=1).json["agent_runs"] == 0


def test_a_folder_on_two_agents_gives_each_agent_its_own_runs(harness, real_agents, model_server):
    write_skill("one", "right wrong", cases=1)
    write_skill("two", "right wrong", cases=1)
    model_server.script = ["right"]
    options = ("--models", "codex:first,claude-code:second", "--judge", "none", "--runs", "1", "--json")
    assert answers(harness("models", "skills", *options, code=0).json) == {"one": "no_worse", "two": "no_worse"}
    asked = {(request.path.rpartition("/")[2], request.model) for request in model_server.requests}
    assert asked == {("responses", "first"), ("messages", "second")}


def test_scored_scenarios_are_recorded_and_replayed(harness, compare, model_server):
    write_scenarios()
    live = compare("--record", "--runs", "2", code=0, haiku="echo fail:a-min fail:c-min", sonnet="echo fine")
    shutil.rmtree("out")
    model_server.requests.clear()
    replayed = harness("models", "tables", "--runner", "replay", "--json", code=0).json
    assert (replayed["models"], replayed["agent_runs"], model_server.requests) == (live["models"], 0, [])
    write_files("tables", {"notes.md": "An edit."})
    assert "stale" in harness("models", "tables", "--runner", "replay", code=3).out


def test_a_skill_that_gains_20_points_is_seldom_called_not_needed():
    assert need([0.8] * 10, [1.0] * 10, seeds=100)["not_needed"] <= 0.05
    assert need([1.0] * 10, [1.0] * 10, seeds=1)["not_needed"] == 1


def test_cases_in_another_tools_format_are_surveyed(harness, model_server):
    model_server.script = judge
    write_skill("demo", "", cases=0)
    evals = {"skill_name": "demo", "evals": [{"id": 1, "prompt": "Answer.", "expectations": ["It is polite"]}]}
    write_files("skills/demo", {"evals/evals.json": json.dumps(evals)})
    agent = '[ "$HARNESS_MODEL" = old ] && echo fine || echo fail:polite'
    result = harness("models", "skills/demo", "--agent-command", agent, "--models", "old,new", "--json", code=1).json
    assert by_model(result, "status") == {"old": "reference", "new": "regressed"}


def test_a_dry_run_with_nothing_to_run_says_why_and_what_to_do(harness):
    for name in ("bare", "empty"):
        write_skill(name, "", cases=0)
    refused = harness("models", "skills", "--dry-run", code=2).err
    assert "none of the skills in it has cases" in refused and "`harness init skills/bare`" in refused
    write_cases([], "skills/empty")
    shown = harness("models", "skills", "--dry-run", code=0).out
    assert shown.startswith("Nothing would run, as no skill has cases that can be read")
    assert "skills/empty can't be read" in shown and "`harness init skills/bare`" in shown
