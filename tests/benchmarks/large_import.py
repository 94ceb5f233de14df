"""A 200 MB session file imports in under 300 MB of memory, and in half the time that release 0.1 took.

Beside it is the time of only parsing each line, with Python's `json`.
"""

import compileall
import json
import random
import shutil
import sys
import tempfile
from functools import partial
from pathlib import Path

from tests.benchmarks.timing import HARNESS, Targets, against, medians, timed
from tests.support.command import ROOT, git
from tests.transcripts import claude

MEGABYTES = 200
RELEASE = "f7f23ed"
PARSE_ONLY = "import json, sys\nfor line in open(sys.argv[1]): json.loads(line)"


def write_session(path, result_bytes):
    """Returns its number of tool calls. The results are words in random order, so none compresses to nothing."""
    chance = random.Random(0)
    words = ["".join(chance.choices("abcdefghijklmnopqrstuvwxyz", k=7)) for _ in range(5000)]
    calls = 0
    with path.open("w") as file:
        file.write(json.dumps(claude.saved(claude.user("Read every file."))) + "\n")
        while file.tell() < MEGABYTES * 2**20:
            calls += 1
            text = " ".join(chance.choices(words, k=result_bytes // 8))
            call = claude.reply(f"m{calls}", claude.use(f"c{calls}", "Read", file_path=f"{calls}.txt"))
            file.writelines(json.dumps(claude.saved(one)) + "\n" for one in (call, claude.result_of(f"c{calls}", text)))
        file.write(json.dumps(claude.saved(claude.reply("last", "Done."))) + "\n")
    return calls


def unpack_release(folder):
    """The release's source comes from the repository's history, and runs on today's dependencies."""
    git("archive", "--format=zip", "-o", Path(folder, "release.zip"), RELEASE, "harness", cwd=ROOT)
    shutil.unpack_archive(Path(folder, "release.zip"), Path(folder, "release"))
    compileall.compile_dir(Path(folder, "release"), quiet=1)
    return {"PYTHONPATH": str(Path(folder, "release"))}


def import_anew(session, out, env=None):
    """Times an import into a new log in the folder `out`."""
    shutil.rmtree(out, ignore_errors=True)
    command = [sys.executable, "-m", "harness", "log", "import", session, "--db", out / "harness.db"]
    return timed(command, session.parent, env=env)


def main():
    targets = Targets()
    for shape, result_bytes in (("long lines", 40_000), ("short lines", 1_200)):
        with tempfile.TemporaryDirectory() as folder:
            session = Path(folder, "session.jsonl")
            calls = write_session(session, result_bytes)
            floor = timed([sys.executable, "-c", PARSE_ONLY, session], folder)
            ours = partial(import_anew, session, Path(folder, "out"))
            released = partial(import_anew, session, Path(folder, "then"), unpack_release(folder))
            first, then = medians(ours, released, rounds=3)
            again = timed([HARNESS, "log", "import", session], folder)
            size = Path(folder, "out/harness.db").stat().st_size / 2**20
            detail = (
                f"{calls:,} calls: {first.wall_s:.1f} s ({first.cpu_s:.1f} s CPU; parsing alone {floor.cpu_s:.1f} s), "
                f"again in {again.wall_s:.1f} s, a log of {size:.0f} MB"
            )
            targets.check(f"peak MB for {MEGABYTES} MB of {shape}", first.peak_mb, at_most=300, detail=detail)
            targets.check(
                "time over release 0.1's", first.wall_s / then.wall_s, at_most=0.5, detail=against(first, then)
            )
    targets.exit()


if __name__ == "__main__":
    main()
