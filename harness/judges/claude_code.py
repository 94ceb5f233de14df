"""A judge that asks through `claude -p`, for people with a subscription and no key.

It runs in an empty home with only the login, and has no tools, skills, servers or settings.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from harness.agents.claude_code.stream import ClaudeStream, is_at_list_prices
from harness.core.grading.requests import Question
from harness.core.log.events import AgentStarted, Event, ModelCalled, RunFinished, Usage
from harness.core.system import process
from harness.core.system.workspace import fresh_environment, scratch
from harness.core.text.jsonio import to_json
from harness.judges.api import anthropic_service
from harness.judges.content import claude_content, system_with_schema
from harness.judges.program import ProgramJudge, records_in

_FLAGS = (
    *("-p", "--output-format", "stream-json", "--verbose", "--no-session-persistence", "--max-turns", "1"),
    *("--input-format", "stream-json"),
    *("--tools", "", "--setting-sources", "", "--strict-mcp-config", "--disable-slash-commands"),
)
_SETTINGS = {
    # Without this, an `@/path` in an agent's reply has that file read into the question, tools or no tools.
    "CLAUDE_CODE_DISABLE_ATTACHMENTS": "1",
    "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    "CLAUDE_CODE_MAX_RETRIES": "2",
}


@dataclass
class ClaudeCodeJudge(ProgramJudge):
    command = "claude"
    reader = ClaudeStream
    name: str = "claude-code"

    @property
    def service(self) -> str | None:
        return anthropic_service(self.login.endpoint)

    def _cost(self, events: Sequence[Event], finished: RunFinished, output: bytes) -> float | None:
        cost_usd = self._priced(events, finished.usage) if finished.usage else None
        is_listed = any(map(is_at_list_prices, records_in(output)))
        return finished.cost_usd if cost_usd is None and is_listed else cost_usd

    def _priced(self, events: Sequence[Event], total: Usage) -> float | None:
        model = next((event.model for event in events if isinstance(event, AgentStarted)), None)
        for_an_hour = sum(event.cache_write_1h_tokens for event in events if isinstance(event, ModelCalled))
        return self.prices.cost([ModelCalled(model=model, usage=total, cache_write_1h_tokens=for_an_hour)]).usd

    def _run(self, question: Question[Any], seconds: float) -> process.Ended:
        # `--json-schema` would hand the model a tool, and have it repair a reply that we want to keep as it came.
        message = {"type": "user", "message": {"role": "user", "content": claude_content(question)}}
        with scratch() as root:
            (root / "system.txt").write_text(system_with_schema(question), encoding="utf-8")
            return process.run(
                [self.program, *_FLAGS, "--system-prompt-file", "system.txt", f"--model={self.model}"],
                cwd=root,
                env={**fresh_environment(root / "home"), **self.login.carry_into(root / "home"), **_SETTINGS},
                stdin=to_json(message) + b"\n",
                timeout_s=seconds,
                cancel=self._cancelled,
            )
