"""Telling a target from its surroundings by colour alone, which holds however the target bends."""

from functools import lru_cache
from typing import NamedTuple

import cv2
import numpy as np

from edgetrack.geometry import Size
from edgetrack.picture import Array
from edgetrack.trackers.colours import box_mask, colour_bins, histogram
from edgetrack.trackers.features import centred, gradient_histograms
from edgetrack.trackers.spectra import blend

PIXELS_PER_CELL = 2  # of the map of likelihoods, along a side
SURROUND_WEIGHT = 3.3  # a colour must be this much commoner in the target to be as likely its as not
# Of Y, Cr and Cb as features. They are low, since the likelihood already says most of what colour can.
_COLOUR_WEIGHTS = np.array([0.25, 2.9, 2.9], np.float32)[:, None, None] / 255


class Features(NamedTuple):
    channels: Array  # edges, colour and likelihood for each cell, each less its mean
    likelihood: Array  # with PIXELS_PER_CELL, as is the next
    grey: Array


class Silhouette:
    """The likelihood that each colour is the target's. Patches are square, in Y, Cr, Cb, and centred on it."""

    def __init__(self, patch: Array, size: Size) -> None:
        """`size` is the target's, in the patch's pixels."""
        self._target, self._surround = _histograms(colour_bins(patch), size)
        self.learn(patch, size, 0.0)

    def learn(self, patch: Array, size: Size, rate: float) -> Array:
        """Returns the patch's likelihoods."""
        bins = colour_bins(patch)
        target, surround = _histograms(bins, size)
        self._target, self._surround = blend(self._target, target, rate), blend(self._surround, surround, rate)
        self._likelihoods = self._target / (self._target + SURROUND_WEIGHT * self._surround + 1e-4)
        return self._likelihoods.take(bins)

    def features(self, patch: Array, likelihood_weight: float) -> Features:
        edges = gradient_histograms(cv2.extractChannel(patch, 0))
        small = halved(patch)
        likelihood = self._likelihoods.take(colour_bins(small))
        colour = halved(small).transpose(2, 0, 1) * _COLOUR_WEIGHTS
        return Features(
            centred(edges, colour, likelihood_weight * halved(likelihood)[None]),
            likelihood,
            cv2.extractChannel(small, 0),
        )


def halved(image: Array) -> Array:
    return cv2.resize(image, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)


def widened(likelihood: Array) -> Array:
    """For each cell, the highest likelihood in or next to it: the target's outline is worth as much as its inside."""
    return cv2.dilate(halved(likelihood), np.ones((3, 3), np.uint8))


def _histograms(bins: Array, size: Size) -> tuple[Array, Array]:
    core, outside = _weights(len(bins), *size)
    return histogram(bins, core), histogram(bins, outside)


@lru_cache(maxsize=8)
def _weights(side: int, w: int, h: int) -> tuple[Array, Array]:
    """Over a patch: Epanechnikov's kernel in the box, and all outside it. Each sums to 1."""
    core, outside = np.maximum(1 - squared_radii(side, w, h), 0), 1 - box_mask(side, w, h)
    return core / core.sum(), outside / outside.sum()


def squared_radii(side: int, w: float, h: float) -> Array:
    """For each pixel of a square patch: 1 on the central ellipse of this size, and 0 in its middle."""
    offsets = np.arange(side, dtype=np.float32) - (side - 1) / 2
    return np.add.outer((2 * offsets / h) ** 2, (2 * offsets / w) ** 2)
