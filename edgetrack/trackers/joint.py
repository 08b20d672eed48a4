"""One filter over all channels together, confined to the target (after BACF, Kiani Galoogahi et al. 2017)."""

import numpy as np

from edgetrack.picture import Array
from edgetrack.trackers.spectra import Fourier, blend, power

PENALTY = 1.6  # ADMM's mu
VARIANCE_WEIGHT = 4.8  # above 1, the filter shuns what changes from frame to frame
FIRST_ITERATIONS = 8  # later lessons start from the last solution, and take one
FIRST_SHARE = 0.09  # of each lesson, taken from the first window against drift


class JointFilter:
    """Minimises the squared error from `label` over all the windows learned, by ADMM.

    Of those windows it keeps the mean and the variance at each frequency, so each frequency's equations are a
    diagonal plus rank one, which the Sherman-Morrison formula solves.
    """

    def __init__(self, fourier: Fourier, label: Array, spectrum: Array, mask: Array) -> None:
        """`spectrum` is that of the first window, and `mask` is 0 to 1 for each of its cells."""
        self._fourier, self._label = fourier, label
        self._mean: Array = spectrum
        self._power = power(spectrum)
        self._first = self._mean, self._power
        self._filter, self._multiplier = np.zeros_like(spectrum), np.zeros_like(spectrum)
        for _ in range(FIRST_ITERATIONS):
            self._iterate(mask)

    def respond(self, spectrum: Array) -> Array:
        """To each shift of a window. The mean of those learned peaks at 1."""
        return self._fourier.response(np.add.reduce(spectrum * self._matcher))

    def learn(self, spectrum: Array, rate: float, mask: Array) -> None:
        self._mean = blend(self._mean, blend(spectrum, self._first[0], FIRST_SHARE), rate)
        self._power = blend(self._power, blend(power(spectrum), self._first[1], FIRST_SHARE), rate)
        self._iterate(mask)

    def _iterate(self, mask: Array) -> None:
        mean, conjugate = self._mean, self._mean.conj()
        mean_power = (mean * conjugate).real
        freedom = 1 / (PENALTY + VARIANCE_WEIGHT * (self._power - mean_power))
        prior = (self._filter - self._multiplier) * (PENALTY * freedom)
        error = (self._label - np.add.reduce(conjugate * prior)) / (1 + np.add.reduce(mean_power * freedom))
        self._multiplier += prior + mean * freedom * error
        self._filter = self._fourier.forward(self._fourier.inverse(self._multiplier) * mask)
        self._multiplier -= self._filter
        height = float(self._fourier.at_origin(np.add.reduce(conjugate * self._filter)))
        self._matcher = self._filter.conj() * (1 / max(height, 1e-3))
