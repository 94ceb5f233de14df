"""A cold replay against importing its bare dependencies, and a long replay against one a tenth of its length."""

import json
import shutil
import sys
import tempfile
from functools import partial
from pathlib import Path

from tests.benchmarks.timing import HARNESS, Targets, against, medians, timed

IMPORTS = "import click, rich.console, rich.table, sqlite_utils; from pydantic import BaseModel"
TOP_LEVEL = "import click, pydantic, rich, sqlite_utils"
"""This loads almost none of rich or pydantic, which import their parts on first use."""
LONG = 100_000


def replay(folder, recording):
    shutil.rmtree(folder / "out", ignore_errors=True)
    command = [HARNESS, "run", "--task", "sre_alert_investigation", "--runner", "replay", "--replay", recording]
    return timed(command, folder, codes=(0, 1))


def recording(folder, length):
    """Writes, gets and searches in turn, a second apart, so that rows and windows both grow with the length."""
    path = folder / f"{length}.jsonl"
    with path.open("w") as file:
        for n in range(length):
            op, body = [
                ("memory.set", {"memory_key": f"sre/fact/{n}", "value": f"Pod {n} ran out of connections at night."}),
                ("memory.get", {"memory_key": f"sre/fact/{n % 900 - 1}"}),
                ("memory.search", {"query": "connections"}),
            ][n % 3]
            at = f"2026-01-{1 + n // 86400:02}T{n // 3600 % 24:02}:{n // 60 % 60:02}:{n % 60:02}Z"
            file.write(json.dumps({"op": op, "body": body, "at": at}) + "\n")
    return path


def main(folder):
    targets = Targets()
    imports = (partial(timed, [sys.executable, "-c", code], folder) for code in (IMPORTS, TOP_LEVEL))
    ours, bare, names = medians(partial(replay, folder, "bad_agent"), *imports, rounds=11)
    detail = against(ours, bare)
    targets.check("cold replay / importing the dependencies", ours.wall_s / bare.wall_s, at_most=2, detail=detail)
    print(f"       not promised, / their top levels alone: {ours.wall_s / names.wall_s:.3g}  {against(ours, names)}")

    files = [recording(folder, LONG), recording(folder, LONG // 10)]
    long, short = medians(lambda: replay(folder, files[0]), lambda: replay(folder, files[1]), rounds=1)
    detail = f"{long.cpu_s:.1f} s and {long.peak_mb:.0f} MB against {short.cpu_s:.1f} s"
    targets.check(f"{LONG:,} operations / a tenth as many", long.cpu_s / short.cpu_s, at_most=12, detail=detail)
    targets.exit()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
