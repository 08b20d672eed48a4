"""Mean-shift (Comaniciu, Ramesh and Meer 2000): climb the similarity of kernel-weighted colour histograms."""

import numpy as np

from edgetrack.geometry import Box
from edgetrack.picture import Array, Picture
from edgetrack.trackers.base import Estimate
from edgetrack.trackers.colours import BINS, ColourModel, colour_bins, histogram
from edgetrack.trackers.confidence import SURE, Confidence
from edgetrack.trackers.spectra import blend

TARGET_PX = 20
MARGIN_PX = 14  # how far the climb can go each way
MAX_STEPS = 8
OVERSHOOT = 2.0  # a plain step covers only part of the way, and would stall on whole pixels
RATE = 0.02
LEARN_EVERY = 3
SURROUND_RATE = 0.1
SURE_SHARE = 0.7  # of the usual similarity

_SIDE = TARGET_PX + 2 * MARGIN_PX
_Y, _X = (np.mgrid[:TARGET_PX, :TARGET_PX].reshape(2, -1) - (TARGET_PX - 1) / 2).astype(np.float32)
_EPANECHNIKOV = np.maximum(1 - (_X**2 + _Y**2) / (TARGET_PX / 2) ** 2, 0)
KERNEL = _EPANECHNIKOV / _EPANECHNIKOV.sum()
# The kernel's slope is the same all over its ellipse, so a step is a plain weighted mean there.
_MOMENTS = np.array([_X, _Y, np.ones_like(_X)]) * (KERNEL > 0)


def bhattacharyya(p: Array, q: Array) -> float:
    return float(np.sqrt(p * q).sum())


class MeanShift:
    """The box keeps its size: a histogram looks the same from any part of a target, and cannot measure that."""

    def __init__(self, picture: Picture, box: Box) -> None:
        self.reanchor(picture, box)

    def locate(self, picture: Picture, expected: Box) -> Estimate:
        bins = _bins(picture, expected)
        column = row = MARGIN_PX
        visited: dict[tuple[int, int], tuple[float, float, float]] = {}
        while (column, row) not in visited and len(visited) < MAX_STEPS:
            similarity, dx, dy = self._step(_target_at(bins, column, row))
            visited[column, row] = similarity, column + dx, row + dy
            column = min(max(round(column + OVERSHOOT * dx), 0), 2 * MARGIN_PX)
            row = min(max(round(row + OVERSHOOT * dy), 0), 2 * MARGIN_PX)
        similarity, x, y = max(visited.values())
        box = expected.moved((x - MARGIN_PX) * expected.w / TARGET_PX, (y - MARGIN_PX) * expected.h / TARGET_PX)
        self._similarity = similarity = min(similarity, 1.0)
        return Estimate(box, similarity, self._confidence.of(similarity) >= SURE, "meanshift")

    def learn(self, picture: Picture, box: Box) -> None:
        self._confidence.learn(self._similarity)
        self._lessons += 1
        if self._lessons % LEARN_EVERY == 0:
            self._blend(picture, box, RATE)

    def reanchor(self, picture: Picture, box: Box) -> None:
        self._colours = ColourModel()
        self._histogram: Array = np.zeros(BINS, np.float32)
        self._lessons = 0
        self._blend(picture, box, 1.0)
        self._similarity = bhattacharyya(self._histogram, self._model)
        self._confidence = Confidence(0.9 * self._similarity, 0.7 * self._similarity, SURE_SHARE)

    def _step(self, bins: Array) -> tuple[float, float, float]:
        """The Bhattacharyya similarity of a candidate, and the shift that raises it."""
        weights = np.sqrt(self._model.take(bins) / (histogram(bins, KERNEL).take(bins) + 1e-6)) * (KERNEL > 0)
        x, y, total = (_MOMENTS @ weights).tolist()
        return float(KERNEL @ weights), x / (total + 1e-9), y / (total + 1e-9)

    def _blend(self, picture: Picture, box: Box, rate: float) -> None:
        bins = _bins(picture, box)
        self._colours.learn(bins, TARGET_PX, TARGET_PX, max(rate, SURROUND_RATE))
        self._histogram = blend(self._histogram, histogram(_target_at(bins, MARGIN_PX, MARGIN_PX), KERNEL), rate)
        # Colours that the surroundings share count for less.
        model = self._histogram * (self._colours.likelihoods + 1e-3)
        self._model = model / model.sum()


def _bins(picture: Picture, box: Box) -> Array:
    return colour_bins(picture.colour(box.grown(_SIDE / TARGET_PX), (_SIDE, _SIDE)))


def _target_at(bins: Array, column: int, row: int) -> Array:
    return bins[row : row + TARGET_PX, column : column + TARGET_PX].ravel()
