"""For each reader: sound files, and the commands that take them all the way to a report."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from tests.cases.test_other_tools import EVAL_YAML
from tests.documents.files import BY_LIBREOFFICE
from tests.jobs.test import desk
from tests.soak import samples
from tests.soak.machine import empty_folder
from tests.soak.mutation import as_text, damaged, forged, one_file
from tests.support.command import Harness, write_files
from tests.support.exports import opened
from tests.support.logs import DB
from tests.transcripts import codex

AROUND = {
    "demo/SKILL.md": samples.SKILL,
    "demo/tests/in.txt": "Fixed a bug.",
    "brief.md": samples.BRIEF,
    "replay.jsonl": samples.REPLAY,
    "stream.jsonl": samples.STREAM,
    "cases.yaml": {"test_cases": [{"id": "one", "prompt": "Notes", "assertions": samples.CHECKS[:-1]}]},
}
"""Sound files that are there for every reader."""

harness = Harness()

_REPLAY = "run --task brief.md --runner replay --replay replay.jsonl"
_TEST = "test demo --judge none"
_LIVE = f"{_TEST} --cases cases.yaml --runs 1 --agent-command cat"
_GRADE = f"{_TEST} --case one --transcript stream.jsonl --junit out/j.xml --markdown out/r.md"
_MODELS = "models demo --judge human --models a --agent-command cat"
_CHAIN = "chain chain.yaml --skills . --judge none --agent-command cat"
_LOOP = "loop demo --target demo/tests --agent-command cat --judge human --max-iterations 0 --criteria"
_SHOW = ("log list --all", "log show last", "log show last --json")


def _log_is_sound():
    Path("harness.toml").unlink(missing_ok=True)  # Broken settings are rightly refused, which says nothing of the log.
    if Path(DB).exists():
        harness("log", "verify", code=0)
        assert harness("regrade", "--check").code != 1, "a grade can't be made again"


@dataclass(frozen=True)
class Reader:
    files: dict
    commands: tuple
    change: Callable = one_file
    """From a `Random` and the files to those that are changed in one round."""
    check: Callable = _log_is_sound
    """Asserts what must hold after the commands."""
    env: dict | None = None


def _transcript(main, parts=None):
    commands = (
        "log import t.jsonl",
        *_SHOW,
        "run --audit-only --transcript t.jsonl",
        "init demo --from t.jsonl --judge none",
        f"{_TEST} --cases cases.yaml --case one --transcript t.jsonl",
    )
    return Reader({"t.jsonl": main, **(parts or {})}, commands)


def _harbor_job():
    exception = {"exception_type": "AgentTimeoutError", "exception_message": "Too slow."}
    result = {"task_name": "org/one", "trial_name": "one__a", "exception_info": exception, "step_results": [{}]}
    files = {"job/one__a/agent/trajectory.json": samples.ATIF, "job/one__b/agent/claude-code.txt": "Starting.\n"}
    files |= {f"job/one__{trial}/result.json": result for trial in "ab"}
    compared = "--transcript job --compare stream.jsonl"
    return Reader(files, ("log import job", f"{_TEST} --cases cases.yaml {compared}", f"run {compared}"))


def _own_sessions():
    listing = {"type": "skill_listing", "content": "- demo: Writes notes.", "names": ["demo"]}
    session = [*samples.SESSION, {"type": "attachment", "attachment": listing}]
    offer = codex.says("developer", "### Available skills\n- demo: Writes notes. (file: r0/demo/SKILL.md)\n")
    files = {
        ".claude/projects/p/s.jsonl": session,
        ".codex/sessions/2026/03/01/rollout-a.jsonl": [*samples.ROLLOUT, offer],
    }
    commands = ("log sessions --by-skill", "log sessions --by-skill --since 2026-01-01 --json")
    return Reader(files, commands, env={"CLAUDE_CONFIG_DIR": ".claude", "CODEX_HOME": ".codex"})


def _cases(files):
    return Reader(files, (f"{_TEST} --dry-run", _GRADE))


def written(files):
    write_files(".", {name: as_text(name, content) for name, content in files.items()})


@cache
def _made(path, *commands):
    """A file that the product itself writes."""
    with empty_folder():
        written(AROUND)
        for command in commands:
            harness(*command.split())
        return next(Path().glob(path)).read_bytes()


def _looking_at(export):
    """The commands that read the runs in an export, once a log has them."""
    events = opened(export)[1]
    job, trial = (next(e["run_id"] for e in events if e["type"] == f"{kind}.started") for kind in ("job", "trial"))
    return (
        "log verify",
        *_SHOW,
        f"log show {job}",
        f"log show {job} --json",
        "regrade --out-dir again",
        "report",
        f"log checkout {job} skill",
        f"log checkout {trial} left --workspace",
        f"log export {trial} --as-replay",
    )


def _export(command, *more):
    export = _made("all.jsonl", command, "log export -o all.jsonl").decode()
    commands = ("log import all.jsonl", *_looking_at(export), *more)
    return Reader(
        {"all.jsonl": export}, commands, lambda random, _: {"all.jsonl": forged(random, export)}, lambda: None
    )


def _log():
    export = _made("all.jsonl", _REPLAY, _LIVE, "log export -o all.jsonl").decode()
    with empty_folder():
        written({"all.jsonl": export})
        harness("log", "import", "all.jsonl", code=0)
        log = Path(DB).read_bytes()

    def is_whole_if_it_verifies():
        if harness("log", "verify").code == 0:
            assert harness("log", "export").out.startswith(export.rpartition('{"end"')[0]), "damage went unnoticed"

    commands = (*_looking_at(export), "log export", _REPLAY)
    return Reader({DB: log}, commands, lambda random, _: {DB: damaged(random, log)}, is_whole_if_it_verifies)


def _documents():
    """A case is given one of four documents, damaged."""
    sound = {f"demo/tests/given/{path.name}": path.read_bytes() for path in sorted(BY_LIBREOFFICE.iterdir())}
    check = {"type": "not_contains", "path": "given", "value": "Draft"}
    cases = {"test_cases": [{"id": "one", "prompt": "Read it", "files": ["given"], "assertions": [check]}]}

    def change(random, _):
        name = random.choice([*sound])
        return {name: damaged(random, sound[name])}

    files = {"demo/tests/test-cases.yaml": cases, "demo/tests/given/note.txt": "A note."}
    return Reader(files, (f"{_TEST} --runs 1 --agent-command cat", "report"), change)


def _plugin():
    files = {f"desk/{path}": json.loads(text) if path.endswith(".json") else text for path, text in desk.FILES.items()}
    mock = "---\nexpect: {room: [north], note: /a+/}\n---\n{{file:rooms/{input.room}.txt}}"
    case = {
        "schema_version": "1.1",
        "execution": {"prompt": "Notes", "runs": 1, "env": {"EVAL_ROOM": "north"}, "append_system_prompt": "Be brief."},
        "context": {"history_file": "before.jsonl"},
        "graders": [{"type": "regex", "pattern": "Notes"}],
    }
    files |= {"desk/evals/one/case.yaml": case, "desk/evals/one/before.jsonl": samples.SESSION}
    files |= {"desk/evals/mocks/files/look.md": mock}
    options = "--judge none --agent-command cat"
    return Reader(files, (f"test desk {options} --dry-run", f"test desk/skills/tidy --in-plugin {options}"))


def _conversations():
    turns = [{"say": "Notes", "assertions": [{"contains": "Notes"}]}, "More"]
    cases = [{"id": "one", "turns": turns}, {"id": "two", "prompt": "Notes", "user": {"brief": "You", "max_turns": 2}}]
    return Reader({"cases.yaml": {"test_cases": cases}}, (f"{_LIVE} --dry-run", _LIVE))


def _baseline(command, *options):
    baseline = json.loads(_made("out/**/*baseline.json", f"{command} --baseline"))
    return Reader({"base.json": baseline}, (" ".join([command, "--compare base.json", *options]),))


READERS = {
    "skill": lambda: Reader(
        {"demo/SKILL.md": samples.SKILL, "demo/scripts/go.sh": samples.SCRIPT},
        ("lint demo", "lint demo --json", "rubric demo --judge none --score me=1,1,1,1", "init demo"),
    ),
    "parts": lambda: Reader(
        {"demo/SKILL.md": samples.SKILL, "demo/tests/test-cases.yaml": samples.CASES},
        ("ablate demo --judge none --dry-run", "improve demo --for triggers --dry-run"),
    ),
    "brief": lambda: Reader({"brief.md": samples.BRIEF}, (f"{_REPLAY} --baseline",)),
    "replay": lambda: Reader({"replay.jsonl": samples.REPLAY}, (_REPLAY, *_SHOW, "log export last --as-replay")),
    "claude-stream": lambda: _transcript(samples.STREAM),
    "claude-session": lambda: _transcript(samples.SESSION, {"t/subagents/agent-sub.jsonl": samples.SUBAGENT}),
    "codex-exec": lambda: _transcript(samples.EXEC),
    "codex-rollout": lambda: _transcript(samples.ROLLOUT),
    "atif": lambda: _transcript(samples.ATIF),
    "harbor-job": _harbor_job,
    "own-sessions": _own_sessions,
    "cases": lambda: _cases({"demo/tests/test-cases.yaml": samples.CASES}),
    "free-form-cases": lambda: _cases({"demo/tests/test-cases.yaml": samples.FREE_FORM}),
    "evals-json": lambda: _cases({"demo/evals/evals.json": samples.EVALS}),
    "dotnet-eval": lambda: _cases({"demo/tests/eval.yaml": EVAL_YAML.replace("name: main", "name: one")}),
    "plugin-eval": lambda: _cases(samples.PLUGIN_EVAL),
    "triggers": lambda: _cases(samples.TRIGGERS),
    "scenarios": lambda: Reader(
        {"demo/tests/scenarios.md": samples.SCENARIOS}, ("models demo --judge none --dry-run", _MODELS)
    ),
    "chain": lambda: Reader(
        {"chain.yaml": samples.CHAIN, "chain.md": samples.CHAIN_CASES},
        (f"{_CHAIN} --cases chain.md --dry-run", _CHAIN),
    ),
    "criteria": lambda: Reader(
        {"criteria.yaml": samples.CRITERIA, "criteria.txt": samples.CRITERIA_LINES},
        (f"{_LOOP} criteria.yaml", f"{_LOOP} criteria.txt"),
    ),
    "settings": lambda: Reader(
        {
            "harness.toml": samples.SETTINGS,
            "prices.yaml": samples.PRICES,
            "servers.json": samples.SERVERS,
            "scores.yaml": samples.SCORES,
        },
        (f"{_LIVE} --prices prices.yaml --mcp-config servers.json", "rubric demo --judge none --scores scores.yaml"),
    ),
    "audit-baseline": lambda: _baseline(_REPLAY, "--fail-on-regression"),
    "test-baseline": lambda: _baseline(_LIVE, "--no-confirm"),
    "audit-export": lambda: _export(_REPLAY),
    "test-export": lambda: _export(f"{_LIVE} --ab", f"{_TEST} --cases cases.yaml --replay all.jsonl"),
    "chain-export": lambda: _export("chain blog-post --case TC-1 --judge none --agent-command cat"),
    "models-export": lambda: _export("models release-notes --judge human --models a,b --agent-command cat"),
    "loop-export": lambda: _export(f"{_LOOP} cites:cites-a-line"),
    "plugin": _plugin,
    "conversations": _conversations,
    "instructions": lambda: Reader(
        {"CLAUDE.md": "# Rules\n\nSee @docs/style.md and `@code`.\n", "docs/style.md": "@../CLAUDE.md Be brief.\n"},
        ("test CLAUDE.md --judge none --cases cases.yaml --runs 1 --agent-command cat",),
    ),
    "documents": _documents,
    "log": _log,
}
