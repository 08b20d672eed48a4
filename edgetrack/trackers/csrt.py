"""CSRT (Lukezic et al. 2017): a filter for each channel, confined to the cells that are likely to be target."""

import cv2
import numpy as np

from edgetrack.geometry import Box, Size
from edgetrack.picture import Array, Picture
from edgetrack.trackers.colours import coverage
from edgetrack.trackers.correlation import CorrelationFilter, Tuning
from edgetrack.trackers.spectra import Fourier, blend, power

TUNING = Tuning(side=32, context=2.0, sigma=0.85, rate=0.02, sure_share=0.45, colour_weight=0.3, scale_every=2)
PENALTY = 2.0  # ADMM's mu
SHRINKAGE = 0.01  # the ridge weight, as a share of the penalty
FIRST_ITERATIONS = 8  # later lessons start from the last solution, and take one
OUTLINE_CELLS = 2  # the mask reaches this far past the box's width and height, for the target's outline
RELIABLE_SHARE = 0.4  # of the highest likelihood in the box
LEAST_MASK_SHARE = 0.3  # of the box; with less, colour says too little and the whole box is used
GAIN = 2.0  # one channel alone peaks at about half the label's height


def reliability_mask(likelihood: Array, cells: Size) -> Array:
    """1 for the cells in and next to the central box whose colours are the target's, else 0."""
    columns, rows = (coverage(len(likelihood), length + OUTLINE_CELLS) > 0 for length in cells)
    box = np.outer(rows, columns)
    smooth = cv2.blur(likelihood, (3, 3))
    mask = box & (cv2.dilate(smooth, np.ones((3, 3), np.uint8)) > RELIABLE_SHARE * smooth[box].max())
    return (mask if mask.sum() >= LEAST_MASK_SHARE * box.sum() else box).astype(np.float32)


class ConstrainedFilter:
    """Minimises each channel's squared error from the label, with the filter held to zero outside a mask, by ADMM."""

    def __init__(self, fourier: Fourier, like: Array) -> None:
        self._fourier = fourier
        self.spectrum: Array = np.zeros_like(like)
        self._multiplier: Array = np.zeros_like(like)

    def iterate(self, cross_power: Array, own_power: Array, mask: Array) -> None:
        free = (cross_power + PENALTY * (self.spectrum - self._multiplier)) * (1 / (own_power + PENALTY))
        self._multiplier += free
        self.spectrum = self._fourier.forward(self._fourier.inverse(self._multiplier) * (mask / (1 + SHRINKAGE)))
        self._multiplier -= self.spectrum


class Csrt(CorrelationFilter):
    name = "csrt"

    def __init__(self, picture: Picture, box: Box, tuning: Tuning = TUNING) -> None:
        super().__init__(picture, box, tuning)

    def _start(self, picture: Picture, window: Box) -> None:
        spectrum = self._view(picture, window).spectrum
        self._mean, self._power = spectrum, power(spectrum)
        self._solver = ConstrainedFilter(self._fourier, spectrum)
        self._weights: Array = np.zeros(len(spectrum), np.float32)
        for _ in range(FIRST_ITERATIONS):
            self._train(spectrum, 1.0)

    def _train(self, spectrum: Array, rate: float) -> None:
        self._mean, self._power = blend(self._mean, spectrum, rate), blend(self._power, power(spectrum), rate)
        self._solver.iterate(self._mean * self._label, self._power, self._mask)
        filters = self._solver.spectrum.conj()
        # The higher a channel's own peak on the target, the more it counts.
        peaks = np.sqrt(np.maximum(self._fourier.at_origin(spectrum * filters), 0)) + 1e-6
        self._weights = blend(self._weights, peaks / peaks.sum(), rate)
        self._filters = filters * (GAIN * self._weights)[:, None, None]

    def _correlate(self, spectrum: Array) -> Array:
        return np.add.reduce(spectrum * self._filters)

    def _template(self) -> Array:
        return self._filters.conj()

    def _colours_learned(self, bins: Array, cells: Size) -> None:
        self._mask = reliability_mask(self._colours.likelihoods.take(bins), cells)
