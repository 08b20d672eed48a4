"""What the frame loop leaves for the page's threads. The loop never encodes, and never waits for a viewer."""

import base64
import queue
import threading
import time
from collections import deque
from dataclasses import dataclass, field
from typing import Any

import cv2

from edgetrack.events import Event, State, Step
from edgetrack.geometry import Point
from edgetrack.outputs.drawing import Trails, even_size
from edgetrack.picture import Array, Frame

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
        self.recorder: queue.Queue[Frame] | None = None
        self._trails = Trails()
        self._watched_until = 0.0
        self._arrived = threading.Condition()
        self._encoded: tuple[Frame | None, str | None] = (None, None)

    @property
    def is_watched(self) -> bool:
        return time.monotonic() < self._watched_until

    def show(self, frame: Frame | None, step: Step | None) -> None:
        latest = self.latest
        if step and step.events:
            now = time.time()
            self.events.extend([{**event, "clock": now} for event in step.events if event["type"] != "box"])
        if frame and (recorder := self.recorder) and not recorder.full():
            recorder.put_nowait(frame)
        state, watched = step.state if step else latest.state, self.is_watched
        trails = latest.trails if watched else {}
        if watched and frame and step:
            trails = self._trails.update(state.objects, frame.t)
        self.latest = Latest(latest.serial + 1, frame or latest.frame, state, trails)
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
        foreground = state.foreground if with_foreground else None
        return {
            "serial": latest.serial,
            "width": state.width,
            "height": state.height,
            "picture": self._picture(latest.frame),
            "foreground": None if foreground is None else _data_url(cv2.compare(foreground, 0, cv2.CMP_GT), "png"),  # type: ignore[call-overload]
            "camera": state.camera,
            "paused": state.paused,
            "sensitivity": state.sensitivity,
            "presence": state.presence._asdict(),
            "zones": {name: presence._asdict() for name, presence in state.zones.items()},
            "lines": {name: totals._asdict() for name, totals in state.lines.items()},
            "objects": [
                {
                    "id": seen.id,
                    "box": [round(float(value), 4) for value in seen.box.scaled(sx, sy)],
                    "still": bool(seen.still),
                    "predicted": seen.tracker == "predicted",
                    "trail": [
                        (round(float(x * sx), 4), round(float(y * sy), 4)) for x, y in latest.trails.get(seen.id, ())
                    ],
                }
                for seen in state.objects
            ],
            "events": list(self.events.copy()),
        }

    def _picture(self, frame: Frame | None) -> str | None:
        encoded_frame, url = self._encoded
        if frame is not None and frame is not encoded_frame:
            picture = frame.picture
            image = picture.bgr(even_size(picture, PICTURE_SIDE))
            url = _data_url(image, "jpeg", cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY)
            self._encoded = frame, url
        return url


def _data_url(image: Array, kind: str, *options: int) -> str:
    data = cv2.imencode(f".{kind}", image, options)[1].tobytes()
    return f"data:image/{kind};base64,{base64.b64encode(data).decode()}"
