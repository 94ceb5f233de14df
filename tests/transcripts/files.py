"""Writing transcripts, and reading back what the log made of them."""

import json

from tests.support.command import write_files


def lines(records):
    return "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records)


def write(name, content):
    """A list is written as JSON Lines, a dict as an indented document, and text as it is."""
    text = (
        lines(content)
        if isinstance(content, list)
        else json.dumps(content, indent=1)
        if isinstance(content, dict)
        else content
    )
    return write_files(".", {name: text}) / name


def imported(harness, path):
    """What `log show --json` gives for the one run that a path makes."""
    [run] = harness("log", "import", path, "--json", code=0).json["runs"]
    return harness("log", "show", run["run_id"], "--json", code=0).json


def read(harness, content):
    return imported(harness, write("transcript.jsonl", content))


def calls(shown):
    """Each call's name, with `^` before a subagent's and `!` after one that failed."""
    return ["^" * bool(call["subagent"]) + call["name"] + "!" * call["is_error"] for call in shown["tool_calls"]]


def tokens(shown):
    """Input, output, cache reads, cache writes."""
    return [shown["usage"][f"{kind}_tokens"] for kind in ("input", "output", "cache_read", "cache_write")]


def listed(harness, *options):
    return [run["run_id"] for run in harness("log", "list", "--json", *options, code=0).json["runs"]]
