"""Codex as an agent: in its own sandbox, with the staged skills and servers, and nothing of the user's."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

from harness.effects.logins import Login, codex_login, write_private
from harness.events import Event, RunFinished, ToolCalled
from harness.runners.base import Stage, lasting
from harness.runners.options import AgentOptions
from harness.runners.program import Program
from harness.transcripts.base import Record
from harness.transcripts.codex_exec import CodexExec

CODEX = Program("codex", "@openai/codex")

_ARGUMENTS = ("exec", "--json", "--skip-git-repo-check", "--sandbox", "workspace-write", "-")
_SERVER_START_SECONDS = 60


class Codex:
    def __init__(self, agent: AgentOptions) -> None:
        """All that it needs comes with the stage."""

    def conditions(self) -> dict[str, Any]:
        login = codex_login()
        return {"version": CODEX.version(), "endpoint": login.endpoint, "default_model": login.settings.get("model")}

    def run(self, stage: Stage) -> RunFinished:
        if not CODEX.path:
            return lasting(CODEX.missing)
        login = codex_login()
        if login.problem:
            return lasting(login.problem)
        stage.masker.add(*login.secrets)
        folder = stage.home / ".codex"
        env = {**login.carry_into(stage.home), "CODEX_HOME": str(folder)}
        settings = (f"{name} = {_toml(value)}\n" for name, value in _config(stage, login).items() if value is not None)
        write_private(folder / "config.toml", "".join(settings).encode())
        if stage.plugin.exists():
            (stage.home / ".agents").symlink_to(stage.plugin)
        calls = 0

        def limit_turns(_: Record, events: Sequence[Event]) -> RunFinished | None:
            """Codex has no such limit and doesn't show its turns, so each tool call counts as one."""
            nonlocal calls
            calls += sum(isinstance(event, ToolCalled) for event in events)
            reason = f"it reached its limit of {stage.max_turns} turns"
            return RunFinished(status="max_turns", reason=reason) if calls > stage.max_turns else None

        return CODEX.stream(stage, _ARGUMENTS, env, CodexExec(), limit_turns)


def _config(stage: Stage, login: Login) -> dict[str, Any]:
    allowed = {tool.partition("(")[0] for tool in stage.tools}
    own_skills = [path for name in (".agents", ".codex") for path in stage.workspace.glob(f"{name}/skills/**/SKILL.md")]
    return {
        "model": stage.model or login.settings.get("model"),
        "model_provider": "harness",
        # Its own defaults take half a minute to give up on a server's fault.
        "model_providers": {
            "harness": {**login.settings["provider"], "request_max_retries": 1, "stream_max_retries": 1}
        },
        "approval_policy": "never",
        "check_for_update_on_startup": False,
        "analytics": {"enabled": False},
        "features": {
            "apps": False,
            "plugins": False,
            "omit_skill_descriptions": False,
            "unbounded_connection_retries": False,
        },
        "project_root_markers": [],  # so that it looks for AGENTS.md and skills in no folder above the workspace
        "skills": {"bundled": {"enabled": False}, "config": [{"path": str(p), "enabled": False} for p in own_skills]},
        "shell_environment_policy": {"exclude": [name for name in login.env if name not in stage.env]},
        # By default it may write anywhere under /tmp, where the other trials' workspaces are.
        "sandbox_workspace_write": {"exclude_slash_tmp": True, "network_access": "WebFetch" in allowed},
        "web_search": "live" if "WebSearch" in allowed else "disabled",
        "mcp_servers": {name: _server(server) for name, server in stage.servers.items()},
    }


def _server(server: Mapping[str, Any]) -> dict[str, Any]:
    names = {"command": "command", "args": "args", "env": "env", "url": "url", "headers": "http_headers"}
    return {
        **{names[name]: value for name, value in server.items() if name in names},
        "required": True,  # or else a broken server is silent
        "default_tools_approval_mode": "approve",
        "startup_timeout_sec": _SERVER_START_SECONDS,
    }


def _toml(value: Any) -> str:
    """A value as inline TOML, whose strings, numbers and truth values are JSON's."""
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{_toml(name)} = {_toml(item)}" for name, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(_toml, value)) + "]"
    return json.dumps(value, ensure_ascii=False)
