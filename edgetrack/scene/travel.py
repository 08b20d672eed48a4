"""Whether a candidate has really gone somewhere. Leaves, screens, rain and insects change, but do not travel."""

import math
from itertools import pairwise

from edgetrack.geometry import Box
from edgetrack.scene.track import Track
from edgetrack.scene.view import BORDER_PX, Framing

MIN_S = 0.19
MIN_SIGHTINGS = 3
MIN_DISTANCE_PX = 3.0
MIN_DISTANCE_WIDTHS = 0.2
MIN_SHIFT_PX = 2.0
MIN_STRAIGHTNESS = 0.75  # distance over path
WAYPOINTS = 7
MAX_AREA_STEP = 2.5
MAX_ENTERING_AREA_STEP = 8.0
FAINT_AREA_PX = 120  # a smaller blob needs more proof, in proportion
LEAP_SIZES = 0.8  # steps longer than this may join unrelated things, so they must also be even
LEAPING_SIGHTINGS = 5
MAX_SWERVE = 0.5  # of a step


def has_travelled(track: Track, framing: Framing, caution: float) -> bool:
    """`caution`, from 1, multiplies the time and the distance that it takes."""
    history, last = list(track.history), track.box
    caution *= math.sqrt(max(FAINT_AREA_PX / max(track.area, 1), 1))
    least_distance = max(MIN_DISTANCE_PX, MIN_DISTANCE_WIDTHS * min(last.w, last.h)) * caution
    for start in reversed(range(len(history) - 1)):
        (then, box), (_, later) = history[start : start + 2]
        limit = MAX_ENTERING_AREA_STEP if framing.touches(box) else MAX_AREA_STEP
        if not 1 / MAX_AREA_STEP < later.area / box.area < limit:
            return False
        sightings, distance = len(history) - start, math.dist(box.centre, last.centre)
        if (
            sightings >= MIN_SIGHTINGS
            and track.t - then >= MIN_S * caution
            and distance >= least_distance
            and _shift(box, last, framing) >= MIN_SHIFT_PX * caution
            and _is_even(history[start:], track.size)
        ):
            # A few waypoints, since the jitter of every step would hide the progress of something slow.
            waypoints = [box.centre for _, box in history[start : -1 : 1 + sightings // WAYPOINTS]] + [last.centre]
            if distance >= MIN_STRAIGHTNESS * sum(math.dist(*leg) for leg in pairwise(waypoints)):
                return True
    return False


def _is_even(sightings: list[tuple[float, Box]], size: float) -> bool:
    """Whether something that leaps does so at a steady velocity, as a car does and a moth does not."""
    steps = [(complex(*b.centre) - complex(*a.centre), later - then) for (then, a), (later, b) in pairwise(sightings)]
    if all(abs(step) < LEAP_SIZES * size for step, _ in steps):
        return True
    velocities = [step / max(seconds, 1e-3) for step, seconds in steps]
    steady = all(abs(new - old) < MAX_SWERVE * max(abs(new), abs(old)) for old, new in pairwise(velocities))
    return steady and len(sightings) >= LEAPING_SIGHTINGS


def _shift(first: Box, last: Box, framing: Framing) -> float:
    """How far it moved as a whole, unlike a door that opens: the lesser of opposite edges, unless it is entering."""
    most = 0.0
    for axis, limit in enumerate(framing.size):
        near = last[axis] - first[axis]
        far = near + last[axis + 2] - first[axis + 2]
        if first[axis] < BORDER_PX:
            most = max(most, far / 2)
        if first[axis] + first[axis + 2] > limit - BORDER_PX:
            most = max(most, -near / 2)
        if near * far > 0:
            most = max(most, min(abs(near), abs(far)))
    return most
