"""Reading the camera on a thread of its own, so that a stuck one holds up nothing else."""

import contextlib
import logging
import math
import queue
import threading
import time
from collections.abc import Callable
from functools import partial

from edgetrack import commands
from edgetrack.cameras.base import Camera, CameraError
from edgetrack.cameras.live import LiveSource
from edgetrack.cameras.reopening import ReopeningCamera
from edgetrack.cameras.source import is_recording
from edgetrack.daemon.inbox import Inbox
from edgetrack.daemon.sensor import Sensor
from edgetrack.daemon.systemd import Systemd
from edgetrack.errors import InputError
from edgetrack.log import Trouble
from edgetrack.picture import Frame
from edgetrack.settings.schema import CameraSettings

log = logging.getLogger(__name__)

HANG_TIME = 22.0  # seconds; longer than any camera waits without a word
CLOSING_TIME = 0.3  # seconds, on top of the time that the other parts took


class Capture:
    """The thread hands over one frame, and waits to be told when the next is wanted."""

    def __init__(self, sensor: Sensor, inbox: Inbox, systemd: Systemd) -> None:
        self._sensor, self._inbox, self._systemd = sensor, inbox, systemd
        self._wanted = self._in_use = sensor.configuration.settings.camera
        self._working: CameraSettings | None = None  # the last that gave a frame
        self._stop = threading.Event()
        self._answers: queue.SimpleQueue[float] = queue.SimpleQueue()
        self._last_beat = time.monotonic()
        self._source = LiveSource(self._in_use, self._stop, on_wait=self._beat)
        self.trouble = Trouble(log)

    def start(self, seconds: float | None, on_end: Callable[[], None]) -> None:
        """`on_end` is called after `seconds`, or at the end of a recording."""

        def run() -> None:
            self._run(seconds or math.inf)
            on_end()

        self.thread = threading.Thread(target=run, name="camera", daemon=True)
        self.thread.start()

    def use(self, settings: CameraSettings) -> None:
        if settings != self._wanted:
            self._wanted = settings

    def check(self) -> bool:
        """Whether the thread is going round, with or without frames."""
        if is_hanging := time.monotonic() - self._last_beat > HANG_TIME:
            self._report_missing("the camera hangs: it gives neither a frame nor an error")
        return not is_hanging

    def stop(self) -> None:
        self._stop.set()
        self._answers.put(0.0)

    def wait_for_end(self) -> None:
        self.thread.join(CLOSING_TIME)

    def _run(self, end_t: float) -> None:
        next_t = 0.0
        with contextlib.closing(ReopeningCamera(self._open, self._stop)) as camera:
            while not self._stop.is_set():
                if self._wanted is not self._in_use:
                    camera.close()
                try:
                    frame = camera.read(min(next_t, end_t))
                except CameraError as error:
                    if is_recording(self._in_use.source):
                        raise InputError(str(error)) from None
                    self._hand_over(partial(self._report_missing, str(error)))
                    self._beat()
                    continue
                if frame is None or frame.t >= end_t:
                    return
                if self._working is not self._in_use:
                    self._take_up(frame)
                next_t = self._hand_over(partial(self._see, frame))

    def _open(self) -> Camera:
        """Bad settings stop the service at its start, but at a reload they give way to the old ones."""
        if self._wanted is not self._in_use:
            self._in_use = self._wanted
            self._source = LiveSource(self._in_use, self._stop, on_wait=self._beat)
        self._beat()
        try:
            camera = self._source.open()
        except InputError as error:
            if self._working is None or self._working is self._in_use:
                raise
            log.error("the camera's settings stay as they were, because the new ones are bad: %s", error)
            self._wanted = self._working
            return self._open()
        self._beat()
        return camera

    def _take_up(self, first: Frame) -> None:
        log.info("watching %s at %dx%d", self._source.name, first.picture.width, first.picture.height)
        if self._working:  # another view
            self._inbox.put(partial(self._sensor.apply, commands.Relearn()))
        self._working = self._in_use

    def _hand_over(self, job: Callable[[], float | None]) -> float:
        """Have the main thread do it, and wait."""
        self._inbox.put(lambda: self._answers.put(job() or 0.0))
        return self._answers.get()

    def _see(self, frame: Frame) -> float:
        self._systemd.ready()
        next_t = self._sensor.see(frame)
        self._beat()
        self.trouble.clear("the camera is back")
        return next_t

    def _report_missing(self, why: str) -> None:
        self.trouble.report(why)
        self._systemd.ready()  # the settings are good, and the camera may yet come
        self._sensor.apply(commands.CameraMissing())

    def _beat(self) -> None:
        self._last_beat = time.monotonic()
        self._systemd.feed_watchdog(self._last_beat)
