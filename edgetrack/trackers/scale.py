"""A one-dimensional correlation filter over sizes (after DSST, Danelljan et al. 2014)."""

from functools import cache

import cv2
import numpy as np

from edgetrack.geometry import Box
from edgetrack.picture import Array, Picture
from edgetrack.trackers.features import CELL_PX, gradient_histograms
from edgetrack.trackers.spectra import blend, power, vertex

STEPS = 7
STEP = 1.08  # the ratio of one sample's size to the next
SAMPLE_CELLS = 7
CONTEXT = 1.2  # a sample takes in the target's outline
LABEL_SIGMA = 0.7  # steps
REGULARISER = 0.01  # of the power at the lowest frequency
RATE = 0.05
TAPER = 0.5  # the power of the Hann window over each sample
SHARED_REMOVED = 0.8
FAST_CHANGE = 0.25  # steps
FINE = 8  # points of the response for each step

_SAMPLE_PX = SAMPLE_CELLS * CELL_PX
_REACH = STEP ** (STEPS // 2)
_SOURCE_PX = round(_SAMPLE_PX * _REACH * 1.3)
_OFFSETS = np.arange(STEPS) - STEPS // 2
_SHIFTS = np.arange(-2 * FINE, 2 * FINE + 1) / FINE
_TURNS = 2j * np.pi * np.arange(STEPS // 2 + 1) / STEPS
_WAVES = np.exp(-np.outer(_TURNS, _OFFSETS))
# What all the samples share says nothing of size, and under the Hann window would hold the answer near no change.
_FORWARD = (_WAVES * np.hanning(STEPS + 2)[1:-1] @ (np.eye(STEPS) - SHARED_REMOVED / STEPS)).astype(np.complex64)
_LABEL = (_WAVES @ np.exp(-0.5 * (_OFFSETS / LABEL_SIGMA) ** 2)).real
_RESPONSE = np.exp(np.outer(_SHIFTS, _TURNS)) * _LABEL
_TAPER = np.hanning(SAMPLE_CELLS + 2)[1:-1].astype(np.float32) ** TAPER
_TAPERS = np.tile(np.outer(_TAPER, _TAPER), (STEPS, 1))


class ScaleSearch:
    """Measures how much the target has grown or shrunk. Its aspect ratio stays."""

    def __init__(self, picture: Picture, box: Box) -> None:
        self.changing = False  # so fast that the next measurement should not wait its turn
        self._model = self._spectrum(picture, box)
        self._power = np.add.reduce(power(self._model), 1)
        self._measured: tuple[Array, float] | None = None

    def measure(self, picture: Picture, box: Box, trust: float = 1.0) -> Box:
        """`box` at its new size. `trust` is the share of the measured change that is believed."""
        spectrum = self._spectrum(picture, box)
        match = np.add.reduce(spectrum * self._model.conj(), 1) / (self._power + (REGULARISER * self._power[1] + 1e-6))
        response = (_RESPONSE @ match).real
        best = int((response[1:-1] - 1e-9 * abs(_SHIFTS[1:-1])).argmax()) + 1  # a blank target keeps its size
        steps = trust * (float(_SHIFTS[best]) + vertex(*response[best - 1 : best + 2].tolist()) / FINE)
        self._measured = spectrum, steps
        self.changing = abs(steps) > FAST_CHANGE
        return box.grown(STEP**steps)

    def learn(self) -> None:
        """Blend in what was last measured, shifted to the size that it gave."""
        if self._measured:
            spectrum, steps = self._measured
            spectrum = spectrum * np.exp(_TURNS * steps).astype(np.complex64)[:, None]
            self._model = blend(self._model, spectrum, RATE)
            self._power = blend(self._power, np.add.reduce(power(spectrum), 1), RATE)
            self._measured = None

    def _spectrum(self, picture: Picture, box: Box) -> Array:
        source = picture.grey(box.grown(CONTEXT * _REACH), (_SOURCE_PX, _SOURCE_PX))
        x, y = _sampling_maps()
        cells = gradient_histograms(cv2.remap(source, x, y, cv2.INTER_LINEAR)) * _TAPERS
        return _FORWARD @ cells.reshape(len(cells), STEPS, -1).transpose(1, 0, 2).reshape(STEPS, -1)


@cache
def _sampling_maps() -> tuple[Array, Array]:
    """Where each pixel of a column of samples, one for each size, lies in the source patch."""
    across = (np.arange(_SAMPLE_PX) - (_SAMPLE_PX - 1) / 2) / _SAMPLE_PX * _SOURCE_PX / _REACH
    zooms = (STEP**_OFFSETS)[:, None, None]
    offsets = np.broadcast_arrays(across * zooms, across[:, None] * zooms)
    x, y = ((axis.reshape(-1, _SAMPLE_PX) + (_SOURCE_PX - 1) / 2).astype(np.float32) for axis in offsets)
    return x, y
