"""The public face of every method: `init` and `update`, as OpenCV's trackers have them."""

import math
from collections.abc import Callable, Iterable

from edgetrack.errors import InputError
from edgetrack.geometry import Box
from edgetrack.picture import Array, Picture
from edgetrack.trackers.base import Method, Sighting

MIN_SIDE_PX = 4


class Tracker:
    """Follows one target. It lets its method learn only from frames where the method is sure."""

    def __init__(self, name: str, build: Callable[[Picture, Box], Method]) -> None:
        self.name, self._build = name, build
        self._method: Method | None = None
        self.sighting = Sighting(Box(0, 0, 0, 0), 0.0, False, name)

    @property
    def confidence(self) -> float:
        return self.sighting.confidence

    def init(self, image: Array | Picture, box: Iterable[float]) -> None:
        picture = _as_picture(image)
        target = _checked_box(box, picture)
        self._method = self._build(picture, target)
        self.sighting = Sighting(target, 1.0, True, self.name)

    def update(self, image: Array | Picture) -> tuple[bool, Box]:
        if self._method is None:
            raise InputError("the tracker has no target yet: call init(image, box) before update(image)")
        picture = _as_picture(image)
        self.sighting = self._method.locate(picture, self.sighting.box)
        if self.sighting.sure:
            self._method.learn(picture, self.sighting.box)
        return self.sighting.sure, self.sighting.box


def _as_picture(image: Array | Picture) -> Picture:
    return image if isinstance(image, Picture) else Picture.from_array(image)


def _checked_box(values: Iterable[float], picture: Picture) -> Box:
    try:
        box = Box(*map(float, values))
    except (TypeError, ValueError):
        raise InputError(f"the box must be four numbers, x, y, w, h in pixels; it is {values!r}") from None
    shown = ",".join(f"{value:g}" for value in box)
    if not all(map(math.isfinite, box)):
        raise InputError(f"the box {shown} is not finite: give x, y, w, h in pixels")
    if min(box.w, box.h) < MIN_SIDE_PX:
        raise InputError(f"the box {shown} is too small: give x, y, w, h with each side at least {MIN_SIDE_PX} pixels")
    inside = box.clipped(picture.width, picture.height)
    if min(inside.w, inside.h) < MIN_SIDE_PX:
        raise InputError(
            f"the box {shown} is outside the {picture.width}x{picture.height} picture: "
            f"at least {MIN_SIDE_PX} pixels of each side must be inside"
        )
    return inside
