"""`harness lint` beside Skill Lab 0.4.0, as new processes that print JSON: one skill, and a tree of 3,000.

agnix, which is compiled and has other rules, is the aim for CPU time on the tree.
"""

import tempfile
from functools import partial
from pathlib import Path

from tests.benchmarks.lint_oracle import PEER_LOOP, skill_lab
from tests.benchmarks.lint_skills import generate
from tests.benchmarks.timing import HARNESS, Targets, against, medians, peer, timed


def race(home, path, theirs, rounds):
    commands = [HARNESS, "lint", "--json", path], theirs
    return medians(*(partial(timed, command, home, codes=(0, 1)) for command in commands), rounds=rounds)


def main():
    targets, lab = Targets(), skill_lab()
    with tempfile.TemporaryDirectory() as scratch:
        home = Path(scratch)
        tree = home / "skills"
        one = next(iter(generate(tree, 3000)))
        races = [
            ("one skill", one, [lab / "sklab", "evaluate", one, "-f", "json"], 11),
            ("3,000 skills", tree, [lab / "python", "-c", PEER_LOOP, tree], 3),
        ]
        for what, path, theirs, rounds in races:
            ours, other = race(home, path, theirs, rounds)
            detail = against(ours, other)
            targets.check(f"{what}, times as fast as Skill Lab", other.wall_s / ours.wall_s, at_least=2, detail=detail)
        ours, agnix = race(home, tree, [peer("agnix", "agnix==0.59.3") / "agnix", "--format", "json", tree], 3)
        print(f"       not promised, CPU time / agnix's: {ours.cpu_s / agnix.cpu_s:.3g}  {against(ours, agnix)}")
    targets.exit()


if __name__ == "__main__":
    main()
