"""The cheapest tracker that is sure: MOSSE, then KCF, then CamShift. The daemon and `auto` share it."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from edgetrack.errors import InputError
from edgetrack.geometry import Box
from edgetrack.picture import Picture
from edgetrack.trackers.base import Estimate, Method
from edgetrack.trackers.camshift import CamShift
from edgetrack.trackers.confidence import SURE
from edgetrack.trackers.correlation import Tuning
from edgetrack.trackers.deferred import Deferred, keep_view
from edgetrack.trackers.kcf import Kcf
from edgetrack.trackers.mosse import Mosse

STAGES = ("mosse", "kcf", "camshift")

# With an owner that measures the box and corrects drift, the fallbacks can be light and train only when needed.
LIGHT_MOSSE = Tuning(side=32, context=1.2, sigma=1.1, rate=0.14, glances=1, sure_share=0.7)
LIGHT_KCF = Tuning(side=20, context=1.4, sigma=0.8, rate=0.3, sure_share=0.72, colour_weight=0.3)
KEEP_EVERY = 4  # lessons for each view that is kept for the fallbacks

# Alone, the cascade relies on KCF for size and against drift, so the others must be surer.
ALONE_MOSSE = replace(LIGHT_MOSSE, sure_share=0.6)
ALONE_KCF = Tuning(side=24, context=1.7, sigma=0.8, rate=0.03, colour_weight=0.3, scale_every=2)
ALONE_CONFIDENCE = {"mosse": 0.9, "kcf": SURE, "camshift": 1.0}
MOSSE_RUN = 2  # frames that MOSSE may carry the target before KCF has a look
VIVID_CONTRAST = 0.6  # CamShift is trusted only with a target whose colours stand out this much

_Builders = dict[str, Callable[[Picture, Box], Method]]
_LIGHT: _Builders = {"kcf": partial(Kcf, tuning=LIGHT_KCF), "camshift": partial(CamShift, estimate_scale=False)}


class Cascade:
    """A `Method` made of any of `STAGES`. Without `estimate_scale`, boxes keep the size that the owner gives them."""

    _lessons: int
    _mosse_run: int  # lessons in a row from boxes that MOSSE placed

    def __init__(
        self, picture: Picture, box: Box, stages: Sequence[str] = STAGES, *, estimate_scale: bool = True
    ) -> None:
        if unknown := set(stages) - set(STAGES):
            raise InputError(f"unknown cascade stage {min(unknown)!r}: choose from {', '.join(STAGES)}")
        self._names = [name for name in STAGES if name in stages]
        self._alone = estimate_scale
        self.reanchor(picture, box)

    def locate(self, picture: Picture, expected: Box, careful: bool = False) -> Estimate:
        """`careful` asks KCF alone, since MOSSE and CamShift are easily fooled when objects meet."""
        has_kcf = "kcf" in self._stages
        passed_over = {"mosse": has_kcf and (careful or self._kcf_is_due()), "camshift": has_kcf and careful}
        guess = Estimate(expected, 0.0, False, "predicted")
        for name, stage in self._stages.items():
            if passed_over.get(name):
                continue
            estimate = stage.locate(picture, expected)
            if estimate.confidence >= (ALONE_CONFIDENCE[name] if self._alone else SURE):
                guess = estimate
                break
            if name == "kcf" or guess.tracker == "predicted":
                guess = estimate._replace(sure=False)
        self._last = guess
        return guess

    def learn(self, picture: Picture, box: Box) -> None:
        self._lessons += 1
        self._mosse_run = self._mosse_run + 1 if self._last.tracker == "mosse" else 0
        for name, stage in self._stages.items():
            if not isinstance(stage, Deferred) and (name == "mosse" or not self._mosse_run):
                stage.learn(picture, box)
        if self._lessons % KEEP_EVERY == 0:
            self._keep_view(picture, box)

    def reanchor(self, picture: Picture, box: Box) -> None:
        self._stages = {name: self._build(name, picture, box) for name in self._names}
        self._last = Estimate(box, 0.0, False, "predicted")
        self._lessons = self._mosse_run = 0
        self._keep_view(picture, box)

    def _build(self, name: str, picture: Picture, box: Box) -> Method:
        if name == "mosse":
            return Mosse(picture, box, ALONE_MOSSE if self._alone else LIGHT_MOSSE)
        if not self._alone:
            return Deferred(_LIGHT[name])
        return Kcf(picture, box, ALONE_KCF) if name == "kcf" else CamShift(picture, box, least_contrast=VIVID_CONTRAST)

    def _kcf_is_due(self) -> bool:
        return self._alone and (self._mosse_run >= MOSSE_RUN or self._last.confidence < ALONE_CONFIDENCE["mosse"])

    def _keep_view(self, picture: Picture, box: Box) -> None:
        if waiting := [stage for stage in self._stages.values() if isinstance(stage, Deferred)]:
            view = keep_view(picture, box)
            for stage in waiting:
                stage.learn(*view)
