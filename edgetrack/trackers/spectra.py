"""Fourier transforms of small patches, and the reading of a correlation response."""

from functools import cache
from typing import NamedTuple

import numpy as np

from edgetrack.picture import Array


class Fourier:
    """The 2-D transform of real `side` x `side` arrays, or stacks of them, laid out as `numpy.fft.rfft2` does.

    At these sizes two matrix products beat an FFT call for each channel several times over.
    """

    def __init__(self, side: int) -> None:
        self.side = side
        kept = side // 2 + 1
        basis = np.exp(-2j * np.pi * np.outer(np.arange(side), np.arange(side)) / side)
        self._down = basis.astype(np.complex64)
        self._up = (basis.conj() / side).astype(np.complex64)
        # Real and imaginary parts side by side, so that a real product can be viewed as a complex one.
        self._across = np.ascontiguousarray(self._down[:, :kept]).view(np.float32)
        twice = np.where(np.arange(kept) * 2 % side == 0, 1, 2)  # columns that stand for their mirror image too
        self._back = np.ascontiguousarray((self._across * np.repeat(twice, 2) / side).T, np.float32)
        taper = np.hanning(side + 2)[1:-1]
        self.hann: Array = np.outer(taper, taper).astype(np.float32)

    def forward(self, values: Array) -> Array:
        return self._down @ (values @ self._across).view(np.complex64)

    def inverse(self, spectrum: Array) -> Array:
        return (self._up @ spectrum).view(np.float32) @ self._back

    def label(self, sigma: float) -> Array:
        """The spectrum of the wanted response: a Gaussian of height 1 at (side // 2, side // 2), which is no shift."""
        bell = np.exp(-0.5 * ((np.arange(self.side) - self.side // 2) / sigma) ** 2)
        return self.forward(np.outer(bell, bell).astype(np.float32))


fourier = cache(Fourier)


class Peak(NamedTuple):
    """The top of a response. Shifts are shares of the window's sides."""

    dx: float
    dy: float
    height: float
    sidelobe_ratio: float


def vertex(before: float, top: float, after: float) -> float:
    """Where the parabola through three evenly spaced values peaks, in steps from the middle one."""
    curvature = 2 * top - before - after
    return 0.5 * (after - before) / curvature if curvature > 0 else 0.0


def find_peak(response: Array) -> Peak:
    side = len(response)
    row, column = divmod(int(response.argmax()), side)
    at = response.item
    top = at(row, column)
    dx = column - side // 2 + vertex(at(row, column - 1), top, at(row, (column + 1) % side))
    dy = row - side // 2 + vertex(at(row - 1, column), top, at((row + 1) % side, column))
    reach = side // 9
    lobe = response[max(row - reach, 0) : row + reach + 1, max(column - reach, 0) : column + reach + 1].ravel()
    flat = response.ravel()
    count = flat.size - lobe.size
    mean = (float(flat.sum()) - float(lobe.sum())) / count
    variance = (float(flat @ flat) - float(lobe @ lobe)) / count - mean * mean
    return Peak(dx / side, dy / side, top, (top - mean) / (max(variance, 0) ** 0.5 + 1e-4))
