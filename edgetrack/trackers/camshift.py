"""CamShift (Bradski 1998): climb the back-projection of the target's colours."""

import cv2
import numpy as np

from edgetrack.geometry import Box
from edgetrack.picture import Array, Picture
from edgetrack.trackers.base import Sighting

SIDE = 32
INNER = (SIDE // 4, SIDE // 4, SIDE // 2, SIDE // 2)
_INSIDE = (slice(SIDE // 4, 3 * SIDE // 4),) * 2
_BINS = np.array([[1, 0, 0], [0, 8, 0], [0, 0, 256]])


class CamShift:
    def __init__(self, picture: Picture, box: Box) -> None:
        self.reanchor(picture, box)

    def locate(self, picture: Picture, expected: Box) -> Sighting:
        likelihood = self._likelihood.take(self._bins(picture, expected))
        _, (x, y, w, h) = cv2.meanShift(likelihood, INNER, (cv2.TERM_CRITERIA_COUNT, 10, 0))
        confidence = min(float(likelihood[y : y + h, x : x + w].mean()) / self._usual, 1)
        box = expected.moved((x - INNER[0]) * expected.w / w, (y - INNER[1]) * expected.h / h)
        return Sighting(box, confidence, confidence > 0.7, "camshift")

    def learn(self, picture: Picture, box: Box, rate: float = 0.1) -> None:
        bins = self._bins(picture, box)
        counts = np.array([np.bincount(part.ravel(), minlength=8192) for part in (bins[_INSIDE], bins)], np.float32)
        self._counts: Array = (1 - rate) * self._counts + rate * counts
        self._likelihood = self._counts[0] / (self._counts[1] + 0.5)
        self._usual = float(self._likelihood.take(bins[_INSIDE]).mean())

    def reanchor(self, picture: Picture, box: Box) -> None:
        self._counts = np.zeros(1, np.float32)
        self.learn(picture, box, 1.0)

    def _bins(self, picture: Picture, box: Box) -> Array:
        return (picture.colour(box.grown(2), (SIDE, SIDE)) >> np.array([5, 3, 3], np.uint8)) @ _BINS.diagonal()
