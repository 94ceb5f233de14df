"""`harness lint` beside Skill Lab 0.4.0, both as new processes that print JSON: one skill, and a tree of 3,000."""

import tempfile
from functools import partial
from pathlib import Path

from tests.benchmarks.lint_oracle import PEER_LOOP, skill_lab
from tests.benchmarks.lint_skills import generate
from tests.benchmarks.timing import HARNESS, Targets, medians, timed


def main():
    targets, peer = Targets(), skill_lab()
    with tempfile.TemporaryDirectory() as scratch:
        home = Path(scratch)
        tree = home / "skills"
        one = next(iter(generate(tree, 3000)))
        races = [
            ("one skill", one, [peer / "sklab", "evaluate", one, "-f", "json"], 11),
            ("3,000 skills", tree, [peer / "python", "-c", PEER_LOOP, tree], 3),
        ]
        for what, path, theirs, rounds in races:
            commands = [HARNESS, "lint", "--json", path], theirs
            ours, lab = medians(*(partial(timed, command, home, codes=(0, 1)) for command in commands), rounds=rounds)
            detail = f"{ours.wall_s:.3f} s against {lab.wall_s:.3f} s; CPU {ours.cpu_s:.3f} s against {lab.cpu_s:.3f} s"
            targets.check(f"{what}, times as fast as Skill Lab", lab.wall_s / ours.wall_s, at_least=2, detail=detail)
    targets.exit()


if __name__ == "__main__":
    main()
