"""The small copy of a picture in which the scene is watched. Its pixels are the unit of length in this package."""

import math
from collections.abc import Iterable
from typing import NamedTuple

import cv2
import numpy as np

from edgetrack.geometry import Box, Point, Size
from edgetrack.picture import NEUTRAL_CHROMA, VIDEO_BLACK, VIDEO_WHITE, Array, Picture

VIEW_AREA_PX = 256 * 192
CELL_PX = 8  # the side of the cells in which light is judged
MIN_SIDE_CELLS, MAX_SIDE_CELLS = 8, 96  # a picture of more extreme shape is stretched
TILES = (4, 4)
BORDER_PX = 1.5  # a box this close to the edge is cut off by it
LOG_OFFSET = 12.0  # grey levels; keeps the noise of black pixels in bounds
LOG_STEPS = 80.0  # steps of the log table for a factor of e

_LOG_TABLE = np.round(LOG_STEPS * np.log1p(np.arange(256) / LOG_OFFSET)).astype(np.uint8)
_NEIGHBOURS = np.ones((3, 3), np.uint8)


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

    @classmethod
    def of_centred(cls, planes: Array) -> "View":
        luma = cv2.convertScaleAbs(cv2.max(planes[0], 0))
        return cls(luma, *(cv2.convertScaleAbs(plane, beta=NEUTRAL_CHROMA) for plane in planes[1:]))

    def centred(self) -> Array:
        """One float array, with neutral chroma at 0."""
        planes = np.array(self, np.float32)
        planes[1:] -= NEUTRAL_CHROMA
        return planes


class Framing(NamedTuple):
    """How the view lies on the picture."""

    size: Size
    scale: Point  # picture pixels for each view pixel
    shift: Point = (0.0, 0.0)  # how far shake has moved the scene

    @classmethod
    def of(cls, picture: Picture) -> "Framing":
        """The same area for every source, so that resolution changes neither the cost nor the events."""
        cells_per_px = math.sqrt(VIEW_AREA_PX / (picture.width * picture.height)) / CELL_PX
        columns, rows = (
            min(max(round(side * cells_per_px), MIN_SIDE_CELLS), MAX_SIDE_CELLS) * CELL_PX
            for side in (picture.width, picture.height)
        )
        return cls((columns, rows), (picture.width / columns, picture.height / rows))

    @property
    def picture_size(self) -> Point:
        return self.size[0] * self.scale[0], self.size[1] * self.scale[1]

    def to_picture(self, box: Box) -> Box:
        (sx, sy), (dx, dy) = self.scale, self.shift
        return Box((box.x + dx) * sx, (box.y + dy) * sy, box.w * sx, box.h * sy)

    def to_view(self, box: Box) -> Box:
        (sx, sy), (dx, dy) = self.scale, self.shift
        return Box(box.x / sx - dx, box.y / sy - dy, box.w / sx, box.h / sy)

    def share(self, box: Box) -> float:
        return box.area / (self.size[0] * self.size[1])

    def visible_share(self, box: Box) -> float:
        return box.clipped(*self.size).area / box.area

    def cuts(self, box: Box, axis: int) -> bool:
        """Whether the picture's edge cuts the box off across (0) or down (1)."""
        return box[axis] < BORDER_PX or box[axis] + box[axis + 2] > self.size[axis] - BORDER_PX

    def touches(self, box: Box) -> bool:
        return self.cuts(box, 0) or self.cuts(box, 1)


def halved(plane: Array) -> Array:
    return cv2.resize(plane, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)


def cells(plane: Array) -> Array:
    """The mean of each cell. OpenCV halves an image three times much faster than it divides it by eight."""
    return halved(halved(halved(plane)))


def tiles(plane: Array) -> Array:
    """The mean of each of the few large parts of the picture that vote on what the camera did."""
    return cv2.resize(plane, TILES, interpolation=cv2.INTER_AREA)


def log_luma(luma: Array) -> Array:
    """On this scale a change of light adds the same everywhere, and leaves edges as they were."""
    return cv2.LUT(luma, _LOG_TABLE)


def softened(plane: Array) -> Array:
    return cv2.blur(plane, (3, 3))


def edges(plane: Array) -> Array:
    return cv2.morphologyEx(plane, cv2.MORPH_GRADIENT, _NEIGHBOURS)


def detail(plane: Array, side: int) -> Array:
    """What is left of a plane without its local mean."""
    return cv2.subtract(plane, cv2.boxFilter(plane, cv2.CV_32F, (side, side)), dtype=cv2.CV_32F)


def above(plane: Array, limit: Array | float) -> Array:
    return cv2.compare(plane, limit, cv2.CMP_GT)  # type: ignore[arg-type]


def region(box: Box, margin: float = 0.0) -> tuple[slice, slice]:
    """The index of a box's pixels in a plane."""
    x, y, w, h = box
    return (
        slice(max(round(y - margin), 0), max(round(y + h + margin), 0)),
        slice(max(round(x - margin), 0), max(round(x + w + margin), 0)),
    )


def paint(size: Size, boxes: Iterable[Box], margin: float = 0.0) -> Array:
    """A mask of these boxes."""
    mask = np.zeros(size[::-1], np.uint8)
    for box in boxes:
        mask[region(box, margin)] = 255
    return mask


def middle(values: Array) -> float:
    """The median of a row of values. numpy's own is slower, and loads a megabyte of code."""
    return float(np.partition(values, len(values) // 2)[len(values) // 2])


def count(mask: Array) -> int:
    return int(np.count_nonzero(mask))
