"""Claude Code as an agent: with the staged skills and servers, an allow list of tools, and nothing of the user's."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any

from harness.agents.base import Stage, permanent_failure
from harness.agents.claude_code import login as own
from harness.agents.claude_code.features import pass_instructions, with_slash_command
from harness.agents.claude_code.messages import INLINE_SHELL_REFUSED, model_usage
from harness.agents.claude_code.session import ASK_USER, ClaudeSession
from harness.agents.claude_code.stream import ClaudeStream, is_at_list_prices
from harness.agents.logins import Login, write_private
from harness.agents.programs import CLAUDE, record_in
from harness.agents.session import RunPerTurn, Session
from harness.agents.streaming import stream
from harness.core.log.events import AgentStarted, Event, RunFinished, Usage
from harness.core.plugin import SERVER_PREFIX
from harness.core.text.jsonio import to_json
from harness.transcripts.base import Record
from harness.transcripts.fields import amount, api_failure, count, mapping

# Bash is offered but not allowed: Claude Code then runs what only reads, and a denied call shows in the report.
_OFFERED = ("Agent", "Bash", "Edit", "Glob", "Grep", "Read", "Skill", "Write")
_ALLOWED = ("Agent", "Edit(./**)", "Skill")
# Only in this mode may the agent ask the user. The session denies every other request, as `dontAsk` would.
_ASKING_US = ("--input-format", "stream-json", "--permission-mode", "default", "--permission-prompt-tool", "stdio")
_SETTINGS = {
    "disableBundledSkills": True,
    "autoMemoryEnabled": False,
    "enabledPlugins": {"cc-plugin-plugin-authoring@builtin": False},
}
_ENVIRONMENT = {
    "CLAUDE_CODE_DISABLE_BACKGROUND_TASKS": "1",
    "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    "CLAUDE_CODE_MAX_RETRIES": "2",  # the default takes three minutes to give up on a wrong key
    "DISABLE_AUTOUPDATER": "1",
    "DISABLE_ERROR_REPORTING": "1",
    "DISABLE_TELEMETRY": "1",
}


class ClaudeCode:
    def conditions(self) -> dict[str, Any]:
        tuning = {**own.model_settings(), **own.model_variables()}
        return {
            "version": CLAUDE.version(),
            "endpoint": own.claude_login().endpoint,
            "default_model": own.default_model(),
            "model_settings": {name: tuning[name] for name in tuning.keys() - {"model", "ANTHROPIC_MODEL"}},
        }

    def login(self) -> Login:
        return own.claude_login()

    def run(self, stage: Stage) -> RunFinished:
        return _run(replace(stage, prompt=with_slash_command(stage, stage.prompt)), ClaudeStream(), lambda _: None)

    def start(self, stage: Stage) -> Session:
        if stage.conversation.has_several_turns:
            return ClaudeSession(stage, _run)
        return RunPerTurn(stage, lambda only_turn, _: self.run(only_turn))


def _run(stage: Stage, reader: ClaudeStream, on_record: Callable[[Record], None]) -> RunFinished:
    if not CLAUDE.path:
        return permanent_failure(CLAUDE.missing)
    if stage.login.refused:
        return permanent_failure(str(stage.login.problem))
    write_private(stage.home / ".claude" / "settings.json", to_json(own.model_settings()))
    pass_instructions(stage)
    watch = _Watch(stage)

    def guard(record: Record, events: Sequence[Event]) -> RunFinished | None:
        on_record(record)
        return watch.see(record, events)

    arguments = [*_arguments(stage), *_conversation_arguments(stage)]
    ending, _ = stream(CLAUDE, stage, arguments, _ENVIRONMENT | own.model_variables(), reader, guard)
    if ending.status == "timeout" and watch.retrying:  # the time went on the service, not on the agent
        ending = watch.retrying.model_copy(update={"usage": ending.usage})
    if ending.fault == "lasting" and stage.login.problem:
        ending = ending.model_copy(update={"reason": f"{ending.reason}\n{stage.login.problem}"})
    return ending.model_copy(update={"cost_usd": watch.cost_usd})


def _arguments(stage: Stage) -> list[str]:
    # A skill's `allowed-tools` can only grant a tool that is offered. Claude Code grants it once the skill has loaded.
    named = {tool.partition("(")[0] for tool in (*stage.tools, *stage.contents.tools) if not tool.startswith("mcp__")}
    offered = {*_OFFERED, *named, *([ASK_USER] if stage.open_input else [])}
    servers = ["mcp__" + re.sub(r"[^\w-]", "_", name, flags=re.ASCII) for name in stage.servers]
    allowed = [*_ALLOWED, f"Read(/{stage.surroundings or stage.plugin}/**)", *servers, *stage.tools]
    settings = {**_SETTINGS, "permissions": {"allow": allowed}}
    return [
        *("--print", "--output-format", "stream-json", "--verbose", "--no-session-persistence"),
        "--include-partial-messages",  # only these have each request's true count of output tokens
        *("--setting-sources", "user"),  # project settings would also load those of parent folders
        *("--settings", to_json(settings).decode()),
        *(_ASKING_US if stage.open_input else ("--permission-mode", "dontAsk")),
        f"--tools={','.join(sorted(offered))}",
        *("--strict-mcp-config", f"--mcp-config={stage.mcp_config()}"),
        f"--max-turns={stage.max_turns}",
        *([f"--plugin-dir={stage.plugin}"] if stage.plugin.exists() else []),
        *([f"--model={stage.model}"] if stage.model else []),
    ]


def _conversation_arguments(stage: Stage) -> Iterator[str]:
    if history := stage.conversation.history:
        # The totals that the earlier session ended with would be counted as this run's.
        lines = [line for line in history.split("\n") if (record_in(line.encode()) or {}).get("type") != "cost-state"]
        write_private(stage.home / "history.jsonl", "\n".join(lines).encode())
        yield f"--resume={stage.home / 'history.jsonl'}"
    if system_prompt := stage.conversation.system_prompt:
        write_private(stage.root / "system-prompt.txt", system_prompt.encode())
        yield f"--append-system-prompt-file={stage.root / 'system-prompt.txt'}"


class _Watch:
    """Follows the stream for faults that Claude Code reports without failing the run."""

    def __init__(self, stage: Stage) -> None:
        self._stage = stage
        self.retrying: RunFinished | None = None
        """The fault that Claude Code is waiting out, if there is one."""
        self.cost_usd: float | None = None
        """Claude Code's own figure, unless that is a guess, as it is for a model that it has no list price for."""

    def see(self, record: Record, events: Sequence[Event]) -> RunFinished | None:
        match record:
            case {"type": "system", "subtype": "api_retry"}:
                status = count(record.get("error_status"))
                cause = f"the time ran out while the model's API was failing: {status or 'no connection'}"
                self.retrying = api_failure(cause, status)
            case {"type": "assistant" | "stream_event"}:
                self.retrying = None
            case {"type": "result"}:
                self._take_totals(record)
                if (said := str(record.get("result"))).startswith(INLINE_SHELL_REFUSED):
                    return _slash_command_refused(said)
            case {"plugin_errors": [problem, *_]}:
                return permanent_failure(
                    f"Claude Code could not load the skill or its plugin: {mapping(problem).get('message', problem)}"
                )
        for started in (event for event in events if isinstance(event, AgentStarted)):
            for name, state in started.servers.items():
                # A plugin's users go on without a server that is down, and many cases need none of its servers.
                if state not in ("connected", "pending") and not name.startswith(SERVER_PREFIX):
                    return permanent_failure(f"the MCP server `{name}` did not start (its status is `{state}`)")
        return None

    def _take_totals(self, result: Record) -> None:
        for model, usage in mapping(result.get("modelUsage")).items():
            self._stage.totals[model] = model_usage({"modelUsage": {model: usage}}) or Usage()
        self.cost_usd = amount(result.get("total_cost_usd")) if is_at_list_prices(result) else None


def _slash_command_refused(said: str) -> RunFinished:
    """Claude Code ends such a run as a success, with its complaint as the reply, although no model was asked."""
    cause = said.partition('": ')[0] + '"'
    return RunFinished(
        status="failed", reason=f"{cause}. Allow it in the skill's `allowed-tools`, or with --allow-tools."
    )
