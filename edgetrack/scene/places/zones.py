"""Polygons: who is in a zone, and where a mask stops new tracks."""

import math

import cv2
import numpy as np

from edgetrack.events import LossReason, Moment, ObjectEvent, TrackedObject
from edgetrack.geometry import Box, Point, Size
from edgetrack.scene.places.backlog import Backlog
from edgetrack.scene.places.visitor import Departure, Visitor, anchor_points, edge_margin
from edgetrack.settings.detection import Detection, has_label
from edgetrack.settings.shapes import Polygon, Zone
from edgetrack.sighting import Label

MASK_TOLERANCE = 0.01  # of the diagonal; a blob is a little larger than the screen or bush that was outlined
LEAP_OVERLAP = 0.5  # boxes that share less of the smaller one are a leap apart, and the way between them is searched
LEAP_SAMPLES = 16


class Area:
    """A polygon in the pixels of one size of picture."""

    def __init__(self, shape: Polygon, size: Size) -> None:
        self.shape, self._size = shape, size
        self._outline = (np.array(shape.points) * size).astype(np.float32)

    @property
    def bounds(self) -> Box:
        corner, opposite = self._outline.min(axis=0), self._outline.max(axis=0)
        return Box(*corner.tolist(), *(opposite - corner).tolist())

    def depth(self, point: Point) -> float:
        """The distance to the outline, negative outside."""
        return cv2.pointPolygonTest(self._outline, point, True)

    def masks(self, box: Box) -> bool:
        return self._covers(box, MASK_TOLERANCE * math.hypot(*self._size))

    def _covers(self, box: Box, tolerance: float) -> bool:
        shape, (width, height) = self.shape, self._size
        fits = shape.min_size <= min(box.area / (width * height), 1.0) <= shape.max_size
        return fits and self.depth(anchor_points(box, width, height)[shape.anchor]) >= -tolerance


class ZoneArea(Area):
    shape: Zone

    def __init__(self, name: str, shape: Zone, size: Size, detection: Detection) -> None:
        super().__init__(shape, size)
        self.name, self.labels = name, shape.labels or detection.labels
        self.is_for_parking = "vehicle" in self.labels and "unknown" not in self.labels

    def admits(self, seen: TrackedObject) -> bool:
        return has_label(self.labels, seen.label) and (self.is_for_parking or not seen.parked)

    def may_hold(self, box: Box, label: Label | None) -> bool:
        """Whether such an object could count here. A visit goes on within the margin outside the edge."""
        return has_label(self.labels, label) and self._covers(box, edge_margin(box, self._size))


class ZoneWatch:
    """A visit starts as the anchor passes the edge, and ends only once it is well outside.

    It gets its `enter` when the visitor is known to count, which may be later, or even after it is over.
    """

    def __init__(self, zone: ZoneArea) -> None:
        self.zone, self.due = zone, 0.0
        self._arrived_t: float | None = None
        self._inside_t = 0.0
        self._entered = self._was_counted = False
        self._departure = Departure()
        self._backlog: Backlog[tuple[float, LossReason]] = Backlog()  # visits that ended without their `enter`

    def look(self, visitor: Visitor, moment: Moment) -> list[ObjectEvent]:
        shape = self.zone.shape
        depth = self.zone.depth(visitor.points[shape.anchor])
        if self._arrived_t is None:
            if depth >= 0:
                self._arrived_t = moment.t
            elif not shape.min_dwell and self._leapt_through(visitor):
                self._backlog.unsized.append((0.0, "left"))
        if depth >= 0:
            self._inside_t = moment.t
            self._departure.reset()
        elif self._arrived_t is not None and self._departure.is_complete(-depth, visitor.margin(moment), moment.t):
            return self.end(visitor, moment, "left")
        events = self._release(visitor, moment)
        if self._arrived_t is not None:
            events += self._review(visitor, moment, self._arrived_t, is_inside=depth >= 0)
        is_settled = self._arrived_t is None or (self._entered and depth >= 0 and shape.still_timeout is None)
        self.due = visitor.travelled + abs(depth) if is_settled and not self._backlog.unsized else 0.0
        return events

    def end(self, visitor: Visitor, moment: Moment, reason: LossReason) -> list[ObjectEvent]:
        events = self.leave(visitor, moment, reason)
        if self._arrived_t is not None and not self._was_counted and not visitor.seen.parked:
            dwell = self._inside_t - self._arrived_t
            if dwell >= self.zone.shape.min_dwell:
                self._backlog.unsized.append((dwell, reason))
        self._arrived_t, self._was_counted, self.due = None, False, 0.0
        self._departure.reset()
        return events + self._release(visitor, moment)

    def leave(self, visitor: Visitor, moment: Moment, reason: LossReason) -> list[ObjectEvent]:
        """The visitor stops counting here, wherever it is."""
        if not self._entered or self._arrived_t is None:
            return []
        dwell, self._entered, self._arrived_t = moment.t - self._arrived_t, False, moment.t
        return [self._leave_event(visitor, moment, dwell, reason)]

    def _review(self, visitor: Visitor, moment: Moment, arrived_t: float, *, is_inside: bool) -> list[ObjectEvent]:
        shape, seen = self.zone.shape, visitor.seen
        timed_out = moment.t - visitor.still_since >= (shape.still_timeout or math.inf)
        if timed_out or not self.zone.admits(seen):
            events = self.leave(visitor, moment, "absorbed" if timed_out or seen.parked else "stopped")
            if timed_out or seen.parked:
                self._arrived_t = moment.t  # when it moves again, that is a new visit
            return events
        if self._entered or not is_inside or moment.t - arrived_t < shape.min_dwell or not visitor.extent.fits(shape):
            return []
        self._entered = self._was_counted = True
        return [self._enter_event(visitor, moment)]

    def _release(self, visitor: Visitor, moment: Moment) -> list[ObjectEvent]:
        fits, is_admitted = visitor.extent.fits(self.zone.shape), self.zone.admits(visitor.seen)
        return [
            event
            for dwell, reason in self._backlog.release(fits=fits, has_label=is_admitted)
            for event in (self._enter_event(visitor, moment), self._leave_event(visitor, moment, dwell, reason))
        ]

    def _leapt_through(self, visitor: Visitor) -> bool:
        """A fast object may be in a zone only between two looks, or only before it was confirmed."""
        before, box, anchor = visitor.previous_box, visitor.seen.box, self.zone.shape.anchor
        if before.shared_area(box) >= LEAP_OVERLAP * min(before.area, box.area):
            return False
        if visitor.previous is not visitor.first and self.zone.depth(visitor.previous[anchor]) >= 0:
            return False  # it was lost in the zone, and that visit has been dealt with
        way = np.linspace(visitor.previous[anchor], visitor.points[anchor], LEAP_SAMPLES).tolist()
        return any(self.zone.depth((x, y)) > 0 for x, y in way)

    def _enter_event(self, visitor: Visitor, moment: Moment) -> ObjectEvent:
        return moment.object_event("enter", visitor.seen, zone=self.zone.name, parked=visitor.seen.parked)

    def _leave_event(self, visitor: Visitor, moment: Moment, dwell: float, reason: LossReason) -> ObjectEvent:
        return moment.object_event("leave", visitor.seen, zone=self.zone.name, dwell=round(dwell, 3), reason=reason)
