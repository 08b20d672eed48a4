"""TLD (Kalal, Mikolajczyk and Matas 2012): a short-term tracker teaches a detector, which finds the target again."""

from functools import partial

from edgetrack.geometry import Box
from edgetrack.picture import Picture
from edgetrack.trackers.base import Estimate, Method
from edgetrack.trackers.confidence import SURE
from edgetrack.trackers.correlation import Tuning
from edgetrack.trackers.detector import Detector, Match
from edgetrack.trackers.kcf import Kcf
from edgetrack.trackers.pursuit import Pursuit

POSITIVE_EVERY = 8  # sure frames between looks at the target for a new example
SURVEY_EVERY = 24  # sure frames between scans for lookalikes, and for the target in case the tracker has drifted
SAME_PLACE = 0.5  # overlap with the tracked box from which a hit only agrees with it
ELSEWHERE = 0.2  # overlap with the target's box below which a hit is something else
CANDIDATE = 0.4  # the similarity from which a hit is shown to the short-term tracker
LIKELY = 0.48  # the similarity that it needs once the tracker has placed it
RECOGNISED = 0.72  # the similarity from which the detector's word is enough
MARGIN = 0.05  # by which a hit must be more like the target than like any negative
DRIFT_MARGIN = 0.15  # by which a hit must be more like the early target than the tracked box is
# The confidence that the short-term tracker needs in a candidate, and in a hit that the detector recognises.
CANDIDATE_CONFIDENCE = 0.55
RECOGNISED_CONFIDENCE = 0.3
NEAR_FRAMES = 2  # a doubt this short is searched for nearby; after that, only on every PROBE_EVERY frames
PROBE_EVERY = 4
OTHER_SIZES = (0.78, 1.28)


# `tld` spends more than `kcf` does: it examines every frame, and measures the size on each.
SHORT_TERM = Tuning(side=26, context=1.7, sigma=0.8, rate=0.02, colour_weight=0.3, scale_every=1)
ShortTerm = partial(Kcf, tuning=SHORT_TERM)


class LongTermPursuit(Pursuit):
    """While the tracker is sure, its boxes are positive examples, and the detector's hits elsewhere negative."""

    def __init__(self, method: Method, picture: Picture, box: Box, probes: int, report_unsure: bool) -> None:
        super().__init__(method, picture, box, probes, report_unsure)
        self._detector = Detector(picture, box)
        self._sure_frames = 0
        self._learn_negatives(self._detector.scan(picture, box), box)

    def _look(self, picture: Picture, expected: Box) -> Estimate:
        estimate = self._method.locate(picture, expected)
        if estimate.sure:
            self._sure_frames += 1
            return self._survey(picture, estimate) if self._sure_frames % SURVEY_EVERY == 0 else estimate
        if self._doubtful_frames == 0:
            self._detector.restart_sweep()
        if self._doubtful_frames < NEAR_FRAMES or self._doubtful_frames % PROBE_EVERY == 0:
            wider = self._look_wider(picture, estimate)
            leapt = wider.box.overlap(estimate.box) < ELSEWHERE
            return estimate if leapt and self._detector.match(picture, wider.box).positive < LIKELY else wider
        return self._confirm(picture, self._detector.scan(picture, self._box)) or estimate

    def _confirm(self, picture: Picture, hits: list[Match]) -> Estimate | None:
        """The best hit, placed exactly by the short-term tracker, if the two agree that it is the target."""
        hits = [hit for hit in hits if hit.positive >= max(CANDIDATE, hit.negative)]
        if not hits:
            return None
        best = max(hits, key=lambda hit: hit.positive)
        # A sweep at the wrong size often gets there first.
        sizes = (best, *(self._detector.match(picture, best.box.grown(zoom)) for zoom in OTHER_SIZES))
        estimate = self._method.locate(picture, max(sizes, key=lambda hit: hit.positive).box)
        match = self._detector.match(picture, estimate.box)
        if match.positive < max(LIKELY, match.negative + MARGIN):
            return None
        if estimate.confidence >= (RECOGNISED_CONFIDENCE if match.positive >= RECOGNISED else CANDIDATE_CONFIDENCE):
            return estimate._replace(confidence=max(estimate.confidence, SURE), sure=True, tracker="tld")
        return None

    def _survey(self, picture: Picture, tracked: Estimate) -> Estimate:
        here = self._detector.match(picture, tracked.box)
        hits = self._detector.scan(picture, tracked.box)
        better = [
            hit
            for hit in hits
            if hit.early >= max(here.early + DRIFT_MARGIN, RECOGNISED) and hit.box.overlap(tracked.box) < SAME_PLACE
        ]
        if estimate := self._confirm(picture, better):
            return estimate
        self._learn_negatives([hit for hit in hits if hit.early < here.early], tracked.box)
        return tracked

    def _learn(self, picture: Picture, box: Box) -> None:
        super()._learn(picture, box)
        if self._sure_frames % POSITIVE_EVERY == 1:
            match = self._detector.match(picture, box)
            if match.positive > match.negative:
                self._detector.learn(match, is_target=True)

    def _learn_negatives(self, hits: list[Match], target: Box) -> None:
        for hit in hits:
            if hit.box.overlap(target) < ELSEWHERE:
                self._detector.learn(hit, is_target=False)
