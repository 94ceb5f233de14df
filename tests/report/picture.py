"""Remakes docs/report.png: `python -m tests.report.picture`. The agent is a shell script, not a model."""

import os
import shutil
import tempfile

from playwright.sync_api import sync_playwright

from tests.support.command import ROOT, Harness
from tests.testing.support import agent, write_answers, write_skill

SKILL = "release-notes"
CASES = ("breaking-change", "minor-release", "empty-log", "merge-commits")
# Each version's answers to the cases. Several answers take turns.
VERSIONS = [
    ("wrong", "right wrong", "wrong", "wrong"),
    ("right", "right", "wrong", "wrong"),
    ("right", "right", "right", "right"),
    ("wrong", "right", "right", "right"),
]


def edit_and_compare(harness):
    first, *others = (dict(zip(CASES, answers, strict=True)) for answers in VERSIONS)
    write_skill(first, SKILL)
    harness("test", SKILL, *agent(), "--runs", 5, "--jobs", 1)
    for answers in others:
        write_answers(answers, SKILL)
        harness("test", SKILL, *agent(), "--runs", 5, "--jobs", 1, "--compare", "last")


def main():
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        os.chdir(folder)
        edit_and_compare(harness := Harness())
        harness("report", code=0)
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1220, "height": 830})
        page.goto(f"file://{folder}/out/report.html")
        page.screenshot(path=ROOT / "docs/report.png")


if __name__ == "__main__":
    main()
