import json
from pathlib import Path

import pytest

from harness.core.text.secrets import Masker, mask_shapes, specimens
from tests.support.logs import SRE, everything_stored
from tests.transcripts import claude

BODY = "Qm7xT2vLp9RkW4sZ" * 3
KEYS = {
    "anthropic-key": "sk-" + "ant-api03-" + BODY,
    "openai-key": "sk-" + "proj-" + BODY,
    "github-token": "gh" + "p_" + BODY[:36],
    "aws-key": "AK" + "IA" + BODY[:16].upper(),
    "google-key": "AI" + "za" + BODY[:35],
    "slack-token": "xo" + "xb-1234-" + BODY,
    "jwt": "ey" + f"J{BODY}.eyJ{BODY}.{BODY}",
    "private-key": "-----BEGIN " + f"PRIVATE KEY-----\n{BODY}\n{BODY}\n-----END PRIVATE KEY-----",
}


def store(harness, *values, env=None):
    ops = ({"op": "memory.set", "body": {"memory_key": f"a/b/{n}", "value": v}} for n, v in enumerate(values))
    Path("r.jsonl").write_text("".join(json.dumps(op) + "\n" for op in ops))
    return harness(*SRE, "r.jsonl", "--json", env=env)


@pytest.mark.parametrize("kind", KEYS)
def test_a_key_never_reaches_the_log(harness, kind):
    key = KEYS[kind]
    store(harness, f"use {key}", json.dumps({"note": f"first\n{key}"}), {key: [key]}, f"{'padding ' * 900}{key}")
    stored = everything_stored().decode()
    assert BODY[:16].lower() not in stored.lower()
    assert f"[secret:{kind}:{len(key)}:" in stored


@pytest.mark.parametrize("value", ["plain-value-123", 'with"quote\\123', "pässwörd-12345"])
def test_a_credential_of_any_shape_is_masked_when_the_environment_has_it(harness, value):
    store(harness, f"the key is {value}.", env={"ANTHROPIC_API_KEY": value})
    assert b"the key is [secret:credential:" in everything_stored()


@pytest.mark.parametrize("as_ascii", [True, False])
@pytest.mark.parametrize("value", ['with"quote\\-tail99', "pässwörd-tail99", "two\nlines-tail99"])
def test_a_credential_is_masked_as_json_spells_it_in_an_imported_file(harness, value, as_ascii):
    records = claude.session(claude.user(f"Log in with {value}."), claude.reply("m1", "Done."))
    Path("s.jsonl").write_text("".join(json.dumps(record, ensure_ascii=as_ascii) + "\n" for record in records))
    harness("log", "import", "s.jsonl", env={"HARNESS_SECRET_DB": value}, code=0)
    assert b"tail99" not in everything_stored()


@pytest.mark.parametrize(
    "text", ["AK" + "IAIOSFODNN7EXAMPLE", "task-" + BODY, "sk-learn", "the password is in the vault", "hf_hub_download"]
)
def test_a_look_alike_is_kept(harness, text):
    store(harness, text)
    assert text.encode() in everything_stored()


@pytest.mark.parametrize("before", ["", " ", "\n", "\\n", "\x1b", "é", "-", "_"])
def test_the_quick_test_misses_no_key_in_bytes_or_in_json(before):
    kinds = ("github-token", "gitlab-token", "stripe-key", "npm-token", "huggingface-token")
    made_up = specimens("".join(f"[secret:{kind}:48:00000000]" for kind in kinds))
    for text in (before + key for key in [*KEYS.values(), KEYS["private-key"].replace("\n", "\t"), *made_up]):
        assert mask_shapes(text) != text
        assert Masker().may_hold_secret(text.encode())
        assert Masker().may_hold_secret(json.dumps(text).encode())
