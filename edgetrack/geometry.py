"""Boxes and the arithmetic on them."""

from typing import NamedTuple

Point = tuple[float, float]
Size = tuple[int, int]  # width, height


class Box(NamedTuple):
    """A rectangle from its top left corner. Pixel i covers i..i+1."""

    x: float
    y: float
    w: float
    h: float

    @classmethod
    def around(cls, cx: float, cy: float, w: float, h: float) -> "Box":
        return cls(cx - w / 2, cy - h / 2, w, h)

    @property
    def centre(self) -> Point:
        return self.x + self.w / 2, self.y + self.h / 2

    @property
    def area(self) -> float:
        return self.w * self.h

    def moved(self, dx: float, dy: float) -> "Box":
        return Box(self.x + dx, self.y + dy, self.w, self.h)

    def grown(self, factor: float) -> "Box":
        """The same centre with each side multiplied by `factor`."""
        return Box.around(*self.centre, self.w * factor, self.h * factor)

    def scaled(self, sx: float, sy: float) -> "Box":
        """The same box in a picture resized by these factors."""
        return Box(self.x * sx, self.y * sy, self.w * sx, self.h * sy)

    def clipped(self, width: float, height: float) -> "Box":
        """The part inside a picture; it has no area if there is none."""
        x, y, w, h = self
        left, top = min(max(x, 0), width), min(max(y, 0), height)
        return Box(left, top, max(min(x + w, width) - left, 0), max(min(y + h, height) - top, 0))

    def joined(self, other: "Box") -> "Box":
        """The smallest box that holds both."""
        left, top = min(self.x, other.x), min(self.y, other.y)
        right, bottom = max(self.x + self.w, other.x + other.w), max(self.y + self.h, other.y + other.h)
        return Box(left, top, right - left, bottom - top)

    def gaps(self, other: "Box") -> Point:
        """The space between two boxes across and down; negative where they overlap."""
        ax, ay, aw, ah = self
        bx, by, bw, bh = other
        return max(ax - bx - bw, bx - ax - aw), max(ay - by - bh, by - ay - ah)

    def shared_area(self, other: "Box") -> float:
        ax, ay, aw, ah = self
        bx, by, bw, bh = other
        if ax >= bx + bw or bx >= ax + aw or ay >= by + bh or by >= ay + ah:
            return 0.0
        return (min(ax + aw, bx + bw) - max(ax, bx)) * (min(ay + ah, by + bh) - max(ay, by))

    def overlap(self, other: "Box") -> float:
        """Intersection over union, 0..1."""
        shared = self.shared_area(other)
        return shared / (self.area + other.area - shared) if shared else 0.0
