"""How often frames are looked at. It follows the scene: seldom when nothing moves, every frame for something fast."""

import math
from collections.abc import Iterable

from edgetrack.scene.tracking.track import Track

# Between frames that are looked at; each is a little short of a round figure, so that jitter costs no frame.
IDLE_INTERVAL_S = 0.24
BUSY_INTERVAL_S = 0.14
URGENT_INTERVAL_S = 0.095
FIRST_INTERVAL_S = 0.03  # after something large appears, whose speed is not known yet
MAX_STEP_SIZES, MIN_STEP_PX = 0.4, 10  # no object should go farther than this between two looks
LARGE_PX = 14
FIRST_SCORE = -0.8
NEWCOMER_S, ENTERING_S, YOUNG_S = 2.0, 1.2, 0.25
# Between background subtractions, while:
CARRIED_INTERVAL_S = 0.41  # every tracker is sure
ZOOMING_INTERVAL_S = 0.25  # one of them has an object that is changing its size
STILL_INTERVAL_S = 0.7  # nothing changes but inside the boxes of still objects, or someone is searched for
QUIET_INTERVAL_S = 4.0  # nothing changes at all


def needs_subtraction(track: Track, subtracted_t: float, t: float) -> bool:
    """Whether its own trackers cannot be left to carry it."""
    if not track.is_confirmed:
        return _is_newcomer(track, subtracted_t)
    # At first, neither its speed nor its size is known well enough.
    is_young = subtracted_t - track.path.born_t < (ENTERING_S if track.path.is_entering else YOUNG_S)
    return (
        is_young
        or track.path.is_fidgeting
        or t - subtracted_t > (ZOOMING_INTERVAL_S if track.is_zooming else CARRIED_INTERVAL_S)
    )


def _is_newcomer(track: Track, subtracted_t: float) -> bool:
    """Whether a tentative track may be confirmed soon, and so is worth a subtraction at every look."""
    fresh = track.seen_t >= subtracted_t and subtracted_t - track.path.appeared_t < NEWCOMER_S
    return fresh and track.score > (FIRST_SCORE if _is_first_look(track, subtracted_t) else 0)


def _is_first_look(track: Track, subtracted_t: float) -> bool:
    return track.path.appeared_t == subtracted_t and track.size > LARGE_PX


def look_interval_s(tracks: Iterable[Track], subtracted_t: float) -> float:
    interval = IDLE_INTERVAL_S
    for track in tracks:
        if not track.is_confirmed and _is_newcomer(track, subtracted_t):
            interval = min(interval, FIRST_INTERVAL_S if _is_first_look(track, subtracted_t) else URGENT_INTERVAL_S)
        elif track.is_confirmed and not (track.is_still and track.seen_t >= subtracted_t):
            interval = min(interval, BUSY_INTERVAL_S)
        else:
            continue
        if speed := math.hypot(track.kalman.vx, track.kalman.vy):
            interval = min(interval, max(MAX_STEP_SIZES * track.size, MIN_STEP_PX) / speed)
    return interval
