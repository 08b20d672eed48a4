"""What a candidate must show before it counts as an object."""

import math
from collections import deque
from collections.abc import Callable, Sequence

import cv2

from edgetrack.geometry import Box, Point
from edgetrack.scene.subtraction.blobs import SHADOW_TOP
from edgetrack.scene.subtraction.look import Look
from edgetrack.scene.subtraction.substance import Substance, fades_out, is_displaced_background
from edgetrack.scene.tracking.pieces import Claim
from edgetrack.scene.tracking.track import Track
from edgetrack.scene.tracking.travel import carried_its_looks, journeyed, looms, set_out, shifted
from edgetrack.scene.view import Framing, count, region
from edgetrack.settings.detection import Detection

BESIDE_SIZES = 0.5
# Beside an object, a candidate is often its arm or its reflection; in warm-up or shake, noise not yet learned.
UNSURE_CAUTION = 2.0
DOUBTS = {"distinct": -1, "thing": -1, "unclear": 0, "ghost": 0, "light": 2}
SHADOW_SHARE = 0.8
MIN_THICKNESS = 0.05  # of its length; a thread of web is thinner
MIN_THICKNESS_PX = 2.8
SLANTING_THICKNESS, SLANTING_THICKNESS_PX = 0.4, 3.8  # of its box's width, which a slanting thread leaves empty
WILD_SHAKE_PX = 5.0  # past this, what is left after steadying makes small blobs meaningless
MAX_BODY_ASPECT, MIN_BODY_FILL = 4.5, 0.45
OBVIOUS_AREA_PX = 800  # too large to be noise
OBVIOUS_SHIFT_PX = 12.0
SPECK_PX = 30
ENTERING_GROWTH = 1.05
PROMISING_S = 4.0
PROMISING_AREA_PX, PROMISING_FILL = 30, 0.4
PROMISING_CAUTION = 2.0
PROMISING_STIRRING_SHARE = 0.45  # what is quicker than this is confirmed in time, or is a fan
# Where many candidates have come to nothing, as in rain or round a screen, the next of their size needs more proof.
MAX_FAILURES = 200
FAILURE_MEMORY_S = 8.0
FAILURE_REACH_SIZES, FAILURE_REACH_PX = 2.0, 30
FAILURE_AREA_SHARE = 0.2
CAUTION_PER_FAILURE = 0.4
MAX_CAUTION = 6.0


class Vetting:
    def __init__(self, settings: Detection, masked: Callable[[Box], bool]) -> None:
        self._settings, self._masked = settings, masked
        self._failures: deque[tuple[float, Point, float]] = deque(maxlen=MAX_FAILURES)

    def note_failure(self, candidate: Track) -> None:
        self._failures.append((candidate.t, candidate.box.centre, candidate.area))

    def allows(self, box: Box, framing: Framing) -> bool:
        """Whether the user's size limits and masks let an object start here."""
        fits = self._settings.min_size <= framing.share(box) <= self._settings.max_size
        return fits and not self._masked(framing.to_picture(box))

    def is_promising(self, candidate: Track) -> bool:
        """Whether it should be kept out of the background for now, lest something slow be learned as noise."""
        solid = candidate.area > max(PROMISING_AREA_PX, PROMISING_FILL * candidate.box.area)
        return (
            solid
            and candidate.stirring_share < PROMISING_STIRRING_SHARE
            and 0 < candidate.t - candidate.born_t < PROMISING_S
            and self._caution(candidate) < PROMISING_CAUTION
        )

    def passes(self, candidate: Track, claim: Claim, objects: Sequence[Track], look: Look) -> bool:
        """The cheap tests come first."""
        framing, journey_t = look.framing, journeyed(candidate, 1.0)
        if journey_t is None and set_out(candidate, framing, 1.0, distinct=True) is None and not looms(candidate, 1.0):
            return False
        if not self.allows(candidate.box, framing) or self._size_is_unknown(candidate, framing):
            return False
        caution = self._caution(candidate)
        if caution > 1:
            journey_t = journeyed(candidate, caution)
        if _is_thread(claim) and (journey_t is None or not _is_speck(claim)):
            return False
        if math.hypot(*framing.shift) > WILD_SHAKE_PX and claim.area < OBVIOUS_AREA_PX:
            return False
        neighbours = [
            other
            for other in objects
            if other not in candidate.strangers and max(other.box.gaps(candidate.box)) < BESIDE_SIZES * other.size
        ]
        substance = _substance(candidate, claim, neighbours, look)
        if substance is None:
            return False
        noisy = substance == "unclear" or look.warming_up or any(framing.shift)
        if neighbours or (noisy and claim.area < OBVIOUS_AREA_PX):
            caution = max(caution, UNSURE_CAUTION)
        return _has_travelled(candidate, claim, look, caution, journey_t, distinct=substance == "distinct")

    def _size_is_unknown(self, candidate: Track, framing: Framing) -> bool:
        growth = candidate.box.area / candidate.history[-3][1].area
        return (
            self._settings.max_size < 1 and max(growth, 1 / growth) > ENTERING_GROWTH and framing.touches(candidate.box)
        )

    def _caution(self, candidate: Track) -> float:
        centre, reach = candidate.box.centre, FAILURE_REACH_SIZES * candidate.size + FAILURE_REACH_PX
        alike = sum(
            candidate.t - t < FAILURE_MEMORY_S
            and area > FAILURE_AREA_SHARE * candidate.area
            and math.dist(place, centre) < reach
            for t, place, area in self._failures
        )
        return min(1 + CAUTION_PER_FAILURE * alike, MAX_CAUTION)


def _substance(candidate: Track, claim: Claim, neighbours: Sequence[Track], look: Look) -> Substance | None:
    """None for light, a ghost, a shadow or the background out of place. Each verdict counts in its `doubts`."""
    blob, planes = claim.blobs[0], (look.foreground, look.background)
    substance = "light" if fades_out(blob, *planes) else look.judge(blob)
    candidate.doubts += DOUBTS[substance]
    if substance in ("light", "ghost") or candidate.doubts > 0 or _is_shadow(candidate.box, neighbours, look):
        return None
    return None if is_displaced_background(candidate.box, *planes) else substance


def _has_travelled(
    candidate: Track, claim: Claim, look: Look, caution: float, journey_t: float | None, *, distinct: bool
) -> bool:
    if looms(candidate, caution):
        return True
    # A body changes too much on a long way to be matched with its start, but a large one needs no such proof.
    obvious = distinct and claim.area > OBVIOUS_AREA_PX
    if (
        obvious
        and journey_t is not None
        and shifted(candidate.glimpses[journey_t].box, candidate.box, OBVIOUS_SHIFT_PX)
    ):
        return True
    start_t = set_out(candidate, look.framing, caution, distinct=distinct and _is_stout(claim))
    starts = (candidate.glimpses[t] for t in {start_t, journey_t} if t is not None)
    return any(carried_its_looks(start, candidate.box, look.foreground.view) for start in starts)


def _is_speck(claim: Claim) -> bool:
    """Thin only because it is far away."""
    return max(claim.box[2:]) <= SPECK_PX and claim.area >= MIN_BODY_FILL * claim.box.area


def _is_stout(claim: Claim) -> bool:
    box = claim.box
    return max(box.w / box.h, box.h / box.w) < MAX_BODY_ASPECT and claim.area > MIN_BODY_FILL * box.area


def _is_thread(claim: Claim) -> bool:
    thickness = 2 * claim.area / sum(len(blob.outline) for blob in claim.blobs)
    width, length = sorted(claim.box[2:])
    slanting = thickness < min(SLANTING_THICKNESS * width, SLANTING_THICKNESS_PX)
    return slanting or thickness < max(MIN_THICKNESS * length, MIN_THICKNESS_PX)


def _is_shadow(box: Box, neighbours: Sequence[Track], look: Look) -> bool:
    """Nothing but shade, on the ground beside an object."""
    if not any(box.y > other.box.y + SHADOW_TOP * other.box.h for other in neighbours):
        return False
    mask = look.foreground.mask[region(box)]
    return count(cv2.bitwise_and(mask, look.foreground.shade[region(box)])) > SHADOW_SHARE * count(mask)
