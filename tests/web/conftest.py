import re

import pytest

from tests.harness.browser import Chromium, Firefox


@pytest.fixture
def serve(start_daemon):
    """`serve(*arguments, **settings)` gives a daemon whose `link` is that of its set-up page."""

    def start(*arguments, **settings):
        daemon = start_daemon("run", "--web", *arguments, **{"camera__source": "demo", "web__port": 0} | settings)
        daemon.wait_for_log("token=")
        daemon.link = re.search(r"http://\S+token=\S+", daemon.log)[0]
        return daemon

    return start


@pytest.fixture(scope="module", params=[Chromium, Firefox])
def running_browser(request, tmp_path_factory):
    browser = request.param(tmp_path_factory.mktemp("downloads"))
    yield browser
    browser.driver.quit()


@pytest.fixture
def browser(running_browser):
    """A test with it fails if the page's scripts did."""
    yield running_browser
    complaints = running_browser.complaints()
    running_browser.driver.get("about:blank")
    assert not complaints
