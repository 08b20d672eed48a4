"""Ids: new ones, and old ones for objects that come back."""

import math
from collections.abc import Iterable

from edgetrack.events import LossReason
from edgetrack.scene.tracking.appearance import is_grey, likeness
from edgetrack.scene.tracking.track import Track

RETURN_S = 10.0
MAX_REMEMBERED = 100
NEAR_SIZES = 1.5  # it must come back this close to where it was last seen,
WANDER_SIZES_PER_S, MAX_WANDER_SIZES = 1.0, 2.0  # plus what it could have covered unseen
REENTRY_PX = 90  # however large it is, what left the picture comes back by the same way
# Whoever comes in where another went out, by the picture's edge or by a door, is often someone else.
HIDDEN_S = 2.5  # longer than it takes to pass behind something
HIDDEN_LIKENESS, AWAY_LIKENESS, LEFT_LIKENESS = 0.6, 0.8, 0.9
GREY_DOUBT = 0.2  # strangers look alike without colour, so they may differ by only this share as much
DISTANCE_PENALTY = 0.05  # of likeness, for each size


class Identities:
    def __init__(self) -> None:
        self._last_id = 0
        self._gone: dict[int, tuple[Track, LossReason]] = {}

    def new(self) -> int:
        self._last_id += 1
        return self._last_id

    def remember(self, track: Track, reason: LossReason) -> None:
        recent = [entry for entry in self._gone.values() if track.t - entry[0].seen_t < RETURN_S]
        self._gone = {old.id: (old, why) for old, why in [*recent[-MAX_REMEMBERED:], (track, reason)]}

    def recognise(self, track: Track, unseen: Iterable[Track]) -> Track | None:
        """The lost track, or the `unseen` one that is still predicted, of which this is the return."""
        best, best_score = None, 0.0
        for old, reason in [*self._gone.values(), *((old, "hidden") for old in unseen)]:
            absent_s = max(track.born_t - old.seen_t, 0)
            distance_px = math.dist(old.history[-1][1].centre, track.origin.centre)
            if reason == "left" and distance_px > REENTRY_PX:
                continue
            distance = distance_px / max(old.size, track.size)
            reach = NEAR_SIZES + min(WANDER_SIZES_PER_S * absent_s, MAX_WANDER_SIZES)
            like = likeness(old.signature, track.signature)
            score = like - DISTANCE_PENALTY * distance
            enough = _likeness_needed(old, reason, absent_s)
            if absent_s < RETURN_S and distance < reach and like > enough and score > best_score:
                best, best_score = old, score
        if best is not None:
            self._gone.pop(best.id, None)
        return best


def _likeness_needed(old: Track, reason: LossReason, absent_s: float) -> float:
    if reason != "left" and absent_s < HIDDEN_S:
        return HIDDEN_LIKENESS
    needed = LEFT_LIKENESS if reason == "left" else AWAY_LIKENESS
    return 1 - GREY_DOUBT * (1 - needed) if is_grey(old.signature) else needed
