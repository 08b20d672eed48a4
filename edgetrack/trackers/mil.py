"""MILTrack (Babenko, Yang and Belongie 2009): boosted Haar-like features, trained on bags of patches."""

import math

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from edgetrack.geometry import Box
from edgetrack.picture import Array, Picture
from edgetrack.trackers.base import Sighting
from edgetrack.trackers.confidence import SURE, Confidence
from edgetrack.trackers.features import local_contrast
from edgetrack.trackers.spectra import blend

# The box is resampled to a square of GRID x GRID blocks, on whose corners the features' rectangles lie.
GRID = 16
BLOCK_PX = 2
SEARCH_PX = 16
BAG_PX = 2.0  # patches this near the target make the positive bag
NEGATIVES_FROM_PX = 4.0
NEGATIVES = 65
FEATURES = 250
CHOSEN = 50
RATE = 0.15
VOTE_LIMIT = 4.0  # no one feature can outvote the rest
NOISE = 0.02
MAXR = 8
NORMALISE = 1
SHARE = 0.3

_TARGET_PX = GRID * BLOCK_PX
_SIDE = _TARGET_PX + 2 * SEARCH_PX
_DISTANCES = np.hypot(*np.mgrid[-SEARCH_PX : SEARCH_PX + 1, -SEARCH_PX : SEARCH_PX + 1])
_SEARCHED = np.nonzero(_DISTANCES <= SEARCH_PX)
_BAG = np.argwhere(_DISTANCES <= BAG_PX)
_FAR = np.argwhere(_DISTANCES >= NEGATIVES_FROM_PX)


def haar_features(random: np.random.Generator) -> Array:
    """(block, feature): each feature is the weighted sum of two to six rectangles' means."""
    features = np.zeros((FEATURES, GRID, GRID), np.float32)
    for feature in features:
        for _ in range(random.integers(2, 7)):
            w, h = random.integers(1, MAXR + 1, 2)
            x, y = random.integers(GRID - w + 1), random.integers(GRID - h + 1)
            feature[y : y + h, x : x + w] += random.uniform(-1, 1) / (w * h)
    return features.reshape(FEATURES, -1).T


def log_miss(odds: Array) -> Array:
    """The log of the chance that no patch along the first axis is the target, from each patch's odds."""
    return -np.add.reduce(np.log1p(odds))


def bag_probability(odds: Array) -> Array:
    """Noisy-OR: a bag holds the target unless all of its patches miss."""
    return -np.expm1(log_miss(odds))


def choose_features(bag_votes: Array, negative_votes: Array, count: int) -> list[int]:
    """Online MILBoost: add, one by one, the feature whose votes most raise the bags' log-likelihood.

    Votes are log odds, (patch, feature). Each negative patch is a bag of its own.
    """
    size = len(bag_votes)
    votes = np.concatenate([bag_votes, negative_votes])
    odds = np.exp(votes)
    total = np.zeros(len(votes), np.float32)
    chosen: list[int] = []
    for _ in range(count):
        trial = odds * np.exp(total.clip(-40, 40))[:, None]  # the clip keeps float32 finite
        likelihood = np.log(bag_probability(trial[:size]) + 1e-30) / size + log_miss(trial[size:]) / len(negative_votes)
        likelihood[chosen] = -np.inf
        chosen.append(int(likelihood.argmax()))
        total += votes[:, chosen[-1]]
    return chosen


class Gaussians:
    """A running mean and variance of each feature, for one class."""

    def __init__(self) -> None:
        self._mean: Array = np.zeros(FEATURES, np.float32)
        self._variance: Array = np.zeros(FEATURES, np.float32)

    def learn(self, values: Array, rate: float) -> None:
        self._mean = blend(self._mean, values.mean(0), rate)
        self._variance = blend(self._variance, np.square(values - self._mean).mean(0) + NOISE**2, rate)

    def log_density(self, values: Array, features: list[int] | slice) -> Array:
        variance = self._variance[features]
        return np.square(values - self._mean[features]) * (-0.5 / variance) - 0.5 * np.log(variance)


class Mil:
    """The box keeps its size. Equal seeds give equal tracks."""

    def __init__(self, picture: Picture, box: Box, *, seed: int = 0) -> None:
        self._random = np.random.default_rng(seed)
        self._features = haar_features(self._random)
        self.reanchor(picture, box)

    def locate(self, picture: Picture, expected: Box) -> Sighting:
        values = _samples(_patches(picture, expected)[_SEARCHED]) @ self._features[:, self._chosen]
        scores = self._votes(values, self._chosen).mean(1)
        best = int(scores.argmax())
        dy, dx = ((int(axis[best]) - SEARCH_PX) / _TARGET_PX for axis in _SEARCHED)
        self._score = float(scores[best])
        confidence = self._confidence.of(self._score)
        return Sighting(expected.moved(dx * expected.w, dy * expected.h), confidence, confidence >= SURE, "mil")

    def learn(self, picture: Picture, box: Box) -> None:
        self._confidence.learn(self._score)
        self._train(picture, box, RATE)

    def reanchor(self, picture: Picture, box: Box) -> None:
        self._target, self._background = Gaussians(), Gaussians()
        self._score = 1.0
        self._confidence = Confidence(self._score, self._score / 2, SHARE)
        self._train(picture, box, 1.0)

    def _train(self, picture: Picture, box: Box, rate: float) -> None:
        places = np.concatenate([_BAG, self._random.choice(_FAR, NEGATIVES, replace=False)])
        values = _samples(_patches(picture, box)[places[:, 0], places[:, 1]]) @ self._features
        self._target.learn(values[: len(_BAG)], rate)
        self._background.learn(values[len(_BAG) :], rate)
        votes = self._votes(values, slice(None))
        self._chosen = choose_features(votes[: len(_BAG)], votes[len(_BAG) :], CHOSEN)

    def _votes(self, values: Array, features: list[int] | slice) -> Array:
        ratio = self._target.log_density(values, features) - self._background.log_density(values, features)
        return ratio.clip(-VOTE_LIMIT, VOTE_LIMIT)


def _patches(picture: Picture, box: Box) -> Array:
    """(row, column, GRID, GRID): a view of the block means of a box at each shift."""
    grey = picture.grey(box.grown(_SIDE / _TARGET_PX), (_SIDE, _SIDE))
    values = local_contrast(grey) if NORMALISE == 2 else grey.astype(np.float32) / 64
    blocks = cv2.blur(values, (BLOCK_PX, BLOCK_PX), anchor=(0, 0))
    return sliding_window_view(blocks, (_TARGET_PX, _TARGET_PX))[..., ::BLOCK_PX, ::BLOCK_PX]


def _samples(patches: Array) -> Array:
    """One row for each patch, with the light's level and contrast taken out."""
    rows = patches.reshape(len(patches), -1)
    if NORMALISE == 1:
        rows = rows - rows.mean(1, keepdims=True)
        rows *= 1 / np.sqrt(np.einsum("ij,ij->i", rows, rows) / GRID**2 + 0.002)[:, None]
    return rows
