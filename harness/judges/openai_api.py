"""A judge that calls any server with OpenAI's Chat Completions API, and has it enforce the reply's schema."""

import os
import re
import threading
from dataclasses import dataclass, field
from typing import Any

from harness.agents.logins import public_address
from harness.agents.prices import Prices
from harness.core.engine.judge import Reply
from harness.core.errors import BadInput
from harness.core.grading.requests import Question
from harness.core.log.events import ModelCalled
from harness.core.text.jsonio import parse_json
from harness.core.text.safe import excerpt
from harness.judges.api_errors import SETUP_ERRORS, badly_set_up, refused, unreachable
from harness.judges.content import openai_content, strict_schema, system_with_schema
from harness.judges.deadline import reply_within
from harness.judges.options import DEADLINE_S, PARALLEL, time_allowed
from harness.transcripts.fields import content_text, mapping, mappings, text, usage_from_total

OPENAI_URL = "https://api.openai.com/v1"
_ON_THIS_MACHINE = re.compile(r"\w+://(localhost|127\.[\d.]+|\[::1\])([:/]|$)")
_NO_KEY = "none"
"""The SDK insists on a key, and a local server ignores it."""
_FIXES = {
    401: "Check OPENAI_API_KEY.",
    403: "Check what the key may do.",
    404: "Check --judge-model and OPENAI_BASE_URL.",
}
_UNFINISHED = {"length": "the reply was cut off at the model's limit", "content_filter": "the model refused to answer"}


@dataclass(frozen=True)
class OpenAIAccess:
    """Where to ask, which comes only from the user's environment, since a settings file may come from a stranger."""

    key: str | None = field(repr=False)
    url: str | None = field(repr=False)

    @classmethod
    def from_environment(cls) -> "OpenAIAccess":
        return cls(*(os.environ.get(name, "").strip() or None for name in ("OPENAI_API_KEY", "OPENAI_BASE_URL")))


def openai_service(endpoint: str | None) -> str:
    return f"openai {public_address(endpoint or OPENAI_URL)}"


@dataclass
class OpenAIJudge:
    model: str
    prices: Prices
    access: OpenAIAccess
    name: str = "openai"
    _cancelled: threading.Event = field(default_factory=threading.Event)

    @property
    def parallel(self) -> int:
        """A server on this machine mostly answers in turn, and a question's time would run out while it waited."""
        return 1 if _ON_THIS_MACHINE.match(self.access.url or "") else PARALLEL

    @property
    def service(self) -> str:
        return openai_service(self.access.url)

    def cancel(self) -> None:
        self._cancelled.set()

    def answer(self, question: Question[Any], seconds: float | None) -> Reply:
        return reply_within(self._request(question), time_allowed(seconds), self._cancelled)

    async def _request(self, question: Question[Any]) -> Reply:
        import httpx2
        import openai

        key, url = self.access.key or _NO_KEY, self.access.url or OPENAI_URL
        try:
            async with openai.AsyncOpenAI(
                api_key=key,
                base_url=url,
                timeout=DEADLINE_S,
                # The SDK's own client prints a traceback when it is discarded after a failed start.
                http_client=openai.DefaultAsyncHttpxClient(),
            ) as client:
                response = await client.chat.completions.with_raw_response.create(
                    model=self.model,
                    messages=[
                        {"role": "system", "content": system_with_schema(question)},
                        {"role": "user", "content": openai_content(question)},
                    ],
                    response_format={
                        "type": "json_schema",
                        "json_schema": {"name": "reply", "strict": True, "schema": strict_schema(question)},
                    },
                )
        except openai.APIStatusError as error:
            said = text(mapping(error.body).get("message")) or error.response.text
            fix = "Add credit to the account." if error.code == "insufficient_quota" else _FIXES.get(error.status_code)
            return refused(error.status_code, said, fix)
        except openai.APIConnectionError as error:
            return unreachable(error)
        except httpx2.InvalidURL as error:
            return Reply(error=f"OPENAI_BASE_URL is malformed: {error}", permanent=True)
        except SETUP_ERRORS as error:
            return badly_set_up(error)
        return self._reply(response.http_response.text)

    def _reply(self, body: str) -> Reply:
        """Read from the raw body, because the SDK takes any 200 for a completion, even a proxy's page."""
        try:
            completion = mapping(parse_json(body))
        except BadInput:
            completion = {}
        if not (choices := mappings(completion.get("choices"))):
            return Reply(excerpt(body, 2000), "what the API sent is not a completion. Check OPENAI_BASE_URL.")
        message, counts = mapping(choices[0].get("message")), mapping(completion.get("usage"))
        cached = mapping(counts.get("prompt_tokens_details")).get("cached_tokens")
        usage = usage_from_total(counts.get("prompt_tokens"), counts.get("completion_tokens"), cached, None)
        stop = "content_filter" if message.get("refusal") else str(choices[0].get("finish_reason"))
        cost = self.prices.cost([ModelCalled(model=self.model, usage=usage)])
        words = content_text(message.get("content") or message.get("refusal"))
        return Reply(words, _UNFINISHED.get(stop), usage=usage, cost_usd=cost.usd)
