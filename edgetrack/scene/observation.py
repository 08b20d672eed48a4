"""All that is known of one frame when tracks are updated."""

import math
from typing import NamedTuple

from edgetrack.geometry import Box
from edgetrack.picture import Array, Picture
from edgetrack.scene.foreground.activity import ActivityMap
from edgetrack.scene.foreground.cues import correlation
from edgetrack.scene.foreground.segmentation import Foreground
from edgetrack.scene.view import CELL_PX, Framing, View, count, region

BACKGROUND_CORRELATION = 0.7
STIRRING_SHARE, MIN_STIRRING_PX = 0.01, 3


class Subtraction(NamedTuple):
    foreground: Foreground
    activity: ActivityMap
    absorbed_t: Array  # for each cell, when something in it was last taken into the background
    age_s: float  # of the background
    interval_s: float  # since the last subtraction
    light_step: float  # the change of gain since then; infinite if the light is new altogether

    def share_absorbed(self, box: Box, since_t: float) -> float:
        times = self.absorbed_t[region(box.scaled(1 / CELL_PX, 1 / CELL_PX))]
        return count(times > since_t) / max(times.size, 1)

    def share_changed(self, box: Box) -> float:
        return count(self.foreground.changed[region(box)]) / box.area

    def shows_background(self, box: Box) -> bool:
        """Whether what is in the box is part of the background, as a poster, a coat or a parked car is."""
        where = region(box)
        seen = self.foreground.log_luma[where]
        return not seen.size or correlation(seen, self.foreground.background.log_luma[where]) > BACKGROUND_CORRELATION

    def stirs(self, box: Box) -> bool:
        """Whether anything in the box has moved since the last subtraction."""
        stirring = count(self.foreground.stirring[region(box)])
        return stirring >= max(STIRRING_SHARE * box.area, MIN_STIRRING_PX) and self.light_step < math.inf


class Observation(NamedTuple):
    picture: Picture
    t: float
    framing: Framing
    view: View
    subtraction: Subtraction | None = None  # None when the caller gives the sightings


class Regions(NamedTuple):
    """The tracker's answer: what the background must not learn, and what it should take in at once."""

    claimed: list[Box]  # objects, and what may become one; the ghost that one drags along is still absorbed
    certain: list[Box]  # those of them that came from elsewhere, and so have no ghost
    not_noise: list[Box]  # what is new or on its way somewhere; what only stirs in one place may be water or leaves
    passing: list[Box]  # what is plainly going somewhere, and so does not make its place restless
    absorb: list[Box]
