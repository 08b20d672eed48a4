"""The frame loop, and opening the camera again when it fails."""

import contextlib
import logging
import math
import threading
import time

from edgetrack import commands
from edgetrack.cameras import open_camera
from edgetrack.cameras.base import Camera, CameraError
from edgetrack.cameras.source import is_recording
from edgetrack.daemon.sensor import Sensor
from edgetrack.daemon.systemd import Systemd
from edgetrack.errors import InputError
from edgetrack.log import Trouble
from edgetrack.picture import Frame
from edgetrack.settings.schema import CameraSettings

log = logging.getLogger(__name__)

FIRST_RETRY, LONGEST_RETRY = 0.25, 5.0  # seconds


def open_live(settings: CameraSettings, stop: threading.Event | None = None) -> Camera:
    return open_camera(
        settings.source,
        live=True,
        rotate=settings.rotate,
        fps=settings.fps,
        size=settings.size,
        verify_tls=settings.verify_tls,
        stop=stop,
    )


class Capture:
    def __init__(self, sensor: Sensor, systemd: Systemd, stop: threading.Event, seconds: float | None) -> None:
        self._sensor, self._systemd, self._stop = sensor, systemd, stop
        self._settings = sensor.settings.camera
        self._end_t = seconds or math.inf
        self.trouble = Trouble(log)
        self.last_beat = time.monotonic()
        self._newest: tuple[int, float, float] | None = None  # index, t and arrival of the last frame

    def run(self) -> None:
        """Returns at the end of a recording, or once told to stop."""
        delay = FIRST_RETRY
        while not self._stop.is_set():
            began = time.monotonic()
            with contextlib.ExitStack() as closer:  # around the report, since closing a stalled camera can take long
                try:
                    return self._watch(closer.enter_context(contextlib.closing(open_live(self._settings, self._stop))))
                except (CameraError, InputError) as error:
                    # Bad settings stop the service, but a camera that has worked is never given up.
                    if is_recording(self._settings.source) or (isinstance(error, InputError) and not self._newest):
                        raise InputError(str(error)) from None
                    self.report_missing(str(error))
            delay = FIRST_RETRY if time.monotonic() - began > LONGEST_RETRY else min(delay * 1.5, LONGEST_RETRY)
            self._beat()
            self._stop.wait(delay)
        return None

    def report_missing(self, why: str) -> None:
        self.trouble.report(why)
        self._systemd.ready()  # the settings are good, and the camera may yet come
        with contextlib.suppress(InputError):  # it is stopping
            self._sensor.apply(commands.CameraMissing())

    def _watch(self, camera: Camera) -> None:
        self._beat()
        frame = camera.read(0.0)
        if frame is None:
            return
        if not self._newest:
            log.info("watching %s at %dx%d", self._settings.source, frame.picture.width, frame.picture.height)
        self._systemd.ready()
        first_index, first_t = self._carry_on(camera)
        while frame is not None and frame.t < self._end_t and not self._stop.is_set():
            if first_index:
                frame = Frame(frame.picture, frame.index + first_index, frame.t + first_t)
            self._sensor.see(frame)
            self._beat()
            self._newest = frame.index, frame.t, self.last_beat
            self.trouble.clear("the camera is back")
            frame = camera.read(min(self._sensor.next_t - first_t, self._end_t))

    def _carry_on(self, camera: Camera) -> tuple[int, float]:
        """A camera counts from 0 each time it is opened; the events' `frame` and `t` go on, gap included."""
        if self._newest is None:
            return 0, 0.0
        index, t, arrival = self._newest
        gap = time.monotonic() - arrival
        return index + 1 + int(gap * camera.fps), t + gap

    def _beat(self) -> None:
        self.last_beat = time.monotonic()
        self._systemd.feed_watchdog(self.last_beat)
