"""Regrading and the log: beside Inspect AI on the same runs, beside a bare loop, and at ten times the size.

Inspect takes minutes to record its log, so that is kept in its environment until the workload changes.
"""

import hashlib
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

from tests.benchmarks import workload
from tests.benchmarks.timing import HARNESS, Targets, against, medians, peer, timed
from tests.support.command import ROOT

INSPECT = "inspect-ai==0.3.298"
SMALL, LARGE = workload.RUNS, 10 * workload.RUNS
BARE_LOOP = """
import sqlite3, sys, orjson
for row in sqlite3.connect(sys.argv[1]).execute("SELECT run_id, seq, ts, type, payload, hash FROM events"):
    orjson.loads(row[4])
"""


class Inspect:
    def __init__(self, home):
        self.home, self.bin = home, peer("inspect", INSPECT)
        name = hashlib.sha256(INSPECT.encode() + Path(workload.__file__).read_bytes()).hexdigest()[:16]
        self.log = self.bin.parent / f"{name}.eval"
        if not self.log.exists():
            print("       Inspect AI is recording its log, once", flush=True)
            self._peer("record", home / "recorded")
            self.log.write_bytes(next((home / "recorded").glob("*.eval")).read_bytes())

    def _peer(self, *arguments):
        command = [self.bin / "python", "-m", "tests.benchmarks.inspect_peer", *arguments]
        return timed(command, self.home, env={"PYTHONPATH": str(ROOT), "DO_NOT_TRACK": "1"})

    def rescore(self):
        return self._peer("rescore", self.log)

    def start_up(self):
        return timed([self.bin / "python", "-c", "from inspect_ai.log import read_eval_log_samples"], self.home)

    def help(self):
        return timed([self.bin / "inspect", "--help"], self.home)


def record(folder, runs):
    """In a process of its own, because a child's peak memory starts at its parent's."""
    log = folder / f"{runs}.db"
    subprocess.run([sys.executable, "-m", "tests.benchmarks.own_log", log, str(runs)], cwd=ROOT, check=True)
    return log


def harness(log, *arguments):
    return partial(timed, [HARNESS, *arguments, "--db", log], log.parent)


def regrading(targets, inspect, logs):
    regrades = [harness(log, "regrade", "--check") for log in logs]
    loops = [partial(timed, [sys.executable, "-c", BARE_LOOP, log], log.parent) for log in logs]
    taken = medians(*regrades, *loops, inspect.start_up, inspect.rescore, rounds=3)
    (start, small, large), (bare_start, bare_small, bare_large), (peer_start, theirs) = taken[:3], taken[3:6], taken[6:]

    what = f"regrade of {SMALL:,} runs, times as fast as Inspect AI"
    targets.check(what, theirs.wall_s / small.wall_s, at_least=10, detail=against(small, theirs))
    ours_ms, theirs_ms = (large - start).wall_s / LARGE * 1000, (theirs - peer_start).wall_s / SMALL * 1000
    detail = f"{ours_ms:.2f} ms a run in {LARGE:,} against {theirs_ms:.1f} ms in {SMALL:,}"
    targets.check("  for each run, start-up aside", theirs_ms / ours_ms, at_least=10, detail=detail)
    for runs, ours, bare in (
        (SMALL, small - start, bare_small - bare_start),
        (LARGE, large - start, bare_large - bare_start),
    ):
        what = f"regrade of {runs:,} runs / a bare loop, start-up aside"
        targets.check(what, ours.wall_s / bare.wall_s, at_most=8, detail=against(ours, bare))
    what = f"regrade of {LARGE:,} runs / of {SMALL:,}"
    targets.check(what, large.wall_s / small.wall_s, at_most=12, detail=against(large, small))
    detail = f"{large.peak_mb:.0f} MB against {small.peak_mb:.0f} MB; Inspect AI {theirs.peak_mb:.0f} MB"
    targets.check("  peak memory", large.peak_mb / small.peak_mb, at_most=1.2, detail=detail)


def sizes(targets, inspect, log):
    exports = [log.with_name(f"export.jsonl.{suffix}") for suffix in ("zst", "gz")]
    for export in exports:
        harness(log, "log", "export", "-o", export)()
    theirs = inspect.log.stat().st_size
    for what, file, limit in [("log", log, 2.5), *((export.name, export, 1) for export in exports)]:
        ours = file.stat().st_size
        detail = f"{ours / 2**20:.1f} MB against {theirs / 2**20:.1f} MB"
        targets.check(f"size of the {what} / Inspect AI's log", ours / theirs, at_most=limit, detail=detail)


def browsing(targets, small_log, large_log):
    for command in ("log list", "log show last"):
        large, small = medians(*(harness(log, *command.split()) for log in (large_log, small_log)), rounds=7)
        what = f"`{command}` on {LARGE:,} runs / on {SMALL:,}"
        targets.check(what, large.wall_s / small.wall_s, at_most=1.5, detail=against(large, small))


def main(folder):
    targets, inspect = Targets(), Inspect(folder)
    one, small, large = (record(folder, runs) for runs in (1, SMALL, LARGE))
    regrading(targets, inspect, [one, small, large])
    sizes(targets, inspect, small)
    browsing(targets, small, large)
    ours, theirs = medians(partial(timed, [HARNESS, "--help"], folder), inspect.help, rounds=3)
    targets.check("`--help` / Inspect AI's", ours.wall_s / theirs.wall_s, at_most=0.1, detail=against(ours, theirs))
    targets.exit()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
