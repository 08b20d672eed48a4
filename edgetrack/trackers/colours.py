"""Colour histograms of a target and of its surroundings."""

from functools import lru_cache

import cv2
import numpy as np

from edgetrack.picture import Array

LUMA_BINS = 16
CHROMA_BINS = 16
CHROMA_STEP = 8  # levels for each bin; the rare colours beyond the bins' reach share the outermost ones
BINS = LUMA_BINS * CHROMA_BINS**2
CORE = 0.8  # the share of a box's sides that is taken to be target; its rim is often background

_LEVELS = np.arange(256)
# Neutral grey lies in the middle of a bin, so that noise does not scatter it over four.
_CHROMA_BIN = ((_LEVELS - 128 + CHROMA_STEP // 2) // CHROMA_STEP + CHROMA_BINS // 2).clip(0, CHROMA_BINS - 1)
_BIN_PARTS = np.dstack(
    [_LEVELS * LUMA_BINS // 256, _CHROMA_BIN * LUMA_BINS, _CHROMA_BIN * LUMA_BINS * CHROMA_BINS]
).astype(np.float32)
_SUM = np.ones(3, np.float32)


def colour_bins(patch: Array) -> Array:
    """The histogram bin of each pixel of a Y, Cr, Cb patch."""
    return cv2.LUT(patch, _BIN_PARTS).reshape(-1, 3).dot(_SUM).astype(np.intp).reshape(patch.shape[:2])


def histogram(bins: Array, weights: Array) -> Array:
    return np.bincount(bins.ravel(), weights.ravel(), BINS).astype(np.float32)


def coverage(side: int, length: float, shift: Array | float = 0.0) -> Array:
    """How much of each of `side` pixels lies under a span of `length` pixels, `shift` pixels from their middle."""
    return (length / 2 + 0.5 - abs(np.arange(side) - (side - 1) / 2 - shift)).clip(0, 1).astype(np.float32)


@lru_cache(maxsize=64)
def _sliding_mean(side: int, zoom: int, length: int) -> Array:
    return coverage(side, length, np.arange(side * zoom)[:, None] / zoom - side / 2) / length


def box_means(values: Array, w: int, h: int, zoom: int) -> Array:
    """The mean of a square patch under a box at each shift, less its mean overall, laid out as a filter's response."""
    side = len(values)
    return _sliding_mean(side, zoom, h).dot(values - cv2.mean(values)[0]).dot(_sliding_mean(side, zoom, w).T)


@lru_cache(maxsize=64)
def box_mask(side: int, w: float, h: float) -> Array:
    """How much of each pixel of a square patch lies in a central box."""
    return np.outer(coverage(side, h), coverage(side, w))


@lru_cache(maxsize=64)
def _core_and_surround(side: int, w: int, h: int) -> tuple[Array, Array]:
    core = box_mask(side, w * CORE, h * CORE)
    surround = 1 - box_mask(side, w, h)
    return core / core.sum(), surround / surround.sum()


class ColourModel:
    """How likely each colour is to belong to the target rather than to what is around it.

    Patches are square, and the target is their middle `w` x `h` pixels.
    """

    def __init__(self) -> None:
        self._target = np.zeros(BINS, np.float32)
        self._surround = np.zeros(BINS, np.float32)
        self.likelihoods: Array = np.zeros(BINS, np.float32)  # 0..1 for each bin

    def learn(self, bins: Array, w: int, h: int, rate: float) -> None:
        core, surround = _core_and_surround(len(bins), w, h)
        cv2.accumulateWeighted(histogram(bins, core), self._target, rate)
        cv2.accumulateWeighted(histogram(bins, surround), self._surround, rate)
        self.likelihoods = self._target / (self._target + self._surround + 1e-4)

    def response(self, bins: Array, w: int, h: int, zoom: int) -> Array:
        """By how much a box at each shift is more the target's colour than the patch is (as in Staple)."""
        return box_means(self.likelihoods.take(bins), w, h, zoom)
