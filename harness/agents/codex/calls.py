"""The tool calls in a Codex rollout, each reported once.

A rollout has the model's raw call and its output, and mostly an item for the same action too. Newer models make every
call from a script, through the tool `exec`: the items are then the calls, and the script counts only for what no item
shows, such as a write that the sandbox blocked. The item of a slow command comes after the raw output.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from harness.agents.codex.items import Action, action, mcp_name
from harness.core.errors import BadInput
from harness.core.log.events import Event
from harness.core.text.jsonio import parse_json
from harness.transcripts.base import Record
from harness.transcripts.fields import content_text, mapping, text

_EXIT_CODE = re.compile(r"^(?:Exit code:|Process exited with code) (-?\d+)$", re.MULTILINE)
_PRINTED_EXIT_CODE = re.compile(r'^\{"chunk_id":[^{}]{0,100}?"exit_code":(-?\d+)', re.MULTILINE)
_RUNNING = re.compile(
    r'^(?:Process running with|Script running|aborted by user|\{"chunk_id":[^{}]{0,100}?"session_id")', re.MULTILINE
)
_FAILED = re.compile(
    r"Script failed|unsupported (?:custom tool )?call|aborted|err:|tool call (?:error|failed)|execution error"
    r"|failed (?:to parse|in sandbox)|\w+ (?:verification )?failed|(?:patch|exec command) rejected"
)
_REJECTED = re.compile(r"^(?:patch|exec command) rejected", re.MULTILINE)
_SCRIPT_CALL = re.compile(r"\btools\.(\w+)\(")


def _decoded(value: Any) -> Any:
    """Decode a value that is JSON inside a string, as arguments and some outputs are."""
    if isinstance(value, str):
        with suppress(BadInput):
            return parse_json(value)
    return value


def _with_output(call: Action, output: Any) -> Action:
    """Add the outcome that a call's raw output states. Codex's heading decides it, not what the command printed."""
    words = content_text(output)
    match _decoded(output):
        case {"output": str(printed), "metadata": {"exit_code": code}}:
            return replace(call, output=printed, failed=code != 0)
        case {"content": content, "success": succeeded}:
            return replace(call, output=content_text(content), failed=succeeded is False)
    codes = _EXIT_CODE.findall(words.partition("Output:")[0])
    codes += _PRINTED_EXIT_CODE.findall(words) if words.startswith("Script ") else []
    refused = bool(_FAILED.match(words))
    failed = refused or any(code != "0" for code in codes)
    return replace(call, output=words, failed=failed, denied=refused and bool(_REJECTED.search(words)))


def _raw_call(item: Record) -> Action:
    name, namespace = text(item.get("name")), text(item.get("namespace")) or ""
    if name is None:  # a tool of the API's own, such as `local_shell_call`
        name = str(item.get("type")).removesuffix("_call").removeprefix("local_")
    elif namespace.startswith("mcp__"):
        name = mcp_name(namespace.removeprefix("mcp__").removesuffix("__"), name)
    return Action(name, _decoded(item["arguments"]) if "arguments" in item else item.get("input", item.get("action")))


@dataclass
class _ScriptCall:
    call: Action
    at: str | None
    items: int = 0
    answered: bool = False

    def unshown(self) -> Action | None:
        """Return what the script did that no item shows, as a single call if the script plainly makes just one."""
        source, commands = content_text(self.call.input), _PRINTED_EXIT_CODE.findall(self.call.output)
        if self.items:
            return self.call if self.call.output.startswith("Script failed") or len(commands) > self.items else None
        match _SCRIPT_CALL.split(source):
            case [_, name, rest]:
                argument = rest.rstrip("; \n)")
                return replace(self.call, name=name, input=_decoded(argument))
        return self.call


class Calls:
    """One thread's calls."""

    def __init__(self, agent: str | None) -> None:
        self._agent = agent
        self._direct: set[str] = set()
        self._open: dict[str, Action] = {}
        self._outcomes: dict[str, Action] = {}
        """Items that came before their call's raw output."""
        self._running: dict[str, Action] = {}
        """The raw outputs of commands that had not ended, which are used if no item comes."""
        self._scripts: dict[str, _ScriptCall] = {}

    def called(self, item: Record, at: str | None) -> Iterator[Event]:
        call_id, call = str(item.get("call_id") or item.get("id")), _raw_call(item)
        if call.name == "exec" and isinstance(call.input, str):
            self._scripts[call_id] = _ScriptCall(call, at)
        elif call.name != "web_search" or call_id not in self._direct:
            self._direct.add(call_id)
            yield call.called(call_id, at, self._agent)
            if call.name == "web_search":  # it runs at the API, and has no output
                yield call.returned(call_id, at, self._agent)
            else:
                self._open[call_id] = call

    def returned(self, item: Record, at: str | None) -> Iterator[Event]:
        call_id, output = str(item.get("call_id")), item.get("output")
        if script := self._scripts.get(call_id):
            script.call, script.answered = _with_output(script.call, output), True
            if not _RUNNING.search(script.call.output):
                yield from self._close_script(call_id)
        elif call := self._open.pop(call_id, None):
            raw, outcome = _with_output(call, output), self._outcomes.pop(call_id, None)
            if outcome is None and _RUNNING.search(raw.output.partition("Output:")[0]):
                self._running[call_id] = raw
            else:
                yield (outcome or raw).returned(call_id, at, self._agent)

    def completed(self, item: Record, at: str | None) -> Iterator[Event]:
        call_id, done = str(item.get("id")), action(item)
        if done is None:
            return
        if call_id in self._open:
            self._outcomes[call_id] = done
        elif self._running.pop(call_id, None):
            yield done.returned(call_id, at, self._agent)
        elif call_id not in self._direct and (self._scripts or done.name != "web_search"):
            if self._scripts:
                next(reversed(self._scripts.values())).items += 1
            yield done.called(call_id, at, self._agent)
            yield done.returned(call_id, at, self._agent)

    def _close_script(self, call_id: str) -> Iterator[Event]:
        script = self._scripts.pop(call_id)
        if call := script.unshown():
            yield call.called(call_id, script.at, self._agent)
            if script.answered:
                yield call.returned(call_id, script.at, self._agent)

    def settle(self) -> Iterator[Event]:
        """Give up waiting for items and outputs."""
        for call_id in [*self._scripts]:
            yield from self._close_script(call_id)
        for call_id, call in (self._running | self._outcomes).items():
            yield call.returned(call_id, None, self._agent)
        self._running, self._outcomes = {}, {}


def older_item(event: Record) -> Record:
    """The item for an `…_end` event, which is what releases before items wrote."""
    item = {**event, "id": event.get("call_id")}
    if event["type"] == "mcp_tool_call_end":
        result = mapping(event.get("result"))
        error = {"message": result["Err"]} if "Err" in result else None
        return (
            item
            | mapping(event.get("invocation"))
            | {"type": "McpToolCall", "result": result.get("Ok"), "error": error}
        )
    if event["type"] == "patch_apply_end":
        return {"status": "failed" if event.get("success") is False else None, **item, "type": "FileChange"}
    if event["type"] == "web_search_end":
        return item | {"type": "WebSearch"}
    printed = content_text(event.get("stdout")) + content_text(event.get("stderr"))
    return {"aggregated_output": printed, **item, "type": "CommandExecution"}
