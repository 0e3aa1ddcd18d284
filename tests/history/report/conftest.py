import shutil

import pytest
from playwright.sync_api import sync_playwright

from tests.history.report.sample import write_sample
from tests.support.commands import sentiment

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]


# Playwright's own event loop must be gone before another module's asyncio tests start.
@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or pytest.skip("run scripts/install/deploy-tools")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=QUIET)


@pytest.fixture(scope="session")
def sample(tmp_path_factory):
    return write_sample(tmp_path_factory.mktemp("sample"))


@pytest.fixture
def open_report(browser, tmp_path):
    """Opens the report on a path. The test fails if the page logs an error or makes a request."""
    context = browser.new_context(permissions=["clipboard-read", "clipboard-write"])
    file, faults = tmp_path / "report.html", []

    def opened(path, *options):
        sentiment("report", path, "--output", file, *options)
        page = context.new_page()
        page.on("pageerror", faults.append)
        page.on("console", lambda message: faults.append(message.text))
        page.on("request", lambda request: request.url == file.as_uri() or faults.append(request))
        page.goto(file.as_uri())
        return page

    opened.faults = faults
    yield opened
    context.close()
    assert not faults
