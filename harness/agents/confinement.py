"""Chooses the environment that the user asked for, and works out what an agent must reach from inside it."""

import shlex
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlsplit

from harness.agents.equipment import Equipment
from harness.agents.logins import Login
from harness.agents.options import AgentOptions
from harness.core.system.environment import Environment, Host
from harness.core.system.files import log_files
from harness.core.system.installations import is_program
from harness.core.system.sandbox import Sandbox

_ANTHROPIC = ("api.anthropic.com:443",)
_OPENAI = ("api.openai.com:443",)
_USUAL_HOSTS = {"claude-code": _ANTHROPIC, "codex": (*_OPENAI, "chatgpt.com:443")}
_HOSTS_BY_VENDOR = {"ANTHROPIC": _ANTHROPIC, "CLAUDE": _ANTHROPIC, "OPENAI": _OPENAI, "CODEX": _OPENAI}


def make_environment(agent: AgentOptions, equipment: Equipment, log: Path, cases: Sequence[Path]) -> Environment:
    """`cases` are the files and folders that hold the answers, which no agent may read.

    Raises `SandboxUnavailable` where the sandbox was asked for and can't start.
    """
    if not agent.sandbox:
        return Host()
    named = [path.resolve() for path in (Path.cwd(), *log_files(log), *cases)]
    repositories = [folder for path in named for folder in (path, *path.parents) if (folder / ".git").exists()]
    private = [*named, *repositories, *(folder / ".git" for folder in repositories)]
    programs = [path for word in _command_words(agent, equipment) if is_program(path := Path(word).absolute())]
    sandbox = Sandbox(agent.allow_hosts, tuple(dict.fromkeys(private)), programs)
    sandbox.check()
    return sandbox


def _command_words(agent: AgentOptions, equipment: Equipment) -> Iterator[str]:
    with suppress(ValueError):  # the shell will complain of an open quote
        yield from shlex.split(agent.agent_command or "")
    for server in equipment.servers.values():
        yield from [server.get("command", ""), *server.get("args", ())]


def model_hosts(runner: str, login: Login) -> list[str]:
    """Where an agent with this login sends its requests. A cloud provider's hosts are for the user to allow."""
    if runner in _USUAL_HOSTS:
        addresses = [login.endpoint, *(value for name, value in login.env.items() if name.endswith("_BASE_URL"))]
        return list(_hosts_of(addresses) if login.endpoint else _USUAL_HOSTS[runner])
    hosts = [*_hosts_of([login.endpoint])]
    for vendor in sorted({name.partition("_")[0] for name in login.env}):
        address = login.env.get(f"{vendor}_BASE_URL")
        hosts += _hosts_of([address]) if address else _HOSTS_BY_VENDOR.get(vendor, ())
    return hosts


def _hosts_of(addresses: Iterable[str | None]) -> Iterator[str]:
    """The `HOST:PORT` of each address, so that no other port of the same host is opened."""
    for address in addresses:
        with suppress(ValueError):
            url = urlsplit(address or "")
            if host := url.hostname:
                port = url.port or (80 if url.scheme == "http" else 443)
                yield f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
