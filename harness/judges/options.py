"""What a user says about the judge."""

from dataclasses import dataclass

JUDGES = ("api", "claude-code", "human", "none")
DEFAULT_MODEL = "claude-sonnet-5-5"


@dataclass(frozen=True)
class JudgeOptions:
    """None is "not given"."""

    name: str | None = None
    model: str | None = None
