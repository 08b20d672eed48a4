"""An object as zones and lines see it, and the rule by which it is past one of their edges."""

import math
from collections import deque
from typing import Protocol

from edgetrack.events import LossReason, Moment, ObjectEvent, TrackedObject
from edgetrack.geometry import Box, Point, Size
from edgetrack.scene.places.border import MEMORY_S, Extent, unseen_travel

# An edge has a margin in which swaying and jitter count for nothing: half the object's shorter side,
# kept within these shares of the picture's diagonal.
MARGIN_OF_SIDE = 0.5
MARGIN_LIMITS = (0.02, 0.06)
CLEAR_SECONDS = 0.2  # beyond the margin for this long; a box that is wrong for one frame is not
LINGER_MARGIN, LINGER_SECONDS = 0.4, 10.0  # or beyond this share of it, for this long
ARRIVAL_SECONDS = 0.3  # of boxes, to tell which way a new object came
BORDER_PIXELS = 0.5

Anchors = dict[str, Point]


def anchor_points(box: Box, width: int, height: int) -> Anchors:
    """Both anchors, kept just inside the picture, where shapes that reach its border hold them."""
    x, y = box.centre
    right, bottom = width - BORDER_PIXELS, height - BORDER_PIXELS
    x = min(max(x, BORDER_PIXELS), right)
    return {
        "centre": (x, min(max(y, BORDER_PIXELS), bottom)),
        "foot": (x, min(max(box.y + box.h, BORDER_PIXELS), bottom)),
    }


def edge_margin(box: Box, size: Size) -> float:
    diagonal, (least, most) = math.hypot(*size), MARGIN_LIMITS
    return min(max(MARGIN_OF_SIDE * min(box.w, box.h), least * diagonal), most * diagonal)


class Watch(Protocol):
    """One visitor's standing with one zone or line."""

    due: float  # nothing can change until the visitor has travelled this far

    def look(self, visitor: "Visitor", moment: Moment) -> list[ObjectEvent]: ...

    def end(self, visitor: "Visitor", moment: Moment, reason: LossReason) -> list[ObjectEvent]:
        """The visitor is lost."""


class Visitor:
    def __init__(self, seen: TrackedObject, moment: Moment) -> None:
        """It starts at the object's origin, so that its way from there counts."""
        self.seen, self.seen_t = seen._replace(box=seen.origin), moment.t
        self.points = self.previous = self.first = anchor_points(seen.origin, moment.width, moment.height)
        self.previous_box = seen.origin
        self.travelled = 0.0  # pixels; no anchor has come further
        self.still_since = math.inf
        self.extent = Extent()
        self.watches: dict[tuple[str, str], Watch] = {}
        self._trail: deque[tuple[float, Box]] = deque()
        self._arrival: tuple[float, Box] | None = (moment.t, seen.box)

    def move(self, seen: TrackedObject, moment: Moment) -> None:
        if (seen.label, seen.parked) != (self.seen.label, self.seen.parked):
            self._wake()
        self.still_since = min(self.still_since, moment.t) if seen.still else math.inf
        if seen.tracker == "predicted":  # a guess crosses no line and enters no zone
            self.seen = seen._replace(box=self.seen.box)
            return
        self.previous_box, self.seen, self.seen_t = self.seen.box, seen, moment.t
        self._step_to(seen.box, moment)
        self.extent.measure(seen.box, moment)
        self._trail.append((moment.t, seen.box))
        while len(self._trail) > 2 and self._trail[0][0] < moment.t - MEMORY_S:
            self._trail.popleft()

    def came_from(self, moment: Moment, *, now: bool = False) -> Anchors | None:
        """Where it came into the picture, before it was first seen. Given once, when its speed is known or `now`."""
        if self._arrival is None or (self.seen_t - self._arrival[0] < ARRIVAL_SECONDS and not now):
            return None
        (t, box), origin, self._arrival = self._arrival, self.seen.origin, None
        if t == self.seen_t:
            return None
        # Its speed is that after it was confirmed, since nothing says when it was at its origin.
        inner = Box(*(start + later - first for start, later, first in zip(origin, self.seen.box, box, strict=True)))
        outside = origin.moved(*unseen_travel(inner, origin, self.seen_t - t, moment))
        return anchor_points(outside, moment.width, moment.height)

    def go_out(self, moment: Moment) -> None:
        """It has left the picture: take its anchors the rest of the way."""
        t, inner = self._trail[0]
        travel = unseen_travel(inner, self.seen.box, self.seen_t - t, moment) if t < self.seen_t else (0, 0)
        self.previous_box = self.seen.box
        self._step_to(self.seen.box.moved(*travel), moment)

    def margin(self, moment: Moment) -> float:
        return edge_margin(self.seen.box, (moment.width, moment.height))

    def _step_to(self, box: Box, moment: Moment) -> None:
        before, now = self.points, anchor_points(box, moment.width, moment.height)
        self.previous, self.points = before, now
        self.travelled += max(math.dist(before["foot"], now["foot"]), math.dist(before["centre"], now["centre"]))

    def _wake(self) -> None:
        for watch in self.watches.values():
            watch.due = 0.0


class Departure:
    """Decides when an anchor on the far side of an edge has really gone over."""

    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        self._clear_at = self._lingered_at = math.inf

    def is_complete(self, beyond: float, margin: float, t: float) -> bool:
        self._clear_at = min(self._clear_at, t + CLEAR_SECONDS) if beyond > margin else math.inf
        self._lingered_at = min(self._lingered_at, t + LINGER_SECONDS) if beyond > LINGER_MARGIN * margin else math.inf
        return t >= min(self._clear_at, self._lingered_at)
