"""MILTrack (Babenko, Yang and Belongie 2009): boosted Haar-like features, trained on bags of patches."""

import numpy as np

from edgetrack.geometry import Box
from edgetrack.picture import Array, Picture
from edgetrack.trackers.base import Estimate
from edgetrack.trackers.confidence import SURE, Confidence
from edgetrack.trackers.features import EDGE_CHANNELS, cell_features
from edgetrack.trackers.spectra import blend, vertex

# The box is resampled to a square of cells, in which all lengths here are given.
TARGET = 14
SEARCH = 11
BAG_RADIUS = 2.0  # patches this near the target make the positive bag
NEGATIVES_FROM = 3.5
NEGATIVES = 65
FEATURES = 250
RECTANGLES = 2  # in each feature
RECTANGLE_SIDES = 2, 5
LUMA_SHARE = 0.4  # of the features; the rest look at edges
CHOSEN = 40
RATE = 0.18
VOTE_LIMIT = 1.0  # in log odds; no one feature can outvote the rest
NOISE = 0.02  # the least spread of a feature
ANCHOR = 0.7  # the weight of the first bag in each lesson, beside the newest
SURE_SHARE = 0.3  # of the usual score
DISTANCE_COST = 0.3  # taken off the score of a patch at the edge of the search

_SIDE = TARGET + 2 * SEARCH
_STRIDE = _SIDE + 1  # of an integral image
_ROWS, _COLUMNS = np.mgrid[: 2 * SEARCH + 1, : 2 * SEARCH + 1].reshape(2, -1)
_PLACES = _ROWS * _STRIDE + _COLUMNS  # each patch's top left corner, as an offset into an integral image
_DISTANCES = np.hypot(_ROWS - SEARCH, _COLUMNS - SEARCH)
_BAG, _FAR = _PLACES[_DISTANCES <= BAG_RADIUS], _PLACES[_DISTANCES >= NEGATIVES_FROM]


class HaarFeatures:
    """Each is a weighted sum of the means of random rectangles, in one channel of edges or tones."""

    def __init__(self, random: np.random.Generator) -> None:
        w, h = random.integers(*RECTANGLE_SIDES, (2, RECTANGLES, FEATURES), endpoint=True)
        x, y = random.integers(TARGET - w + 1), random.integers(TARGET - h + 1)
        channel = np.where(
            random.random(FEATURES) < LUMA_SHARE, EDGE_CHANNELS, random.integers(EDGE_CHANNELS, size=FEATURES)
        )
        first, weight = (channel * _STRIDE + y) * _STRIDE + x, random.uniform(-1, 1, w.shape) / (w * h)
        self._corners = np.concatenate([first, first + w, first + h * _STRIDE, first + h * _STRIDE + w])
        self._weights = np.concatenate([weight, -weight, -weight, weight]).astype(np.float32)

    def values(self, integrals: Array, places: Array, features: list[int] | slice) -> Array:
        """(patch, feature)."""
        sums = integrals.take(self._corners[:, None, features] + places[:, None])
        return np.add.reduce(sums * self._weights[:, None, features])


def integral_images(picture: Picture, box: Box) -> Array:
    """One for each channel of the search area around `box`."""
    channels, _ = cell_features(picture, box.grown(_SIDE / TARGET), (_SIDE, _SIDE))
    integrals = np.zeros((len(channels), _STRIDE, _STRIDE), np.float32)
    integrals[:, 1:, 1:] = channels.cumsum(1).cumsum(2)
    return integrals


def log_miss(odds: Array) -> Array:
    """The log of the chance that no patch along the first axis is the target, from each patch's odds."""
    return -np.add.reduce(np.log(1 + odds))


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
        likelihood = np.log(bag_probability(trial[:size]) + 1e-5) / size + log_miss(trial[size:]) / len(negative_votes)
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

    _chosen: list[int]
    _confidence: Confidence

    def __init__(self, picture: Picture, box: Box, *, seed: int = 0) -> None:
        self._random = np.random.default_rng(seed)
        self._features = HaarFeatures(self._random)
        self.reanchor(picture, box)

    def locate(self, picture: Picture, expected: Box) -> Estimate:
        values = self._features.values(integral_images(picture, expected), _PLACES, self._chosen)
        scores = (self._votes(values, self._chosen).mean(1) - DISTANCE_COST * _DISTANCES / SEARCH).reshape(
            2 * SEARCH + 1, -1
        )
        row, column = (index + 1 for index in divmod(int(scores[1:-1, 1:-1].argmax()), 2 * SEARCH - 1))
        dx = column - SEARCH + vertex(*scores[row, column - 1 : column + 2].tolist())
        dy = row - SEARCH + vertex(*scores[row - 1 : row + 2, column].tolist())
        self._score = float(scores[row, column])
        confidence = self._confidence.of(self._score)
        box = expected.moved(dx * expected.w / TARGET, dy * expected.h / TARGET)
        return Estimate(box, confidence, confidence >= SURE, "mil")

    def learn(self, picture: Picture, box: Box) -> None:
        self._confidence.learn(self._score)
        self._train(picture, box, RATE)

    def reanchor(self, picture: Picture, box: Box) -> None:
        self._target, self._background = Gaussians(), Gaussians()
        self._score = VOTE_LIMIT / 2
        self._confidence = Confidence(self._score, self._score / 2, SURE_SHARE)
        self._first_bag = self._features.values(integral_images(picture, box), _BAG, slice(None))
        self._train(picture, box, 1.0)

    def _train(self, picture: Picture, box: Box, rate: float) -> None:
        places = np.concatenate([_BAG, self._random.choice(_FAR, NEGATIVES, replace=False)])
        values = self._features.values(integral_images(picture, box), places, slice(None))
        self._target.learn(values[: len(_BAG)], rate)
        self._target.learn(self._first_bag, ANCHOR * rate)  # the one look known to be right holds off drift
        self._background.learn(values[len(_BAG) :], rate)
        votes = self._votes(values, slice(None))
        self._chosen = choose_features(votes[: len(_BAG)], votes[len(_BAG) :], CHOSEN)

    def _votes(self, values: Array, features: list[int] | slice) -> Array:
        ratio = self._target.log_density(values, features) - self._background.log_density(values, features)
        return ratio.clip(-VOTE_LIMIT, VOTE_LIMIT)
