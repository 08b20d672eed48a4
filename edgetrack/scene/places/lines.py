"""Lines: who crosses them, which way, and the running totals."""

import math

from edgetrack.events import Direction, LineTotals, LossReason, Moment, ObjectEvent
from edgetrack.geometry import Point, Size
from edgetrack.scene.places.backlog import Backlog
from edgetrack.scene.places.visitor import Anchors, Departure, Visitor
from edgetrack.settings.detection import Detection, has_label
from edgetrack.settings.shapes import Line

# Someone who walks up to a line is over it at this share of the margin. One who lingers on it needs the whole.
APPROACH_MARGIN = 0.5


class Tripwire:
    """A line in the pixels of one size of picture."""

    def __init__(self, name: str, shape: Line, size: Size, detection: Detection) -> None:
        self.name, self.shape, self.labels = name, shape, shape.labels or detection.labels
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
        self._went_through = self._was_clear = self._changed_side = False
        self._departure = Departure()
        self._backlog: Backlog[Direction] = Backlog()

    def start_from(self, outside: Anchors, visitor: Visitor) -> None:
        """The visitor came from there, and may have passed the line before it was first seen."""
        gate = self.gate
        start, first = outside[gate.shape.anchor], visitor.first[gate.shape.anchor]
        passed = (gate.offset(start) > 0) != (gate.offset(first) > 0) and gate.is_between_ends(start, first)
        if passed and not self._changed_side:
            self._came_from_in, self._went_through, self._was_clear, self.due = not self._is_in, True, True, 0.0

    def look(self, visitor: Visitor, moment: Moment) -> list[ObjectEvent]:
        offset = self._follow(visitor)
        self.due = 0.0
        if self._is_in != self._came_from_in:
            margin = visitor.margin(moment) * (APPROACH_MARGIN if self._was_clear else 1)
            if self._departure.is_complete(abs(offset), margin, moment.t):
                self._complete(visitor)
        else:
            self._was_clear = self._was_clear or abs(offset) > visitor.margin(moment)
            if self._was_clear and not self._backlog.unsized:
                self.due = visitor.travelled + abs(offset)
        return self._release(visitor, moment)

    def end(self, visitor: Visitor, moment: Moment, reason: LossReason) -> list[ObjectEvent]:
        self._follow(visitor)
        self._complete(visitor)
        self.due = 0.0
        return self._release(visitor, moment)

    def _follow(self, visitor: Visitor) -> float:
        """Take in the visitor's last step, and return its offset from the line."""
        gate, anchor = self.gate, self.gate.shape.anchor
        offset = gate.offset(visitor.points[anchor])
        if (offset > 0) != self._is_in:
            self._is_in, self._changed_side = offset > 0, True
            through = gate.is_between_ends(visitor.previous[anchor], visitor.points[anchor])
            if not through and not self._went_through:
                self._came_from_in = self._is_in  # round the end
            self._went_through = through and self._is_in != self._came_from_in
            self._departure.reset()
        return offset

    def _complete(self, visitor: Visitor) -> None:
        if self._went_through and not visitor.seen.parked:
            self._backlog.unsized.append("in" if self._is_in else "out")
        self._came_from_in, self._went_through, self._was_clear = self._is_in, False, False

    def _release(self, visitor: Visitor, moment: Moment) -> list[ObjectEvent]:
        gate, seen = self.gate, visitor.seen
        crossings = self._backlog.release(
            fits=visitor.extent.fits(gate.shape), has_label=has_label(gate.labels, seen.label)
        )
        return [moment.object_event("cross", seen, line=gate.name, direction=way) for way in crossings]


def counted(totals: LineTotals, direction: Direction) -> LineTotals:
    """Whoever leaves an inside count of 0 was there before counting began, so it stays 0."""
    entered, exited, inside = totals
    if direction == "in":
        return LineTotals(entered + 1, exited, inside + 1)
    return LineTotals(entered, exited + 1, max(inside - 1, 0))
