"""What a track looks like, as its colours and its last picture."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import cv2

from edgetrack.geometry import Box
from edgetrack.picture import Array
from edgetrack.scene.foreground.cues import correlation
from edgetrack.scene.observation import Observation
from edgetrack.scene.tracking.cascade import TrackCascade
from edgetrack.scene.tracking.colours import blend, explained_share, signature
from edgetrack.scene.view import region

THUMBNAIL = (12, 12)
COLOUR_MEMORY_S, RESTING_MEMORY_S = 2.5, 30.0
COLOUR_INTERVAL_S = 0.4
SAME_COLOURS_SHARE = 0.6


class LookCues(NamedTuple):
    kept_look: float  # the correlation of what is in its box now with what was in its last box
    left_place: float  # the same for what is in that last box now: low if it went away


class Appearance:
    def __init__(self, stages: Sequence[str]) -> None:
        self.cascade = TrackCascade(stages)
        self.colours: Array | None = None
        self.is_unchanged = True  # whether it had its usual colours when it last stirred
        self._coloured_t = -math.inf
        self._last: tuple[Box, Array] | None = None

    def learn_colours(self, observation: Observation, box: Box, *, slowly: bool = False) -> None:
        seconds = observation.t - self._coloured_t
        if seconds >= COLOUR_INTERVAL_S or slowly:
            seen = signature(observation, box)
            self.is_unchanged = explained_share(seen, self.colours) > SAME_COLOURS_SHARE
            share = min(seconds, 2 * COLOUR_INTERVAL_S) / (RESTING_MEMORY_S if slowly else COLOUR_MEMORY_S)
            self.colours = blend(self.colours, seen, share)
            self._coloured_t = observation.t

    def compare_with_last(self, luma: Array, box: Box) -> LookCues:
        now, last = _thumbnail(luma, box), self._last
        self._last = box, now
        if last is None:
            return LookCues(0.0, 0.0)
        return LookCues(correlation(now, last[1]), correlation(_thumbnail(luma, last[0]), last[1]))


def _thumbnail(luma: Array, box: Box) -> Array:
    return cv2.resize(luma[region(box, 1)], THUMBNAIL, interpolation=cv2.INTER_AREA)
