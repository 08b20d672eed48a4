"""The time after a start, darkness or a gap in the frames, in which an empty-looking room is not yet called clear."""

import math
from collections.abc import Sequence
from enum import IntEnum

from edgetrack.geometry import Box
from edgetrack.scene.observation import Subtraction
from edgetrack.scene.view import count
from edgetrack.sighting import Sighting

SEARCH_S, START_SEARCH_S = 60.0, 30.0  # at most
UNEXPLAINED_SHARE = 0.004  # of the picture; this much foreground may be someone who came in unseen
FIRST_CALM_S, CALM_S = 1.3, 8.0  # with nothing stirring, a start ends this soon; once something has, this long after
FIRST_STIRRING_PX = 8  # at the very start even this counts, as someone who stands quite still shows no more
DARK_LUMA, LIT_GAIN = 20, 3.0  # a room this dark that gets this much brighter may have hidden someone


class Doubt(IntEnum):
    """Why someone may be there unseen, which says what ends the search. A graver doubt replaces a lesser one."""

    NONE = 0
    START = 1  # they would be in the first frame: it ends once the scene is calm
    GAP = 2  # the background is from before: it ends once the picture shows nothing else
    OCCUPIED = 3  # someone was there, or there is no background to go by: it takes the full time


class Search:
    def __init__(self, doubt: Doubt) -> None:
        self.doubt = doubt
        self._left_s, self._calm_s = START_SEARCH_S if doubt is Doubt.START else SEARCH_S, FIRST_CALM_S
        self._brightness = math.inf

    def begin(self, doubt: Doubt) -> None:
        self.doubt, self._left_s = max(doubt, self.doubt), SEARCH_S

    def update(self, subtraction: Subtraction, blobs: Sequence[Sighting], *, found_anyone: bool) -> list[Box]:
        """Returns what may be someone, and so must be kept out of the background."""
        foreground, seconds = subtraction.foreground, min(subtraction.interval_s, 1.0)
        before, self._brightness = self._brightness, foreground.background.mean_luma
        if before < DARK_LUMA and self._brightness > max(LIT_GAIN * before, DARK_LUMA):
            self.begin(Doubt.GAP)
        if not self.doubt:
            return []
        self._left_s -= seconds
        is_over, unexplained = found_anyone or self._left_s <= 0, []
        if self.doubt is Doubt.START:
            is_first = subtraction.age_s < FIRST_CALM_S and count(foreground.stirring) >= FIRST_STIRRING_PX
            stirs = is_first or any(subtraction.stirs(blob.box) for blob in blobs)
            self._calm_s = CALM_S if stirs else self._calm_s - seconds
            is_over |= self._calm_s <= 0
        elif math.isinf(subtraction.light_step):
            self.doubt = Doubt.OCCUPIED
        elif self.doubt is Doubt.GAP:
            unexplained = [blob.box for blob in blobs if blob.area > UNEXPLAINED_SHARE * foreground.mask.size]
            is_over |= not unexplained
        if is_over:
            self.doubt = Doubt.NONE
        return [] if is_over else unexplained
