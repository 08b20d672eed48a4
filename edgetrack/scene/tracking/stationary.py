"""Objects at rest: the proof that one is still there, and how long it may show no movement."""

import math
from collections.abc import Sequence

from edgetrack.geometry import Box
from edgetrack.scene.observation import Observation, Subtraction
from edgetrack.scene.tracking.evidence import CONFIRM_SCORE
from edgetrack.scene.tracking.track import FILTER_ERROR_SIZES, Track

MIN_CHANGED_SHARE = 0.15  # of its box
MAX_GHOST_SHARE = 0.12  # with more of its box absorbed since it was found, it has left its ghost and gone
GHOST_MEMORY_S = 10.0
FIRST_S, FIRST_PLACE_SHARE = 1.0, 0.4
GHOST_SCRAP_PX = 220  # soon after the start, something this small at rest may be a scrap of the first frame
RESIDENT_S = 2.0  # something that has moved in one place for this long is in the background there
SET_OFF_SIZES = 0.08  # if its filter finds it this far away, it is followed, or the filter would learn the empty seat
# What never showed that it came from elsewhere may be a door or a chair. It may be motionless for this long,
DOUBTFUL_REST_S = 20.0
FURNITURE_POSES, REST_PER_POSE_S = 4, 30.0  # and, if it was there from the start, longer for each pose beyond these
GHOST_ACTIVE_S, GHOST_REST_S = 2.0, 8.0  # or less, if it hardly stirred and may be the ghost of the first frame
VANISHED_MISSES, VANISHED_REST_S = 3, 6.0  # or only this long, if the detector knew it and now sees nothing
NAMED_S = 60.0  # how long the detector's word for it holds


def hold_by_filter(track: Track, observation: Observation, subtraction: Subtraction) -> bool:
    """Whether a filter proves that an object with little or no foreground is still there. If so, it places it.

    A filter is sure of the bare background too, if that is what it learned. So either the picture differs from the
    background there, or the object never came from anywhere, and the background has it in it.
    """
    shows = subtraction.share_changed(track.box) >= MIN_CHANGED_SHARE
    resident = _is_resident(track, subtraction)
    if not shows and not resident:
        return False
    box = track.path.last_box if resident and not track.is_still else track.box
    estimate = track.appearance.cascade.locate(observation.picture, observation.framing, box, ("kcf", "mosse"))
    if estimate is None:
        return False
    if resident and math.dist(estimate.box.centre, box.centre) > SET_OFF_SIZES * track.size:
        track.move_to(estimate.box.centre, FILTER_ERROR_SIZES, estimate.tracker)
        track.put(estimate.box)
    elif resident or track.is_still:
        track.stop(box)
        track.seen_t, track.placed_by = track.t, estimate.tracker
    else:
        track.move_to(estimate.box.centre, FILTER_ERROR_SIZES, estimate.tracker)
    return True


def stays_put(track: Track, observation: Observation) -> bool:
    """Whether its filter finds a still object just where it was, whatever has joined its blob. If so, it places it."""
    box, cascade = track.box, track.appearance.cascade
    estimate = cascade.locate(observation.picture, observation.framing, box, ["kcf"]) if track.is_still else None
    if estimate is None or math.dist(estimate.box.centre, box.centre) > SET_OFF_SIZES * track.size:
        return False
    track.stop(box)
    track.seen_t, track.placed_by = track.t, estimate.tracker
    return True


def _is_resident(track: Track, subtraction: Subtraction) -> bool:
    """Whether it was in view when the background was learned, and has not left."""
    path = track.path
    if path.has_arrived or path.is_grazing or track.t - path.born_t < RESIDENT_S or track.score < CONFIRM_SCORE / 2:
        return False
    if track.has_left or not (track.is_still or path.is_fidgeting or track.votes.label):
        return False
    since_t = max(path.born_t, track.t - GHOST_MEMORY_S)
    return (path.is_fidgeting and track.is_still) or subtraction.share_absorbed(track.box, since_t) < MAX_GHOST_SHARE


def may_have_been_there(track: Track) -> bool:
    """Whether a new object may have been in the first frame: it stirred at once, or soon and on the spot."""
    return track.began_s < FIRST_S or (track.is_early and not track.path.is_under_way)


def may_be_ghost(track: Track, first_places: Sequence[Box]) -> bool:
    """The hole that someone in the first frame leaves changes shape as they go, and so can seem to have arrived."""
    box = track.box
    covers = any(box.shared_area(place) > FIRST_PLACE_SHARE * min(box.area, place.area) for place in first_places)
    return track.is_early and (covers or box.area < GHOST_SCRAP_PX)


def longest_rest_s(track: Track, still_timeout: float) -> float:
    path, votes = track.path, track.votes
    if votes.label in ("person", "animal") and track.t - votes.named_t < NAMED_S and votes.misses < VANISHED_MISSES:
        return math.inf if track.is_proven else still_timeout
    if track.is_proven:
        return still_timeout
    if track.is_early and not path.has_arrived and path.active_s < GHOST_ACTIVE_S:
        rest_s = GHOST_REST_S
    elif track.is_early:
        rest_s = DOUBTFUL_REST_S + REST_PER_POSE_S * max(path.poses - FURNITURE_POSES, 0)
    else:
        rest_s = VANISHED_REST_S if votes.label and votes.misses >= VANISHED_MISSES else DOUBTFUL_REST_S
    return min(rest_s, still_timeout)
