"""The `assistant` and `user` records that Claude Code's streams and session files share.

One reply is written as several records that each repeat its usage, so a reply is counted once, when the next begins.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, Literal

from harness.core.log.events import Event, Message, ModelCalled, ToolCalled, ToolKind, ToolReturned, Usage
from harness.transcripts.base import Record
from harness.transcripts.fields import content_text, count, mapping, mappings, text

_BILLED_APART = ("advisor_message", "compaction")
"""Requests that the API makes within a reply, and leaves out of that reply's own counts."""
INLINE_SHELL_REFUSED = "Shell command permission check failed"
"""How Claude Code starts to say that it did not load a skill, as a shell command in its text is not allowed."""
_NO_MODEL = "<synthetic>"
_DENIAL = re.compile(
    r"(?:<tool_use_error>)?(?:Permission (?:to|for) .{0,400}?denied|Claude requested permissions"
    r"|The user doesn't want to (?:proceed|take)|" + INLINE_SHELL_REFUSED + ")",
    re.DOTALL,
)
_TOOL_KINDS: dict[str, ToolKind] = {
    "Bash": "shell",
    "PowerShell": "shell",
    "Read": "read",
    "Grep": "read",
    "Write": "write",
    "Edit": "write",
    "MultiEdit": "write",
    "NotebookEdit": "write",
    "Skill": "skill",
    "Agent": "subagent",
    "Task": "subagent",
    "AskUserQuestion": "ask",
    "Glob": "other",
    "LS": "other",
    "TodoWrite": "other",
    "ToolSearch": "other",
    "WebFetch": "other",
    "WebSearch": "other",
}
"""Claude Code's own tools. A server's tools are not listed."""


def api_usage(usage: Any) -> Usage:
    fields = mapping(usage)
    return Usage(
        input_tokens=count(fields.get("input_tokens")),
        output_tokens=count(fields.get("output_tokens")),
        cache_read_tokens=count(fields.get("cache_read_input_tokens")),
        cache_write_tokens=count(fields.get("cache_creation_input_tokens")),
    )


def model_usage(record: Record) -> Usage | None:
    """Sum a record's `modelUsage`, the only figure that covers subagents and every earlier turn."""
    totals = [
        Usage(
            input_tokens=count(one.get("inputTokens")),
            output_tokens=count(one.get("outputTokens")),
            cache_read_tokens=count(one.get("cacheReadInputTokens")),
            cache_write_tokens=count(one.get("cacheCreationInputTokens")),
        )
        for one in map(mapping, mapping(record.get("modelUsage")).values())
    ]
    return sum(totals, Usage()) if totals else None


def blocks(record: Record) -> list[Record]:
    message = record.get("message")
    content = message.get("content") if isinstance(message, dict) else None
    return [{"type": "text", "text": content}] if isinstance(content, str) else mappings(content)


def said(record: Record) -> str:
    """A record's text, without its tool calls, results and thinking."""
    return text_of(blocks(record))


def text_of(its_blocks: list[Record]) -> str:
    spoken = [block for block in its_blocks if block.get("type") in ("text", "image", "document")]
    return content_text(spoken) if spoken else ""


def is_from_model(record: Record) -> bool:
    """Whether the model wrote the record. Claude Code writes its own notices, such as API errors, as the assistant."""
    return mapping(record.get("message")).get("model") != _NO_MODEL and not is_api_error(record)


def is_api_error(record: Record) -> bool:
    return bool(record.get("isApiErrorMessage") or record.get("is_api_error_message"))


@dataclass
class _Reply:
    key: tuple[str | None, ...]
    model: str | None
    at: str | None
    usage: Any = None
    final: bool = False
    calls: set[str] = field(default_factory=set)


class MessageReader:
    def __init__(self, *, streamed: bool) -> None:
        """In a stream, a reply's count of output tokens is a placeholder until the reply says why it stopped."""
        self.tokens = 0
        """The tokens of the replies that are settled."""
        self._streamed = streamed
        self._replies: dict[str | None, _Reply] = {}
        self._counted: set[tuple[str | None, ...]] = set()
        self._delegated: set[str] = set()
        self._heard: set[str | None] = set()

    def assistant(self, record: Record, agent: str | None) -> Iterator[Event]:
        message, at = mapping(record.get("message")), text(record.get("timestamp"))
        if not is_from_model(record):
            yield Message(role="system", text=said(record), at=at, agent=agent)
            return
        self._heard.add(agent)
        key = (text(message.get("id")), text(record.get("requestId") or record.get("requestRef")))
        reply = self._replies.get(agent)
        if reply is None or reply.key != key or key[0] is None:
            yield from self._settle(agent)
            reply = self._replies[agent] = _Reply(key, text(message.get("model")), at)
        if message.get("usage") and (message.get("stop_reason") or not reply.final):
            reply.usage, reply.final = message["usage"], bool(message.get("stop_reason"))
        its_blocks = blocks(record)
        if words := text_of(its_blocks):
            yield Message(role="assistant", text=words, at=at, agent=agent)
        for block in its_blocks:
            yield from self._call(block, reply, at, agent)
        if any("tool_use_id" in block for block in its_blocks):
            yield from self.results(record, agent)

    def _call(self, block: Record, reply: _Reply, at: str | None, agent: str | None) -> Iterator[Event]:
        call_id, name = text(block.get("id")) or "", text(block.get("name")) or ""
        if block.get("type") not in ("tool_use", "server_tool_use", "mcp_tool_use") or call_id in reply.calls:
            return
        reply.calls.add(call_id)
        kind = _TOOL_KINDS.get(name)
        if kind == "subagent":
            self._delegated.add(call_id)
        yield ToolCalled(call_id=call_id, name=name, input=block.get("input"), kind=kind, at=at, agent=agent)

    def results(self, record: Record, agent: str | None) -> Iterator[Event]:
        for block in blocks(record):
            if (call_id := text(block.get("tool_use_id"))) is None:
                continue
            output, failed = content_text(block.get("content")), block.get("is_error") is True
            denied = failed and _was_refused(record, output)
            # A subagent that only replied shows no record of its own, and has hidden no call.
            if failed or mapping(record.get("tool_use_result")).get("totalToolUseCount") == 0:
                self._delegated.discard(call_id)
            at = text(record.get("timestamp"))
            yield ToolReturned(call_id=call_id, output=output, is_error=failed, denied=denied, at=at, agent=agent)

    def close_reply(self, usage: Record, agent: str | None) -> None:
        """Take the true counts from a `message_delta`."""
        if reply := self._replies.get(agent):
            known = {name: value for name, value in usage.items() if value is not None}
            reply.usage, reply.final = mapping(reply.usage) | known, True

    def _settle(self, agent: str | None) -> Iterator[ModelCalled]:
        reply = self._replies.pop(agent, None)
        if reply is None or (reply.key[0] and reply.key in self._counted):
            return
        self._counted.add(reply.key)
        counts = mapping(reply.usage)
        usage = api_usage(counts | {"output_tokens": None} if self._streamed and not reply.final else counts)
        self.tokens += usage.total or 0
        for_an_hour = count(mapping(counts.get("cache_creation")).get("ephemeral_1h_input_tokens")) or 0
        yield ModelCalled(model=reply.model, usage=usage, cache_write_1h_tokens=for_an_hour, at=reply.at, agent=agent)
        for iteration in mappings(counts.get("iterations")):
            if iteration.get("type") in _BILLED_APART:
                usage = api_usage(iteration)
                self.tokens += usage.total or 0
                model = text(iteration.get("model")) or reply.model
                yield ModelCalled(model=model, usage=usage, at=reply.at, agent=agent)

    def settle(self) -> list[ModelCalled]:
        """Close the replies that are still open, and return their events."""
        return [call for agent in [*self._replies] for call in self._settle(agent)]

    @property
    def hidden(self) -> list[Literal["tool_calls", "subagents"]]:
        return ["subagents"] if self._delegated - self._heard else []


def _was_refused(record: Record, output: str) -> bool:
    """Whether a call was refused. One that the user stopped half-way is worded as a refusal too, but it did run."""
    notes = [record, *mappings(record.get("tool_result_meta"))]
    if any("stopped_during_run" in (note.get("toolCallEnded"), note.get("call_ended")) for note in notes):
        return False
    return any(note.get("toolDenialKind") or note.get("non_execution_kind") for note in notes) or bool(
        _DENIAL.match(output)
    )
