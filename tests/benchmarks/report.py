"""Making the HTML page from 1,000 audited runs of 20 tool calls each, and using it in Chromium."""

import shutil
import statistics
import tempfile
import time
from pathlib import Path

from playwright.sync_api import sync_playwright

from tests.benchmarks import workload
from tests.benchmarks.regrade import harness, record
from tests.benchmarks.timing import Targets, medians
from tests.support.command import clean_environment

PAINTED = "new Promise(done => requestAnimationFrame(() => setTimeout(done)))"
GO = f"""async hash => {{
    const start = performance.now();
    await new Promise(done => {{ onhashchange = done; location.hash = hash }});
    await {PAINTED};
    return performance.now() - start;
}}"""


def visit(browser, page_file):
    """Seconds until the page is loaded and drawn, and for the slowest change of view."""
    page, start = browser.new_page(), time.perf_counter()
    page.goto(page_file.as_uri())
    page.evaluate(PAINTED)
    opened = time.perf_counter() - start
    last_run = page.evaluate("document.querySelector('main').lastElementChild.id")
    slowest = max(page.evaluate(GO, view) for view in ("jobs", "runs", last_run, "compare", "overview"))
    page.close()
    return opened, slowest / 1000


def main(folder):
    targets, log, page_file = Targets(), record(folder, workload.RUNS), folder / "report.html"
    made, regraded = medians(harness(log, "report", "-o", page_file), harness(log, "regrade", "--check"), rounds=3)
    detail = f"{made.cpu_s:.1f} s of CPU, {made.peak_mb:.0f} MB of memory, "
    detail += f"a page of {page_file.stat().st_size / 2**20:.1f} MB; a regrade takes {regraded.wall_s:.2f} s"
    targets.check(f"seconds to make the page of {workload.RUNS:,} runs", made.wall_s, at_most=10, detail=detail)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), env=clean_environment(folder))
        opened, moved = map(statistics.median, zip(*(visit(browser, page_file) for _ in range(3)), strict=True))
    targets.check("seconds to open it", opened, at_most=3)
    targets.check("seconds for the slowest change of view", moved, at_most=1)
    targets.exit()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
