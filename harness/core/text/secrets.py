"""Replaces credentials by markers. Nothing can be taken out of the log, so they must never go in.

A marker gives the kind, the length and a short digest: `[secret:github-token:40:1f3a9c0e]`. It holds no quote or
backslash, so JSON stays JSON, and equal secrets give equal markers, so a check for a key-shaped literal still works.
"""

import hashlib
import json
import re
from collections.abc import Callable, Iterable, Mapping
from functools import cache
from typing import Any
from urllib.parse import quote

MARKER = re.compile(r"\[secret:([a-z0-9-]+):(\d{1,9}):([0-9a-f]{8})\]")

CREDENTIAL_VARIABLES = (
    "ANTHROPIC_API_KEY",
    "ANTHROPIC_AUTH_TOKEN",
    "AWS_BEARER_TOKEN_BEDROCK",
    "AWS_SECRET_ACCESS_KEY",
    "AWS_SESSION_TOKEN",
    "CLAUDE_CODE_OAUTH_TOKEN",
    "CODEX_API_KEY",
    "LOOM_API_KEY",
    "OPENAI_API_KEY",
)
SECRET_PREFIX = "HARNESS_SECRET_"
"""The value of any variable named so is masked too. It is how a memory server learns its trial's secrets."""
SHORTEST = 8
"""A shorter value is a placeholder, and masking it would garble ordinary words."""

# For each kind of key, these are the prefixes that it can have and a pattern for the rest.
_SHAPES = {
    "anthropic-key": (("sk-ant-",), r"[\w-]{16,}"),
    "openai-key": (("sk-",), r"(?:(?:proj|svcacct|admin|or-v1)-[\w-]{20,}|[A-Za-z0-9]{32,})"),
    "github-token": (("ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_"), r"\w{30,}"),
    "gitlab-token": (("glpat-",), r"[\w-]{20,}"),
    "aws-key": (("AKIA", "ASIA"), r"(?![A-Z0-9]{9}EXAMPLE)[A-Z0-9]{16}(?![A-Za-z0-9])"),
    "google-key": (("AIza",), r"[\w-]{35}"),
    "slack-token": (("xoxb-", "xoxp-", "xoxa-", "xoxs-", "xapp-"), r"\d[\w-]{10,}"),
    "stripe-key": (("sk_live_", "rk_live_"), r"[A-Za-z0-9]{16,}"),
    "npm-token": (("npm_",), r"[A-Za-z0-9]{36}"),
    "huggingface-token": (("hf_",), r"[A-Za-z0-9]{34,}"),
    "jwt": (("eyJ",), r"[\w-]{8,2000}\.eyJ[\w-]{8,}\.[\w-]{16,}"),
    "private-key": (
        ("-----BEGIN ",),
        r"[A-Z ]{0,20}PRIVATE KEY-----(?:[A-Za-z0-9+/=\s:,]|\\+[nr]|-(?!-)){32,}+(?:-----END [A-Z ]{0,31}-----)?",
    ),
}


def _hints() -> list[re.Pattern[bytes]]:
    """Patterns that between them find every shape, in raw bytes or in JSON.

    Each opens with one character that is no lower-case letter, and looks back from there. `re` scans for a single
    character many times as fast as for a choice of words.
    """
    endings: dict[str, list[str]] = {}
    letters: dict[str, list[str]] = {}
    for kind, (starts, rest) in _SHAPES.items():
        anchor = next(char for char in starts[0] if not char.islower())
        parts = [start.partition(anchor) for start in starts]
        around = (f"(?<={before}{anchor}){after}" for before, _, after in parts)
        tail = "" if kind == "private-key" else rest  # JSON spells the white space in its body another way
        endings.setdefault(anchor, []).append(f"(?:{'|'.join(around)}){tail}")
        letters.setdefault(anchor, []).extend(before[-1:] for before, _, _ in parts)
    # Where every prefix has a letter before that character, one look at it rules out most places, such as field names.
    looks = {anchor: f"(?<=[{''.join(before)}].)" if all(before) else "" for anchor, before in letters.items()}
    return [re.compile(f"{anchor}{looks[anchor]}(?:{'|'.join(ends)})".encode()) for anchor, ends in endings.items()]


_HINTS = _hints()


# An escape ends in a letter or a digit, but what follows it starts a word: `\n`, `%3D`, `%253D`, `\x3d`, `\u003d`, or a
# terminal's colour code.
_ESCAPES = (r"\\[nrt]", r"%\w\w", r"%25\w\w", r"\\x\w\w", r"\\u\w{4}", r"[\[;]\dm", r"[\[;]\d\dm", r"=3D")


def _shape(starts: Iterable[str], rest: str) -> str:
    """A start counts at the edge of a word, or after an escape in text that was encoded."""

    def at_an_edge(start: str) -> str:
        itself = f".{{{len(start)}}}"
        edges = [f"(?<![A-Za-z0-9]{itself})", *(f"(?<={escape}{itself})" for escape in _ESCAPES)]
        return f"{re.escape(start)}(?:{'|'.join(edges)})"

    return f"(?:{'|'.join(map(at_an_edge, starts))}){rest}"


@cache
def _pattern(kinds: tuple[str, ...]) -> re.Pattern[str]:
    return re.compile("|".join(_shape(*_SHAPES[kind]) for kind in kinds), re.ASCII)


def _replace_shapes(text: str, marker: Callable[[str], str]) -> str:
    """Mask known key formats. Only those whose prefix occurs are searched for, since one pattern for all is slow."""
    kinds = tuple(kind for kind, (starts, _) in _SHAPES.items() if any(map(text.__contains__, starts)))
    return _pattern(kinds).sub(lambda found: marker(found[0]), text) if kinds else text


def _kind(secret: str) -> str | None:
    return next((kind for kind, (starts, _) in _SHAPES.items() if secret.startswith(starts)), None)


def marker_of(secret: str) -> str:
    plain = secret.replace("\r", "").encode(errors="surrogateescape")
    return f"[secret:{_kind(secret) or 'credential'}:{len(plain)}:{hashlib.sha256(plain).hexdigest()[:8]}]"


def mask_shapes(text: str) -> str:
    """The text with every well-known key shape replaced by its marker."""
    return _replace_shapes(text, marker_of)


def key_prefixes(kind: str) -> tuple[str, ...]:
    """How a key of this kind can start. A credential that was known by its value has no prefix."""
    return _SHAPES[kind][0] if kind in _SHAPES else ()


def specimens(text: str) -> list[str]:
    """Made-up keys of the kind and length of each marker in the text, so that a check on a key's shape sees one."""
    return [
        start.ljust(min(int(length), 4096), "A")
        for kind, length in dict.fromkeys(found[:2] for found in MARKER.findall(text))
        for start in key_prefixes(kind)
    ]


def map_strings(value: Any, change: Callable[[str], str]) -> Any:
    """Apply `change` to every string in a JSON value, including its keys."""
    if isinstance(value, str):
        return change(value)
    if isinstance(value, list | tuple):
        return [map_strings(item, change) for item in value]
    if isinstance(value, dict):
        return {change(key): map_strings(item, change) for key, item in value.items()}
    return value


class Masker:
    """Masks key shapes and the credentials that it is told of. It remembers, in memory only, what it has masked."""

    def __init__(self, environment: Mapping[str, str] | None = None) -> None:
        self._credentials: list[str] = []
        self._hidden: dict[str, str] = {}
        given = (environment or {}).items()
        self.add(*(value for name, value in given if name in CREDENTIAL_VARIABLES or name.startswith(SECRET_PREFIX)))

    def add(self, *credentials: str) -> None:
        given = [value.strip() for value in credentials if len(value.strip()) >= SHORTEST]
        in_urls = (quote(value, safe="", errors="surrogateescape") for value in given)
        in_json = (json.dumps(value, ensure_ascii=only_ascii)[1:-1] for value in given for only_ascii in (True, False))
        known = {*self._credentials, *given, *in_urls, *in_json}
        self._credentials = sorted(known, key=lambda value: (-len(value), value))

    def may_hold_secret(self, data: bytes) -> bool:
        """Quickly test whether raw bytes or serialized JSON may hold a secret. There are no false negatives."""
        return any(hint.search(data) for hint in _HINTS) or any(
            not value.isascii() or '"' in value or "\\" in value or not value.isprintable() or value.encode() in data
            for value in self._credentials
        )

    def _hide(self, secret: str) -> str:
        marker = marker_of(secret)
        self._hidden[marker] = secret
        return marker

    def mask(self, text: str) -> str:
        text = _replace_shapes(text, self._hide)
        for value in self._credentials:
            if value in text:
                text = text.replace(value, self._hide(value))
        return text

    def mask_bytes(self, data: bytes) -> bytes:
        return _as_text(self.mask, data) if self.may_hold_secret(data) else data

    def reveal(self, text: str) -> str:
        """Put back what this process masked, so that an agent gets the real prompt. Other markers stay."""
        return MARKER.sub(lambda found: self._hidden.get(found[0], found[0]), text)

    def reveal_bytes(self, data: bytes) -> bytes:
        return _as_text(self.reveal, data) if b"[secret:" in data else data


def _as_text(change: Callable[[str], str], data: bytes) -> bytes:
    return change(data.decode(errors="surrogateescape")).encode(errors="surrogateescape")
