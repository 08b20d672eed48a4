"""Lines: who crosses them, which way, and the running totals."""

import math

from edgetrack.events import Event, LineTotals, Moment
from edgetrack.geometry import Point, Size
from edgetrack.scene.places.visitor import Departure, Visitor, fits
from edgetrack.settings.shapes import Shape

# Someone who walks up to a line is over it at this share of the margin. One who lingers on it needs the whole.
APPROACH_MARGIN = 0.5


class Tripwire:
    """A line in the pixels of one size of picture."""

    def __init__(self, name: str, shape: Shape, size: Size) -> None:
        self.name, self.shape = name, shape
        (self._x, self._y), (x, y) = ((x * size[0], y * size[1]) for x, y in shape.points)
        self._length = math.hypot(x - self._x, y - self._y) or 1.0
        self._dx, self._dy = (x - self._x) / self._length, (y - self._y) / self._length

    def offset(self, point: Point) -> float:
        """The distance from the endless line through both ends, positive on the `in` side."""
        return self._dy * (point[0] - self._x) - self._dx * (point[1] - self._y)

    def is_between_ends(self, start: Point, end: Point) -> bool:
        """Whether a step from one side to the other goes through the line, not round it."""
        before, after = self.offset(start), self.offset(end)
        share = before / (before - after)
        x, y = (a + share * (b - a) for a, b in zip(start, end, strict=True))
        return 0 <= self._dx * (x - self._x) + self._dy * (y - self._y) <= self._length


class LineWatch:
    """A crossing counts once the anchor is well over, or is lost on the far side."""

    def __init__(self, gate: Tripwire, visitor: Visitor) -> None:
        self.gate, self.due = gate, 0.0
        self._came_from_in = self._is_in = gate.offset(visitor.points[gate.shape.anchor]) > 0
        self._went_through = self._was_clear = False
        self._largest = visitor.box
        self._departure = Departure()

    def look(self, visitor: Visitor, moment: Moment) -> Event | None:
        gate, anchor = self.gate, self.gate.shape.anchor
        offset = gate.offset(visitor.points[anchor])
        if (offset > 0) != self._is_in:
            self._is_in = offset > 0
            through = gate.is_between_ends(visitor.previous[anchor], visitor.points[anchor])
            if not through and not self._went_through:
                self._came_from_in = self._is_in  # round the end
            self._went_through = through and self._is_in != self._came_from_in
            self._largest = visitor.box
            self._departure.reset()
        if self._is_in == self._came_from_in:
            self._was_clear = self._was_clear or abs(offset) > visitor.margin(moment)
            self.due = visitor.travelled + abs(offset) if self._was_clear else 0.0
            return None
        self.due = 0.0
        # Its largest size past the line decides, since a box shrinks as the object goes out of sight.
        self._largest = max(self._largest, visitor.box, key=lambda box: box.area)
        margin = visitor.margin(moment) * (APPROACH_MARGIN if self._was_clear else 1)
        if self._departure.is_complete(abs(offset), margin, moment.t):
            return self.end(visitor, moment)
        return None

    def end(self, visitor: Visitor, moment: Moment) -> Event | None:
        counts = self._went_through and fits(self.gate.shape, self._largest, moment.width, moment.height)
        self._came_from_in, self._went_through, self._was_clear = self._is_in, False, False
        if not counts:
            return None
        return visitor.event("cross", moment, line=self.gate.name, direction="in" if self._is_in else "out")


def counted(totals: LineTotals, direction: str) -> LineTotals:
    """Whoever leaves an inside count of 0 was there before counting began, so it stays 0."""
    entered, exited, inside = totals
    if direction == "in":
        return LineTotals(entered + 1, exited, inside + 1)
    return LineTotals(entered, exited + 1, max(inside - 1, 0))
