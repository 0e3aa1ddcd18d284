import pytest

from tests.history.report import browsers
from tests.history.report.sample import write_sample
from tests.support.commands import sentiment


@pytest.fixture(scope="module")
def downloads(tmp_path_factory):
    return tmp_path_factory.mktemp("downloads")


@pytest.fixture(scope="module", params=["chromium", "firefox"])
def browser(request, downloads):
    driver = browsers.start(request.param, downloads)
    with driver or pytest.skip("run scripts/install/deploy-tools"):
        driver.faults = []
        driver.script.add_javascript_error_handler(lambda error: driver.faults.append(error.text))
        yield driver


@pytest.fixture(scope="session")
def sample(tmp_path_factory):
    return write_sample(tmp_path_factory.mktemp("sample"))


@pytest.fixture
def open_report(browser, tmp_path):
    """Opens the report on a path. The test fails if the page's script throws."""

    def opened(path, *options, **size):
        sentiment("report", path, "--output", tmp_path / "report.html", *options)
        browser.get("about:blank")
        return browsers.Page(browser, tmp_path / "report.html", **size)

    browser.faults.clear()
    yield opened
    assert not [fault for fault in browser.faults if browsers.PROBE_URL not in fault]
