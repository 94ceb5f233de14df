"""Finds the provider, the login and the model that the user's own Claude Code would use."""

import getpass
import hashlib
import os
import re
import subprocess
import time
import unicodedata
from collections.abc import Mapping
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any

from harness.agents.clouds import google_login_files, with_aws_profile
from harness.agents.logins import Login, public_address, read_keychain, read_settings, refusal, settings_in_keychain
from harness.core.errors import BadInput
from harness.transcripts.fields import mapping, text

SUBSCRIPTION_TOKEN = "CLAUDE_CODE_OAUTH_TOKEN"
CREDENTIALS = ("ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_API_KEY", SUBSCRIPTION_TOKEN)

_CONNECTION = re.compile(
    r"ANTHROPIC_(BASE_URL|CUSTOM_HEADERS|BETAS|DEFAULT_\w+_MODEL\w*|SMALL_FAST_MODEL\w*)"
    r"|CLAUDE_CODE_(CLIENT_(CERT|KEY|KEY_PASSPHRASE)|USE_GATEWAY\w*|DISABLE_EXPERIMENTAL_BETAS)"
    r"|NODE_EXTRA_CA_CERTS|(?i:(HTTPS?|NO)_PROXY)"
)
_FEDERATION = re.compile(
    r"ANTHROPIC_(FEDERATION_RULE_ID|(ORGANIZATION|SERVICE_ACCOUNT|WORKSPACE)_ID|IDENTITY_TOKEN\w*)"
)
_MODEL_VARIABLES = ("ANTHROPIC_MODEL", "CLAUDE_CODE_EFFORT_LEVEL", "CLAUDE_CODE_SUBAGENT_MODEL", "MAX_THINKING_TOKENS")
_MODEL_SETTINGS = ("model", "effortLevel", "modelSettings", "modelOverrides", "alwaysThinkingEnabled")
# A cloud provider is turned on by CLAUDE_CODE_USE_ and its name. These are the variables that it reads besides its own.
_AWS, _GOOGLE = r"AWS_\w+", r"(GOOGLE|GCLOUD|VERTEX)_\w+|CLOUD_ML_REGION|CLOUDSDK_AUTH_ACCESS_TOKEN"
_CLOUDS = {
    "BEDROCK": _AWS,
    "VERTEX": _GOOGLE,
    "FOUNDRY": r"AZURE_(CLIENT|TENANT|FEDERATED)_\w+",
    "MANTLE": _AWS,
    "ANTHROPIC_AWS": _AWS,
    "ANTHROPIC_GOOGLE_CLOUD": _GOOGLE,
}
_OF_A_CLOUD = r"(ANTHROPIC|CLAUDE_CODE_(USE|SKIP)(_ANTHROPIC)?)_(BEDROCK|VERTEX|FOUNDRY|MANTLE|AWS|GOOGLE_CLOUD)\w*"
_HELPER_SECONDS = 60
_HELPER_KEY_SECONDS = 300
"""How long the key from `apiKeyHelper` is used before the helper is asked again, which is Claude Code's default."""


def _folder() -> Path:
    return Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude")


def _settings() -> dict[str, Any]:
    return read_settings(_folder() / "settings.json")


def variables_in_settings() -> dict[str, str]:
    return {name: str(value) for name, value in mapping(_settings().get("env")).items()}


def _variables() -> dict[str, str]:
    """Return the login's variables. The user's settings override exported ones, as they do in Claude Code."""
    return {name: value for name, value in {**os.environ, **variables_in_settings()}.items() if value}


def model_variables() -> dict[str, str]:
    """The user's variables that choose the model and its effort."""
    return {name: value for name, value in _variables().items() if name in _MODEL_VARIABLES}


def model_settings() -> dict[str, Any]:
    """The user's settings that choose the model and its effort."""
    return {name: value for name, value in _settings().items() if name in _MODEL_SETTINGS}


def default_model() -> str | None:
    return model_variables().get("ANTHROPIC_MODEL") or text(model_settings().get("model"))


def claude_login() -> Login:
    """What `claude` would log in with: a cloud provider, a key helper, a key or a token, or what it has stored."""
    variables = _variables()
    env = {name: value for name, value in variables.items() if name in CREDENTIALS or _CONNECTION.fullmatch(name)}
    if clouds := [name for name in _CLOUDS if _is_on(variables.get(f"CLAUDE_CODE_USE_{name}"))]:
        return _cloud_login(clouds, variables, env)
    login = Login(endpoint=public_address(env.get("ANTHROPIC_BASE_URL")), env=env)
    if helper := text(_settings().get("apiKeyHelper")):
        return _helper_login(helper, login)
    if source := next((name for name in CREDENTIALS if name in env), None):
        return replace(login, source=source)
    if "ANTHROPIC_FEDERATION_RULE_ID" in variables:
        federation = {name: value for name, value in variables.items() if _FEDERATION.fullmatch(name)}
        return replace(login, source="ANTHROPIC_FEDERATION_RULE_ID", env=env | federation)
    for name in ("ANTHROPIC_PROFILE", "ANTHROPIC_UNIX_SOCKET", "CLAUDE_CODE_USE_GATEWAY"):
        if _is_on(variables.get(name)):
            fix = "Set ANTHROPIC_AUTH_TOKEN or ANTHROPIC_API_KEY for that account."
            return refusal(name, f"Claude Code logs in by {name}, which a run can't use. {fix}")
    return _stored_login(login)


def _is_on(value: str | None) -> bool:
    return value is not None and value.lower() not in ("0", "false", "no", "off")


def _cloud_login(clouds: list[str], variables: Mapping[str, str], env: dict[str, str]) -> Login:
    source, shared = f"CLAUDE_CODE_USE_{clouds[0]}", {_CLOUDS[name] for name in clouds}
    wanted = re.compile("|".join([_OF_A_CLOUD, *shared]))
    env = env | {name: value for name, value in variables.items() if wanted.fullmatch(name)}
    skips_login = any(_is_on(variables.get(f"CLAUDE_CODE_SKIP_{name}_AUTH")) for name in clouds)
    if _AWS in shared and not skips_login:
        try:
            env = with_aws_profile(env)
        except BadInput as error:
            return refusal(source, f"{error.cause} {error.fix}")
    files = google_login_files(env) if _GOOGLE in shared and not skips_login else {}
    return Login(source, endpoint=clouds[0].lower(), env=env, files=files)


def _helper_login(helper: str, login: Login) -> Login:
    """The helper runs here, in the user's real home. Claude Code sends its key in each header that has no other."""
    key = _ask_helper(helper, int(time.monotonic() // _HELPER_KEY_SECONDS))
    if key is None:
        problem = "The `apiKeyHelper` in Claude Code's settings printed no key. Run it by hand to see why."
        return refusal("apiKeyHelper", problem)
    env = {"ANTHROPIC_API_KEY": key, "ANTHROPIC_AUTH_TOKEN": key, **login.env}
    return replace(login, source="apiKeyHelper", env=env)


@lru_cache(maxsize=1)
def _ask_helper(helper: str, _period: int) -> str | None:
    try:
        done = subprocess.run(
            helper, shell=True, stdin=subprocess.DEVNULL, capture_output=True, timeout=_HELPER_SECONDS
        )
    except (OSError, subprocess.SubprocessError):
        return None
    return (done.stdout.decode(errors="replace").strip() or None) if done.returncode == 0 else None


def _stored_login(login: Login) -> Login:
    """The macOS keychain goes before the files, as it does for Claude Code."""
    credentials = settings_in_keychain(*_keychain_item("-credentials")) or read_settings(
        _folder() / ".credentials.json"
    )
    subscription = mapping(credentials.get("claudeAiOauth"))
    if subscription.get("accessToken"):
        expires_ms, problem = subscription.get("expiresAt"), None
        if isinstance(expires_ms, int | float) and expires_ms < time.time() * 1000:
            problem = "Claude Code's stored login has expired. Start `claude` once to renew it, and repeat."
        files = {".claude/.credentials.json": {"claudeAiOauth": {**subscription, "refreshToken": None}}}
        return replace(login, source="the stored subscription login", problem=problem, files=files)
    state = read_settings(Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home()) / ".claude.json")
    if key := read_keychain(*_keychain_item("")) or text(state.get("primaryApiKey")):
        return replace(login, source="the stored API key", env={**login.env, "ANTHROPIC_API_KEY": key})
    fix = f"Set ANTHROPIC_API_KEY or {SUBSCRIPTION_TOKEN}, or log in with `claude`."
    return replace(login, problem=f"Claude Code has no login. {fix}")


def _keychain_item(suffix: str) -> tuple[str, str]:
    """The service and the account of an item. Each CLAUDE_CONFIG_DIR has items of its own."""
    service = f"Claude Code{suffix}"
    if folder := os.environ.get("CLAUDE_CONFIG_DIR"):
        service += "-" + hashlib.sha256(os.fsencode(unicodedata.normalize("NFC", folder))).hexdigest()[:8]
    return service, os.environ.get("USER") or getpass.getuser()
