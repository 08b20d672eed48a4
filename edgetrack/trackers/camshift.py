"""CamShift (Bradski 1998): climb the back-projection of the target's colours, then fit an ellipse to it."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from edgetrack.geometry import Box
from edgetrack.picture import Array, Picture
from edgetrack.trackers.base import Estimate
from edgetrack.trackers.colours import ColourModel, colour_bins
from edgetrack.trackers.confidence import SURE, Confidence

TARGET_PX = 16
MARGIN_PX = 12  # how far the climb can go each way
FIT_MARGIN_PX = 2  # how far past the box the ellipse may reach
MAX_STEPS = 10
RATE = 0.05
LEARN_EVERY = 2
SIZE_GAIN = 0.1  # the share of a measured change of size that is believed
LEAST_CONTRAST = 0.1  # in likelihood, between the box and its surroundings
SIZING_CONTRAST = 0.35  # with less, the blob's outline is the background's as much as the target's
EVEN = 0.4  # only likelihood above this counts, so colours that the surroundings share cannot swell the box
SURE_SHARE = 0.4  # of the usual contrast

_SIDE = TARGET_PX + 2 * MARGIN_PX
_START = (MARGIN_PX, MARGIN_PX, TARGET_PX, TARGET_PX)


class Moments(NamedTuple):
    """The back-projection's moments, in patch pixels from the patch's middle."""

    x: float
    y: float
    xx: float
    xy: float
    yy: float
    contrast: float


class CamShift:
    def __init__(
        self, picture: Picture, box: Box, *, estimate_scale: bool = True, least_contrast: float = LEAST_CONTRAST
    ) -> None:
        self._estimate_scale, self._least_contrast = estimate_scale, least_contrast
        self.reanchor(picture, box)

    def locate(self, picture: Picture, expected: Box) -> Estimate:
        blob = self._blob(_bins(picture, expected), MAX_STEPS)
        self._contrast = blob.contrast
        confidence = self._confidence.of(blob.contrast)
        step_x, step_y = expected.w / TARGET_PX, expected.h / TARGET_PX
        box = expected.moved((blob.x - self._first.x) * step_x, (blob.y - self._first.y) * step_y)
        if self._estimate_scale and confidence >= SURE and blob.contrast >= SIZING_CONTRAST:
            # The first blob says how much of its box this target fills.
            wider, taller = (blob.xx / self._first.xx) ** (SIZE_GAIN / 2), (blob.yy / self._first.yy) ** (SIZE_GAIN / 2)
            box = Box.around(*box.centre, box.w * wider, box.h * taller)
        angle = 0.5 * math.atan2(2 * blob.xy * step_x * step_y, blob.xx * step_x**2 - blob.yy * step_y**2)
        return Estimate(box, confidence, confidence >= SURE, "camshift", math.degrees(angle) % 180)

    def learn(self, picture: Picture, box: Box) -> None:
        self._confidence.learn(self._contrast)
        self._lessons += 1
        if self._lessons % LEARN_EVERY == 0:
            self._colours.learn(_bins(picture, box), TARGET_PX, TARGET_PX, RATE)

    def reanchor(self, picture: Picture, box: Box) -> None:
        bins = _bins(picture, box)
        self._colours = ColourModel()
        self._colours.learn(bins, TARGET_PX, TARGET_PX, 1.0)
        self._first = self._blob(bins, 0)
        self._contrast = self._first.contrast
        self._confidence = Confidence(
            max(self._contrast, self._least_contrast), max(self._contrast / 2, self._least_contrast), SURE_SHARE
        )
        self._lessons = 0

    def _blob(self, bins: Array, steps: int) -> Moments:
        likelihood = self._colours.likelihoods.take(bins)
        projection = np.maximum(likelihood - EVEN, 0)
        column, row = MARGIN_PX, MARGIN_PX
        if steps:
            _, (column, row, _, _) = cv2.meanShift(projection, _START, (cv2.TERM_CRITERIA_COUNT, steps, 0))
        inside = cv2.sumElems(likelihood[row : row + TARGET_PX, column : column + TARGET_PX])[0]
        around = (cv2.sumElems(likelihood)[0] - inside) / (_SIDE**2 - TARGET_PX**2)
        left, top = max(column - FIT_MARGIN_PX, 0), max(row - FIT_MARGIN_PX, 0)
        reach = TARGET_PX + FIT_MARGIN_PX
        moments = cv2.moments(projection[top : row + reach, left : column + reach])
        if not (mass := moments["m00"]):
            return Moments(0, 0, 1, 0, 1, 0)
        x, y = left + moments["m10"] / mass - (_SIDE - 1) / 2, top + moments["m01"] / mass - (_SIDE - 1) / 2
        xx, xy, yy = moments["mu20"] / mass + 1 / 12, moments["mu11"] / mass, moments["mu02"] / mass + 1 / 12
        return Moments(x, y, xx, xy, yy, inside / TARGET_PX**2 - around)


def _bins(picture: Picture, box: Box) -> Array:
    return colour_bins(picture.colour(box.grown(_SIDE / TARGET_PX), (_SIDE, _SIDE)))
