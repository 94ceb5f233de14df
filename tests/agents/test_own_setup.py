"""A run uses the provider, the login and the model that the user's own agent would, and no other."""

import hashlib
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from harness.agents.claude_code.login import claude_login
from harness.agents.codex.login import codex_login
from harness.agents.programs import CLAUDE
from harness.judges.api import api_access
from tests.agents.plans import request
from tests.support.agents import AGENTS_BIN
from tests.support.command import write_files
from tests.support.model_server import API_KEY, ModelServer

SKILL = {
    "SKILL.md": "---\nname: demo\ndescription: Greets.\n---\nGreet.\n",
    "tests/test-cases.yaml": "test_cases: [{prompt: Hi, runs: 1, assertions: [It greets.]}]",
}
PASSES = {"verdicts": [{"number": 1, "verdict": "pass", "reason": "So it says."}]}
SUBSCRIPTION = {"claudeAiOauth": {"accessToken": "the-subscriptions-token"}}


def claude_settings(**settings):
    write_files(Path.home(), {".claude/settings.json": json.dumps(settings)})


def codex_config(text):
    write_files(Path.home(), {".codex/config.toml": text})


def program(name, script):
    (write_files("bin", {name: f"#!/bin/sh\n{script}\n"}) / name).chmod(0o755)
    os.environ["PATH"] = f"{Path('bin').absolute()}{os.pathsep}{os.environ['PATH']}"


def as_sent(sent):
    return sent.model, sent.body.get("output_config"), sent.headers.get("x-api-key"), sent.headers.get("authorization")


@pytest.mark.parametrize(
    ("settings", "exported"),
    [
        ({"model": "claude-opus-4-7", "effortLevel": "low"}, {}),
        ({"model": "haiku", "modelSettings": {"claude-haiku-5-5": {"effortLevel": "low"}}}, {}),
        ({"model": "sonnet"}, {"ANTHROPIC_MODEL": "haiku", "CLAUDE_CODE_EFFORT_LEVEL": "high"}),
        ({"env": {"ANTHROPIC_MODEL": "sonnet", "ANTHROPIC_API_KEY": "the-settings-key"}}, {"ANTHROPIC_MODEL": "haiku"}),
        ({"model": "haiku", "apiKeyHelper": "cat ~/key"}, {}),
    ],
)
def test_claude_sends_what_it_sends_when_the_user_starts_it(
    run, real_agents, model_server, monkeypatch, settings, exported
):
    claude_settings(**settings)
    write_files(Path.home(), {"key": "the-helpers-key"})
    for name, value in exported.items():
        monkeypatch.setenv(name, value)

    run(request(), runner="claude-code")
    subprocess.run(["claude", "-p"], input=b"Hi", capture_output=True, check=True, env=os.environ | {"TMPDIR": "/tmp"})

    ours, theirs = map(as_sent, model_server.requests)
    assert ours == theirs
    assert ours[0] != "claude-opus-5-6"


def test_codex_gets_the_model_and_the_effort_in_its_configuration(run, real_agents, model_server):
    codex_config('model = "gpt-5.5"\nmodel_reasoning_effort = "xhigh"')

    run(request("own"), request("named", model="gpt-5.4"), runner="codex", jobs=1)

    sent = [(one.model, one.body["reasoning"]["effort"]) for one in model_server.requests]
    assert sent == [("gpt-5.5", "xhigh"), ("gpt-5.4", "xhigh")]


def test_a_dry_run_names_and_prices_the_users_model(harness):
    skill, estimates = write_files("demo", SKILL), {}
    for model in ("haiku", "opus[1m]"):
        claude_settings(model=model)
        estimates[model] = harness("test", skill, "--dry-run", "--json", code=0).json["estimated_cost_usd"]
    codex_config('model = "gpt-5.5"')

    assert 0 < estimates["haiku"] < estimates["opus[1m]"]
    assert "claude-opus" in harness("test", skill, "--dry-run", code=0).out
    assert "gpt-5.5" in harness("test", skill, "--dry-run", "--runner", "codex", code=0).out


def test_codexs_local_provider_is_used_and_gets_no_key_of_openais(run, real_agents, model_server, monkeypatch):
    codex_config('model_provider = "ollama"\nmodel = "qwen"')
    with ModelServer() as local:
        monkeypatch.setenv("CODEX_OSS_BASE_URL", f"{local.url}/v1")
        run(request(), runner="codex")

    assert [(one.model, one.headers.get("authorization")) for one in local.requests] == [("qwen", None)]
    assert not model_server.requests


@pytest.mark.parametrize(
    ("config", "named"),
    [
        ('model_provider = "elsewhere"', "`elsewhere`"),
        ("model_provider = ", "config.toml"),
        ('cli_auth_credentials_store = "keyring"', "keyring"),
    ],
)
def test_a_codex_set_up_that_cannot_be_carried_is_refused_by_name(monkeypatch, config, named):
    monkeypatch.setenv("OPENAI_API_KEY", "for-another-program")
    codex_config(config)

    login = codex_login()

    assert (login.refused, named in login.problem, login.env) == (True, True, {})


@pytest.mark.parametrize("cloud", ["BEDROCK", "VERTEX", "FOUNDRY", "MANTLE", "ANTHROPIC_AWS", "ANTHROPIC_GOOGLE_CLOUD"])
def test_each_cloud_provider_goes_before_a_stored_subscription(monkeypatch, cloud):
    write_files(Path.home(), {".claude/.credentials.json": json.dumps(SUBSCRIPTION)})
    claude_settings(env={f"CLAUDE_CODE_USE_{cloud}": "1", f"CLAUDE_CODE_SKIP_{cloud}_AUTH": "1", "UNRELATED": "1"})

    login = claude_login()

    assert (set(login.env), login.files) == ({f"CLAUDE_CODE_USE_{cloud}", f"CLAUDE_CODE_SKIP_{cloud}_AUTH"}, {})


def test_only_the_chosen_aws_profile_is_carried_and_one_without_keys_is_refused(run, monkeypatch, real_agents):
    keys = "[default]\naws_access_key_id = other\n[work]\naws_access_key_id = id\naws_secret_access_key = the-secret\n"
    config = "[profile work]\nregion = eu-west-1\n[profile signed-on]\nsso_session = company\n"
    write_files(Path.home(), {".aws/credentials": keys, ".aws/config": config})
    monkeypatch.setenv("CLAUDE_CODE_USE_BEDROCK", "1")

    monkeypatch.setenv("AWS_PROFILE", "work")
    carried = {name: value for name, value in claude_login().env.items() if name.startswith("AWS_")}
    assert carried == {"AWS_ACCESS_KEY_ID": "id", "AWS_SECRET_ACCESS_KEY": "the-secret", "AWS_REGION": "eu-west-1"}

    monkeypatch.setenv("AWS_PROFILE", "signed-on")
    assert claude_login().refused
    assert "`signed-on`" in run(request(), runner="claude-code").first.reason


@pytest.mark.parametrize("settings_have_a_token", [False, True])
def test_the_judge_takes_the_base_url_in_claudes_settings_only_for_a_key_that_was_set_for_it(
    harness, model_server, monkeypatch, settings_have_a_token
):
    monkeypatch.delenv("ANTHROPIC_BASE_URL")
    own = {"ANTHROPIC_AUTH_TOKEN": "another-accounts-token"} if settings_have_a_token else {}
    claude_settings(env={"ANTHROPIC_BASE_URL": model_server.url, **own})
    model_server.script = [PASSES]

    assert ("ANTHROPIC_BASE_URL" in api_access()) != settings_have_a_token
    if not settings_have_a_token:
        harness("test", write_files("demo", SKILL), "--agent-command", "echo Hello", code=0)
        assert [API_KEY in str(one.headers) for one in model_server.requests] == [True]


def test_the_judge_sends_a_key_and_a_token_together(harness, model_server, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_AUTH_TOKEN", "the-gateways-token")
    model_server.script = [PASSES]

    harness("test", write_files("demo", SKILL), "--agent-command", "echo Hello", code=0)

    assert as_sent(model_server.requests[0])[2:] == (API_KEY, "Bearer the-gateways-token")


@pytest.fixture
def keychain(monkeypatch):
    """A stand-in for macOS's `security`, which has the items of the account `someone` as files."""
    monkeypatch.setattr(sys, "platform", "darwin")
    monkeypatch.setenv("USER", "someone")
    program("security", '[ "$2 $3" = "-a someone" ] && cat "keychain/$6"')
    return lambda items: write_files("keychain", items)


def test_the_keychain_goes_before_a_stale_file_and_has_an_item_for_each_folder(keychain, monkeypatch):
    folder = str(Path.home() / "work")
    stale = json.dumps({"claudeAiOauth": {"accessToken": "stale", "expiresAt": 1}})
    write_files(Path.home(), {".claude/.credentials.json": stale})
    of_work = f"Claude Code-credentials-{hashlib.sha256(folder.encode()).hexdigest()[:8]}"
    keychain(
        {"Claude Code-credentials": json.dumps(SUBSCRIPTION), of_work: '{"claudeAiOauth": {"accessToken": "work"}}'}
    )

    assert (claude_login().secrets, claude_login().problem) == (["the-subscriptions-token"], None)
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", folder)
    assert claude_login().secrets == ["work"]
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", f"{folder}-2")
    assert claude_login().source is None


def test_a_console_key_is_read_from_the_keychain(keychain):
    keychain({"Claude Code": "the-consoles-key"})
    assert claude_login().env == {"ANTHROPIC_API_KEY": "the-consoles-key"}


def test_a_version_managers_shim_starts_in_the_empty_home(run, real_agents):
    """The shim looks for its version and its programs where asdf's does."""
    write_files(Path.home(), {".tool-versions": "claude 2\n", ".asdf/installs/claude/.keep": ""})
    (Path.home() / ".asdf/installs/claude/2").symlink_to(AGENTS_BIN)
    program(
        "claude",
        'read -r _ v < ~/.tool-versions && exec "${ASDF_DATA_DIR:-$HOME/.asdf}/installs/claude/$v/claude" "$@"',
    )

    assert CLAUDE.version()
    assert run(request(), runner="claude-code").first.final_output == "Done."


def test_a_subscriptions_token_is_not_sent_to_a_cluster(harness, monkeypatch):
    monkeypatch.setenv("CLAUDE_CODE_OAUTH_TOKEN", "the-subscriptions-token")
    passing_it_on = ("--env", "CLAUDE_CODE_OAUTH_TOKEN", "--scheduler", "not-an-address")

    refused = harness("test", write_files("demo", SKILL), *passing_it_on, "--judge", "none", code=2)

    assert "not sent to a cluster" in refused.err


def test_a_key_helper_may_complain_in_any_encoding(harness, real_agents):
    claude_settings(apiKeyHelper=r"printf 'caf\351' >&2; echo the-helpers-key")
    claude, _ = harness("doctor", "--json", code=0).json["agents"]
    assert claude["ready"]
