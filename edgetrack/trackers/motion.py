"""What moves against the background. It keeps a filter from staying behind on a background that it has learned."""

import math
from functools import lru_cache

import cv2
import numpy as np

from edgetrack.geometry import Size
from edgetrack.picture import Array
from edgetrack.trackers.colours import box_mask
from edgetrack.trackers.pose import Pose
from edgetrack.trackers.spectra import find_peak, fourier

NOISE = 5.0  # grey levels; a difference counts half at this, plus a multiple of the window's mean one
MEAN_MULTIPLE = 2.0
TAPER = 0.3  # the power of the Hann window
DETAIL_PX = (5, 5)  # the background's shift is measured on what is finer than this
OUTLINE_PX = 2


class Motion:
    """Compares square float32 grey patches of one size, each of its own window."""

    def __init__(self, grey: Array, window: Pose) -> None:
        self._fourier = fourier(len(grey))
        self.remember(grey, window)

    def remember(self, grey: Array, window: Pose) -> None:
        self._grey, self._window = grey, window

    def against_background(self, grey: Array, window: Pose, target: Size) -> Array:
        """0 to 1 for each pixel: how much it has changed, once the shift of all but the central `target` is undone."""
        side = len(grey)
        to_last = self._to_last(window, side)
        weights = _surround(side, *target)
        now, last = (
            self._fourier.forward((patch - cv2.blur(patch, DETAIL_PX)) * weights)
            for patch in (grey, self._last_through(to_last, grey))
        )
        shift = find_peak(self._fourier.response(now * last.conj()))
        to_last[:, 2] -= to_last[:, :2].dot((shift.dx * side, shift.dy * side))
        change = cv2.absdiff(grey, self._last_through(to_last, grey))
        return change / (change + (NOISE + MEAN_MULTIPLE * cv2.mean(change)[0]))

    def _last_through(self, to_last: Array, grey: Array) -> Array:
        """The last patch, warped. Where it does not reach, nothing has changed."""
        flags = cv2.WARP_INVERSE_MAP | cv2.INTER_LINEAR
        return cv2.warpAffine(self._grey, to_last, grey.shape, grey.copy(), flags, cv2.BORDER_TRANSPARENT)

    def _to_last(self, window: Pose, side: int) -> Array:
        """The affine map from the pixels of `window` to those of the last one."""
        last, middle = self._window, (side - 1) / 2
        cos, sin = math.cos(window.angle - last.angle), math.sin(window.angle - last.angle)
        a, b = cos * window.w / last.w, -sin * window.h / last.w
        c, d = sin * window.w / last.h, cos * window.h / last.h
        offset = Pose(0, 0, 0, 0, -last.angle).moved(window.x - last.x, window.y - last.y)
        x, y = offset.x * side / last.w + middle * (1 - a - b), offset.y * side / last.h + middle * (1 - c - d)
        return np.array(((a, b, x), (c, d, y)))


@lru_cache(maxsize=8)
def _surround(side: int, w: int, h: int) -> Array:
    return fourier(side).hann ** TAPER * (1 - box_mask(side, w + OUTLINE_PX, h + OUTLINE_PX))
