"""What every judge with a model must do. Each runs through its real SDK or program, against the scripted server."""

import base64
import json
from pathlib import Path

import pytest

from harness.core.log.events import Answered
from harness.core.log.store import Log
from harness.judges import options
from tests.documents.files import png
from tests.jobs.test.support import case, write_answers, write_cases
from tests.support.judging import rubric_reply, write_skill
from tests.support.model_server import API_KEY, ModelServer, Step, codex_exec, in_order

GOOD = rubric_reply(0.8)
MODELS = {"api": "claude-haiku-4-5", "claude-code": "claude-haiku-4-5", "openai": "gpt-5", "codex": "gpt-5"}


@pytest.fixture(params=MODELS)
def judge(request, model_server):
    if request.param in ("claude-code", "codex"):
        request.getfixturevalue("real_agents")
    model_server.script = GOOD
    return request.param


def ask(harness, judge, *, code, model=None, env=None):
    """Returns the rubric's result, and the judge's answers as the log has them."""
    choice = ["--judge", judge, "--judge-model", model or MODELS[judge]]
    result = harness("rubric", write_skill(), *choice, "--json", code=code, env=env).json
    with Log(Path("out/harness.db")) as log:
        return result, log.read(result["job_id"]).all(Answered)


def test_the_contract_covers_every_judge_with_a_model():
    assert {*MODELS, "human", "none"} == set(options.JUDGES)


def test_a_good_answer_is_recorded_with_its_cost_and_asked_for_once(harness, judge, model_server):
    result, answers = ask(harness, judge, code=0)
    assert result["score"] == 0.8 and {request.model for request in model_server.requests} == {MODELS[judge]}
    for answer in answers:
        assert (answer.judge, json.loads(answer.reply), answer.usage.total) == (judge, GOOD, 120)
        assert answer.cost_usd > 0 and model_server.url in answer.service
    ask(harness, judge, code=0)
    assert len(model_server.requests) == len(answers)


def test_a_malformed_answer_is_an_error_and_is_kept(harness, judge, model_server):
    model_server.script = "**Answer: C**"
    result, answers = ask(harness, judge, code=3)
    assert result["score"] is None and {answer.reply for answer in answers} == {"**Answer: C**"}


def test_a_401_is_an_error_that_says_so_and_hides_the_key(harness, judge, model_server):
    model_server.script = Step(f"Incorrect API key provided: {API_KEY}", status=401)
    result, answers = ask(harness, judge, code=3)
    assert result["score"] is None and all("401" in answer.error or "API key" in answer.error for answer in answers)
    assert API_KEY not in json.dumps(result) and API_KEY.encode() not in Path("out/harness.db").read_bytes()


def test_a_429_is_tried_again(harness, judge, model_server):
    model_server.script = in_order(Step(status=429, headers={"retry-after": "0"}), GOOD)
    assert ask(harness, judge, code=0)[0]["score"] == 0.8


def test_a_429_that_lasts_is_an_error(harness, judge, model_server):
    model_server.script = Step(status=429, headers={"retry-after": "0"})
    result, answers = ask(harness, judge, code=3)
    assert result["score"] is None and all("429" in answer.error for answer in answers)


def test_it_plays_a_user_and_sees_an_image(harness, judge, model_server):
    def script(request):
        if "cannot_answer" in json.dumps(request.body):
            return {"action": "stop", "message": ""}
        return {"verdicts": [{"number": 1, "reason": "The picture is red.", "verdict": "pass"}]}

    model_server.script = script
    Path("chart.png").write_bytes(png())
    user = {"brief": "You want a chart.", "max_turns": 2}
    write_answers({})
    write_cases([case("draw", {"type": "judge", "value": "The chart is red."}, user=user)])
    agent = ["--agent-command", f"cp {Path('chart.png').absolute()} .; echo Drawn.", "--runs", "1"]
    harness("test", "demo", *agent, "--judge", judge, "--judge-model", MODELS[judge], code=0)
    as_user, as_judge = model_server.requests
    assert "You want a chart." in as_user.text and base64.b64encode(png()).decode()[:8] in as_judge.text


@pytest.mark.parametrize("judge", ["api", "openai", "codex"], indirect=True)
def test_the_server_is_asked_to_enforce_the_schema(harness, judge, model_server):
    ask(harness, judge, code=0)
    assert all(request.schema["additionalProperties"] is False for request in model_server.requests)


def test_one_models_name_at_another_provider_or_endpoint_is_another_judge(harness, model_server):
    model_server.script = GOOD
    ask(harness, "api", code=0, model="shared")
    ask(harness, "openai", code=0, model="shared")
    assert len(model_server.requests) == 4
    with ModelServer(GOOD) as other:
        for judge in ("api", "openai"):
            ask(harness, judge, code=0, model="shared", env=other.environment)
        assert len(other.requests) == 4


def test_the_schema_has_no_pattern_which_ollama_would_refuse(harness, model_server):
    harness("doctor", "--try-judge", "--judge", "openai")
    assert model_server.requests and not any("pattern" in json.dumps(one.schema) for one in model_server.requests)


def test_a_local_server_needs_no_key(harness, model_server):
    model_server.script = GOOD
    ask(harness, "openai", code=0, env={"OPENAI_API_KEY": None})


@pytest.mark.parametrize(
    ("step", "cause"), [(Step("{}", stop="length"), "cut off"), (Step(raw="<html>"), "completion")]
)
def test_openai_does_not_pass_on_what_is_not_a_whole_answer(harness, model_server, step, cause):
    model_server.script = step
    assert all(cause in answer.error for answer in ask(harness, "openai", code=3)[1])


def test_codex_runs_no_command_for_the_model(harness, model_server, real_agents):
    Path("private.txt").write_text("The judge must not see this.")
    model_server.script = [codex_exec("exec_command", {"cmd": f"cat {Path('private.txt').absolute()}"}), GOOD]
    ask(harness, "codex", code=0, model="gpt-6.3-astra")
    assert len(model_server.requests) == 4 and not any("must not see" in one.text for one in model_server.requests)


@pytest.mark.parametrize(("agents", "default"), [(False, "openai"), (True, "codex")])
def test_the_default_judge_is_one_that_the_user_can_run(harness, request, model_server, agents, default):
    if agents:
        request.getfixturevalue("real_agents")
    found = harness("doctor", "--json", env={"ANTHROPIC_API_KEY": None}, code=0).json["judge"]
    assert (found["name"], found["ready"]) == (default, True)


@pytest.mark.parametrize("judge", ["api", "openai"], indirect=True)
@pytest.mark.parametrize("env", [{"ALL_PROXY": "socks://127.0.0.1:9"}, {"SSL_CERT_FILE": "absent.pem"}])
def test_network_settings_that_the_sdk_cannot_use_are_an_error(harness, judge, env):
    result, answers = ask(harness, judge, code=3, env=env)
    assert result["score"] is None and answers and all("SSL_CERT_FILE" in answer.error for answer in answers)


@pytest.mark.parametrize(("judge", "inside"), [("api", "\n"), ("openai", "\n"), ("openai", "…")], indirect=["judge"])
def test_a_key_that_was_pasted_badly_is_an_error_and_stays_hidden(harness, judge, inside):
    env = dict.fromkeys(("ANTHROPIC_API_KEY", "OPENAI_API_KEY"), f"first-half{inside}second-half")
    result, answers = ask(harness, judge, code=3, env=env)
    assert answers and all("line break" in answer.error for answer in answers)
    assert "second-half" not in json.dumps(result) and b"second-half" not in Path("out/harness.db").read_bytes()
