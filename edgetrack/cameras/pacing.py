"""Time for sources that have none of their own: a steady frame rate, and playing in real time."""

import math
import threading
import time

from edgetrack.cameras.base import STALL_SECONDS, Camera
from edgetrack.picture import Frame

STOP_CHECK_SECONDS = 0.5
ROUNDING_SECONDS = 1e-6  # a frame that is early only by rounding error is on time


def first_index(not_before: float, fps: float, unread: int) -> int:
    """At a steady rate, the first frame from `unread` on that is late enough."""
    return math.ceil(max((not_before - ROUNDING_SECONDS) * fps, unread))


def sleep_until(deadline: float, stop: threading.Event) -> bool:
    """False if told to stop. It takes no lock, so a signal handler may set `stop`."""
    while not stop.is_set():
        left = deadline - time.monotonic()
        if left <= 0:
            return True
        time.sleep(min(left, STOP_CHECK_SECONDS))
    return False


class RealTime:
    """Plays a recording as a camera would deliver it, waking once for each frame that is wanted."""

    def __init__(self, recording: Camera, stop: threading.Event) -> None:
        self._recording, self._stop = recording, stop
        self.fps, self.frame_count = recording.fps, recording.frame_count
        self._started: float | None = None

    def read(self, not_before: float) -> Frame | None:
        now = time.monotonic()
        if self._started is None:
            self._started = now
        frame = self._recording.read(max(not_before, now - self._started - 1 / self.fps))
        if frame is None:
            return None
        # A long gap in a recording is cut short, or it would look like a hang.
        self._started = min(self._started, now + STALL_SECONDS - frame.t)
        return frame if sleep_until(self._started + frame.t, self._stop) else None

    def close(self) -> None:
        self._recording.close()
