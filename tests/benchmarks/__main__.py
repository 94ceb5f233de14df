"""`python -m tests.benchmarks [NAME...]` runs each benchmark as a process of its own. A missed target fails it."""

import os
import platform
import sqlite3
import subprocess
import sys
import time

BENCHMARKS = (
    "regrade",
    "auditors",
    "cold_replay",
    "large_import",
    "report",
    "lint_speed",
    "lint_oracle",
    "executor",
    "coverage",
    "gate",
)


def passes(name):
    print(f"\n{name} (load {os.getloadavg()[0]:.1f})", flush=True)
    start = time.monotonic()
    code = subprocess.run([sys.executable, "-m", f"tests.benchmarks.{name}"]).returncode
    print(f"       took {time.monotonic() - start:.0f} s", flush=True)
    return code == 0


names = sys.argv[1:] or BENCHMARKS
if unknown := [name for name in names if name not in BENCHMARKS]:
    sys.exit(f"`{unknown[0]}` is no benchmark. Use any of: {', '.join(BENCHMARKS)}.")
machine = f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores"
print(f"{machine}, Python {platform.python_version()}, SQLite {sqlite3.sqlite_version}")
failed = [name for name in names if not passes(name)]
sys.exit(f"\nFailed: {', '.join(failed)}." if failed else 0)
