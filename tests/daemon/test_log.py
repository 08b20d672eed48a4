import logging
from types import SimpleNamespace

import pytest

from edgetrack import log


@pytest.fixture
def clock(monkeypatch, caplog):
    caplog.set_level(logging.INFO)
    clock = SimpleNamespace(now=1000.0)
    monkeypatch.setattr(log, "time", SimpleNamespace(monotonic=lambda: clock.now))
    return clock


@pytest.fixture
def trouble():
    return log.Trouble(logging.getLogger("test"))


def test_a_lasting_fault_is_logged_once_an_hour_with_its_count(trouble, clock, caplog):
    for _ in range(400):
        trouble.report("gone")
        clock.now += 10
    trouble.clear("back")
    assert caplog.messages == ["gone", "gone (after 359 more of the same)", "back (after 39 more of the same)"]


def test_a_flickering_fault_is_quiet_until_it_stays(trouble, clock, caplog):
    for _ in range(100):
        trouble.report("gone")
        trouble.clear("back")
        clock.now += 10
    assert caplog.messages == ["gone", "back"]
    for _ in range(10):
        trouble.report("gone")
        clock.now += 10
    assert caplog.messages[2:] == ["gone (after 105 more of the same)"]


def test_a_fault_whose_text_keeps_changing_cannot_flood_the_log(trouble, clock, caplog):
    for number in range(1000):
        trouble.report(f"error {number}")
    assert len(caplog.messages) == log.MAX_REMEMBERED
