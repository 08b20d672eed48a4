"""No test machine has a USB camera, so OpenCV's reader is replaced by one that queues frames as a driver does."""

import threading
import time

import cv2
import numpy as np
import pytest

from edgetrack.cameras import open_camera, usb
from edgetrack.cameras.base import CameraError
from edgetrack.cameras.usb import UsbCamera
from tests.harness.videos import FPS, number_in, numbered


class Driver:
    """A frame that finds every buffer full is dropped, so those in the queue grow old."""

    def __init__(self):
        self.is_plugged_in, self.decoded, self._settings = (
            True,
            0,
            {cv2.CAP_PROP_CONVERT_RGB: 1, cv2.CAP_PROP_AUTOFOCUS: 1},
        )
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
        if self._settings[cv2.CAP_PROP_FOURCC] != usb.JPEG:
            return True, numbered(self._grabbed)
        jpeg = cv2.imencode(".jpg", numbered(self._grabbed))[1].tobytes()
        padded = np.frombuffer(jpeg.replace(b"\xff\xda", bytes(3) + b"\xff\xda"), np.uint8)[None]  # as some webcams do
        return True, cv2.imdecode(padded, cv2.IMREAD_COLOR) if self._settings[cv2.CAP_PROP_CONVERT_RGB] else padded

    def isOpened(self):
        return True

    def set(self, key, value):
        self._settings[key] = value
        return True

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


def test_focus_is_fixed_and_odd_jpegs_are_decoded_in_silence(monkeypatch, capfd):
    driver = Driver()
    monkeypatch.setattr(usb.cv2, "VideoCapture", lambda *_: driver)
    picture = UsbCamera("/dev/null", 0, None, (1280, 720), threading.Event()).read(0).picture
    assert picture.bgr()[100, 80].tolist() == pytest.approx([40, 40, 200], abs=10)
    assert driver.get(cv2.CAP_PROP_AUTOFOCUS) == 0
    assert capfd.readouterr().err == ""
    driver.set(cv2.CAP_PROP_CONVERT_RGB, 1)
    driver.retrieve()
    assert "Corrupt JPEG data" in capfd.readouterr().err


def test_a_device_that_is_not_there_may_come_later():
    with pytest.raises(CameraError, match="plug the camera in"):
        open_camera("/dev/v4l/by-id/none", live=True)


def test_a_device_that_is_no_camera_says_so_and_nothing_else(capfd):
    with pytest.raises(CameraError, match="gives no video"):
        UsbCamera("/dev/null", 0, None, None, threading.Event())
    assert capfd.readouterr().err == ""
