"""From events to visits. A visit lasts from an object's `found` to its `lost`."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from edgetrack.events import Event

MAX_PATH_POINTS = 64
PATH_STEP = 0.02  # of the picture; it doubles whenever the path is full
MAX_CROSSINGS = 1000  # of one visit


class Crossing(NamedTuple):
    line: str
    direction: str
    after: float  # seconds into the visit


@dataclass(slots=True)
class Visit:
    """Places are in 0..1 of the picture."""

    id: int
    t: float  # seconds of video at its start
    time: str | None = None  # when it started; a recording has no time of day
    run: str | None = None
    duration: float = 0.0
    label: str | None = None
    detail: str | None = None
    zones: list[str] = field(default_factory=list)
    crossings: list[Crossing] = field(default_factory=list)
    path: list[tuple[float, float]] = field(default_factory=list)  # of the box's centre
    bounds: tuple[float, float, float, float] = (1.0, 1.0, 0.0, 0.0)  # left, top, right and bottom of all its boxes
    reason: str | None = None  # None until it has ended


class VisitBuilder:
    def __init__(self) -> None:
        self.open: dict[int, Visit] = {}  # by id
        self._path_steps: dict[int, float] = {}
        self._size = (1, 1)

    def add(self, events: Iterable[Event]) -> list[Visit]:
        """Takes every event, `camera` too, in order. Returns the visits that they end."""
        ended = []
        for event in events:
            if event["type"] == "camera":
                self._size = max(event["width"], 1), max(event["height"], 1)
            elif event["type"] == "found":
                self.open[event["id"]] = Visit(event["id"], event["t"], event.get("time"), event.get("run"))
                self._path_steps[event["id"]] = PATH_STEP
            if visit := self.open.get(event.get("id", -1)):
                self._extend(visit, event)
                if visit.reason:
                    ended.append(self.open.pop(visit.id))
                    del self._path_steps[visit.id]
        return ended

    def _extend(self, visit: Visit, event: Event) -> None:
        visit.duration = round(event["t"] - visit.t, 3)
        visit.label = event.get("label") or visit.label
        match event["type"]:
            case "identified":
                visit.detail = event["detail"]
            case "enter" if event["zone"] not in visit.zones:
                visit.zones.append(event["zone"])
            case "cross" if len(visit.crossings) < MAX_CROSSINGS:
                visit.crossings.append(Crossing(event["line"], event["direction"], visit.duration))
            case "lost":
                visit.reason = event["reason"]
        self._trace(visit, event)

    def _trace(self, visit: Visit, event: Event) -> None:
        x, y = point = event["cx"], event["cy"]
        half_width, half_height = event["w"] / self._size[0] / 2, event["h"] / self._size[1] / 2
        left, top, right, bottom = visit.bounds
        if x - half_width < left or y - half_height < top or x + half_width > right or y + half_height > bottom:
            visit.bounds = (
                _share(min(left, x - half_width)),
                _share(min(top, y - half_height)),
                _share(max(right, x + half_width)),
                _share(max(bottom, y + half_height)),
            )
        step = math.dist(point, visit.path[-1]) if visit.path else math.inf
        if step >= self._path_steps[visit.id] or (step and visit.reason):
            if len(visit.path) == MAX_PATH_POINTS:
                del visit.path[1::2]
                self._path_steps[visit.id] *= 2
            visit.path.append(point)


def _share(value: float) -> float:
    return round(min(max(value, 0.0), 1.0), 4)
