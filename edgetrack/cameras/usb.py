"""USB cameras, through OpenCV's Video4Linux reader."""

import os
import threading
import time
from collections.abc import Callable
from pathlib import Path

import cv2

from edgetrack.cameras.base import DEVICE_FPS, DEVICE_SIZE, STALL_SECONDS, CameraError
from edgetrack.cameras.pacing import sleep_until
from edgetrack.geometry import Size
from edgetrack.picture import Array, Frame, Picture

BUFFERS = 2
UNCOMPRESSED, JPEG = (int.from_bytes(name, "little") for name in (b"YUYV", b"MJPG"))
SIDES = (cv2.CAP_PROP_FRAME_HEIGHT, cv2.CAP_PROP_FRAME_WIDTH)
QUEUED_SECONDS = 0.002  # a frame that is handed over faster than this was waiting, and may be old


class UsbCamera:
    frame_count: int | None = None

    def __init__(self, device: str, rotate: int, fps: float | None, size: Size | None, stop: threading.Event) -> None:
        if not Path(device).exists():
            raise CameraError(f"{device} does not exist; plug the camera in, and see `ls /dev/v4l/by-id`")
        if not os.access(device, os.R_OK | os.W_OK):
            raise CameraError(f"{device} may not be opened by this user; add the user to the group `video`")
        # OpenCV would print a warning of its own on each try, and wait 10 s for a dead camera.
        getattr(cv2.utils, "logging", cv2).setLogLevel(0)  # OpenCV 5 moved it
        os.environ.setdefault("OPENCV_VIDEOIO_V4L_SELECT_TIMEOUT", f"{STALL_SECONDS:.0f}")
        self._device, self._rotate, self._stop = device, rotate, stop
        self._capture = cv2.VideoCapture(device, cv2.CAP_V4L2)
        if not self._capture.isOpened():
            raise CameraError(f"{device} is busy or gives no video; stop what is using it, or try its other devices")
        width, height = size or DEVICE_SIZE
        self._capture.set(cv2.CAP_PROP_BUFFERSIZE, BUFFERS)
        fits_usb_2 = width * height <= DEVICE_SIZE[0] * DEVICE_SIZE[1]  # uncompressed
        self._capture.set(cv2.CAP_PROP_FOURCC, UNCOMPRESSED if fits_usb_2 else JPEG)
        self._capture.set(cv2.CAP_PROP_FRAME_WIDTH, width)
        self._capture.set(cv2.CAP_PROP_FRAME_HEIGHT, height)
        self._capture.set(cv2.CAP_PROP_FPS, fps or DEVICE_FPS)
        self._capture.set(cv2.CAP_PROP_AUTOFOCUS, 0)  # a lens that hunts would look like movement
        self._picture: Callable[[Array], Picture | None] = self._plain_picture
        if self._capture.get(cv2.CAP_PROP_FOURCC) == JPEG and self._capture.set(cv2.CAP_PROP_CONVERT_RGB, 0):
            # OpenCV's decoder prints a complaint about every frame of some cameras, and cannot be silenced.
            from edgetrack.cameras.jpeg import JpegDecoder

            self._picture = JpegDecoder(rotate).picture
        self.fps = max(self._capture.get(cv2.CAP_PROP_FPS), 0) or DEVICE_FPS
        self._started: float | None = None
        self._index = -1

    def read(self, not_before: float) -> Frame | None:
        # Wake a little early: the frames that queued up meanwhile are thrown away undecoded.
        if self._started is not None and not sleep_until(self._started + not_before - 1 / self.fps, self._stop):
            return None
        give_up, queued = time.monotonic() + STALL_SECONDS, 0
        while not self._stop.is_set() and (asked := time.monotonic()) < give_up and self._capture.grab():
            now = time.monotonic()
            queued += now - asked < QUEUED_SECONDS
            if now - asked < QUEUED_SECONDS and queued <= BUFFERS:
                continue
            self._started = self._started or now
            t = now - self._started
            image = self._capture.retrieve()[1] if t >= not_before else None
            if image is not None and (picture := self._picture(image)):
                self._index = max(round(t * self.fps), self._index + 1)
                return Frame(picture, self._index, t)
        if self._stop.is_set():
            return None
        raise CameraError(f"{self._device} has stopped sending frames; check its cable and power")

    def close(self) -> None:
        self._capture.release()

    def _plain_picture(self, image: Array) -> Picture:
        if len(image) == 1:  # OpenCV hands over a camera's own BGR as one long row
            rows, columns = (int(self._capture.get(side)) for side in SIDES)
            image = image.reshape(rows, -1)[:, : 3 * columns].reshape(rows, columns, 3)
        return Picture(image, rotate=self._rotate)
