"""What the frame loop leaves for the page's threads. The loop never encodes, and never waits for a viewer."""

import base64
import operator
import threading
import time
from collections import deque
from dataclasses import dataclass, field
from typing import Any

import cv2

from edgetrack.events import Event, State, Step
from edgetrack.geometry import Point
from edgetrack.outputs.drawing import Trails
from edgetrack.picture import Array, Frame
from edgetrack.web.recording import Recording

RECENT_EVENTS = 50
WATCHED_SECONDS = 2.0  # since the last request for a picture
WAIT_SECONDS = 1.0  # the longest that a request waits for a new frame
PICTURE_SIDE, JPEG_QUALITY = 960, 75


@dataclass(frozen=True, slots=True)
class Latest:
    serial: int = 0
    frame: Frame | None = None
    state: State = field(default_factory=State)
    trails: dict[int, list[Point]] = field(default_factory=dict)


class Feed:
    def __init__(self) -> None:
        self.latest = Latest()
        self.events: deque[Event] = deque(maxlen=RECENT_EVENTS)
        self.recording: Recording | None = None  # the latest, running or not
        self._trails = Trails()
        self._watched_until = 0.0
        self._arrived = threading.Condition()
        self._encoded: tuple[Frame | None, str | None] = (None, None)

    @property
    def is_watched(self) -> bool:
        return time.monotonic() < self._watched_until

    @property
    def is_recording(self) -> bool:
        return self.recording is not None and self.recording.is_running

    def show(self, frame: Frame | None, step: Step | None) -> None:
        latest = self.latest
        if step and step.events:
            now = time.time()
            self.events.extend([{**event, "clock": now} for event in step.events if event["type"] != "box"])
        state, watched = step.state if step else latest.state, self.is_watched
        if self.recording and self.recording.is_running:
            if state.paused:
                self.recording.cut("the sensor was paused")
            elif frame:
                self.recording.offer(frame)
        trails = latest.trails if watched else {}
        if watched and frame and step:
            trails = self._trails.update(state.objects, frame.t)
        self.latest = Latest(latest.serial + 1, None if state.paused else frame or latest.frame, state, trails)
        if watched:
            with self._arrived:
                self._arrived.notify_all()

    def wait(self, after: int) -> Latest:
        """For a request's thread: what follows serial number `after`, or the same again if nothing does."""
        self._watched_until = time.monotonic() + WATCHED_SECONDS
        with self._arrived:
            self._arrived.wait_for(lambda: self.latest.serial != after, WAIT_SECONDS)
        return self.latest

    def describe(self, latest: Latest, with_foreground: bool) -> dict[str, Any]:
        """As JSON, with places in 0..1 of the picture."""
        state = latest.state
        sx, sy = 1 / max(state.width, 1), 1 / max(state.height, 1)
        foreground = state.foreground if with_foreground and not state.paused else None
        return {
            "serial": latest.serial,
            "width": state.width,
            "height": state.height,
            "aspect": latest.frame and operator.truediv(*latest.frame.picture.display_size()),
            "picture": latest.frame and self._picture(latest.frame),
            "foreground": None if foreground is None else _data_url(cv2.compare(foreground, 0, cv2.CMP_GT), "png"),  # type: ignore[call-overload]
            "camera": state.camera,
            "paused": state.paused,
            "sensitivity": state.sensitivity,
            "presence": state.presence._asdict(),
            "zones": {name: presence._asdict() for name, presence in state.zones.items()},
            "lines": {name: totals._asdict() for name, totals in state.lines.items()},
            "labels": {label: presence._asdict() for label, presence in state.labels.items()},
            "objects": [
                {
                    "id": seen.id,
                    "box": [round(float(value), 4) for value in seen.box.scaled(sx, sy)],
                    "label": seen.label,
                    "parked": seen.parked,
                    "still": bool(seen.still),
                    "predicted": seen.tracker == "predicted",
                    "trail": [
                        (round(float(x * sx), 4), round(float(y * sy), 4)) for x, y in latest.trails.get(seen.id, ())
                    ],
                }
                for seen in state.objects
            ],
            "events": list(self.events.copy()),
            "recording": self.recording.seconds_left if self.recording else 0,
            "clip_cut_short": self.recording and self.recording.cut_short,
        }

    def _picture(self, frame: Frame) -> str | None:
        encoded_frame, url = self._encoded
        if frame is not encoded_frame:
            picture = frame.picture
            image = picture.bgr(picture.display_size(PICTURE_SIDE))
            url = _data_url(image, "jpeg", cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY)
            self._encoded = frame, url
        return url


def _data_url(image: Array, kind: str, *options: int) -> str:
    data = cv2.imencode(f".{kind}", image, options)[1].tobytes()
    return f"data:image/{kind};base64,{base64.b64encode(data).decode()}"
