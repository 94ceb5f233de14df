"""What the benchmarks share: timing whole processes, installing a peer, and reporting against a target."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from tests.support.command import ROOT, clean_environment

HARNESS = str(Path(sys.executable).with_name("harness"))


@dataclass(frozen=True)
class Timing:
    wall_s: float
    cpu_s: float
    peak_mb: float
    """Of its largest process."""

    def __sub__(self, start_up):
        return Timing(self.wall_s - start_up.wall_s, self.cpu_s - start_up.cpu_s, self.peak_mb)


def against(ours, theirs):
    return f"{ours.wall_s:.3g} s against {theirs.wall_s:.3g} s; CPU {ours.cpu_s:.3g} s against {theirs.cpu_s:.3g} s"


def timed(command, cwd, codes=(0,), env=None):
    with tempfile.TemporaryFile("w+") as errors:
        start = time.perf_counter()
        child = subprocess.Popen(
            [str(part) for part in command],
            cwd=cwd,
            env={**clean_environment(cwd), **(env or {})},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=errors,
        )
        _, status, usage = os.wait4(child.pid, 0)
        wall = time.perf_counter() - start
        child.returncode = os.waitstatus_to_exitcode(status)
        errors.seek(0)
        said = errors.read()
    # A crash exits 1, as a failed audit does, and must not count as a quick run.
    assert child.returncode in codes and "Traceback" not in said, f"{command} exited {child.returncode}\n{said}"
    return Timing(wall, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def medians(*measures, rounds=5):
    """The median `Timing` of each function. They take turns, after a round that warms the file cache."""
    taken = [[measure() for measure in measures] for _ in range(rounds + 1)][1:]
    return [
        Timing(*(statistics.median(getattr(one, name) for one in column) for name in ("wall_s", "cpu_s", "peak_mb")))
        for column in zip(*taken, strict=True)
    ]


def peer(name, *requirements):
    """The `bin` folder of an environment of its own that has the requirements."""
    folder, uv = ROOT / ".tools" / name, ROOT / ".tools/uv/bin/uv"
    if not folder.exists():
        subprocess.run([uv, "venv", "--quiet", "--python", sys.executable, folder], check=True)
    subprocess.run(
        [uv, "pip", "install", "--quiet", "--compile-bytecode", "--python", folder, *requirements], check=True
    )
    return folder / "bin"


class Targets:
    """Prints each figure beside its target. `exit` fails if one was missed."""

    def __init__(self):
        self.missed = 0

    def check(self, what, value, *, at_least=None, at_most=None, detail=""):
        met = (at_least is None or value >= at_least) and (at_most is None or value <= at_most)
        self.missed += not met
        target = f">= {at_least:g}" if at_most is None else f"<= {at_most:g}"
        print(f"{'ok    ' if met else 'MISSED'} {what}: {value:.3g} (target {target})  {detail}".rstrip(), flush=True)

    def exit(self):
        sys.exit(bool(self.missed))
