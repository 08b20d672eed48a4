"""An object as zones and lines see it, and the rule by which it is past one of their edges."""

import math
from typing import Protocol

from edgetrack.events import Event, Moment
from edgetrack.geometry import Box, Point
from edgetrack.settings.shapes import Shape

# An edge has a margin in which swaying and jitter count for nothing: half the object's shorter side,
# kept within these shares of the picture's diagonal.
MARGIN_OF_SIDE = 0.5
MARGIN_LIMITS = (0.02, 0.06)
CLEAR_SECONDS = 0.2  # beyond the margin for this long; a box that is wrong for one frame is not
LINGER_MARGIN, LINGER_SECONDS = 0.4, 10.0  # or beyond this share of it, for this long
ARRIVAL_SECONDS = 1.5  # how long a box that the picture's border cuts may still be growing
BORDER_PIXELS = 0.5


def anchor_points(box: Box, width: int, height: int) -> dict[str, Point]:
    """Both anchors, kept just inside the picture, where shapes that reach its border hold them."""
    x, y = box.centre
    right, bottom = width - BORDER_PIXELS, height - BORDER_PIXELS
    x = min(max(x, BORDER_PIXELS), right)
    return {
        "centre": (x, min(max(y, BORDER_PIXELS), bottom)),
        "foot": (x, min(max(box.y + box.h, BORDER_PIXELS), bottom)),
    }


def fits(shape: Shape, box: Box, width: int, height: int) -> bool:
    return shape.min_size <= min(box.area / (width * height), 1.0) <= shape.max_size


class Watch(Protocol):
    """One visitor's standing with one zone or line."""

    due: float  # nothing can change until the visitor has travelled this far

    def look(self, visitor: "Visitor", moment: Moment) -> Event | None: ...

    def end(self, visitor: "Visitor", moment: Moment) -> Event | None:
        """The visitor is lost."""


class Visitor:
    def __init__(self, object_id: int, box: Box, moment: Moment) -> None:
        self.id, self.box = object_id, box
        self.arrived = self.seen = moment.t
        self.points = self.previous = anchor_points(box, moment.width, moment.height)
        self.travelled = 0.0  # pixels; no anchor has come further
        self.watches: dict[tuple[str, str], Watch] = {}

    def move(self, box: Box, moment: Moment) -> None:
        before, now = self.points, anchor_points(box, moment.width, moment.height)
        self.box, self.seen, self.previous, self.points = box, moment.t, before, now
        self.travelled += max(math.dist(before["foot"], now["foot"]), math.dist(before["centre"], now["centre"]))

    def margin(self, moment: Moment) -> float:
        diagonal, (least, most) = math.hypot(moment.width, moment.height), MARGIN_LIMITS
        return min(max(MARGIN_OF_SIDE * min(self.box.w, self.box.h), least * diagonal), most * diagonal)

    def may_be_larger(self, moment: Moment) -> bool:
        """The nose of a car that is driving into the picture has the size of a person."""
        x, y, w, h = self.box
        cut = min(x, y, moment.width - x - w, moment.height - y - h) < 1
        return cut and moment.t - self.arrived < ARRIVAL_SECONDS

    def event(self, kind: str, moment: Moment, **fields: object) -> Event:
        return moment.object_event(kind, self.id, self.box, **fields)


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
