"""Polygons: who is in a zone, and where a mask stops new tracks."""

import math

import cv2
import numpy as np

from edgetrack.events import Event, Moment
from edgetrack.geometry import Box, Point, Size
from edgetrack.scene.places.visitor import Departure, Visitor, anchor_points, fits
from edgetrack.settings.shapes import Shape

MASK_TOLERANCE = 0.01  # of the diagonal; a blob is a little larger than the screen or bush that was outlined


class Area:
    """A polygon in the pixels of one size of picture."""

    def __init__(self, name: str, shape: Shape, size: Size) -> None:
        self.name, self.shape, self._size = name, shape, size
        self._outline = (np.array(shape.points) * size).astype(np.float32)

    def depth(self, point: Point) -> float:
        """The distance to the outline, negative outside."""
        return cv2.pointPolygonTest(self._outline, point, True)

    def covers(self, box: Box) -> bool:
        point = anchor_points(box, *self._size)[self.shape.anchor]
        return fits(self.shape, box, *self._size) and self.depth(point) >= -MASK_TOLERANCE * math.hypot(*self._size)


class ZoneWatch:
    """A visit starts as the anchor passes the edge, and ends only once it is well outside."""

    def __init__(self, zone: Area, entered_at: float | None = None) -> None:
        self.zone, self.entered_at, self.due = zone, entered_at, 0.0
        self._departure = Departure()

    def look(self, visitor: Visitor, moment: Moment) -> Event | None:
        shape = self.zone.shape
        depth = self.zone.depth(visitor.points[shape.anchor])
        if self.entered_at is None:
            self.due = visitor.travelled - depth
            if depth < 0 or not fits(shape, visitor.box, moment.width, moment.height):
                return None
            if shape.max_size < 1 and visitor.may_be_larger(moment):
                return None
            self.entered_at = moment.t
            return visitor.event("enter", moment, zone=self.zone.name)
        self.due = visitor.travelled + depth
        if depth >= 0:
            self._departure.reset()
        elif self._departure.is_complete(-depth, visitor.margin(moment), moment.t):
            return self.end(visitor, moment)
        return None

    def end(self, visitor: Visitor, moment: Moment) -> Event | None:
        if self.entered_at is None:
            return None
        dwell, self.entered_at, self.due = moment.t - self.entered_at, None, 0.0
        self._departure.reset()
        return visitor.event("leave", moment, zone=self.zone.name, dwell=round(dwell, 3))
