"""What `claude -p` prints: `--output-format stream-json`, or `json`, which is that stream's last record.

The last `result` decides how the run ended, unless the agent went on after it. Its totals are cumulative within
a session. A file that several commands appended to holds several sessions, whose totals are added.
"""

from collections import Counter
from collections.abc import Iterator

from harness.agents.claude_code.messages import MessageReader, api_usage, model_usage, said
from harness.core.log.events import AgentStarted, Event, Message, ModelCalled, RunFinished, SourceRead, Usage
from harness.core.text.jsonio import to_json
from harness.transcripts.base import Format, Record, read_all
from harness.transcripts.fields import (
    INTERRUPTED,
    UNFINISHED,
    amount,
    api_failure,
    count,
    mapping,
    mappings,
    text,
    texts,
)

_BOOKKEEPING = (
    "system",
    "control_request",
    "control_cancel_request",
    "stream_event",
    "rate_limit_event",
    "tool_progress",
    "tool_use_summary",
    "auth_status",
)


class ClaudeStream:
    def __init__(self) -> None:
        self._conversation = MessageReader(streamed=True)
        self._skipped: Counter[str] = Counter()
        self._started = self._spoke = self._went_on = False
        self._result: Record | None = None
        self._last_results: dict[str | None, Record] = {}
        """The last result record of each session."""
        self._turn_usage = Usage()
        self._milliseconds: float | None = None

    def feed(self, record: Record) -> Iterator[Event]:
        agent = text(record.get("parent_tool_use_id"))
        match record:
            case {"type": "system", "subtype": "init"}:
                self._went_on = True
                if not self._started:
                    self._started = True
                    yield _started(record)
            case {"type": "assistant"}:
                self._spoke = True
                self._went_on |= agent is None
                yield from self._conversation.assistant(record, agent)
            case {"type": "user"}:
                yield from self._user(record, agent)
            case {"type": "stream_event", "event": {"type": "message_delta", "usage": dict(usage)}}:
                self._conversation.close_reply(usage, agent)
            case {"type": "result"}:
                self._take_result(record)
            case _ if record.get("type") not in _BOOKKEEPING:
                self._skipped[str(record.get("type"))] += 1

    def _user(self, record: Record, agent: str | None) -> Iterator[Event]:
        yield from self._conversation.results(record, agent)
        if words := said(record):
            injected = record.get("isSynthetic") or words.startswith(("[Request interrupted", "<local-command-"))
            yield Message(
                role="system" if injected else "user", text=words, at=text(record.get("timestamp")), agent=agent
            )

    def _take_result(self, record: Record) -> None:
        self._result, self._went_on = record, False
        self._last_results[text(record.get("session_id"))] = record
        self._turn_usage += api_usage(record.get("usage"))
        if (taken := amount(record.get("duration_ms"))) is not None:
            self._milliseconds = (self._milliseconds or 0) + taken

    def so_far(self) -> tuple[list[ModelCalled], RunFinished]:
        """For the end of a turn: the requests that were held back, and how the run would end if it ended here."""
        return self._conversation.settle(), self._finished()

    def finish(self) -> list[Event]:
        only_result = self._result is not None and not self._started and not self._spoke
        read = SourceRead(
            format="claude-json" if only_result else "claude-stream",
            skipped=self._skipped,
            hidden=["tool_calls", "subagents"] if only_result else self._conversation.hidden,
        )
        return [*self._conversation.settle(), read, self._finished()]

    def _finished(self) -> RunFinished:
        if self._result is None or self._went_on:
            return UNFINISHED
        results = self._last_results.values()
        stated = [usage for usage in map(model_usage, results) if usage]
        costs = [amount(result.get("total_cost_usd", result.get("cost_usd"))) for result in results]
        by_turn = None if self._turn_usage.total is None else self._turn_usage
        totals = {
            "usage": sum(stated, Usage()) if stated else by_turn,
            "cost_usd": None if None in costs else sum(filter(None, costs), 0.0),
            "duration_s": None if self._milliseconds is None else self._milliseconds / 1000,
        }
        return _ending(self._result).model_copy(update=totals)


def _started(init: Record) -> AgentStarted:
    return AgentStarted(
        program="claude-code",
        version=text(init.get("claude_code_version")),
        model=text(init.get("model")),
        cwd=text(init.get("cwd")),
        tools=texts(init.get("tools")),
        skills=texts(init.get("skills")),
        servers={str(server.get("name")): str(server.get("status")) for server in mappings(init.get("mcp_servers"))},
    )


def _ending(result: Record) -> RunFinished:
    subtype, why = text(result.get("subtype")) or "success", text(result.get("terminal_reason")) or ""
    answer, errors = text(result.get("result")), "; ".join(texts(result.get("errors")))
    if subtype == "error_max_turns" or why == "max_turns":
        return RunFinished(status="max_turns", reason=errors or "it reached its limit of turns")
    if subtype == "error_max_budget_usd" or why == "budget_exhausted":
        return RunFinished(status="budget", reason=errors or "it spent its budget")
    if why.startswith("aborted"):
        return INTERRUPTED
    if subtype != "success":
        return RunFinished(status="failed", reason=errors or answer or subtype)
    if result.get("is_error") or why == "api_error":
        return api_failure(answer or errors, count(result.get("api_error_status")))
    if answer == "" and (structured := mapping(result.get("structured_output"))):
        answer = to_json(structured).decode()
    return RunFinished(status="completed", final_output=answer)


def is_at_list_prices(result: Record) -> bool:
    """Whether a result's cost can be trusted. Claude Code guesses the cost of a model that it has no price for."""
    return {mapping(usage).get("costBasis") for usage in mapping(result.get("modelUsage")).values()} == {"list"}


def _is_streamed(record: Record) -> bool:
    match record:
        case {"type": "system", "subtype": "init"} | {"type": "assistant" | "user", "message": {}, "session_id": _}:
            return "sessionId" not in record
    return False


def _is_result(record: Record) -> bool:
    return record.get("type") == "result" and ("subtype" in record or "is_error" in record)


STREAM = Format(
    "claude-stream",
    "claude -p --output-format stream-json",
    2,
    _is_streamed,
    lambda source: read_all(ClaudeStream(), source),
)
JSON = Format("claude-json", "claude -p --output-format json", 1, _is_result, STREAM.read)
