"""The GitHub Action's main step: it lints and tests what changed, and writes the summary and the report.

It exits 0 whatever it finds, so that the comment and the upload still happen. The Action's last step gives the verdict.
"""

import os
import secrets
import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

from harness.cli.action.event import GitHubEvent, action_input
from harness.core.grading.verdicts import worst
from harness.core.log.events import Verdict
from harness.core.text.jsonio import parse_json
from harness.report.document import Code, Document, Paragraph
from harness.report.markdown import markdown
from harness.suite.report.headline import some_of

SUMMARY = "summary.md"
_SUMMARY_CHARACTERS = 250_000
"""GitHub drops a step summary of more than 1 MiB, and a character can take four bytes."""
_VERDICTS: dict[int, Verdict] = {0: "pass", 1: "fail"}
_AGENTS = {"ANTHROPIC_API_KEY": ("claude-code", "api"), "OPENAI_API_KEY": ("codex", "openai")}
"""By the key that is given, the runner and the judge."""
_HEADLINES = {"pass": "the changed skills pass", "fail": "a changed skill fails", "error": "there is no verdict"}


@dataclass(frozen=True)
class _Part:
    verdict: Verdict
    markdown: str


def _harness(arguments: Sequence[str], keys: Mapping[str, str]) -> subprocess.CompletedProcess[str]:
    env = {name: value for name, value in os.environ.items() if not name.startswith("INPUT_")}
    command = [sys.executable, "-I", "-m", "harness", *arguments]
    done = subprocess.run(command, env=env | dict(keys), stderr=subprocess.PIPE, encoding="utf-8", errors="replace")
    print(done.stderr, end="", flush=True)
    return done


def _part(name: str, options: Sequence[str], results: Path, keys: Mapping[str, str]) -> _Part:
    """Run `harness lint` or `harness test`. Where it writes no report, its message stands in for one."""
    report = results / f"{name}.md"
    paths = [line.strip() for line in action_input("PATHS").splitlines() if line.strip()]
    done = _harness([name, *options, f"--markdown={report}", "--", *paths], keys)
    if not report.is_file():
        failure = Document(
            f"`harness {name}` ended with exit code {done.returncode}", [Code(done.stderr[-4000:])], "error"
        )
        return _Part("error", markdown(failure))
    return _Part(_VERDICTS.get(done.returncode, "error"), report.read_text(encoding="utf-8"))


def _keys(event: GitHubEvent) -> dict[str, str]:
    """The key to run with, if there is one. A fork's files never run with one."""
    given = ((name, key) for name in _AGENTS if (key := action_input(name)))
    return {} if event.is_from_a_fork else dict([*given][:1])


def _test_options(base: str, keys: Mapping[str, str]) -> list[str]:
    if not keys:
        return ["--runner=replay"]
    runner, judge = _AGENTS[next(iter(keys))]
    chosen = {"--model": action_input("MODEL"), "--max-cost": action_input("MAX_COST")}
    live = [f"--runner={runner}", f"--judge={judge}", f"--compare={base}", "--depth=quick", "--sandbox", "--yes"]
    return [*live, *(f"{option}={value}" for option, value in chosen.items() if value)]


def _check(event: GitHubEvent, base: str, results: Path, work: Path) -> tuple[list[_Part], str]:
    """The parts of the summary, and a sentence on how the skills were tested, if any was."""
    keys, since, db = _keys(event), f"--changed-since={base}", f"--db={work / 'harness.db'}"
    linted = _part("lint", [since, f"--output={work / 'lint.json'}"], results, {})
    files = [db, f"--out-dir={work}", f"--junit={results / 'junit.xml'}"]
    tested = _part("test", [since, *files, *_test_options(base, keys)], results, keys)
    if not (work / "harness.db").is_file():
        return [tested, linted], ""
    _harness(["report", db, f"--output={results / 'report.html'}"], {})
    how = (
        "They were run in a sandbox, beside the base."
        if keys
        else "There is no key, so their recordings were replayed."
    )
    return [tested, linted], how


def _any_changed(work: Path) -> bool:
    """Whether anything was tested or linted."""
    listing = work / "lint.json"
    return (work / "harness.db").is_file() or bool(parse_json(listing.read_text(encoding="utf-8"))["skills"])


def _not_run(results: Path) -> list[str]:
    """What changed and got no job, such as a plugin's hook or a skill that was removed."""
    junit = results / "junit.xml"
    cases = ElementTree.parse(junit).findall("testsuite[@name='not run']/testcase[skipped]") if junit.is_file() else []
    return [case.attrib["name"] for case in cases]


def _summary(parts: Sequence[_Part], how: str, verdict: Verdict, not_run: Sequence[str] = ()) -> str:
    """The overall verdict, then the parts with the worst first, a level of heading lower."""
    headline = _HEADLINES[verdict] if how or verdict != "pass" else "no skill was tested"
    headline += f"; nothing tested the change to {some_of(not_run)}" if not_run else ""
    head = markdown(Document(headline, [Paragraph(how)], verdict))
    ranked = sorted(parts, key=lambda part: part.verdict != verdict)
    return "\n".join([head, *(f"#{part.markdown}" for part in ranked)])


def shortened(text: str, most: int) -> str:
    """Cut at the end of a line that is outside any block of code, so that what the block holds stays text."""
    if len(text) <= most:
        return text
    lines, kept, fence = text[:most].split("\n")[:-1], 0, ""
    for number, line in enumerate(lines):
        if fence:
            fence = "" if line == fence else fence
        elif line.startswith("```"):
            fence = line[: len(line) - len(line.lstrip("`"))]
        else:
            kept = number + 1
    return "\n".join([*lines[:kept], "", "The rest is in the uploaded report.", ""])


def main() -> None:
    # The runner obeys lines of output that start with `::`, and a pull request's text is about to be printed.
    resume = secrets.token_hex(16)
    print(f"::stop-commands::{resume}", flush=True)
    work = Path(tempfile.mkdtemp(prefix="skill-ledger-", dir=os.environ["RUNNER_TEMP"]))
    results, event = work / "results", GitHubEvent.read()
    results.mkdir()
    verdict: Verdict = "error"
    if base := action_input("BASE") or event.base():
        parts, how = _check(event, base, results, work)
        verdict = worst(part.verdict for part in parts)
        summary = _summary(parts, how, verdict, _not_run(results))
    else:
        summary = _summary(
            [], "The base was not found. Check out with `fetch-depth: 0`, or give the input `base`.", verdict
        )
    changed = verdict != "pass" or _any_changed(work) or bool(_not_run(results))
    summary = summary if changed else markdown(Document("no skill changed", [], "pass"))
    (results / SUMMARY).write_text(summary, encoding="utf-8")
    _append("GITHUB_STEP_SUMMARY", shortened(summary, _SUMMARY_CHARACTERS))
    _append("GITHUB_OUTPUT", f"verdict={verdict}\nchanged={str(changed).lower()}\nresults={results}\n")
    print(f"::{resume}::")


def _append(variable: str, text: str) -> None:
    with Path(os.environ[variable]).open("a", encoding="utf-8") as file:
        file.write(text)


if __name__ == "__main__":
    main()
