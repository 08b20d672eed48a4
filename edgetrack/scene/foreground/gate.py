"""A comparison of thumbnails, which is all that a quiet scene costs."""

from collections.abc import Iterable

import cv2

from edgetrack.geometry import Box
from edgetrack.picture import Array, Picture
from edgetrack.scene.foreground.background import Background
from edgetrack.scene.view import above, halved, region

THUMBNAIL_SCALE = 0.25  # of the view
MIN_CHANGED_PX = 2


class ChangeGate:
    """Compares pictures with the one that was last examined in full, so that slow changes add up."""

    def __init__(self, picture: Picture, background: Background) -> None:
        luma, chroma = (halved(halved(limit)) for limit in (background.faint_limit, background.chroma_limit))
        self._limits: Array = cv2.merge([luma, chroma, chroma])
        self._size = luma.shape[::-1]
        self._reference = picture.colour(None, self._size)

    def is_quiet(self, picture: Picture, ignoring: Iterable[Box]) -> bool:
        changed = above(cv2.absdiff(picture.colour(None, self._size), self._reference), self._limits)
        for box in ignoring:
            changed[region(box.scaled(THUMBNAIL_SCALE, THUMBNAIL_SCALE))] = 0
        return cv2.countNonZero(changed.reshape(len(changed), -1)) < MIN_CHANGED_PX
