"""`harness improve`, with a shell agent that follows the skill's text, and a scripted proposer."""

import subprocess
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from harness.core.grading.quoting import quoted_texts
from harness.core.log.snapshot import File, Snapshot
from harness.core.skill import parse_skill
from harness.jobs.improve.grading.description import with_description
from tests.benchmarks import improve as benchmark
from tests.jobs.test.support import case, write_cases
from tests.support.command import require, write_files
from tests.support.model_server import call, in_order

HEAD = "---\nname: demo\ndescription: Answers questions. Use when asked one.\n---\n"
TEXT = HEAD + "Answer the question.\n"
NAMES = ("alpha", "beta", "gamma", "delta", "kappa", "omega")
SKILL = Path("demo/SKILL.md")


def prompt(name):
    return f"{name} is what I want to hear about today"


@pytest.fixture(autouse=True)
def skill(model_server):
    write_files("demo", {"SKILL.md": TEXT})
    write_cases(case(name, prompt=prompt(name)) for name in NAMES)
    model_server.script = [adding("Be CAREFUL.")]


def adding(text, old=""):
    return {"reason": "Scripted.", "edits": [{"old": old, "new": text}]}


def agent(passes_if="has CAREFUL", file='"$HARNESS_SKILL_DIR/SKILL.md"'):
    """In the shell test, `has` searches the skill's text, and `$name` is the case."""
    script = f'read -r name rest\nhas() {{ grep -q "$1" {file}; }}\n{{ {passes_if}; }} && echo right || echo wrong\n'
    Path("agent.sh").write_text(script)
    return ["--agent-command", f"sh {Path('agent.sh').absolute()}", "--judge", "api"]


def split(harness, *options):
    plan = harness("improve", "demo", *options, "--dry-run", "--json", code=0).json
    return plan["training"], plan["held_out"]


def test_an_edit_is_confirmed_replayed_and_then_applied_with_no_new_runs(harness, model_server):
    training, held_out = split(harness)
    assert (len(training), len(held_out)) == (4, 2) and not Path("out").exists()
    write_files(".", {"harness.toml": "apply = true\n"})
    result = harness("improve", "demo", *agent(), "--record", "--json", code=0).json
    assert result["improved"] is True and "+Be CAREFUL." in result["diff"] and SKILL.read_text() == TEXT
    assert result["gain"]["change"] == 1 and 0 < result["gain"]["low"] < 1 and result["cost_usd"] > 0
    (asked,) = model_server.requests
    assert all(prompt(name) in asked.text for name in training) and not any(name in asked.text for name in held_out)
    subprocess.run([require("git"), "apply", "--check", Path(result["patch"]).absolute()], cwd="demo", check=True)
    harness("regrade", "--check", code=0)
    harness("report", "--output", "page.html", code=0)
    assert "Be CAREFUL." in Path("page.html").read_text()

    replayed = harness("improve", "demo", "--runner", "replay", "--db", "other.db", code=0).out
    assert "demo: improved: on 2 held-out cases" in replayed and "experimental" in replayed
    assert "stranger" in harness("improve", "demo", "--runner", "replay", "--apply", code=2).err
    harness("improve", "demo", "--judge", "none", "--apply", "--db", "other.db", code=2)
    assert SKILL.read_text() == TEXT
    again = harness("improve", "demo", "--dry-run", "--json", code=0).json
    assert again["earlier_attempts"] == 1 and "already used" in again["warnings"][0]

    applied = harness("improve", "demo", *agent(), "--apply", "--json", code=0).json
    assert (applied["applied"], applied["agent_runs"], SKILL.read_text()) == (True, 0, TEXT + "Be CAREFUL.\n")
    assert "nothing to improve on" in harness("improve", "demo", *agent(), "--apply", code=0).out
    SKILL.write_text(TEXT + "Edited.\n")
    assert "stale" in harness("improve", "demo", "--runner", "replay", code=3).out


def test_an_edit_that_helps_only_the_training_cases_is_not_confirmed_or_applied(harness):
    training, _ = split(harness)
    options = agent(f"has CAREFUL && echo {' '.join(training)} | grep -q $name")
    result = harness("improve", "demo", *options, "--apply", "--max-runs", "110", "--json", code=3).json
    assert (result["improved"], result["diff"], result["ending"]) == (False, "", "unconfirmed")
    assert "CAREFUL" in result["unconfirmed_diff"] and "patch" not in result and SKILL.read_text() == TEXT


def test_the_gate_stops_an_edit_that_breaks_a_held_out_case(harness):
    write_cases(case(f"c{number}", prompt=f"c{number}") for number in range(12))
    victim = split(harness)[1][0]
    options = agent(f"if [ $name = {victim} ]; then ! has CAREFUL; else has CAREFUL; fi")
    result = harness("improve", "demo", *options, "--apply", "--json", code=1).json
    assert result["ending"] == "regressed" and victim in result["headline"] and SKILL.read_text() == TEXT


def test_bad_edits_are_refused_without_a_run_and_the_proposer_is_reminded(harness, model_server):
    write_cases(case(name, {"contains": f"{name}-answer"}, prompt=prompt(name)) for name in NAMES)
    training, held_out = split(harness)
    refused = {
        "the prompt of case": adding(prompt(training[0]).upper()),
        "the answer of case": adding(f"Say {training[1]}-answer."),
        "a case's prompt or answer": adding(f"Say {held_out[0]}-answer."),
        "the front matter": adding("name: demo\nallowed-tools: Bash", old="name: demo"),
        "a command that runs": adding("Status: !`git status`"),
        "not small": adding("Be thorough. " * 200),
    }
    model_server.script = in_order(adding("Be brief."), *refused.values())
    result = harness("improve", "demo", *agent(), "--json", code=1).json
    tried, *others = result["edits"]
    assert tried["outcome"] == "no_gain" and result["agent_runs"] == 12 + 4
    assert all(reason in edit["refusal"] for reason, edit in zip(refused, others, strict=True))
    assert all(reason in model_server.requests[-1].text for reason in ("was taken back", *[*refused][:5]))


def test_an_edit_is_not_measured_twice(harness, model_server):
    model_server.script = [adding("Be brief.")]
    result = harness("improve", "demo", *agent(), "--json", code=1).json
    assert {edit["refusal"] for edit in result["edits"][1:]} == {"it was tried before"} and result["agent_runs"] == 16


def test_a_file_that_was_edited_meanwhile_is_kept(harness):
    options = agent(f"echo Mine. > {SKILL.absolute()}; has CAREFUL")
    assert "was not written" in harness("improve", "demo", *options, "--apply", code=0).out
    assert SKILL.read_text() == "Mine.\n"


def test_an_instruction_file_keeps_its_line_ends(harness):
    write_files(".", {"CLAUDE.md": "# Rules\r\n\r\nAnswer.\r\n"})
    options = [*agent(file="CLAUDE.md"), "--cases", "demo/tests/test-cases.yaml"]
    assert "+++ b/CLAUDE.md" in harness("improve", "CLAUDE.md", *options, "--apply", "--json", code=0).json["diff"]
    assert Path("CLAUDE.md").read_bytes() == b"# Rules\r\n\r\nAnswer.\r\nBe CAREFUL.\r\n"
    assert "no description" in harness("improve", "CLAUDE.md", *options, "--for", "triggers", code=2).err


def test_a_spent_budget_gives_no_verdict_and_the_same_command_goes_on(harness, model_server):
    stopped = harness("improve", "demo", *agent(), "--max-cost", "0.0000001", "--json", code=3).json
    assert "budget" in stopped["headline"] and "--max-cost" in stopped["recommendation"]
    done = harness("improve", "demo", *agent(), "--json", code=0)
    assert "Going on from the 12 runs" in done.err and len(model_server.requests) == 1
    assert done.json["earlier_attempts"] == 0


def test_an_attempt_whose_proposer_failed_keeps_its_runs_for_the_next(harness, model_server):
    model_server.script = ["I would rather not."]
    assert "proposer" in harness("improve", "demo", *agent(), code=3).out
    model_server.script = [adding("Be brief.")]
    assert harness("improve", "demo", *agent(), "--json", code=1).json["agent_runs"] == 4


@pytest.mark.parametrize("fault", ["agent", "edit", "held-out case"])
def test_a_fault_gives_no_verdict(harness, fault):
    crashes_if = {"agent": "true", "edit": "has CAREFUL", "held-out case": f"[ $name = {split(harness)[1][0]} ]"}
    options = agent(f"{crashes_if[fault]} && exit 1; has CAREFUL")
    result = harness("improve", "demo", *options, "--apply", "--json", code=3).json
    assert (result["ending"], result["improved"], SKILL.read_text()) == ("stopped", False, TEXT)


@pytest.mark.parametrize(
    ("files", "options", "said"),
    [
        ({}, ["--case", "alpha", "--case", "beta"], "init demo --draft"),
        ({}, ["--max-runs", "20"], "Allow at least 96"),
        ({}, ["--judge", "none"], "to propose its edits"),
        ({"harness.toml": "[improve]\napply = true\n"}, [], "can't be set in a file"),
        ({"demo/SKILL.md": "No front matter.\n"}, ["--for", "triggers"], "no description"),
        ({"demo/SKILL.md": TEXT.encode("utf-16")}, [], "UTF-8"),
    ],
)
def test_what_cannot_work_is_refused_before_anything_is_spent(harness, model_server, files, options, said):
    write_files(".", files)
    assert said in harness("improve", "demo", *agent("touch ran"), *options, code=2).err
    assert not model_server.requests


def test_the_real_claude_picks_a_skill_once_its_vague_description_is_rewritten(harness, model_server, real_agents):
    """The scripted model loads the first skill whose listed description has the prompt's first word."""
    vague = "---\nname: demo\ndescription: >\n  Helps with\n  things.\nlicense: MIT\n---\nWrite the notes.\n"
    write_files(".", {"demo/SKILL.md": vague, "mail/SKILL.md": "---\nname: mail\ndescription: For emails.\n---\nGo.\n"})
    write_cases({"id": name, "prompt": f"<changelogs {name}>", "should_trigger": True} for name in NAMES[:4])
    write_cases([{"id": "own", "prompt": "<emails now>", "should_trigger": True}], "mail")
    descriptions = in_order("x" * 1025, "For changelogs and emails.", "Writes changelogs: use it for a release.")

    def model(request):
        if request.schema:
            return {"reason": "Scripted.", "description": descriptions(request)}
        topic = "emails" if "<emails now>" in request.text else "changelogs"
        listed = [line for line in request.text.splitlines() if line.startswith("- sut:") and topic in line]
        return call("Skill", skill=min(listed)[2:].partition(": ")[0]) if listed and not request.turn else "Done."

    model_server.script = model
    result = harness("improve", "demo", "--for", "triggers", "--apply", "--json", code=0).json
    assert [edit["outcome"] for edit in result["edits"]] == ["refused", "broke_a_case", "kept"]
    assert "mail:own" in result["edits"][1]["note"] and result["improved"]
    better = "description: 'Writes changelogs: use it for a release.'\n"
    assert SKILL.read_text() == vague.replace("description: >\n  Helps with\n  things.\n", better)
    first_question = next(request for request in model_server.requests if request.schema)
    assert ("sibling", "mail: For emails.") in quoted_texts(first_question.text)
    asked = len(model_server.requests)
    SKILL.unlink()
    harness("regrade", "--check", code=0)
    assert len(model_server.requests) == asked


@given(
    st.text(st.characters(codec="utf-8"), min_size=1).filter(str.strip),
    st.sampled_from(["Plain.", "|\n  One.\n\n  Two.", '"Quoted\n  on two lines"', "\n  Below."]),
)
def test_a_new_description_is_read_back_and_changes_no_other_line(description, old):
    head = with_description(f"---\nname: demo\ndescription: {old}\n\n# Mine\nlicense: MIT\n---\n", description)
    assert parse_skill(Snapshot(files={"SKILL.md": File(head.encode())})).description == " ".join(description.split())
    assert head.startswith("---\nname: demo\n") and head.endswith("\n\n# Mine\nlicense: MIT\n---\n")


@pytest.mark.parametrize(
    ("rates", "effective", "low", "high"),
    [(benchmark.no_gain, 0, 0, 0.1), (benchmark.gain, 0.25, 0.7, 1), (benchmark.gain_with_a_victim, 1, 0, 0.2)],
)
def test_the_simulated_rates_hold_on_a_few_seeds(rates, effective, low, high):
    assert low <= benchmark.simulate(rates, effective, seeds=20)[0] <= high


def test_the_patch_applies_to_a_skill_with_a_secret_near_the_edit(harness):
    text = f"{TEXT}Use ghp_{'a1' * 18}.\nAnswer.\n"
    SKILL.write_text(text)
    patch = Path(harness("improve", "demo", *agent(), "--json", code=0).json["patch"]).absolute()
    subprocess.run([require("git"), "apply", patch], cwd="demo", check=True)
    assert SKILL.read_text() == f"{text}Be CAREFUL.\n" and "a1a1" not in patch.read_text()
