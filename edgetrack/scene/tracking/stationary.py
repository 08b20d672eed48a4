"""Objects at rest: the proof that one is still there, and how long it may show no movement."""

import math

from edgetrack.scene.observation import Observation, Subtraction
from edgetrack.scene.tracking.evidence import CONFIRM_SCORE
from edgetrack.scene.tracking.track import FILTER_ERROR_SIZES, Track

MIN_CHANGED_SHARE = 0.15  # of its box
MAX_GHOST_SHARE = 0.12  # with more of its box absorbed since it was found, it has left its ghost and gone
GHOST_MEMORY_S = 10.0
RESIDENT_S = 2.0  # something that has moved in one place for this long is in the background there
SET_OFF_SIZES = 0.08  # if its filter finds it this far away, it is followed, or the filter would learn the empty seat
# What never showed that it came from elsewhere may be a door or a chair. It may be motionless for this long,
DOUBTFUL_REST_S = 20.0
FURNITURE_POSES, REST_PER_POSE_S = 4, 30.0  # and, if it was there from the start, longer for each pose beyond these
GHOST_ACTIVE_S, GHOST_REST_S = 2.0, 9.0  # or less, if it may be a ghost, or hardly stirred soon after the start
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
    is_new = track.t - path.born_t < RESIDENT_S and track.votes.label is None
    if path.has_arrived or path.is_grazing or is_new or track.score < CONFIRM_SCORE / 2:
        return False
    if track.has_left or not (track.is_still or path.is_fidgeting or track.votes.label):
        return False
    since_t = max(path.born_t, track.t - GHOST_MEMORY_S)
    return (path.is_fidgeting and track.is_still) or subtraction.share_absorbed(track.box, since_t) < MAX_GHOST_SHARE


def longest_rest_s(track: Track, still_timeout: float) -> float:
    path, votes = track.path, track.votes
    if votes.label in ("person", "animal") and track.t - votes.named_t < NAMED_S and votes.misses < VANISHED_MISSES:
        return math.inf if track.is_proven else still_timeout
    if track.is_proven:
        return still_timeout
    if votes.label and votes.misses >= VANISHED_MISSES:
        rest_s = VANISHED_REST_S
    elif track.may_be_ghost if path.has_arrived else track.is_early and path.active_s < GHOST_ACTIVE_S:
        rest_s = GHOST_REST_S
    else:
        rest_s = DOUBTFUL_REST_S
    rest_s += REST_PER_POSE_S * max(path.poses - FURNITURE_POSES, 0) * track.is_early
    return min(rest_s, still_timeout)
