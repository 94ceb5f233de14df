"""What the user said about the agent. It is plain data, so it can be sent to another machine."""

from dataclasses import dataclass
from pathlib import Path

KNOWN_AGENTS = ("claude-code", "codex")
"""The runners that start an agent's own program, and so need no --agent-command."""
DEFAULT_RUNNER = "claude-code"
DEFAULT_MAX_TURNS = 60
DEFAULT_TIMEOUT_S = 600.0
DEFAULT_JOBS = 4


@dataclass(frozen=True)
class AgentOptions:
    """The options that choose and limit the agent. A field is None if the user did not give that option."""

    runner: str = DEFAULT_RUNNER
    agent_command: str | None = None
    model: str | None = None
    max_turns: int | None = None
    timeout_s: float | None = None
    jobs: int | None = None
    """How many trials run at once."""
    max_cost: float | None = None
    """The budget, in US dollars."""
    allow_tools: tuple[str, ...] = ()
    mcp_config: Path | None = None
    with_skills: tuple[Path, ...] = ()
    with_plugin: Path | None = None
    env: tuple[str, ...] = ()
    """The names of variables to pass on."""
    prices: Path | None = None
    scheduler: str | None = None
    """The address of a Dask scheduler."""
    sandbox: bool | None = None
    """False only where the user typed --no-sandbox."""
    allow_hosts: tuple[str, ...] = ()
    from_settings: frozenset[str] = frozenset()
    """The names of the fields that a settings file gave, which need not be the user's own."""

    @property
    def shared_folders(self) -> list[Path]:
        """The folders that every trial is given besides its skill."""
        return [path for path in (*self.with_skills, self.with_plugin) if path]
