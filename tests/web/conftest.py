import re

import pytest


@pytest.fixture
def serve(start_daemon):
    """`serve(**settings)` gives a daemon whose `link` is that of its set-up page."""

    def start(**settings):
        daemon = start_daemon("run", "--web", **{"camera__source": "demo", "web__port": 0} | settings)
        daemon.wait_for_log("token=")
        daemon.link = re.search(r"http://\S+token=\S+", daemon.log)[0]
        return daemon

    return start
