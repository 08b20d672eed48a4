"""Fourier transforms of small patches, and the reading of a correlation response."""

from functools import cache
from typing import NamedTuple

import numpy as np

from edgetrack.picture import Array

NEARNESS_SIGMA = 0.6  # of the window's side


class Fourier:
    """The 2-D transform of real `side` x `side` arrays, or stacks of them, laid out as `numpy.fft.rfft2` does.

    At these sizes two matrix products beat an FFT call for each channel several times over.
    """

    def __init__(self, side: int, zoom: int = 1) -> None:
        """`response` has `zoom` samples for each one of the patch."""
        self.side, self._zoom = side, zoom
        self._frequencies = (np.arange(side) + side // 2) % side - side // 2
        self._kept = side // 2 + 1
        self._down = self._waves(np.arange(side)).conj()
        # Real and imaginary parts side by side, so that a real product can be viewed as a complex one.
        self._across = np.ascontiguousarray(self._down[:, : self._kept]).view(np.float32)
        # Most columns stand for their mirror image too.
        self.column_weights: Array = 1 + (np.arange(self._kept) * 2 % side > 0).astype(np.float32)
        self._up, self._back = self._synthesis(np.arange(side))
        self._shifts_up, self._shifts_back = self._synthesis(np.arange(side * zoom) / zoom - side / 2)
        self._turns = (2j * np.pi * self._frequencies).astype(np.complex64)
        taper = np.hanning(side + 2)[1:-1]
        self.hann: Array = np.outer(taper, taper).astype(np.float32)

    def __reduce__(self) -> tuple[object, ...]:
        """Copies share the one set of tables too."""
        return fourier, (self.side, self._zoom)

    def forward(self, values: Array) -> Array:
        if values.ndim == 2:  # `dot` has less overhead than `@`, but does not broadcast
            return self._down.dot(values.dot(self._across).view(np.complex64))
        across = values.reshape(-1, self.side).dot(self._across).view(np.complex64)
        return self._down @ across.reshape(len(values), self.side, -1)

    def inverse(self, spectrum: Array) -> Array:
        return (self._up @ spectrum).view(np.float32) @ self._back

    def response(self, spectrum: Array) -> Array:
        """One channel's inverse, interpolated, and rolled so that no shift lies in the middle."""
        return self._shifts_up.dot(spectrum).view(np.float32).dot(self._shifts_back)

    def at_origin(self, spectrum: Array) -> Array:
        """The inverse at (0, 0) alone."""
        return np.add.reduce(spectrum.real @ self.column_weights, -1) / self.side**2

    def energy(self, spectrum: Array) -> float:
        """The sum of the squares of the values behind a spectrum."""
        return float(self.at_origin(power(spectrum)).sum())

    def recentred(self, spectrum: Array, dx: float, dy: float) -> Array:
        """The spectrum of the same patch with its window moved by these shares of its side."""
        return spectrum * (np.exp(self._turns * dy)[:, None] * np.exp(self._turns[: self._kept] * dx))

    def label(self, sigma: float) -> Array:
        """The spectrum of the wanted response, a Gaussian of height 1 at no shift. It is real."""
        bell = np.exp(-0.5 * (self._frequencies / sigma) ** 2)
        return np.ascontiguousarray(self.forward(np.outer(bell, bell).astype(np.float32)).real)

    def _waves(self, positions: Array) -> Array:
        return np.exp(2j * np.pi * np.outer(positions, self._frequencies) / self.side).astype(np.complex64)

    def _synthesis(self, positions: Array) -> tuple[Array, Array]:
        waves = self._waves(positions) / self.side
        half = np.ascontiguousarray(waves[:, : self._kept].conj() * self.column_weights, np.complex64)
        return waves, np.ascontiguousarray(half.view(np.float32).T)


@cache
def fourier(side: int, zoom: int = 1) -> Fourier:
    return Fourier(side, zoom)


def power(spectrum: Array) -> Array:
    return (spectrum * spectrum.conj()).real


def blend(old: Array, new: Array, rate: float) -> Array:
    """A running mean, as a new array."""
    return old + rate * (new - old)


class Peak(NamedTuple):
    """The top of a response. Shifts are shares of the window's sides."""

    dx: float
    dy: float
    height: float
    row: int
    column: int


def vertex(before: float, top: float, after: float) -> float:
    """Where the parabola through three evenly spaced values peaks, in steps from the middle one."""
    curvature = 2 * top - before - after
    return min(max(0.5 * (after - before) / curvature, -1.0), 1.0) if curvature > 0 else 0.0


@cache
def _nearness(side: int) -> Array:
    bell = np.exp(-0.5 * ((np.arange(side) / side - 0.5) / NEARNESS_SIGMA) ** 2)
    return np.outer(bell, bell).astype(np.float32)


def find_peak(response: Array) -> Peak:
    """The highest peak, or the one nearer the middle of two that are much alike."""
    side = len(response)
    row, column = divmod(int((response * _nearness(side)).argmax()), side)
    at = response.item
    top = at(row, column)
    dx = column - side / 2 + vertex(at(row, column - 1), top, at(row, (column + 1) % side))
    dy = row - side / 2 + vertex(at(row - 1, column), top, at((row + 1) % side, column))
    return Peak(dx / side, dy / side, top, row, column)


def peak_to_sidelobe_ratio(response: Array, peak: Peak) -> float:
    """How many standard deviations of the rest of the response the peak stands above it. Spoils `response`."""
    reach = len(response) // 10
    top, left = peak.row - reach, peak.column - reach
    lobe = response[max(top, 0) : peak.row + reach + 1, max(left, 0) : peak.column + reach + 1]
    lobe.fill(0)
    count, flat = response.size - lobe.size, response.ravel()
    mean = float(np.add.reduce(flat)) / count
    variance = float(flat.dot(flat)) / count - mean * mean
    return (peak.height - mean) / (max(variance, 0) ** 0.5 + 1e-3)
