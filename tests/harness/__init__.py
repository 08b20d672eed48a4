"""Real servers and real processes for the tests, all on loopback."""

import socket
import time
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[2]
PATIENCE = 60  # seconds; only a failing test waits this long


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def wait_until(condition, what="the condition", timeout=PATIENCE):
    """Returns the first true value of `condition()`. `what` may be a function, which is called on failure."""
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what() if callable(what) else what}"
        time.sleep(0.02)
    return value


def assert_paired(events):
    """For each object of each run, `found` and `lost` take turns, and the last word is `lost`."""
    present = set()
    for event in events:
        key = event.get("run"), event.get("id")
        if event["type"] in ("found", "lost"):
            assert (key in present) == (event["type"] == "lost"), event
            present ^= {key}
    assert not present
