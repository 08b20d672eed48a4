"""A live camera that is opened again after each failure."""

import threading
import time
from collections.abc import Callable
from dataclasses import replace

from edgetrack.cameras.base import Camera, CameraError
from edgetrack.errors import InputError
from edgetrack.picture import Frame

FIRST_RETRY, LONGEST_RETRY = 0.25, 5.0  # seconds


class ReopeningCamera:
    """`read` raises once for each failure, and the next `read` waits a little and opens the camera again.

    A camera counts from 0 each time it is opened; these frames' `index` and `t` go on, gap included.
    """

    def __init__(self, open_camera: Callable[[], Camera], stop: threading.Event | None = None) -> None:
        self._open, self._stop = open_camera, stop or threading.Event()
        self._camera: Camera | None = None
        self._retry_after: float | None = None  # seconds; None until something has failed
        self._has_failed = False
        self._opened_at = 0.0
        self._offset = 0, 0.0  # of the index and of t
        self._newest: tuple[int, float, float] | None = None  # index, t and arrival of the last frame

    @property
    def has_worked(self) -> bool:
        return self._newest is not None

    def read(self, not_before: float) -> Frame | None:
        """As `Camera.read`. Once it has worked, it raises only `CameraError`: it is never given up."""
        try:
            if self._camera is None or self._has_failed:
                frame = self._first_frame()
            else:
                frame = self._camera.read(not_before - self._offset[1])
        except (CameraError, InputError) as error:
            self._note_failure()
            if self.has_worked:
                raise CameraError(str(error)) from None
            raise
        if frame is None:
            return None
        if self._offset[0]:
            frame = replace(frame, index=frame.index + self._offset[0], t=frame.t + self._offset[1])
        self._newest = frame.index, frame.t, time.monotonic()
        return frame

    def close(self) -> None:
        if camera := self._camera:
            self._camera = None
            camera.close()

    def _first_frame(self) -> Frame | None:
        self.close()  # not at the failure, which must be told at once: closing a stalled camera can take long
        if self._retry_after and self._stop.wait(self._retry_after):
            return None
        self._opened_at, self._has_failed = time.monotonic(), False
        self._camera = self._open()
        frame = self._camera.read(0.0)
        if self._newest:
            index, t, arrival = self._newest
            gap = time.monotonic() - arrival
            self._offset = index + 1 + int(gap * self._camera.fps), t + gap
        return frame

    def _note_failure(self) -> None:
        self._has_failed = True
        if self._retry_after and time.monotonic() - self._opened_at <= LONGEST_RETRY:
            self._retry_after = min(self._retry_after * 1.5, LONGEST_RETRY)
        else:
            self._retry_after = FIRST_RETRY
