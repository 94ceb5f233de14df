"""Seeded skills for the lint benchmarks. Each is made of picks that sit on either side of a check's rule."""

import random

from tests.support.command import write_files

WORDS = ["water", "the", "seedlings", "before", "noon", "and", "note", "which", "trays", "dry", "first", "récolte"]

# A pick given as a pair is one of the documented differences, with the checks that it may change.
DESCRIPTIONS = [
    *[
        "Sorts seeds. Use when asked.",
        "Sorts seeds.",
        '"Seeds: TRIGGERS on trays"',
        ">\n  Sorts.\n  Use\n  when asked.",
    ],
    *["Use for " + "x" * size for size in (570, 585, 590, 1016, 1017)],
    *["", '" "', "12", "yes", "a: b", "Use when crate #4 comes", "Sorts\nseeds", None, '"Use for \\ud83c\\udf31"'],
    ("It should be used when sorting.", {"content.description-actionable"}),
    ("[later]", {"description.not-empty"}),
    ("null", {"description.not-empty"}),
]
FIELDS = [
    *[f"license: {value}" for value in ("MIT", "2", "", "[a]", "null")],
    *[f"compatibility: {value}" for value in ("Node.js and uv", "", "3.11", "[go]", "x" * 500, "x" * 501)],
    *[f"metadata:\n  {pair}" for pair in ("a: b", "a: 1.0", "a: '1'", "a: true", "a: [b]", "1: a", "a:", "a: 1.2.3")],
    *["metadata:", "metadata: {}", "allowed-tools: Read, Bash", "allowed-tools: [Read]", "model: opus", "version: 1"],
    *["argument-hint: [a] [b]", "x: {{y}}", "a: &a b\nb: *a", "# note", "name: other"],
    ("metadata:\n  updated: 2026-01-31", {"frontmatter.metadata-format"}),
]
LINES = [
    *["```sh\nls\n```", "<example>a</example>", "    ls", "\tls", "Run NPX a.", "uvx a", "cargo run", "go run ."],
    *["scripts/a.py", "./scripts/gone.py", "scripts/b.sh.bak", "scripts/gone.json", "c.js", "assets/a.png", "assets/b"],
    *["my-assets/gone.png", "[more](references/a.md)", "---", "x" * 20_000, "a\n" * 520],
    ("a\n\n\n\n\n\nb", {"content.has-examples"}),
]
FILES = [
    *[{"scripts/a.py": text} for text in ("print(1)", "a = input ('?')", "# input()", "f'{input()}'", "raw_input()")],
    *[{"scripts/b.sh": text} for text in ("ls", "read -p '?' a", "select a in b; do ls; done", "ls # read")],
    *[{"scripts/c.js": text} for text in ("import a from 'node:readline'", "// prompt()", "process.stdin.on()")],
    *[{name: "a"} for name in ("scripts/D.RB", "scripts/.gitkeep", "scripts/package.json", "scripts/lib/e.bin")],
    *[{name: "a"} for name in ("references/a.md", "references/a.json", "references/b/c.md", "references/b/c/d.md")],
    *[{"assets/a.png": b"\x89PNG"}, {"scripts/d.rb": "a = gets"}],
    ({"scripts/e.mjs": ""}, {"structure.scripts-valid"}),
    ({"scripts/b.sh": "ls | while read a; do :; done"}, {"structure.scripts-no-interactive"}),
    ({"scripts/a.py": '"""No input() here."""'}, {"structure.scripts-no-interactive"}),
]


def generate(folder, count, seed=0):
    """Write the skills, and return each one's path with the checks on which Skill Lab may differ."""
    rng = random.Random(seed)
    return dict(_skill(rng, folder / f"group-{number % 30}" / f"skill-{number}") for number in range(count))


def _skill(rng, path):
    may_differ = set()

    def pick(choices):
        choice = rng.choice(choices)
        if isinstance(choice, tuple):
            choice, checks = choice
            may_differ.update(checks)
        return choice

    name = pick([path.name] * 24 + [None, "", "Other", "a--b", "a" * 65, "2048", "récolte"])
    description = pick(DESCRIPTIONS[:2] * 12 + DESCRIPTIONS)
    fields = [f"{key}: {value}" for key, value in (("name", name), ("description", description)) if value is not None]
    fields += dict.fromkeys(pick(FIELDS) for _ in range(rng.randrange(3)))
    body = [" ".join(rng.choices(WORDS, k=10)) for _ in range(rng.choice([0, 1, 60, 120, 240]))]
    body += [pick(LINES) for _ in range(rng.randrange(5))]
    opening, closing = rng.choice(
        [("---", "---")] * 40 + [("--- ", "----"), ("\n---", "---"), ("---", "..."), ("", "")]
    )
    text = "\n".join([opening, *fields, closing, *body, ""]).replace("\n", pick(["\n"] * 9 + ["\r\n"]))
    files = {name: content for _ in range(rng.randrange(4)) for name, content in pick(FILES).items()}
    return str(write_files(path, {"SKILL.md": text, **files})), may_differ
