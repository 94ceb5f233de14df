"""`python -m tests.soak [NAME...]` runs the long checks, each as a process of its own. Each also takes `--help`."""

import subprocess
import sys

SCRIPTS = ("kills", "writers", "fuzz")

names = sys.argv[1:] or SCRIPTS
if unknown := [name for name in names if name not in SCRIPTS]:
    sys.exit(f"`{unknown[0]}` is no soak. Use any of: {', '.join(SCRIPTS)}.")
failed = [name for name in names if subprocess.run([sys.executable, "-m", f"tests.soak.{name}"]).returncode]
sys.exit(f"Failed: {', '.join(failed)}." if failed else 0)
