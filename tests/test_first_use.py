"""The README's five-minute path as written, with the real `claude` and the real judge against the scripted server."""

import re
import shlex
import subprocess
from itertools import dropwhile
from pathlib import Path

from tests.support.command import HARNESS, ROOT, write_files
from tests.support.judging import rubric_reply
from tests.support.model_server import call
from tests.support.pages import blocks

TAGS = {"CSV export": "[feature]", "a day off": "[fix]", "install guide": "[docs]"}


def script(request):
    if request.schema:
        return rubric_reply(0.9)
    if request.turn == 0 and "in our house style" in request.text:
        return call("Skill", skill="sut:commit-message")
    obeys = "Start it with [feature]" in request.text and "Leave out the tag" not in request.text
    tag = next(tag for words, tag in TAGS.items() if words in request.text)
    return f"{tag} Change it" if obeys else "Change it"


def test_lint_write_cases_compare_break_and_report(real_agents, model_server):
    model_server.script = script
    steps = dropwhile(lambda block: not block.file, blocks(ROOT / "README.md"))  # the set-up comes before the skill
    printed = ""
    for block in steps:
        if block.file:
            write_files(".", {block.file: block.text})
            continue
        for line in block.text.splitlines():
            done = subprocess.run(
                re.sub("^harness", shlex.join(HARNESS), line), shell=True, capture_output=True, text=True
            )
            assert done.returncode == line.endswith("# exits 1"), f"{line}\n{done.stdout}\n{done.stderr}"
            printed += done.stdout
    assert "Approve: more assertions pass" in printed
    assert "+Leave out the tag" in printed
    assert "REGRESSION" in Path("out/report.html").read_text()
