"""The real picamera2, over a stand-in for libcamera."""

import importlib.util
from pathlib import Path

import pytest


def fake_libcamera():
    """The folder to put on Python's path. Its one module says which faults it can act out."""
    if not importlib.util.find_spec("picamera2"):
        pytest.skip("needs picamera2, which scripts/test installs")
    return Path(__file__).with_name("fake_libcamera")
