"""The public face of every method: `init` and `update`, as OpenCV's trackers have them."""

import copy
import math
from collections.abc import Callable
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from edgetrack.errors import InputError
from edgetrack.geometry import Box
from edgetrack.picture import Array, Picture
from edgetrack.trackers.base import Estimate, Method
from edgetrack.trackers.pursuit import MIN_SIDE_PX, Pursuit


class Tracker:
    """Follows one target. Images are uint8 BGR or grey arrays, or `Picture`s.

    It can be pickled or copied between any two calls, and the copy carries on by itself.
    """

    def __init__(
        self, name: str, method: Callable[[Picture, Box], Method], pursuit: Callable[[Method, Picture, Box], Pursuit]
    ) -> None:
        self.name, self._new_method, self._new_pursuit = name, method, pursuit
        self._pursuit: Pursuit | None = None
        self.estimate = Estimate(Box(0, 0, 0, 0), 0.0, False, name)

    def __copy__(self) -> Self:
        """A shallow copy would share what it has learned."""
        return copy.deepcopy(self)

    @property
    def confidence(self) -> float:
        """0..1, for the last image."""
        return self.estimate.confidence

    @property
    def angle(self) -> float | None:
        """From `camshift`: degrees clockwise from the x axis to the target's long axis, 0..180."""
        return self.estimate.angle

    def init(self, image: Array | Picture, box: ArrayLike) -> None:
        """Start afresh on the part of `box` (x, y, w, h) that lies in the image."""
        picture = _as_picture(image)
        target = checked_box(box, picture.width, picture.height)
        self._pursuit = self._new_pursuit(self._new_method(picture, target), picture, target)
        self._size = picture.width, picture.height
        self.estimate = Estimate(target, 1.0, True, self.name)

    def update(self, image: Array | Picture) -> tuple[bool, Box]:
        """Whether the target is in this image, and its box: the last one, if it is not."""
        if self._pursuit is None:
            raise InputError("the tracker has no target yet: call init(image, box) before update(image)")
        picture = _as_picture(image)
        if (picture.width, picture.height) != self._size:
            raise InputError(
                f"the image is {picture.width}x{picture.height}, but the target was given in one of "
                f"{self._size[0]}x{self._size[1]}: call init(image, box) again"
            )
        found, self.estimate = self._pursuit.step(picture)
        return found, self.estimate.box


def _as_picture(image: Array | Picture) -> Picture:
    return image if isinstance(image, Picture) else Picture.from_array(image)


def checked_box(values: ArrayLike, width: int, height: int) -> Box:
    """The part of a user's box that lies in a picture of this size."""
    try:
        box = Box(*np.asarray(values, float).ravel().tolist())
    except (TypeError, ValueError):
        raise InputError(f"the box must be four numbers, x, y, w, h in pixels; it is {values!r}") from None
    shown = ",".join(f"{value:g}" for value in box)
    if not all(map(math.isfinite, box)):
        raise InputError(f"the box {shown} is not finite: give x, y, w, h in pixels")
    if min(box.w, box.h) < MIN_SIDE_PX:
        raise InputError(f"the box {shown} is too small: give x, y, w, h with each side at least {MIN_SIDE_PX} pixels")
    inside = box.clipped(width, height)
    if min(inside.w, inside.h) < MIN_SIDE_PX:
        raise InputError(
            f"the box {shown} is outside the {width}x{height} picture: "
            f"at least {MIN_SIDE_PX} pixels of each side must be inside"
        )
    return inside
