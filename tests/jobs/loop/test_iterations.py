import json
from pathlib import Path

import pytest

from tests.jobs.loop.conftest import patch
from tests.support.command import git, write_files
from tests.support.model_server import Step, call


def scores(result, criterion):
    return [iteration["scores"][criterion] for iteration in result["iterations"]]


def test_a_skill_that_passes_at_once_is_valid_and_gets_no_patch(scene):
    scene.skill("SAY SUMMARY", "SAY ADVICE")
    result = scene.run(code=0)
    assert (result["ending"], result["agent_runs"], result["diff"]) == ("valid", 2, "")
    assert scene.server.requests == []


def test_a_fixable_skill_passes_after_two_green_iterations_and_the_held_out_input(scene):
    scene.patches = [patch("SAY ADVICE")]
    result = scene.run(code=0)
    assert scores(result, "advice") == ["FAIL", "PASS", "PASS"]
    assert scene.runs[-1] == result["held_out"]["input"] == "src/gamma.py"
    assert scene.skill_now == scene.original + b"SAY ADVICE\n"
    first = json.loads(Path(".skill-validator/review/iteration-0.json").read_text())
    assert first["patch"].endswith("+SAY ADVICE\n")
    assert first["diagnosis"]["error_coordinator"] == "A scripted finding."
    assert "Money is kept in cents." in scene.asked("patcher")[0]


def test_one_lucky_green_iteration_is_not_enough(scene):
    lucky = f"RUN mkdir {scene.root}/luck-1 2>/dev/null && echo ADVICE"
    scene.patches = [patch(lucky)]
    result = scene.run("--max-iterations", 2, inputs=["src/alpha.py"], code=1)
    assert scores(result, "advice") == ["FAIL", "PASS", "FAIL"]
    assert result["iterations"][2]["reverted"] == []
    assert scene.skill_now == scene.original


def test_a_patch_that_breaks_a_passing_criterion_is_reverted(scene):
    scene.patches = [patch("SAY ADVICE", old="SAY SUMMARY")]
    result = scene.run(code=1)
    assert (result["ending"], result["diff"]) == ("nothing_to_try", "")
    assert result["iterations"][1]["reverted"] == ["summary"]
    assert [unmet["criterion"] for unmet in result["unmet"]] == ["advice"]
    assert "broke summary. Reverted." in Path(".skill-validator/review/SUMMARY.md").read_text()


def test_after_a_revert_it_turns_to_the_next_failure(scene):
    with Path("criteria.yaml").open("a") as criteria:
        criteria.write("- {id: risk, assertions: [{type: contains, value: RISK}]}\n")
    scene.patches = [patch("SAY ADVICE", old="SAY SUMMARY"), patch("SAY RISK")]
    result = scene.run(code=1)
    assert [(it["diagnosis"] or {}).get("criterion") for it in result["iterations"]] == ["advice", "risk", None]
    assert result["iterations"][2]["scores"] == {"summary": "PASS", "advice": "FAIL", "risk": "PASS"}


@pytest.mark.parametrize(
    ("bad", "why"),
    [
        (patch("description: Use: when", old="description: Use when"), "breaks the front matter"),
        (patch("SAY ADVICE", old="not in the skill"), "occurs 0 times"),
        (patch("+++", old="---"), "occurs 2 times"),
        (patch("SAY SUMMARY ", old="SAY SUMMARY"), "changes nothing"),
        (patch("ON alpha.py SAY ADVICE"), "pastes an input's answer"),
        (patch("SAY ADVICE about charge_twice"), "pastes an input's answer"),
        (patch("SAY ADVICE about BUG-4711"), "pastes an input's answer"),
        (patch("SAY ADVICE: The retry count is never reset after a successful payment."), "pastes an input's answer"),
    ],
)
def test_a_bad_patch_is_refused_and_the_patcher_is_told_why(scene, bad, why):
    scene.patches = [bad, patch("SAY ADVICE")]
    [refused] = scene.run(code=0)["iterations"][0]["refused"]
    assert why in refused["refusal"]
    assert why in scene.asked("patcher")[1]
    assert scene.skill_now == scene.original + b"SAY ADVICE\n"


@pytest.mark.parametrize("kind", ["contains", "regex", "file_contains, path: review.md"])
def test_the_text_that_a_check_looks_for_in_one_input_is_not_pasted(scene, kind):
    check = f"{{type: {kind}, value: double debit}}"
    (scene.root / "criteria.yaml").write_text(f"- {{id: flaw, description: Names the flaw, assertions: [{check}]}}")
    scene.patches = [patch("SAY double debit")] * 3
    assert "pastes an input's answer" in scene.run(code=1)["iterations"][0]["refused"][0]["refusal"]


def test_with_no_judge_nobody_writes_a_patch(scene):
    assert scene.run("--judge", "none", code=3)["reason"].endswith(
        "this needs a judge, and there is none (see --judge)"
    )


def test_only_a_critical_review_discards_a_patch(scene):
    scene.patches = [patch("SAY ADVICE\nRUN true"), patch("SAY ADVICE")]
    scene.reviews = [[{"severity": severity, "problem": "It widens the scope."}] for severity in ("critical", "minor")]
    assert "widens the scope" in scene.run(code=0)["iterations"][0]["refused"][0]["refusal"]
    assert b"RUN" not in scene.skill_now


def test_two_patches_that_move_nothing_stop_the_loop(scene):
    scene.patches = [patch("Try harder."), patch("Really try.")]
    result = scene.run(code=1)
    assert (result["ending"], len(result["iterations"])) == ("stalled", 3)
    assert "no terminal" in result["reason"]
    assert len(scene.asked("debugger")) == 1


def test_fitting_the_seen_inputs_alone_fails_on_the_held_out_one(scene):
    scene.skill("SAY SUMMARY", "RUN ls src")
    scene.patches = [patch("ON lph SAY ADVICE"), patch("ON bet SAY ADVICE")]
    result = scene.run(code=1)
    assert scores(result, "advice") == ["FAIL", "DEGRADED", "PASS", "PASS"]
    assert (result["ending"], result["unmet"][0]["input"]) == ("held_out_failed", "src/gamma.py")
    assert "Rewrite the criteria" in result["advice"][0]
    assert not any("gamma" in request.text for request in scene.server.requests)
    assert scene.skill_now == scene.original


def test_the_iteration_limit_gives_the_unmet_criteria_the_diff_and_advice(scene):
    scene.patches = [patch("ON lph SAY ADVICE")]
    report = scene.harness(*scene.arguments("--max-iterations", 1), code=1).out
    for expected in ("1. advice (Ends with advice) never passed", "src/beta.py", "+ON lph SAY ADVICE", "smaller scope"):
        assert expected in report
    assert scene.skill_now == scene.original


def test_the_minute_limit_stops_a_run_in_its_middle(scene):
    scene.patches = [patch("RUN sleep 600")]
    result = scene.run("--max-minutes", 0.1, code=1)
    assert (result["ending"], [unmet["criterion"] for unmet in result["unmet"]]) == ("time", ["advice"])
    assert "+RUN sleep 600" in result["diff"]
    assert scene.harness("log", "show", "last", "--json").json["status"] == "interrupted"
    assert scene.skill_now == scene.original


def test_the_cost_limit_ends_the_loop(scene):
    assert scene.run("--max-cost", 0, code=1)["ending"] == "budget"
    assert scene.runs == []


def test_runs_that_fail_to_start_are_an_error_and_get_no_patch(scene):
    result = scene.run("--agent-command", "exit 9", code=3)
    assert (result["verdict"], result["iterations"], result["agent_runs"]) == ("error", [], 4)
    assert scene.server.requests == []


def test_an_unreadable_patcher_is_an_error(scene):
    scene.patches = ["Just add some advice.", Step("{", stop="max_tokens")]
    assert "patcher gave no usable answer" in scene.run(code=3)["reason"]


def test_the_users_file_keeps_its_line_ends_and_their_own_edits(scene):
    write_files("review", {"SKILL.md": scene.original.replace(b"\n", b"\r\n")})
    scene.patches = [patch("SAY ADVICE")]
    scene.run(code=0)
    assert scene.skill_now.endswith(b"SAY SUMMARY\r\nSAY ADVICE\r\n")

    scene.skill("SAY SUMMARY", f"RUN echo mine >> {scene.root}/review/SKILL.md")
    scene.patches = [patch("SAY ADVICE")]
    assert "was edited while the loop ran" in scene.run(code=0)["applied"]
    assert b"ADVICE" not in scene.skill_now


def test_no_apply_leaves_the_skill_alone(scene):
    scene.patches = [patch("SAY ADVICE")]
    scene.run("--no-apply", code=0)
    assert scene.skill_now == scene.original
    assert Path(".skill-validator/review/SKILL.final.md").read_text().endswith("SAY ADVICE\n")


def test_a_tool_that_the_agent_was_denied_is_named(scene, real_agents):
    scene.server.script = [call("Bash", command="python3 scan.py"), "SUMMARY and ADVICE"]
    arguments = ["loop", "review", "--target", "repo", "--criteria", "criteria.yaml", "--input", "src/alpha.py"]
    [warning] = scene.harness(*arguments, "--json", code=0).json["warnings"]
    assert "add --allow-tools Bash" in warning


def test_through_the_real_claude_and_the_real_sdk(scene, real_agents):
    def script(request):
        if "numbered expectations" in request.text:
            verdict = "pass" if "I recommend" in request.text else "fail"
            return {"verdicts": [{"number": 1, "reason": "Scripted.", "verdict": verdict}]}
        if request.schema:
            return scene.reply(request)
        return [call("Skill", skill="review"), "I recommend a test." if "End with advice" in request.text else "Hm."]

    scene.server.script, scene.patches = script, [patch("End with advice.")]
    criterion = "advice: The reply ends with one recommendation"
    arguments = ["loop", "review", "--target", "repo", "--criteria", criterion, "--input", "src/alpha.py", "--json"]
    result = scene.harness(*arguments, code=0).json
    assert scores(result, "advice") == ["FAIL", "PASS", "PASS"]
    assert "Money is kept in cents." in scene.server.requests[0].text
    scene.harness("regrade", "--check", code=0)


@pytest.mark.parametrize(
    ("lines", "edit", "start"),
    [
        (["SAY SUMMARY"], "SAY ADVICE", "Use the patched skill"),
        (["SAY SUMMARY"], "Try harder.", "Have a person review"),
        (["SAY SUMMARY"], "ON lph SAY ADVICE", "Give the skill a smaller scope"),
        (["SAY nothing"], "Try harder.", "Rewrite the skill"),
    ],
)
def test_a_loop_ends_with_the_one_recommendation_that_fits(scene, lines, edit, start):
    scene.skill(*lines)
    scene.patches = [patch(edit), patch("Take care.")]
    assert scene.harness(*scene.arguments("--json", "--max-iterations", 2)).json["recommendation"].startswith(start)
    assert Path(".skill-validator/review/SUMMARY.md").read_text().strip().splitlines()[-1].startswith(start)


@pytest.mark.parametrize("ending", [b"\n", b"\r\n"])
def test_the_diff_applies_to_a_skill_with_a_secret_in_its_own_line_ends(scene, ending):
    scene.skill(f"Use ghp_{'a1' * 18}.", "SAY SUMMARY")
    write_files("review", {"SKILL.md": scene.original.replace(b"\n", ending)})
    scene.patches = [patch("SAY ADVICE")]
    scene.run("--no-apply", code=0)
    git("apply", Path(".skill-validator/review/SKILL.diff").absolute(), cwd="review")
    assert scene.skill_now == (scene.original + b"SAY ADVICE\n").replace(b"\n", ending)
    assert "Its secrets are masked" in Path(".skill-validator/review/SUMMARY.md").read_text()
