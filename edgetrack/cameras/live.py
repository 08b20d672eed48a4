"""The configured camera, opened as often as need be, and what one try teaches the next."""

import dataclasses
import threading
import time
from collections.abc import Callable
from typing import NamedTuple

from edgetrack.cameras import open_camera
from edgetrack.cameras.base import OPEN_SECONDS, Camera, FrozenError, SlowToOpenError
from edgetrack.cameras.source import kind_of, public_name
from edgetrack.picture import Frame, Picture
from edgetrack.settings.schema import CameraSettings

LONGEST_OPEN_SECONDS = 60.0
FROZEN_SECONDS = 60.0  # a sensor's noise changes some bit far sooner
CHANGE_CHECK_SECONDS = 5.0  # while the picture does change; once it does not, each frame is compared
FROZEN_READ_SECONDS = 0.2  # between reads of a camera that was frozen
BLACK_LEVEL = 24  # of 255
BLACK_CHECK_SIZE = (32, 24)


class _Change(NamedTuple):
    checksum: int | None  # of the picture
    at: float  # by the clock


class LiveSource:
    def __init__(
        self, settings: CameraSettings, stop: threading.Event | None = None, on_wait: Callable[[], None] = lambda: None
    ) -> None:
        """`on_wait` is called every few seconds of a long wait that is no hang, as for a watchdog."""
        self._settings, self._stop, self.on_wait = settings, stop, on_wait
        self.name = public_name(settings.source)
        # Kept here, since a frozen camera may also drop its connection more often than once a minute.
        self.last_change = _Change(None, time.monotonic())
        self.is_frozen = False
        self._patience = OPEN_SECONDS

    def open(self) -> Camera:
        """Raises as `open_camera` does."""
        settings = self._settings
        try:
            camera = open_camera(
                settings.source,
                live=True,
                rotate=settings.rotate,
                fps=settings.fps,
                size=settings.size,
                aspect=settings.aspect,
                tuning=settings.tuning,
                verify_tls=settings.verify_tls,
                stop=self._stop,
                patience=self._patience,
                on_wait=self.on_wait,
            )
        except SlowToOpenError:
            self._patience = min(2 * self._patience, LONGEST_OPEN_SECONDS)
            raise
        return camera if kind_of(settings.source) in ("demo", "file") else _FreezeCheck(camera, self)


class _FreezeCheck:
    """Fails a camera whose picture or time stands still. Opened again, it gives nothing until both move."""

    def __init__(self, camera: Camera, source: LiveSource) -> None:
        self._camera, self._source = camera, source
        self.fps, self.frame_count = camera.fps, camera.frame_count
        self._t = -1.0  # of the last frame that was new
        self._check_at = 0.0
        self._first_index, self._first_t = 0, 0.0  # of the first frame that is given

    def read(self, not_before: float) -> Frame | None:
        try:
            frame = self._first_change() if self._source.is_frozen else self._camera.read(not_before + self._first_t)
            if frame is None:
                return None
            self._is_new(frame)
        except FrozenError:
            self._source.is_frozen = True
            raise
        return dataclasses.replace(frame, index=frame.index - self._first_index, t=frame.t - self._first_t)

    def close(self) -> None:
        self._camera.close()

    def _first_change(self) -> Frame | None:
        if frame := self._camera.read(0.0):
            self._source.last_change, self._t = _Change(frame.picture.checksum(), time.monotonic()), frame.t
        while frame and (frame := self._camera.read(frame.t + FROZEN_READ_SECONDS)):
            self._source.on_wait()
            if self._is_new(frame):
                self._source.is_frozen, self._first_index, self._first_t = False, frame.index, frame.t
                break
        return frame

    def _is_new(self, frame: Frame) -> bool:
        now = time.monotonic()
        if now < self._check_at:
            return False
        checksum = frame.picture.checksum()
        if frame.t > self._t and (checksum != self._source.last_change.checksum or _is_black(frame.picture)):
            self._source.last_change, self._t = _Change(checksum, now), frame.t
            self._check_at = now + CHANGE_CHECK_SECONDS
            return True
        if now - self._source.last_change.at > FROZEN_SECONDS:
            what = "picture" if frame.t > self._t else "time"
            raise FrozenError(f"{self._source.name} has sent the same {what} for {FROZEN_SECONDS:g} s; restart it")
        return False


def _is_black(picture: Picture) -> bool:
    """In pitch darkness a sound camera may send one picture too. That one is blind, not missing."""
    return bool(picture.grey(None, BLACK_CHECK_SIZE).max() <= BLACK_LEVEL)
