"""MOSSE (Bolme et al. 2010): one grey correlation filter."""

from edgetrack.geometry import Box
from edgetrack.picture import Array, Picture
from edgetrack.trackers.base import Sighting
from edgetrack.trackers.correlation import window_around
from edgetrack.trackers.features import local_contrast
from edgetrack.trackers.spectra import find_peak, fourier

SIDE = 40
CONTEXT = 1.2
RATE = 0.08
SURE_RATIO = 7.0
_FOURIER = fourier(SIDE)
_LABEL = _FOURIER.label(1.5)


class Mosse:
    def __init__(self, picture: Picture, box: Box) -> None:
        self.reanchor(picture, box)

    def locate(self, picture: Picture, expected: Box) -> Sighting:
        window = window_around(expected, CONTEXT)
        peak = find_peak(_FOURIER.inverse(self._spectrum(picture, window) * self._filter))
        box = expected.moved(peak.dx * window.w, peak.dy * window.h)
        ratio = peak.sidelobe_ratio
        return Sighting(box, min(ratio / (2 * SURE_RATIO), 1), ratio >= SURE_RATIO, "mosse")

    def learn(self, picture: Picture, box: Box, rate: float = RATE) -> None:
        spectrum = self._spectrum(picture, window_around(box, CONTEXT))
        mirror = spectrum.conj()
        self._mirror: Array = (1 - rate) * self._mirror + rate * mirror
        self._power: Array = (1 - rate) * self._power + rate * (spectrum * mirror).real
        self._filter = self._mirror * _LABEL * (1 / (self._power + 20))

    def reanchor(self, picture: Picture, box: Box) -> None:
        self._mirror, self._power = _LABEL, _LABEL.real
        self.learn(picture, box, 1.0)

    def _spectrum(self, picture: Picture, window: Box) -> Array:
        return _FOURIER.forward(local_contrast(picture.grey(window, (SIDE, SIDE))) * _FOURIER.hann)
