"""A track's own trackers, cheapest first: MOSSE, KCF, then CamShift. They last as long as it does."""

import math
from collections.abc import Callable, Sequence
from functools import partial

from edgetrack.geometry import Box
from edgetrack.picture import Picture
from edgetrack.scene.view import Framing
from edgetrack.trackers.base import Estimate, Method
from edgetrack.trackers.camshift import CamShift
from edgetrack.trackers.correlation import Tuning
from edgetrack.trackers.kcf import Kcf
from edgetrack.trackers.mosse import Mosse

MOSSE = Tuning(side=32, context=1.2, sigma=1.1, rate=0.2, sure_share=0.7)
KCF = Tuning(side=20, context=1.2, sigma=0.8, rate=0.2, sure_share=0.6, colour_weight=0.3)
LESSON_INTERVAL_S = {"mosse": 0.0, "kcf": 0.8, "camshift": 1.0}
CLOSE_UP_SHARE = 0.03  # of the picture: a subject this large changes its shape too much for a filter
MAX_LEAP_SIZES = 0.5  # from where it was expected
MIN_VISIBLE_SHARE = 0.6  # beyond the border its last pixels repeat, which a filter can take for the object

_BUILD: dict[str, Callable[[Picture, Box], Method]] = {
    "mosse": partial(Mosse, tuning=MOSSE),
    "kcf": partial(Kcf, tuning=KCF),
    "camshift": partial(CamShift, estimate_scale=False),
}


class TrackCascade:
    """Boxes in and out are in pixels of the view, though the trackers read the full picture."""

    def __init__(self, stages: Sequence[str]) -> None:
        self._learned_t = {name: -math.inf for name in _BUILD if name in stages}
        self._methods: dict[str, Method] = {}

    def has(self, stage: str) -> bool:
        return stage in self._learned_t

    def learn(self, picture: Picture, framing: Framing, box: Box, t: float) -> None:
        """Only from a box that holds this object alone."""
        target = framing.to_picture(box)
        for name, learned_t in self._learned_t.items():
            if t - learned_t <= LESSON_INTERVAL_S[name] or (name == "camshift" and framing.share(box) < CLOSE_UP_SHARE):
                continue
            self._learned_t[name] = t
            if name in self._methods:
                self._methods[name].learn(picture, target)
            else:
                self._methods[name] = _BUILD[name](picture, target)

    def locate(
        self, picture: Picture, framing: Framing, box: Box, stages: Sequence[str] | None = None
    ) -> Estimate | None:
        """The first of `stages` that is sure; of all that it has, if none are named."""
        expected = framing.to_picture(box)
        for name in self._learned_t if stages is None else stages:
            if name in self._methods:
                estimate = self._methods[name].locate(picture, expected)
                found = framing.to_view(estimate.box)
                is_near = math.dist(found.centre, box.centre) < MAX_LEAP_SIZES * math.sqrt(box.area)
                if estimate.sure and is_near and framing.visible_share(found) > MIN_VISIBLE_SHARE:
                    return estimate._replace(box=found)
        return None

    def match(self, picture: Picture, framing: Framing, box: Box) -> float:
        """How much a box looks like this object, 0..1; a half if no filter can say."""
        method = self._methods.get("kcf") or self._methods.get("mosse")
        return method.locate(picture, framing.to_picture(box)).confidence if method else 0.5
