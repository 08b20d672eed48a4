"""MOSSE (Bolme et al. 2010): the one grey filter whose output is nearest to a sharp peak on all its samples."""

import math

import cv2
import numpy as np

from edgetrack.geometry import Box
from edgetrack.picture import Array, Picture
from edgetrack.trackers.correlation import CorrelationFilter, Sample, Tuning
from edgetrack.trackers.features import local_contrast
from edgetrack.trackers.spectra import Peak, blend, peak_to_sidelobe_ratio, power

TUNING = Tuning(side=32, context=1.4, sigma=0.7, rate=0.1, glances=4, sure_share=0.52, scale_every=3)
REGULARISER = 40.0
# Degrees and zoom. One sample alone gives a filter that fits nothing but that sample.
PERTURBATIONS = ((0, 1.0), (5, 1.03), (-5, 1.03), (3, 0.96), (-3, 0.96))
CLEAN_RATIO = 18  # the peak-to-sidelobe ratio at which a match is worth its peak's height


class Mosse(CorrelationFilter):
    name = "mosse"
    zoom = 1
    usual_quality = 0.48
    least_usual_quality = 0.3

    def __init__(self, picture: Picture, box: Box, tuning: Tuning = TUNING) -> None:
        super().__init__(picture, box, tuning)

    def _start(self, picture: Picture, window: Box) -> None:
        patch = self._patch(picture, window)
        middle = ((len(patch) - 1) / 2,) * 2
        warps = (cv2.getRotationMatrix2D(middle, degrees, zoom) for degrees, zoom in PERTURBATIONS)
        samples = np.array([cv2.warpAffine(patch, warp, patch.shape) for warp in warps])
        spectra = self._fourier.forward(samples * self._fourier.hann)
        self._solve(spectra.mean(0), power(spectra).mean(0))

    def _train(self, spectrum: Array, rate: float) -> None:
        self._solve(blend(self._mean, spectrum, rate), blend(self._power, power(spectrum), rate))

    def _solve(self, mean: Array, mean_power: Array) -> None:
        self._mean = mean
        self._power: Array = mean_power
        self._filter = mean.conj() * (self._label / (mean_power + REGULARISER))

    def _correlate(self, spectrum: Array) -> Array:
        return spectrum * self._filter

    def _template(self) -> Array:
        return self._filter.conj()

    def _quality(self, response: Array, peak: Peak) -> float:
        return math.sqrt(max(peak.height, 0) * max(peak_to_sidelobe_ratio(response, peak), 0) / CLEAN_RATIO)

    def _view(self, picture: Picture, window: Box) -> Sample:
        return Sample(window, self._fourier.forward(self._patch(picture, window) * self._fourier.hann), None)

    def _patch(self, picture: Picture, window: Box) -> Array:
        return local_contrast(picture.grey(window, (self._tuning.side, self._tuning.side)))
