"""One object: where it is, how it moves and what it looks like."""

import math
from collections import deque
from collections.abc import Sequence
from typing import NamedTuple

from edgetrack.events import TrackedObject
from edgetrack.geometry import Box
from edgetrack.picture import Array, Picture
from edgetrack.scene.subtraction.look import Look
from edgetrack.scene.tracking.motion import MotionFilter
from edgetrack.scene.tracking.rest import Rest
from edgetrack.scene.view import Framing
from edgetrack.trackers.cascade import Cascade

HISTORY_S = 5.0
# Errors of position, as shares of the object's size:
MEASURED_SD = 0.04  # from a blob that is its own
CARRIED_SD = 0.1  # from a tracker's word alone
MAX_LEAP = 0.5  # a tracker that lands further than this from the prediction has found something else
MAX_CROWDED_LEAP = 0.33  # in a crowd the neighbour is near; with less, those who meet and turn back swap ids
MAX_PREDICTION_S = 0.5  # across a longer gap between frames, speed says little
MIN_SD_PX = 0.5
RESIZE_S = 0.12  # how soon the box follows a plausible change of size,
SLOW_RESIZE_S = 0.7  # and a sudden one, which is more often a neighbour, a shadow or a post
SUDDEN_RESIZE = 1.35
AREA_RATE = 0.3
YOUNG_S = 1.0
STILL_S = 2.0
SLOW_SIZES_PER_S = 0.5
GHOST_DOUBT_S = 15.0  # after its last step
HOME_REACH_SIZES, AT_HOME_SHARE = 0.3, 0.8


class Glimpse(NamedTuple):
    """What a candidate looked like."""

    box: Box
    pixels: Array
    mask: Array


class Track:
    """A candidate until it has an `id`. Its size is the root of its box's area."""

    def __init__(self, box: Box, area: float, t: float) -> None:
        self.id = 0
        self.box = self.origin = box
        self._home = box  # all that it covered while it was near its origin, which may be only a head or a hand
        self.area = area  # pixels of foreground
        self.motion = MotionFilter(box.centre, self.size)
        self.cascade: Cascade | None = None
        self.signature: Array | None = None
        self.signature_t = t
        self.rest = Rest(box, t)
        self.history: deque[tuple[float, Box]] = deque([(t, box)])  # where it was seen lately
        self.strangers: set[Track] = set()  # tracks seen well apart from it, so no part of the same body
        self.placed_by = "detection"
        self.confidence = 1.0
        self.sure = False  # whether a tracker recognised it in this frame
        self.stirring_share = 1.0  # of a candidate's pixels, lately
        self.parent: tuple[Track, Array | None] | None = None  # what a candidate appeared beside, and its colours then
        self.glimpses: dict[float, Glimpse] = {}  # by the times in a candidate's history
        self.doubts = 0  # grows each time that it looks like a patch of light
        self.crowded = False  # whether another object overlaps it
        self.t = self.born_t = t
        self.seen_t = t  # when it last had foreground,
        self.alone_t = t  # a blob of its own,
        self.fitted_t = t  # one of about its size,
        self.whole_t = t  # and did not look like two
        self.passing_until = t  # while its blob is joined to a door or the like
        self._measured_t = t

    @property
    def size(self) -> float:
        return math.sqrt(self.box.area)

    @property
    def is_young(self) -> bool:
        return not self.id or self.t - self.born_t < YOUNG_S

    @property
    def is_still(self) -> bool:
        return bool(self.id) and self.t - self.rest.since_t > STILL_S

    @property
    def is_slow(self) -> bool:
        return math.hypot(self.motion.vx, self.motion.vy) < SLOW_SIZES_PER_S * self.size

    @property
    def may_be_ghost(self) -> bool:
        """Whether it may have stayed behind on the hole that something left in the background."""
        at_home = self.box.shared_area(self._home) > AT_HOME_SHARE * self.box.area
        return at_home and self.t - self.rest.since_t < GHOST_DOUBT_S

    def describe(self, framing: Framing) -> TrackedObject:
        (sx, sy), (columns, rows) = framing.scale, framing.size
        box = framing.to_picture(self.box).clipped(columns * sx, rows * sy)
        vx, vy = (0.0, 0.0) if self.is_still else (self.motion.vx * sx, self.motion.vy * sy)
        origin = framing.to_picture(self.origin)
        return TrackedObject(self.id, box, self.confidence, vx, vy, self.is_still, self.placed_by, origin)

    def carry(self, picture: Picture, framing: Framing, t: float) -> None:
        """Move the box to where the motion filter, and then the trackers, expect the object at `t`."""
        if t == self.t:
            return
        self.motion.predict(min(t - self.t, MAX_PREDICTION_S), self.size)
        self.box = Box.around(self.motion.x, self.motion.y, self.box.w, self.box.h)
        self.t, self.sure, self.placed_by = t, False, "predicted"
        if self.cascade is not None:
            sighting = self.cascade.locate(picture, framing.to_picture(self.box), self.crowded)
            centre = framing.to_view(sighting.box).centre
            self.confidence = sighting.confidence
            leap = MAX_CROWDED_LEAP if self.crowded else MAX_LEAP
            if sighting.sure and math.dist(centre, self.box.centre) < leap * self.size:
                self.sure, self.placed_by = True, sighting.tracker
                self.box = Box.around(*centre, self.box.w, self.box.h)

    def resume(self, t: float) -> None:
        """Carry on from where it was, after a gap in the frames."""
        self.motion = MotionFilter(self.box.centre, self.size)
        self.rest.stirred_t += t - self.t
        self.t = self.seen_t = self.alone_t = self.fitted_t = self.whole_t = self._measured_t = t
        self.origin = self.box

    def anchor(self, look: Look, stages: Sequence[str]) -> None:
        """Start its trackers afresh on its box."""
        if stages:
            self.cascade = Cascade(look.picture, look.framing.to_picture(self.box), stages, estimate_scale=False)

    def trust_tracker(self) -> None:
        self.motion.correct(self.box.centre, max(CARRIED_SD * self.size, MIN_SD_PX))

    def measure(self, seen: Box, area: float, framing: Framing, *, afresh: bool = False) -> None:
        """Take in the extent of the foreground that is its own; `afresh` if its old size means nothing."""
        afresh = afresh or self.is_young
        w, h = (
            new if afresh or framing.cuts(seen, axis) else self._resized(old, new)
            for axis, (old, new) in enumerate(zip(self.box[2:], seen[2:], strict=True))
        )
        self.area += (area - self.area) * (1 if afresh else AREA_RATE)
        self.place(nested(Box.around(*self.box.centre, w, h), seen), MEASURED_SD)
        self.alone_t = self.t

    def place(self, box: Box, error: float) -> None:
        self.motion.correct(box.centre, max(error * self.size, MIN_SD_PX))
        self.box = box
        if max(box.gaps(self.origin)) < HOME_REACH_SIZES * self.size:
            self._home = self._home.joined(box)
        self.seen_t = self._measured_t = self.t
        self.history.append((self.t, box))
        while self.t - self.history[0][0] > HISTORY_S:
            self.glimpses.pop(self.history.popleft()[0], None)

    def _resized(self, old: float, new: float) -> float:
        sudden = max(old / new, new / old) > SUDDEN_RESIZE
        return new + (old - new) * math.exp((self._measured_t - self.t) / (SLOW_RESIZE_S if sudden else RESIZE_S))


def nested(box: Box, other: Box) -> Box:
    """`box` moved as little as it takes, on each axis, for the shorter of the two to lie inside the longer."""
    (cx, cy), (middle_x, middle_y) = box.centre, other.centre
    slack_x, slack_y = abs(other.w - box.w) / 2, abs(other.h - box.h) / 2
    cx = min(max(cx, middle_x - slack_x), middle_x + slack_x)
    cy = min(max(cy, middle_y - slack_y), middle_y + slack_y)
    return Box.around(cx, cy, box.w, box.h)
