"""A box that can turn."""

import math
from typing import NamedTuple

from edgetrack.geometry import Box
from edgetrack.picture import Array, Picture


class Pose(NamedTuple):
    """A centre, the sides along the target's own axes, and how far those have turned, in radians clockwise."""

    x: float
    y: float
    w: float
    h: float
    angle: float = 0.0

    @property
    def box(self) -> Box:
        """The upright box round the ellipse with these axes. Few targets fill their corners."""
        x, y, w, h, angle = self
        cos, sin = math.cos(angle), math.sin(angle)
        return Box.around(x, y, math.hypot(w * cos, h * sin), math.hypot(w * sin, h * cos))

    def placed_at(self, box: Box) -> "Pose":
        """The same shape and angle, with the centre and the area of `box`."""
        zoom = math.sqrt(box.area / self.box.area)
        return Pose(*box.centre, self.w * zoom, self.h * zoom, self.angle)

    def moved(self, across: float, down: float) -> "Pose":
        """By pixels along its own axes."""
        x, y, w, h, angle = self
        cos, sin = math.cos(angle), math.sin(angle)
        return Pose(x + cos * across - sin * down, y + sin * across + cos * down, w, h, angle)

    def resized(self, w: float, h: float) -> "Pose":
        return Pose(self.x, self.y, w, h, self.angle)

    def patch(self, picture: Picture, side: int) -> Array:
        """What it covers, upright and square, in Y, Cr, Cb."""
        return picture.colour(Box.around(self.x, self.y, self.w, self.h), (side, side), self.angle)
