from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright

from tests.support.command import clean_environment, require


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    """For one module at a time, since Playwright keeps an event loop running."""
    chromium = require("chromium")
    with sync_playwright() as playwright:
        home = tmp_path_factory.mktemp("browser")
        yield playwright.chromium.launch(executable_path=chromium, env=clean_environment(home))


@pytest.fixture
def report(harness, browser):
    """Makes the page and opens it. The test fails if the page asks for anything, or the browser complains."""
    contexts, faults = [], []

    def open_page(*runs, code=0, **options):
        harness("report", *runs, code=code)
        address = Path("out/report.html").absolute().as_uri()
        contexts.append(browser.new_context(offline=True, **options))
        page = contexts[-1].new_page()
        page.on("request", lambda request: request.url.startswith(address) or faults.append(request.url))
        for event in ("console", "pageerror", "dialog"):
            page.on(event, lambda fault: faults.append(str(fault)))
        page.goto(address)
        page.faults = faults
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert faults == []
