"""KCF (Henriques et al. 2015): kernel ridge regression over every cyclic shift of a window."""

from collections.abc import Callable

import numpy as np

from edgetrack.errors import InputError
from edgetrack.geometry import Box
from edgetrack.picture import Array, Picture
from edgetrack.trackers.correlation import CorrelationFilter, Tuning
from edgetrack.trackers.spectra import Fourier, blend

TUNING = Tuning(
    side=22, context=1.6, sigma=0.72, rate=0.035, glances=1, sure_share=0.47, colour_weight=0.28, scale_every=2
)
REGULARISER = 1e-4
GAUSSIAN_SIGMA = 0.2


def linear_kernel(fourier: Fourier, x: Array, z: Array) -> Array:
    """The spectrum of the mean product of `x` with each shift of `z`. Both are (channel, row, column) spectra."""
    return np.add.reduce(z * x.conj()) * (1 / (len(x) * fourier.side**2))


def gaussian_kernel(fourier: Fourier, x: Array, z: Array) -> Array:
    """The same for exp(-mean squared difference / sigma^2)."""
    squares = (fourier.energy(x) + fourier.energy(z)) / (len(x) * fourier.side**2)
    distances = np.maximum(squares - 2 * fourier.inverse(linear_kernel(fourier, x, z)), 0)
    return fourier.forward(np.exp(distances * (-1 / GAUSSIAN_SIGMA**2)))


KERNELS: dict[str, Callable[[Fourier, Array, Array], Array]] = {"linear": linear_kernel, "gaussian": gaussian_kernel}


class Kcf(CorrelationFilter):
    name = "kcf"

    def __init__(self, picture: Picture, box: Box, tuning: Tuning = TUNING, *, kernel: str = "linear") -> None:
        if kernel not in KERNELS:
            raise InputError(f"unknown kernel {kernel!r}: choose {' or '.join(KERNELS)}")
        self._kernel = KERNELS[kernel]
        super().__init__(picture, box, tuning)

    def _start(self, picture: Picture, window: Box) -> None:
        spectrum = self._view(picture, window).spectrum
        self._solve(spectrum, self._kernel(self._fourier, spectrum, spectrum).real)

    def _train(self, spectrum: Array, rate: float) -> None:
        # Blending the divisor, not the quotient, keeps one window's empty frequencies from swamping the filter.
        self_kernel = self._kernel(self._fourier, spectrum, spectrum).real
        self._solve(blend(self._mean, spectrum, rate), blend(self._self_kernel, self_kernel, rate))

    def _solve(self, model: Array, self_kernel: Array) -> None:
        self._mean = model
        self._self_kernel: Array = self_kernel
        self._alpha = self._label / (self_kernel + REGULARISER)

    def _correlate(self, spectrum: Array) -> Array:
        return self._kernel(self._fourier, self._mean, spectrum) * self._alpha

    def _template(self) -> Array:
        return self._mean * self._alpha
