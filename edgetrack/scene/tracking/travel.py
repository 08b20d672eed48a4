"""Whether a candidate has really gone somewhere. Leaves, screens, rain and insects change, but do not travel."""

import math
from itertools import pairwise

import cv2
import numpy as np

from edgetrack.geometry import Box
from edgetrack.scene.subtraction.foreground import Foreground
from edgetrack.scene.tracking.track import Glimpse, Track
from edgetrack.scene.view import BORDER_PX, Framing, View, region

MIN_S = 0.19
MIN_SIGHTINGS = 3
MIN_DISTANCE_PX = 3.0
MIN_DISTANCE_WIDTHS = 0.2
MIN_SHIFT_PX = 2.0
MIN_SHIFT_LENGTHS = 0.23  # more than the edge of a curtain sways
DISTINCT_SHIFT_LENGTHS = 0.04
AMPLE_SHIFT_PX = 24.0
LOOMING_GROWTH, LOOMING_JUMP = 0.12, 0.3  # of log size
LOOMING_SIGHTINGS = 8
MIN_STRAIGHTNESS = 0.75  # distance over path
WAYPOINTS = 7
MAX_AREA_STEP = 2.5
MAX_ENTERING_AREA_STEP = 8.0
FAINT_AREA_PX = 120  # a smaller blob needs more proof, in proportion
LEAP_SIZES = 0.8  # steps longer than this may join unrelated things, so they must also be even
LEAPING_SIGHTINGS = 5
LARGE_SIZE_PX = 30  # more than an insect
MAX_RESHAPING = 1.3  # of its length; edges that move because a small blob broke or spread prove nothing
SEARCH_MARGIN_PX = 2
MIN_PROGRESS = 0.3  # of the box's travel
MAX_MISMATCH = 0.6  # of the mismatch where it was
# A journey takes at least this long, and covers at least these pixels and widths.
JOURNEY_S, JOURNEY_SIGHTINGS, JOURNEY_WAYPOINTS = 1.0, 6, 4
JOURNEY_PX, JOURNEY_WIDTHS = 12.0, 0.7
JOURNEY_GROWTH = 5.0  # of area; past it, the centre moved because a speck spread
JOURNEY_GAP_PX = 1.0  # between one sighting and the next
MAX_SWERVE = 0.5  # of a step


def set_out(track: Track, framing: Framing, caution: float, *, distinct: bool) -> float | None:
    """The latest time since which it has travelled, if any. `caution`, from 1, multiplies what that takes."""
    history, last = list(track.history), track.box
    caution *= math.sqrt(max(FAINT_AREA_PX / max(track.area, 1), 1))
    least_distance = max(MIN_DISTANCE_PX, MIN_DISTANCE_WIDTHS * min(last.w, last.h)) * caution
    lengths = DISTINCT_SHIFT_LENGTHS if distinct else MIN_SHIFT_LENGTHS
    least_shift = max(MIN_SHIFT_PX * caution, min(lengths * max(last.w, last.h), AMPLE_SHIFT_PX))
    for start in reversed(range(len(history) - 1)):
        (then, box), (_, later) = history[start : start + 2]
        limit = MAX_ENTERING_AREA_STEP if framing.touches(box) else MAX_AREA_STEP
        if not 1 / MAX_AREA_STEP < later.area / box.area < limit:
            return None
        sightings, distance = len(history) - start, math.dist(box.centre, last.centre)
        if (
            sightings >= MIN_SIGHTINGS
            and track.t - then >= MIN_S * caution
            and distance >= least_distance
            and ((_kept_shape(box, last) and shifted(box, last, least_shift)) or _entered(box, last, framing, caution))
            and _is_even(history[start:], track.size)
            and _is_straight(history[start:], WAYPOINTS)
        ):
            return then
    return None


def journeyed(track: Track, caution: float) -> float | None:
    """When a long, unbroken and straight journey began, if any.

    It vouches for what does not keep its shape: something small or faint, or coming out from behind a wall.
    """
    history, end = list(track.history), track.box.centre
    width, length = sorted(track.box[2:])
    least = max(JOURNEY_PX * caution, min(length, AMPLE_SHIFT_PX), JOURNEY_WIDTHS * width)
    for start in reversed(range(len(history) - JOURNEY_SIGHTINGS + 1)):
        then, box = history[start]
        if track.t - then >= JOURNEY_S * math.sqrt(caution) and math.dist(box.centre, end) >= least:
            steps = pairwise(box for _, box in history[start:])
            unbroken = all(max(one.gaps(other)) <= JOURNEY_GAP_PX for one, other in steps)
            same = box.area * JOURNEY_GROWTH > track.box.area
            return then if unbroken and same and _is_straight(history[start:], JOURNEY_WAYPOINTS) else None
    return None


def _is_straight(sightings: list[tuple[float, Box]], waypoints: int) -> bool:
    """Judged on a few waypoints, since the jitter of every step would hide the progress of something slow."""
    places = [box.centre for _, box in [*sightings[: -1 : 1 + len(sightings) // waypoints], sightings[-1]]]
    return math.dist(places[0], places[-1]) >= MIN_STRAIGHTNESS * sum(math.dist(*leg) for leg in pairwise(places))


def glimpse(box: Box, foreground: Foreground) -> Glimpse:
    where = region(box)
    return Glimpse(box, cv2.merge([plane[where] for plane in foreground.view]), foreground.mask[where].copy())


def carried_its_looks(earlier: Glimpse, box: Box, view: View) -> bool:
    """Whether what was in the box went along with it. On a screen or a fan only the outline wanders."""
    where = region(box.joined(earlier.box), SEARCH_MARGIN_PX)
    area = cv2.merge([plane[where] for plane in view])
    errors = cv2.matchTemplate(area, earlier.pixels, cv2.TM_SQDIFF, mask=earlier.mask)
    best, _, (x, y), _ = cv2.minMaxLoc(errors)
    home_y, home_x = (own.start - whole.start for own, whole in zip(region(earlier.box), where, strict=True))
    travel = complex(*box.centre) - complex(*earlier.box.centre)
    progress = (complex(x - home_x, y - home_y) / travel).real
    return progress >= MIN_PROGRESS and best < MAX_MISMATCH * float(errors[home_y, home_x])


def _is_even(sightings: list[tuple[float, Box]], size: float) -> bool:
    """Whether something that leaps does so at a steady velocity, as a car does and a moth does not."""
    steps = [(complex(*b.centre) - complex(*a.centre), later - then) for (then, a), (later, b) in pairwise(sightings)]
    if all(abs(step) < LEAP_SIZES * size for step, _ in steps):
        return True
    velocities = [step / max(seconds, 1e-3) for step, seconds in steps]
    steady = all(abs(new - old) < MAX_SWERVE * max(abs(new), abs(old)) for old, new in pairwise(velocities))
    return steady and (len(sightings) >= LEAPING_SIGHTINGS or size > LARGE_SIZE_PX)


def _kept_shape(first: Box, last: Box) -> bool:
    growth = max(last.w, last.h) / max(first.w, first.h)
    return last.area >= LARGE_SIZE_PX**2 or max(growth, 1 / growth) <= MAX_RESHAPING


def shifted(first: Box, last: Box, least: float) -> bool:
    """Whether opposite edges both moved that far the same way, unlike those of a door that opens."""
    for axis in (0, 1):
        near = last[axis] - first[axis]
        far = near + last[axis + 2] - first[axis + 2]
        if near * far > 0 and min(abs(near), abs(far)) >= least:
            return True
    return False


def _entered(first: Box, last: Box, framing: Framing, caution: float) -> bool:
    """Whether it has pushed in from the edge of the picture."""
    least = 2 * MIN_SHIFT_PX * caution
    for axis, limit in enumerate(framing.size):
        start, end = first[axis], first[axis] + first[axis + 2]
        if start < BORDER_PX and last[axis] + last[axis + 2] - end >= least:
            return True
        if end > limit - BORDER_PX and start - last[axis] >= least:
            return True
    return False


def looms(track: Track, caution: float) -> bool:
    """Whether it has steadily grown or shrunk and kept its shape, as on a path straight to or from the camera."""
    if len(track.history) < LOOMING_SIGHTINGS * caution or track.area < FAINT_AREA_PX:
        return False
    sides = np.log([box[2:] for _, box in track.history])
    widths, heights = np.diff([np.median(part, axis=0) for part in np.array_split(sides, 4)], axis=0).T
    towards = np.sign(heights.sum())
    steady = (towards * heights > 0).all() and np.abs(np.diff(sides[:, 1])).max() < LOOMING_JUMP
    return bool(steady and towards * heights.sum() > LOOMING_GROWTH and towards * widths.sum() > LOOMING_GROWTH / 2)
