"""The real picamera2, over a stand-in for libcamera."""

import importlib.util

import pytest


def fake_libcamera(shared):
    """The folder to put on Python's path. `FAKE_LIBCAMERA` may be `none`, `busy`, `stall` or `stall:N`."""
    if not importlib.util.find_spec("picamera2"):
        pytest.skip("needs picamera2, which scripts/test installs")
    return shared / "fake_libcamera"
