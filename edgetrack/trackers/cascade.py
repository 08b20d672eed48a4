"""The cheapest tracker that is sure: MOSSE, then KCF, then CamShift."""

from collections.abc import Callable, Sequence

from edgetrack.errors import InputError
from edgetrack.geometry import Box
from edgetrack.picture import Picture
from edgetrack.trackers.base import Method, Sighting
from edgetrack.trackers.camshift import CamShift
from edgetrack.trackers.deferred import KEEP_EVERY, Deferred, keep_view
from edgetrack.trackers.kcf import Kcf
from edgetrack.trackers.mosse import Mosse

STAGES = ("mosse", "kcf", "camshift")
_FALLBACKS: dict[str, Callable[[Picture, Box], Method]] = {"kcf": Kcf, "camshift": CamShift}


class Cascade:
    def __init__(
        self, picture: Picture, box: Box, stages: Sequence[str] = STAGES, *, estimate_scale: bool = True
    ) -> None:
        if unknown := set(stages) - set(STAGES):
            raise InputError(f"unknown cascade stage {min(unknown)!r}: choose from {', '.join(STAGES)}")
        self._stages = stages
        self.reanchor(picture, box)

    def locate(self, picture: Picture, expected: Box, careful: bool = False) -> Sighting:
        """`careful` passes over MOSSE, which is the first to be fooled when objects meet."""
        guess = Sighting(expected, 0.0, False, "predicted")
        if self._mosse and not (careful and "kcf" in self._fallbacks):
            guess = self._mosse.locate(picture, expected)
            if guess.sure:
                return guess
        for name, method in self._fallbacks.items():
            sighting = method.locate(picture, expected)
            if sighting.sure:
                return sighting
            if name == "kcf" or guess.tracker == "predicted":
                guess = sighting
        return guess

    def learn(self, picture: Picture, box: Box) -> None:
        if self._mosse:
            self._mosse.learn(picture, box)
        self._lessons += 1
        if self._lessons % KEEP_EVERY == 0:
            self._show_fallbacks(picture, box)

    def reanchor(self, picture: Picture, box: Box) -> None:
        self._mosse = Mosse(picture, box) if "mosse" in self._stages else None
        self._fallbacks = {name: Deferred(build) for name, build in _FALLBACKS.items() if name in self._stages}
        self._lessons = 0
        self._show_fallbacks(picture, box)

    def _show_fallbacks(self, picture: Picture, box: Box) -> None:
        if self._fallbacks:
            view = keep_view(picture, box)
            for method in self._fallbacks.values():
                method.show(view)
