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
UNDER_WAY_SIZES, UNDER_WAY_S = 0.15, 1.0
POSE_S = 0.9  # longer than anything that swings rests at its turn
FIDGET_POSES, FIDGET_HELD_SHARE, FIDGET_SIZES, MIN_POSE_PX = 2, 0.2, 1.0, 100
GRAZING_SHARE = 0.015  # of the picture
CARRIED_GAIN = 1.5  # makes up for the steps that are not counted
LONGEST_STIR_S = 0.5  # that one look counts for
DUTY_MEMORY_S = 3.0
ABSENCE_S = 1.2  # unseen for this long, what then shows in its place may be something new
# It came from elsewhere, and is no door or chair, once it has gone this many of its sizes:
ARRIVAL_SIZES = 2.0
SHORT_ARRIVAL_SIZES, SHORT_ARRIVAL_S = 0.3, 2.5  # or this many, if over the picture's edge or for this long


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
        self.origin = self.last_box = self.alone_box = self._rested_at = box
        self.born_t = self.appeared_t = self.measured_t = self.moved_t = self.stirred_t = t
        self.alone_t = self.whole_t = self.fitted_t = t  # when it last had a blob to itself, in one piece, of its size
        self.active_s = 0.0  # how long it has stirred in all
        self.travel = 0.0  # sizes
        self.farthest_px = 0.0  # that its centre has been from where it began
        self.has_arrived = self.is_under_way = False
        self.is_grazing = False  # whether it is small and at the picture's edge, where what has gone out leaves traces
        self._carried = box  # the origin, moved by each step in which it kept its shape
        self._body = box  # its last box that followed from the one before by a likely step
        self._duty, self._posed_t = 0.0, -math.inf
        self._stirs = self.poses = 0  # looks at which it stirred, and at which it had just stopped
        self._from_edge = self.is_entering = framing.touches(box)  # the second, until all of it is in view
        self._recent: deque[tuple[float, Box]] = deque([(t, box)])

    @property
    def is_in_group(self) -> bool:
        return self.alone_t < self.measured_t

    @property
    def is_same_body(self) -> bool:
        """False once it has jumped to a blob of another size, such as a door or a patch of light, and stayed."""
        return SAME_BODY_AREAS[0] < self.last_box.area / self._body.area < SAME_BODY_AREAS[1]

    @property
    def is_fidgeting(self) -> bool:
        """Whether it changes its pose in one place now and then, and holds each. Leaves and curtains hold none."""
        held_often = self.poses >= min(max(FIDGET_POSES, FIDGET_HELD_SHARE * self._stirs), 2 * FIDGET_POSES)
        return held_often and self.travel < FIDGET_SIZES and not self.has_arrived

    def add(self, box: Box, t: float, framing: Framing, *, stirred: bool, alone: bool = True) -> None:
        """Note a measured box."""
        self._stirs += stirred
        if not stirred:
            self.note_rest(t)
        seconds, self.measured_t = t - self.measured_t, t
        self.appeared_t = t if seconds > ABSENCE_S else self.appeared_t
        stirred_s = min(seconds, LONGEST_STIR_S) * stirred
        self._duty = self._duty * math.exp(-seconds / DUTY_MEMORY_S) + stirred_s / DUTY_MEMORY_S
        self.active_s += stirred_s
        self.is_grazing = framing.touches(box) and framing.share(box) < GRAZING_SHARE
        self.is_entering &= framing.touches(box)
        self._recent.append((t, box))
        while len(self._recent) > 2 and t - self._recent[0][0] > RECENT_S:
            self._recent.popleft()
        self.step(box, t, framing, stirred=stirred)
        if stirred:
            self.stirred_t = t
        if alone:
            self.alone_t, self.alone_box = t, box
            before = next(old for then, old in self._recent if t - then <= UNDER_WAY_S)
            before = self._recent[-2][1] if before is box else before
            self.is_under_way = stirred and _sizes_between(before, box, framing) > UNDER_WAY_SIZES
            grew = box.area > self._body.area and self._body.overlap(box) > SAME_SHAPE_OVERLAP
            walks = self.is_under_way and (self.is_same_body or _shape_overlap(before, box) > SAME_SHAPE_OVERLAP)
            if not self.has_arrived or walks or (stirred and grew):
                self._body = box
            if not self.has_arrived:
                self._measure_travel(framing)

    def note_rest(self, t: float, *, disturbed: bool = False) -> None:
        """What last stirred has stayed as it then was, unless something else has `disturbed` the place."""
        if self._posed_t < self.stirred_t and (disturbed or t - self.stirred_t >= POSE_S):
            self._posed_t = self.stirred_t
            self.poses += not disturbed and self.last_box.area > MIN_POSE_PX

    def step(self, box: Box, t: float, framing: Framing, *, stirred: bool = True) -> None:
        """Note where a tracker has carried it."""
        last, self.last_box = self.last_box, box
        # A blob that jumps from one branch to the next changes its shape; a body keeps it.
        if not self.has_arrived and (_shape_overlap(last, box) > SAME_SHAPE_OVERLAP or framing.touches(last)):
            self._carried = self._carried.moved(*edge_shift(last, box, framing))
        least = max(STEP_SIZES * math.sqrt(box.area), MIN_STEP_PX)
        if stirred and math.dist(box.centre, self._rested_at.centre) > least:
            self._rested_at, self.moved_t = box, t

    def _measure_travel(self, framing: Framing) -> None:
        box = self.last_box
        if box.shared_area(self.origin) < self.origin.area / 2:  # or it has only grown from a hand to a body
            self.farthest_px = max(self.farthest_px, math.dist(box.centre, self.origin.centre))
        carried = CARRIED_GAIN * math.dist(self._carried[:2], self.origin[:2]) / (math.sqrt(box.area) + MIN_STEP_PX)
        self.travel = max(self.travel, min(_sizes_between(self.origin, box, framing), carried))
        walked = self._from_edge or framing.touches(box) or self.active_s > SHORT_ARRIVAL_S
        self.has_arrived = self.travel > (SHORT_ARRIVAL_SIZES if walked else ARRIVAL_SIZES)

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
            math.log1p(4 * (ARRIVAL_SIZES if self.has_arrived else self.travel)),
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


def _shape_overlap(one: Box, other: Box) -> float:
    shared = min(one.w, other.w) * min(one.h, other.h)
    return shared / (one.area + other.area - shared)


def _fixed_edges(old: Box, new: Box) -> int:
    """The picture's left and top border are no edge of its own."""
    near = (old.x == new.x > 0) + (old.y == new.y > 0)
    return near + (old.x + old.w == new.x + new.w) + (old.y + old.h == new.y + new.h)


def _sizes_between(old: Box, new: Box, framing: Framing) -> float:
    return math.hypot(*edge_shift(old, new, framing)) / (math.sqrt(max(old.area, new.area)) + MIN_STEP_PX)
