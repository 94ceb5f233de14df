"""Where something other than the skill explains a failure, the report leads with it and shows the error."""

import pytest

from tests.jobs.test.support import agent, all_right, case, write_answers, write_cases, write_skill
from tests.support.command import write_files
from tests.support.model_server import call, codex_exec

LIVE = ["test", "demo", "--runs", 1, "--judge", "none"]
IMPORTS = "python3 -c 'import no_such_module'"


def write_demo(front="", body="", **fields):
    write_files("demo", {"SKILL.md": f"---\nname: demo\ndescription: Use when asked.\n{front}---\n{body}\n"})
    write_cases([case("q0", **fields)])


def assert_leads_with(shown, cause, error):
    lines = shown.splitlines()
    assert cause in lines[0] and error in lines[2], shown
    assert "Revise the skill" not in shown


@pytest.mark.parametrize(
    ("step", "options", "cause", "error"),
    [
        (call("Bash", command="curl --version"), [], "a call to Bash was denied", "Permission"),
        (call("WebFetch", url="http://localhost", prompt="Read"), [], "has no tool WebFetch", "No such tool"),
        (call("Bash", command=IMPORTS), ["--allow-tools=Bash"], "import `no_such_module`", "ModuleNotFoundError"),
        (call("Bash", command="no-such-tool | sort"), ["--allow-tools=Bash"], "`no-such-tool` was not", "not found"),
        (codex_exec("exec_command", {"cmd": IMPORTS}), ["--runner=codex"], "import `no_such_module`", "No module"),
    ],
)
def test_a_tool_or_a_module_that_the_agent_lacked(harness, model_server, real_agents, step, options, cause, error):
    write_demo()
    model_server.script = [step, "I could not do it."]
    assert_leads_with(harness(*LIVE, *options, code=1).out, cause, error)


def test_a_skills_inline_command_that_was_denied(harness, model_server, real_agents):
    write_demo(body="Today: !`python3 -c 'print(1)'`", should_trigger=True)
    model_server.script = [call("Skill", skill="demo"), "right"]
    assert_leads_with(harness(*LIVE, code=1).out, "a call to Bash was denied", "permission check failed")


def test_a_tool_that_a_check_asks_for_and_the_agent_was_never_offered(harness, model_server, real_agents):
    write_answers({})
    write_cases([case("q0", {"type": "tool_used", "value": "WebSearch"})])
    model_server.script = ["I can't search."]
    assert_leads_with(harness(*LIVE, code=1).out, "has no tool WebSearch", "not offered")


def test_a_skill_that_the_model_cannot_see(harness, model_server, real_agents):
    write_demo("disable-model-invocation: true\n", should_trigger=True)
    model_server.script = ["I know of no such skill."]
    result = harness(*LIVE, code=1)
    assert_leads_with(result.out, "the model can't see the skill", "disable-model-invocation")
    assert "Warning: The skill sets `disable-model-invocation" in result.err


def test_a_prompt_that_calls_a_hidden_skill_by_name_gets_no_warning(harness):
    write_demo("disable-model-invocation: true\n", prompt="/demo now")
    assert "disable-model-invocation" not in harness("test", "demo", "--dry-run", code=0).out


@pytest.mark.parametrize(("command", "code"), [(f"{IMPORTS} 2>&1 || true", 1), (IMPORTS, 3)])
def test_a_module_that_a_command_agent_could_not_import(harness, command, code):
    write_demo()
    shown = harness(*LIVE, "--agent-command", command, code=code).out
    assert_leads_with(shown, "import `no_such_module`", "ModuleNotFoundError")


def test_the_skill_is_still_blamed_for_what_nothing_else_explains(harness):
    write_skill(all_right(2))
    command = f"grep -q q0 && {IMPORTS} 2>&1; echo wrong"
    result = harness(*LIVE, "--agent-command", command, "--json", code=1).json
    assert [cause["cases"] for cause in result["causes"]] == [["q0"]]
    assert result["recommendation"].endswith("The skill itself fails q1.")


def test_an_error_that_the_old_skill_met_and_got_past_explains_nothing(harness):
    write_answers({"q0": "right"}, "older")
    write_skill({"q0": "wrong"})
    command = f"{IMPORTS} 2>&1; {agent()[1]}"
    result = harness(*LIVE, "--agent-command", command, "--against", "older", "--no-confirm", "--json", code=1).json
    assert result["causes"] == [] and result["recommendation"].startswith("Roll the edit back")


def test_a_starter_case_that_was_never_filled_in(harness):
    write_answers({})
    harness("init", "demo", code=0)
    shown = harness(*LIVE, "--case", "happy-path", "--agent-command", "echo hello", code=1).out
    assert_leads_with(shown, "the case still has a REPLACE ME", "REPLACE ME with a typical request")


def test_an_error_names_its_run_in_words(harness):
    write_skill(all_right(1))
    crashes_alone = 'test -n "$HARNESS_SKILL_DIR" && echo right'
    shown = harness(
        "test", "demo", "--ab", "--runs", 2, "--judge", "none", "--agent-command", crashes_alone, code=3
    ).out
    assert "q0, run 1 without the skill, and 1 more run: the agent's command exited with status 1" in shown
