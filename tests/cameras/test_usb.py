"""No test machine has a USB camera, so OpenCV's reader is replaced by one that queues frames as a driver does."""

import threading
import time

import cv2
import pytest

from edgetrack.cameras import open_camera, usb
from edgetrack.cameras.base import CameraError
from edgetrack.cameras.usb import UsbCamera
from tests.harness.videos import FPS, number_in, numbered


class Driver:
    """A frame that finds every buffer full is dropped, so those in the queue grow old."""

    def __init__(self):
        self.is_plugged_in, self.decoded, self._settings = True, 0, {}
        self._queue, self._made, self._started = [], 0, time.monotonic()

    @property
    def newest(self):
        return int((time.monotonic() - self._started) * FPS)

    def grab(self):
        while self.is_plugged_in:
            made, self._made = self._made, self.newest
            self._queue = [*self._queue, *range(made + 1, self._made + 1)][: self._settings[cv2.CAP_PROP_BUFFERSIZE]]
            if self._queue:
                self._grabbed = self._queue.pop(0)
                return True
            time.sleep(0.005)
        return False

    def retrieve(self):
        self.decoded += 1
        return True, numbered(self._grabbed)

    def isOpened(self):
        return True

    def set(self, key, value):
        self._settings[key] = value

    def get(self, key):
        return self._settings[key]


def test_old_frames_are_dropped_undecoded_and_unplugging_is_an_error(monkeypatch):
    driver = Driver()
    monkeypatch.setattr(usb.cv2, "VideoCapture", lambda *_: driver)
    camera = UsbCamera("/dev/null", 0, None, None, threading.Event())
    camera.read(0)
    assert camera.read(0.5).t >= 0.5
    time.sleep(1)
    newest = driver.newest
    assert number_in(camera.read(0).picture) >= newest
    assert driver.decoded == 3
    driver.is_plugged_in = False
    with pytest.raises(CameraError, match="cable"):
        camera.read(0)


def test_a_device_that_is_not_there_may_come_later():
    with pytest.raises(CameraError, match="plug the camera in"):
        open_camera("/dev/v4l/by-id/none", live=True)


def test_a_device_that_is_no_camera_says_so_and_nothing_else(capfd):
    with pytest.raises(CameraError, match="gives no video"):
        UsbCamera("/dev/null", 0, None, None, threading.Event())
    assert capfd.readouterr().err == ""
