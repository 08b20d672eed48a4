"""A clip that is being recorded: frames on their way from the frame loop to a request's thread."""

import math
import queue
import time
from collections.abc import Iterator
from contextlib import suppress

from edgetrack.cameras.base import STALL_SECONDS
from edgetrack.picture import Frame

QUEUE_FRAMES = 8  # past this, frames are dropped


class Recording:
    def __init__(self, seconds: float) -> None:
        self.is_running = True
        self.cut_short: str | None = None  # why, as a sentence
        self._seconds, self._recorded = seconds, 0.0
        self._ends_at = time.monotonic() + seconds
        self._queue: queue.Queue[Frame | None] = queue.Queue(QUEUE_FRAMES)

    @property
    def seconds_left(self) -> int:
        return max(math.ceil(self._ends_at - time.monotonic()), 1) if self.is_running else 0

    def offer(self, frame: Frame | None) -> None:
        with suppress(queue.Full):
            self._queue.put_nowait(frame)

    def cut(self, cause: str) -> None:
        """End it early, unless it is over."""
        if self.is_running:
            self.cut_short = f"The clip was cut short after {self._recorded:.0f} s: {cause}."
            self.is_running = False
            self.offer(None)  # wakes the reader

    def frames(self) -> Iterator[tuple[Frame, float]]:
        """Each with its time in the clip."""
        start = math.inf
        while self.is_running:
            try:
                frame = self._queue.get(timeout=STALL_SECONDS)
            except queue.Empty:
                self.cut("the camera gave no more pictures")
                continue
            if frame and self.is_running:
                start = min(start, frame.t)
                self._recorded = frame.t - start
                if self._recorded >= self._seconds:
                    self.is_running = False
                else:
                    yield frame, self._recorded
