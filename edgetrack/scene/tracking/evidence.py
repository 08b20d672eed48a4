"""Whether a track is real: each look adds its log-odds to one score, as in a sequential test.

The log-odds of a look come from its cues, through weights that `scripts/fit_evidence.py` fits.
"""

import json
import math
from collections.abc import Sequence
from importlib.resources import files
from importlib.resources.abc import Traversable
from typing import NamedTuple

import numpy as np

from edgetrack.geometry import Box
from edgetrack.picture import Array
from edgetrack.scene.foreground.cues import BlobCues, measure_cues
from edgetrack.scene.observation import Observation, Subtraction
from edgetrack.scene.tracking.appearance import LookCues
from edgetrack.scene.tracking.flow import NO_FLOW, FlowCues
from edgetrack.scene.tracking.track import Track
from edgetrack.scene.tracking.trajectory import PathCues

CONFIRM_SCORE, END_SCORE = 4.0, -2.0
MIN_SCORE, MAX_SCORE = -3.0, 11.0
BIAS = 0.7  # against each look, since an empty scene is far more common than it is in labelled clips
IN_PLACE_BIAS, TRAVELLED_SIZES, MATURE_S = 1.5, 0.4, 40.0
PROVEN_BIAS = 1.5  # for an object that came from elsewhere
UNPROVEN_BIAS = 1.0  # against one that did not, and lies still
LINGERING_BIAS = 0.7  # for a proven one while it stirs and goes nowhere, as the dust that it raised does
FIDGET_BIAS = 3.0  # for changes of pose that hold, soon after the start
COMPANY_BIAS = 1.0  # where someone is walking about already, another is likelier, and a mistake costs less
SENSITIVITY_BIAS = 2.5  # for each halving of the thresholds, since what that turns up is faint
SEATED_ACTIVE_S = 3.0  # of stirring, which is more than a door or a chair does
PROBATION_S = 6.0  # something that came, and has rested this long without being disproved, is not doubted again
MOTIONLESS = -0.1
MAX_LOG_ODDS = 3.0  # of one look
LOOK_S, LOOK_SIZES = 0.2, 0.25  # looks that are closer in both time and place say much the same, and count for less
LOOK_WEIGHTS = (0.5, 2.0)
NEUTRAL_SCORE, DETECTION_WEIGHT = 0.25, 2.0
UNSEEN_PER_S = 0.4  # what a tentative track loses while there is no sign of it


class SceneCues(NamedTuple):
    activity_here: float
    activity_overall: float
    clutter: float  # the other blobs that belong to no object
    outweighed: float  # their area, over its own
    light_step: float


CUE_NAMES = BlobCues._fields + PathCues._fields + LookCues._fields + SceneCues._fields + FlowCues._fields

MOTIONLESS_PATH = PathCues(*[0.0] * len(PathCues._fields))


class EvidenceModel(NamedTuple):
    """A weighted sum of the cues, and of a few hidden units that let one cue's worth depend on others."""

    direct: Array
    hidden: Array  # a row for each unit
    hidden_bias: Array
    output: Array
    bias: Array

    @classmethod
    def read(cls, file: Traversable) -> "EvidenceModel":
        stored = json.loads(file.read_text())
        return cls(*(np.array(stored[name]) for name in cls._fields))

    def log_odds(self, cues: Array) -> Array:
        return cues @ self.direct + np.tanh(cues @ self.hidden.T + self.hidden_bias) @ self.output + self.bias


MODEL = EvidenceModel.read(files(__package__) / "evidence.json")


def gather_cues(
    track: Track, box: Box, observation: Observation, subtraction: Subtraction, clutter: Sequence[float]
) -> Array | None:
    """In the order of `CUE_NAMES`; None if the box holds no foreground."""
    if (blob := measure_cues(subtraction.foreground, box)) is None:
        return None
    scene = SceneCues(
        math.sqrt(subtraction.activity.at(box)),
        math.sqrt(subtraction.activity.overall),
        math.log1p(len(clutter)),
        math.log1p(sum(clutter) / math.exp(blob.area)),
        math.sqrt(min(subtraction.light_step, 0.3)),
    )
    look = track.appearance.compare_with_last(subtraction.foreground.log_luma, box)
    # What has stopped is judged on its looks alone, or the stain or dust that it ends on would inherit its travels.
    lingers = track.is_confirmed and track.path.has_arrived and not track.path.is_under_way
    stirs = track.path.stirred_t == track.t and not lingers
    path = track.path.cues(observation.framing) if stirs else MOTIONLESS_PATH
    flow = track.flow.measure(subtraction.foreground, box, track.t) if stirs else NO_FLOW
    return np.array(blob + path + look + scene + flow)


def weigh_cues(cues: Array, track: Track, subtraction: Subtraction, *, has_company: bool) -> float:
    """The log-odds of one look, with the prior that the track's past gives it."""
    log_odds, path = float(MODEL.log_odds(cues)), track.path
    stirs, background_age_s = path.stirred_t == track.t, subtraction.age_s
    log_odds -= SENSITIVITY_BIAS * min(math.log2(subtraction.foreground.background.strictness), 0)
    if is_named := track.votes.label in ("person", "animal") and not track.votes.misses:
        log_odds = max(log_odds, -MAX_LOG_ODDS) + _detection_log_odds(track.votes.score)
    if track.is_confirmed and path.is_grazing and not path.is_under_way:
        return log_odds - UNPROVEN_BIAS
    if track.is_confirmed and track.is_proven:
        rests = not stirs and track.t - path.moved_t > PROBATION_S
        log_odds += PROVEN_BIAS if path.is_under_way or not stirs else LINGERING_BIAS
        return max(log_odds, 0) if rests else log_odds
    # Someone who was in view from the start is background, but for a hand or a head now and then.
    if path.is_fidgeting and track.is_early:
        return log_odds + FIDGET_BIAS if stirs else MOTIONLESS
    if track.is_confirmed:
        stayed = not path.has_arrived or (track.may_be_ghost and track.began_s < SEATED_ACTIVE_S)
        is_seated = track.is_early and stayed and path.active_s > SEATED_ACTIVE_S
        return log_odds if stirs else MOTIONLESS if is_seated else log_odds - UNPROVEN_BIAS
    if track.id:
        return log_odds
    # Anyone else has to come in, so as time goes on, movement in one place is less and less likely to be someone.
    in_place = max(1 - max(path.travel, track.flow.travel) / TRAVELLED_SIZES, 0) * min(background_age_s / MATURE_S, 1)
    log_odds += COMPANY_BIAS * has_company - BIAS - IN_PLACE_BIAS * in_place
    return log_odds if stirs else MOTIONLESS if is_named else min(log_odds, MOTIONLESS)


def is_in_doubt(track: Track) -> bool:
    """Whether every look at it counts: it is not certain, or it has only just come to rest."""
    return track.score < MAX_SCORE or (track.is_still and track.t - track.path.moved_t < PROBATION_S)


def add_evidence(track: Track, log_odds: float, seconds: float) -> None:
    """`seconds` have passed since the last look."""
    _add(track, min(max(log_odds, -MAX_LOG_ODDS), MAX_LOG_ODDS), seconds)


def add_detection(track: Track, score: float, seconds: float) -> None:
    """A detector's sighting, or a caller's. A low score is never held against a track."""
    _add(track, _detection_log_odds(score), seconds)


def _detection_log_odds(score: float) -> float:
    odds = (score + 1e-3) / (1 - score + 1e-3) * (1 - NEUTRAL_SCORE) / NEUTRAL_SCORE
    return max(DETECTION_WEIGHT * math.log(odds), 0)


def fade(track: Track, seconds: float) -> None:
    """What is said for a tentative track wears off while there is no sign of it."""
    track.score = max(track.score - UNSEEN_PER_S * seconds, min(track.score, 0))


def _add(track: Track, log_odds: float, seconds: float) -> None:
    sizes = math.hypot(track.kalman.vx, track.kalman.vy) * seconds / track.size
    weight = min(max(seconds / LOOK_S, sizes / LOOK_SIZES, LOOK_WEIGHTS[0]), LOOK_WEIGHTS[1])
    track.score = min(max(track.score + weight * log_odds, MIN_SCORE), MAX_SCORE)
