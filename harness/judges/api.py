"""A judge that calls Anthropic's Messages API. Its reply is handed on unparsed, whatever state it is in."""

import os
import threading
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from harness.agents.claude_code.login import CREDENTIALS, variables_in_settings
from harness.agents.claude_code.messages import api_usage
from harness.agents.logins import public_address
from harness.agents.prices import Prices
from harness.core.engine.judge import Reply
from harness.core.errors import BadInput
from harness.core.grading.requests import Question
from harness.core.log.events import ModelCalled
from harness.core.text.jsonio import parse_json
from harness.core.text.safe import excerpt
from harness.judges.api_errors import SETUP_ERRORS, badly_set_up, refused, unreachable
from harness.judges.content import claude_content
from harness.judges.deadline import reply_within
from harness.judges.options import DEADLINE_S, PARALLEL, time_allowed
from harness.transcripts.fields import mapping, mappings, text

KEY_VARIABLES = ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN")
MAX_TOKENS = 32_000

# Claude Code knows these short names, and the API doesn't.
ALIASES = {"haiku": "claude-haiku-5-5", "sonnet": "claude-sonnet-5-5", "opus": "claude-opus-5-5"}

_ROUTE = ("ANTHROPIC_BASE_URL", "ANTHROPIC_CUSTOM_HEADERS")
_FIXES = {401: "Check ANTHROPIC_API_KEY.", 403: "Check what the key may do.", 404: "Check --judge-model."}
_UNFINISHED = {
    "max_tokens": f"the reply was cut off at {MAX_TOKENS:,} tokens",
    "refusal": "the model refused to answer",
}


def key_variable() -> str | None:
    """The name of the variable that holds a key, if one does."""
    return next((name for name in KEY_VARIABLES if os.environ.get(name, "").strip()), None)


def api_access() -> dict[str, str]:
    """The variables that say where to ask, and with which credentials.

    An exported key goes to the exported base URL, or else to the one in Claude Code's settings. Settings that bring a
    credential of their own describe another account, so an exported key was not meant for their base URL.
    """
    exported = {
        name: os.environ[name].strip() for name in (*KEY_VARIABLES, *_ROUTE) if os.environ.get(name, "").strip()
    }
    settings = variables_in_settings()
    is_another_account = any(settings[name] not in exported.values() for name in CREDENTIALS if settings.get(name))
    if "ANTHROPIC_BASE_URL" in exported or is_another_account:
        return exported
    return exported | {name: settings[name] for name in _ROUTE if settings.get(name)}


def anthropic_service(endpoint: str | None) -> str | None:
    address = public_address(endpoint)
    return None if address in (None, "https://api.anthropic.com") else f"anthropic {address}"


def _headers(access: Mapping[str, str]) -> dict[str, str]:
    """The SDK refuses a key together with a token, though gateways take both, so the key then goes as a header."""
    lines = (line.partition(":") for line in access.get("ANTHROPIC_CUSTOM_HEADERS", "").splitlines())
    headers = {name.strip(): value.strip() for name, colon, value in lines if colon}
    if all(name in access for name in KEY_VARIABLES):
        headers["X-Api-Key"] = access["ANTHROPIC_API_KEY"]
    return headers


@dataclass
class ApiJudge:
    model: str
    prices: Prices
    access: Mapping[str, str] = field(default_factory=api_access, repr=False)
    name: str = "api"
    parallel: int = PARALLEL
    _cancelled: threading.Event = field(default_factory=threading.Event)

    @property
    def service(self) -> str | None:
        return anthropic_service(self.access.get("ANTHROPIC_BASE_URL"))

    def cancel(self) -> None:
        self._cancelled.set()

    def answer(self, question: Question[Any], seconds: float | None) -> Reply:
        return reply_within(self._request(question), time_allowed(seconds), self._cancelled)

    async def _request(self, question: Question[Any]) -> Reply:
        import anthropic
        import httpx2

        key, token = map(self.access.get, KEY_VARIABLES)
        schema = anthropic.transform_schema(question.reply)
        try:
            async with anthropic.AsyncAnthropic(
                api_key=None if token else key,
                auth_token=token,
                base_url=self.access.get("ANTHROPIC_BASE_URL"),
                default_headers=_headers(self.access),
                timeout=DEADLINE_S,
                # The SDK's own client prints a traceback when it is discarded after a failed start.
                http_client=anthropic.DefaultAsyncHttpxClient(),
            ) as client:
                response = await client.messages.with_raw_response.create(
                    model=self.model,
                    max_tokens=MAX_TOKENS,
                    system=question.system,
                    messages=[{"role": "user", "content": claude_content(question)}],
                    output_config={"format": {"type": "json_schema", "schema": schema}},
                )
        except anthropic.APIStatusError as error:
            said = text(mapping(mapping(error.body).get("error")).get("message")) or error.response.text
            fix = "Add credit to the account." if "credit balance" in said else _FIXES.get(error.status_code)
            return refused(error.status_code, said, fix)
        except anthropic.APIConnectionError as error:
            return unreachable(error)
        except httpx2.InvalidURL as error:
            return Reply(error=f"ANTHROPIC_BASE_URL is malformed: {error}", permanent=True)
        except SETUP_ERRORS as error:
            return badly_set_up(error)
        return self._reply(response.http_response.text)

    def _reply(self, body: str) -> Reply:
        """Parse the raw body, because the SDK takes any 200 response for a message, even a proxy's page."""
        try:
            message = mapping(parse_json(body))
        except BadInput:
            message = {}
        if not isinstance(message.get("content"), list):
            return Reply(excerpt(body, 2000), "what the API sent is not a message. Check ANTHROPIC_BASE_URL.")
        words = "".join(text(block.get("text")) or "" for block in mappings(message["content"]))
        usage, stop = api_usage(message.get("usage")), str(message.get("stop_reason"))
        error = None if stop == "end_turn" else _UNFINISHED.get(stop, f"the reply ended early (`{stop}`)")
        cost = self.prices.cost([ModelCalled(model=text(message.get("model")) or self.model, usage=usage)])
        return Reply(words, error, usage=usage, cost_usd=cost.usd)
