"""What the user gave every trial by name: servers, other skills, a plugin's files, variables. It is read once."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import model_validator

from harness.agents.logins import is_secret, secrets_in
from harness.agents.options import AgentOptions
from harness.core.errors import BadInput
from harness.core.log.events import Frozen
from harness.core.log.snapshot import File, Snapshot
from harness.core.system.files import read_file
from harness.core.system.folders import require_folder, skill_folder, skill_snapshot, take_snapshot
from harness.core.system.outside_files import LOADED_FROM_A_PLUGIN
from harness.core.text import limits
from harness.core.text.files import read_text
from harness.core.text.jsonio import digest, parse_json
from harness.core.text.secrets import CREDENTIAL_VARIABLES, map_strings
from harness.core.validate import validated

UNRECORDED = digest("")[:8]
"""What release 0.1 recorded in place of the digest of a variable that held a secret."""
_LOGINS = (*CREDENTIAL_VARIABLES, "AWS_ACCESS_KEY_ID")
_SCRIPT_ENDINGS = (".py", ".sh", ".bash", ".js", ".mjs", ".cjs", ".ts", ".rb", ".pl", ".php")
VARIABLE = re.compile(r"\$\{(\w+)(?::-([^}]*))?\}")
_MCP_FORM = 'Write {"mcpServers": {"NAME": {"command": "...", "args": []}}}, or a "url" in place of the command.'
# These are the parts that an agent would load from a plugin by itself, and the plugin's cases.
_NOT_PLAIN_FILES = re.compile(f"skills|(?i:evals|tests)|out|{LOADED_FROM_A_PLUGIN.pattern}")


class _Server(Frozen, extra="allow"):
    type: Literal["stdio", "http", "streamable-http", "sse"] | None = None
    command: str | None = None
    args: Sequence[str] = ()
    env: Mapping[str, str] = {}
    url: str | None = None
    headers: Mapping[str, str] = {}

    @model_validator(mode="after")
    def _can_be_reached(self) -> Self:
        if not self.command and not self.url:
            raise ValueError("has neither `command` nor `url`")
        return self


class _McpConfig(Frozen):
    mcpServers: dict[str, _Server]


@dataclass(frozen=True)
class Equipment:
    servers: Mapping[str, Mapping[str, Any]] = field(default_factory=dict, repr=False)
    skills: tuple[Snapshot, ...] = ()
    plugin: Snapshot | None = None
    env: Mapping[str, str] = field(default_factory=dict, repr=False)
    secrets: tuple[str, ...] = field(default=(), repr=False)
    warnings: tuple[str, ...] = ()
    """What in the servers' file won't work in a trial as it does at home."""

    @property
    def conditions(self) -> dict[str, Any]:
        """A name and a short digest for each thing. The agent's login is left out, so that it can be rotated."""
        logins = [os.environ[name] for name in _LOGINS if os.environ.get(name)]

        def without_login(text: str) -> str:
            return "" if any(login in text for login in logins) else text

        servers = {name: map_strings(server, without_login) for name, server in self.servers.items()}
        return {
            "servers": {name: digest({**server, **_scripts(server)})[:8] for name, server in servers.items()},
            "with_skills": {skill.name: skill.digest[:8] for skill in self.skills},
            "with_plugin": self.plugin and {self.plugin.name: self.plugin.digest[:8]},
            "env": {name: digest(value)[:8] for name, value in self.env.items() if name not in _LOGINS},
        }


def _scripts(server: Mapping[str, Any]) -> dict[str, str]:
    """The digest of each script that a server's command line names."""
    words = [server.get("command", ""), *server.get("args", ())]
    return {word: found for word in words if (found := script_digest(word))}


def script_digest(path: str) -> str | None:
    """The digest of a script of the user's, since to edit it changes the runs. None if the path names no script."""
    file = read_file(path, limits.TEXT_BYTES) if Path(path).is_absolute() else None
    if isinstance(file, File) and (file.content.startswith(b"#!") or path.endswith(_SCRIPT_ENDINGS)):
        return digest(file.text)[:8]
    return None


def server_names(mcp_config: Path) -> set[str]:
    return set(_read_config(mcp_config).mcpServers)


def _read_config(path: Path) -> _McpConfig:
    return validated(_McpConfig, parse_json(read_text(path), path), path, _MCP_FORM)


def load_equipment(agent: AgentOptions) -> Equipment:
    for name in agent.env:
        if name not in os.environ:
            cause = f"--env {name.partition('=')[0]}: no variable of that name is set"
            raise BadInput(cause, fix="Export the variable, and give --env its name alone.")
    env = {name: os.environ[name] for name in agent.env}
    used: dict[str, str] = {}
    servers = _read_servers(agent.mcp_config, used) if agent.mcp_config else {}
    flagged = (
        value
        for server in servers.values()
        for flag, value in re.findall(r"--([\w-]+)[= ](\S+)", " ".join(server.get("args", ())))
        if is_secret(flag)
    )
    return Equipment(
        servers=servers,
        skills=tuple(skill_snapshot(skill_folder(path)) for path in agent.with_skills),
        plugin=_plugin_files(agent.with_plugin) if agent.with_plugin else None,
        env=env,
        secrets=(*secrets_in([env, used, *servers.values()]), *flagged),
        warnings=tuple(_server_warnings(agent.mcp_config, agent.runner)) if agent.mcp_config else (),
    )


def _server_warnings(path: Path, runner: str) -> Iterator[str]:
    for name, server in _read_config(path).mcpServers.items():
        where = f"The server `{name}` in {path}"
        if unused := ", ".join(f"`{key}`" for key in server.model_extra or {}):
            yield f"{where} is started without its {unused}, which a run does not take."
        for word in server.args:
            if os.path.isdir(word) and not Path(word).is_absolute() and word.strip("./"):  # noqa: PTH112 - never raises
                yield f"{where} looks for `{word}` in each run's workspace. To mean your folder, give its full path."
        if server.type == "sse" and runner == "codex":
            yield f"{where} uses SSE, and Codex will speak streamable HTTP to it."


def _plugin_files(folder: Path) -> Snapshot:
    require_folder(folder, "Name the plugin's folder: the one that holds `skills`.")
    return take_snapshot(folder, skip=lambda path: bool(_NOT_PLAIN_FILES.fullmatch(path)))


def _read_servers(path: Path, used: dict[str, str]) -> dict[str, dict[str, Any]]:
    """Read the servers so that they work in a trial's folder and environment. `used` gets the variables filled in."""

    def expand(found: re.Match[str]) -> str:
        value = os.environ.get(found[1], found[2])
        if value is None:
            raise BadInput(f"uses ${{{found[1]}}}, which is not set", source=path, fix="Export that variable.")
        used[found[1]] = value
        return value

    servers = {}
    for name, given in _read_config(path).mcpServers.items():
        written = given.model_dump(include=set(_Server.model_fields), exclude_defaults=True)
        server = map_strings(written, lambda text: VARIABLE.sub(expand, text))
        if given.command:
            server["command"] = from_here(server["command"]) if "/" in server["command"] else server["command"]
            server["args"] = [from_here(word) for word in server.get("args", ())]
        else:
            server.setdefault("type", "http")
        servers[name] = server
    return servers


def from_here(word: str) -> str:
    """Return a word that names a file as that file's absolute path, and any other word as it is."""
    return str(Path(word).absolute()) if os.path.isfile(word) else word  # noqa: PTH113 - never raises
