"""The scripted agent that both tools record. Only the standard library is used, so the peer can import it too."""

import random

RUNS, CALLS = 1000, 20
TOKENS_IN, TOKENS_OUT = 100, 50
"""For each request to the model: one before each call, and one for the reply."""
REPLY = "done"
FAILING = 4
"""One run in this many writes under a hashed key, which both tools must find."""

_WORDS = "alert lease retry queue shard latency deploy rollback cache index node quota timeout owner region disk"


def prompt(run):
    return f"Investigate alert {run}"


def write(run, call):
    """The key and the value, of about 200 bytes, that this call stores."""
    chance = random.Random(f"{run}/{call}")
    hashed = call == 0 and run % FAILING == 0
    name = chance.randbytes(16).hex() if hashed else f"item-{run}-{call}"
    return f"sre/claim/{name}", " ".join(chance.choices(_WORDS.split(), k=30))
