"""The small copy of a picture in which the scene is watched. Its pixels are the unit of length in this package."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from edgetrack.geometry import Box, Size
from edgetrack.picture import VIDEO_BLACK, VIDEO_WHITE, Array, Picture

VIEW_AREA_PX = 256 * 192
CELL_PX = 8  # the side of the cells in which light and health are judged


class View(NamedTuple):
    """Three uint8 planes. Black is 0 whatever the video's range."""

    luma: Array
    red: Array
    blue: Array

    @classmethod
    def of(cls, picture: Picture, size: Size) -> "View":
        luma = picture.grey(None, size)
        if picture.limited_range:
            gain = 255 / (VIDEO_WHITE - VIDEO_BLACK)
            luma = cv2.addWeighted(luma, gain, luma, 0, -VIDEO_BLACK * gain)
        return cls(luma, *picture.chroma(None, size))


def view_size(width: int, height: int) -> Size:
    """The same area for every source, so that resolution changes neither the cost nor the events."""
    cells_per_px = math.sqrt(VIEW_AREA_PX / (width * height)) / CELL_PX
    return max(round(width * cells_per_px), 4) * CELL_PX, max(round(height * cells_per_px), 4) * CELL_PX


def cells(plane: Array) -> Array:
    """The mean of each cell. OpenCV halves an image much faster than it divides it by eight."""
    for _ in range(CELL_PX.bit_length() - 1):
        plane = cv2.resize(plane, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    return plane


def region(box: Box, margin: float = 0.0) -> tuple[slice, slice]:
    """The index of a box's pixels in a plane."""
    x, y, w, h = box
    return (
        slice(max(round(y - margin), 0), max(round(y + h + margin), 0)),
        slice(max(round(x - margin), 0), max(round(x + w + margin), 0)),
    )


def count(mask: Array) -> int:
    return int(np.count_nonzero(mask))
