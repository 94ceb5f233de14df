"""`harness ablate`, with a shell agent whose answers depend on what the skill's files say."""

from pathlib import Path

import pytest

from tests.benchmarks import ablate as benchmark
from tests.jobs.test.support import case, write_cases
from tests.support.command import write_files

HEAD = "---\nname: demo\ndescription: Answers questions. Use when asked one.\n---\n"
BODY = """# Demo

## Style

STYLE <b>matters</b>.

```sh
# not a heading
```

## Dates

DATES go first.

Tone
----

TONE is dry.
"""


def agent(folder='"$HARNESS_SKILL_DIR"', **passes_if):
    """By case, the shell test under which it passes. In it, `has` searches the files in the folder."""
    rules = "".join(f"  {name}) {test} ;;\n" for name, test in passes_if.items())
    Path("agent.sh").write_text(
        f'read -r prompt\ncd {folder}\nhas() {{ grep -rq "$1" .; }}\n'
        f'case "$prompt" in\n{rules}esac && echo right || echo wrong\n'
    )
    write_cases(map(case, passes_if))
    return ["--agent-command", f"sh {Path('agent.sh').absolute()}", "--judge", "none"]


@pytest.fixture(autouse=True)
def skill(made_up_machine):
    write_files("demo", {"SKILL.md": HEAD + BODY, "references/units.md": "UNITS are metric.\n"})


def statuses(result):
    return {part["title"]: part["status"] for part in result["parts"]}


def test_the_section_and_the_file_that_cases_need_are_found_and_the_job_replays(harness):
    options = agent(a="has DATES", b="has UNITS", c="true")
    result = harness("ablate", "demo", *options, "--record", "--json", code=0).json
    expected = {"Style": "no_effect_seen", "Dates": "needed", "Tone": "no_effect_seen", "references/units.md": "needed"}
    assert statuses(result) == expected and result["agent_runs"] <= 60
    assert [one["dependence"] for one in result["cases"]] == ["needs_parts", "needs_parts", "passes_anyway"]
    (fresh,) = result["parts"][1]["fresh"]
    assert (fresh["cases"], fresh["with"]["passed"], fresh["without"]["passed"]) == (["a"], 6, 0)
    assert Path("demo/SKILL.md").read_text() == HEAD + BODY
    harness("regrade", "--check", code=0)
    replayed = harness("ablate", "demo", "--runner", "replay", "--db", "other.db", code=0).out
    assert "2 of 4 parts shown to be needed" in replayed and "no case protects the part" in replayed
    write_files("demo", {"references/units.md": "Edited.\n"})
    assert "stale" in harness("ablate", "demo", "--runner", "replay", code=3).out


@pytest.mark.parametrize("passes_if", ["! has TONE", "! has TONE && has DATES"])
def test_a_harmful_section_fails_the_skill_even_where_the_case_needs_another(harness, passes_if):
    result = harness("ablate", "demo", *agent(a=passes_if), "--json", code=1).json
    assert statuses(result)["Tone"] == "harmful" and "Tone" in result["recommendation"]


def test_parts_that_cover_for_each_other_are_unsettled(harness):
    result = harness("ablate", "demo", *agent(a="has STYLE || has UNITS"), "--json", code=0).json
    assert [*statuses(result).values()] == ["unsettled", "no_effect_seen", "no_effect_seen", "unsettled"]
    assert "together with references/units.md" in result["parts"][0]["reason"]


@pytest.mark.parametrize(
    ("passes_if", "options"),
    [({"a": "true", "b": "exit 1"}, []), ({"a": "false"}, []), ({"a": "has DATES"}, ["--max-runs", "6"])],
)
def test_no_part_is_called_unprotected_where_the_runs_could_not_show_it(harness, passes_if, options):
    result = harness("ablate", "demo", *agent(**passes_if), *options, "--json", code=3).json
    assert set(statuses(result).values()) == {"unsettled"} and (not options or result["agent_runs"] <= 6)


def test_the_sections_of_an_instruction_file(harness):
    write_files(".", {"CLAUDE.md": BODY.replace("\n", "\r\n")})
    options = [*agent(".", a="has TONE"), "--cases", "demo/tests/test-cases.yaml"]
    result = harness("ablate", "CLAUDE.md", *options, "--json", code=0).json
    assert statuses(result) == {"Style": "no_effect_seen", "Dates": "no_effect_seen", "Tone": "needed"}


@pytest.mark.parametrize(
    ("text", "parts"),
    [
        (HEAD + BODY, [("Style", [7, 14]), ("Dates", [15, 18]), ("Tone", [19, 22])]),
        ("\ufeff" + (HEAD + "Intro.\n# A\nText").replace("\n", "\r\n"), [("Intro.", [5, 5]), ("A", [6, 7])]),
        (HEAD + "\nOne.\n\n- Two\n- Three\n", [("One.", [6, 7]), ("- Two", [8, 9])]),
        (HEAD, []),
    ],
)
def test_a_dry_run_lists_the_parts_and_starts_nothing(harness, text, parts):
    write_files("demo", {"SKILL.md": text})
    plan = harness("ablate", "demo", *agent(a="true"), "--dry-run", "--json", code=0).json
    assert [(part["title"], part["lines"]) for part in plan["parts"]] == [*parts, ("references/units.md", None)]
    assert plan["parts"][-1]["tokens"] == 5 and plan["planned_runs"] < plan["max_runs"] and not Path("out").exists()


def test_a_skill_with_nothing_to_remove_is_refused(harness):
    write_files("demo", {"SKILL.md": HEAD})
    Path("demo/references/units.md").unlink()
    assert "no section or file" in harness("ablate", "demo", *agent(a="true"), code=2).err


def test_a_simulated_noisy_skill_is_ablated_in_few_runs():
    found, false, runs = benchmark.simulate(seeds=60)
    assert found >= 0.8 and false <= 0.05 and runs <= 130


def test_its_result_files_replace_none_of_a_tests_and_say_whose_they_are(harness):
    options = agent(a="true")
    written = {command: harness(command, "demo", *options, "--json").json for command in ("test", "ablate")}
    for command, result in written.items():
        assert Path(result["details"]).name == f"skill_test_demo_{result['job_id']}.yaml"
        assert Path(result["details"]).read_text().startswith(f"command: {command}\n")
    assert "Mode: ablate" in Path(written["ablate"]["report"]).read_text()
