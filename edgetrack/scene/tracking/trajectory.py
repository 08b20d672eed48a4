"""Where a track has been, and when it last showed any movement."""

import math
from collections import deque
from itertools import pairwise
from typing import NamedTuple

from edgetrack.geometry import Box, Point
from edgetrack.scene.view import Framing

RECENT_S = 2.0
STEP_SIZES, MIN_STEP_PX = 0.12, 2.0  # going this far from where it rested is moving
SAME_SHIFT_SHARE = 0.25  # of a side: two edges that move this much alike moved together
SAME_SHAPE_OVERLAP = 0.6
SAME_BODY_AREAS = (0.25, 2.2)
UNDER_WAY_SIZES = 0.3
CARRIED_GAIN = 1.5  # makes up for the steps that are not counted
LONGEST_STIR_S = 0.5  # that one look counts for
DUTY_MEMORY_S = 3.0
# It came from elsewhere, and is no door or chair, once it has gone this many of its sizes:
ARRIVAL_SIZES = 2.0
SHORT_ARRIVAL_SIZES, SHORT_ARRIVAL_S = 0.6, 2.5  # or this many, if from the picture's edge or for this long


class PathCues(NamedTuple):
    """How a track has moved. Distances are logarithms, in its own sizes."""

    travel: float  # the farthest that it has been from where it began, counting only what both its edges did
    recent_travel: float  # the same over the last two seconds
    recent_drift: float  # of its centre over that time
    straightness: float  # that drift over the length of its path
    resizing: float  # how much its box changed from look to look
    fixed_edges: float  # the share of its edges that stayed put from look to look, as those of a door or a screen do
    growth: float
    looks: float  # in the last two seconds
    age: float
    duty: float  # the share of recent time in which it stirred
    at_edge: float


class Trajectory:
    def __init__(self, box: Box, t: float, framing: Framing) -> None:
        self.origin = self._rested_at = self._carried = box
        self.born_t = self.measured_t = self.moved_t = self.stirred_t = self.alone_t = self.whole_t = t
        self.active_s = 0.0  # how long it has stirred in all
        self.travel = 0.0  # sizes
        self.has_arrived = False
        self._body = box  # its last box that followed from the one before by a likely step
        self._duty = 0.0
        self._from_edge = framing.touches(box)
        self._recent: deque[tuple[float, Box]] = deque([(t, box)])

    @property
    def last_box(self) -> Box:
        return self._recent[-1][1]

    @property
    def is_in_group(self) -> bool:
        return self.alone_t < self.measured_t

    @property
    def is_same_body(self) -> bool:
        """False once it has jumped to a blob of another size, such as a door or a patch of light, and stayed."""
        return SAME_BODY_AREAS[0] < self.last_box.area / self._body.area < SAME_BODY_AREAS[1]

    def add(self, box: Box, t: float, framing: Framing, *, stirred: bool, alone: bool = True) -> None:
        """Note a measured box."""
        seconds, self.measured_t = t - self.measured_t, t
        stirred_s = min(seconds, LONGEST_STIR_S) * stirred
        self._duty = self._duty * math.exp(-seconds / DUTY_MEMORY_S) + stirred_s / DUTY_MEMORY_S
        self.active_s += stirred_s
        last = self.last_box
        # A blob that jumps from one branch to the next changes its shape; a body keeps it.
        alike = Box(0, 0, *last[2:]).overlap(Box(0, 0, *box[2:])) > SAME_SHAPE_OVERLAP or framing.touches(last)
        self._carried = self._carried.moved(*edge_shift(last, box, framing)) if alike else self._carried
        self._recent.append((t, box))
        while len(self._recent) > 2 and t - self._recent[0][0] > RECENT_S:
            self._recent.popleft()
        size = math.sqrt(box.area)
        if stirred:
            self.stirred_t = t
            if math.dist(box.centre, self._rested_at.centre) > max(STEP_SIZES * size, MIN_STEP_PX):
                self._rested_at, self.moved_t = box, t
        if alone:
            self.alone_t = t
            carried = CARRIED_GAIN * math.dist(self._carried[:2], self.origin[:2]) / (size + MIN_STEP_PX)
            self.travel = max(self.travel, min(_sizes_between(self.origin, box, framing), carried))
            under_way = _sizes_between(self._recent[0][1], box, framing) > UNDER_WAY_SIZES
            if not self.has_arrived or (stirred and (under_way or self._body.overlap(box) > SAME_SHAPE_OVERLAP)):
                self._body = box
            walked = self._from_edge or self.active_s > SHORT_ARRIVAL_S
            self.has_arrived |= self.travel > (SHORT_ARRIVAL_SIZES if walked else ARRIVAL_SIZES)

    def resume(self, t: float) -> None:
        """Time without frames, or without sight of it, is not time at rest."""
        self.measured_t = self.alone_t = self.stirred_t = t

    def cues(self, framing: Framing) -> PathCues:
        boxes = [box for _, box in self._recent]
        first, last = boxes[0], boxes[-1]
        steps = list(pairwise(boxes))
        drift = math.dist(first.centre, last.centre)
        length = sum(math.dist(one.centre, other.centre) for one, other in steps)
        resizing = sum(abs(math.log(one.w / other.w)) + abs(math.log(one.h / other.h)) for one, other in steps)
        return PathCues(
            math.log1p(4 * min(self.travel, 4)),
            math.log1p(4 * min(_sizes_between(first, last, framing), 4)),
            math.log1p(min(drift, 40)),
            drift / (length + 2),
            (resizing + 0.5) / (len(steps) + 1),
            sum(_fixed_edges(*step) for step in steps) / (4 * len(steps) + 2),
            math.log(last.area / first.area),
            math.log(min(len(boxes), 6)),
            math.log1p(min(self.measured_t - self.born_t, 10)),
            self._duty,
            framing.touches(last),
        )


def edge_shift(old: Box, new: Box, framing: Framing, *, lenient: bool = False) -> Point:
    """How far a box moved, by the edge that moved less, so that a door which opens or an arm raised goes nowhere.

    An edge that the picture's border made says nothing. With `lenient`, two edges that nearly agree are averaged.
    """
    shifts = []
    for axis in (0, 1):
        near = new[axis] - old[axis]
        far = near + new[axis + 2] - old[axis + 2]
        if framing.cuts(new, axis) and not lenient and framing.cuts(old, axis):
            shifts.append(max(near, far, key=abs) / 2)
        elif framing.cuts(new, axis) and lenient:
            shifts.append(far if new[axis] < framing.size[axis] - new[axis] - new[axis + 2] else near)
        elif lenient and abs(near - far) < SAME_SHIFT_SHARE * old[axis + 2]:
            shifts.append((near + far) / 2)
        else:
            shifts.append(min(near, far, key=abs) if near * far > 0 else 0.0)
    return shifts[0], shifts[1]


def _fixed_edges(old: Box, new: Box) -> int:
    """The picture's left and top border are no edge of its own."""
    near = (old.x == new.x > 0) + (old.y == new.y > 0)
    return near + (old.x + old.w == new.x + new.w) + (old.y + old.h == new.y + new.h)


def _sizes_between(old: Box, new: Box, framing: Framing) -> float:
    return math.hypot(*edge_shift(old, new, framing)) / (math.sqrt(max(old.area, new.area)) + MIN_STEP_PX)
