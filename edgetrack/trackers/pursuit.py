"""Following one target from frame to frame: where to look, when to learn, and when to admit a loss."""

import math

from edgetrack.geometry import Box
from edgetrack.picture import Picture
from edgetrack.trackers.base import Estimate, Method
from edgetrack.trackers.confidence import SURE

MIN_SIDE_PX = 4
MOMENTUM = 0.5  # the share of the recent velocity that is expected to last
VELOCITY_RATE = 0.5
LEAST_IN_VIEW = 0.3  # of the box's area
# An unsure estimate is still reported from this confidence, which rises to SURE as the doubt goes on.
PLAUSIBLE = 0.25
PATIENCE_FRAMES = 10
LEAP = 1.5  # in roots of the box's area; further than this, the target was found anew, not seen to move
# After a weak frame, windows are tried on a spiral around the last box. Distances are in roots of its area.
FIRST_REACH = 1.2
REACH_GROWTH = 0.05
MAX_REACH = 3.0
GOLDEN_ANGLE = 2.39996
WORTH_A_SECOND_LOOK = 0.4  # confidences
WORTH_A_JUMP = 0.6


class Pursuit:
    """Drives a method, which learns only from frames where it is sure."""

    def __init__(self, method: Method, picture: Picture, box: Box, probes: int, report_unsure: bool) -> None:
        """`probes` is how many further windows are tried on a weak frame."""
        self._method, self._box = method, box
        self._probes_a_frame, self._report_unsure = probes, report_unsure
        self._frame = Box(0, 0, picture.width, picture.height)
        self._velocity = 0.0, 0.0
        self._doubtful_frames = self._probes = 0

    def step(self, picture: Picture) -> tuple[bool, Estimate]:
        """Whether the target was found, and where. The box stays put while it is lost."""
        last, (vx, vy) = self._box, self._velocity
        estimate = self._look(picture, last.moved(MOMENTUM * vx, MOMENTUM * vy))
        box = _within_limits(estimate.box, picture)
        area = box.area
        in_view = box.shared_area(self._frame) >= LEAST_IN_VIEW * area
        if estimate.sure and in_view:
            self._doubtful_frames = 0
            self._learn(picture, box)
        else:
            self._doubtful_frames += 1
            if not in_view or not self._plausible(estimate):
                self._velocity = 0.0, 0.0
                return False, Estimate(last, estimate.confidence if in_view else 0.0, False, estimate.tracker)
        (x, y), (last_x, last_y) = box.centre, last.centre
        if math.hypot(x - last_x, y - last_y) > LEAP * math.sqrt(area):
            self._velocity = 0.0, 0.0
        else:
            self._velocity = vx + VELOCITY_RATE * (x - last_x - vx), vy + VELOCITY_RATE * (y - last_y - vy)
        self._box = box
        return True, estimate if box is estimate.box else estimate._replace(box=box)

    def _look(self, picture: Picture, expected: Box) -> Estimate:
        estimate = self._method.locate(picture, expected)
        return estimate if estimate.sure else self._look_wider(picture, estimate)

    def _look_wider(self, picture: Picture, weak: Estimate) -> Estimate:
        places = (self._next_probe() for _ in range(self._probes_a_frame))
        best = max((weak, *(self._method.locate(picture, place) for place in places)), key=lambda s: s.confidence)
        if best is weak:
            if self._doubtful_frames == 0:
                again = self._method.locate(picture, weak.box)
                return again if again.confidence > weak.confidence else weak
        elif best.confidence >= WORTH_A_SECOND_LOOK:
            # A target near a window's edge is faint, so it is judged from a window of its own.
            best = self._method.locate(picture, best.box)
            if best.sure and best.confidence >= WORTH_A_JUMP:
                return best
        return weak

    def _next_probe(self) -> Box:
        self._probes += 1
        reach = min(FIRST_REACH + REACH_GROWTH * self._doubtful_frames, MAX_REACH) * math.sqrt(self._box.area)
        reach *= 0.5 + 0.5 * (self._probes * 0.37 % 1)  # nearer places get their turn too
        angle = self._probes * GOLDEN_ANGLE
        return self._box.moved(reach * math.cos(angle), reach * math.sin(angle))

    def _plausible(self, estimate: Estimate) -> bool:
        doubt = min(self._doubtful_frames / PATIENCE_FRAMES, 1)
        return self._report_unsure and estimate.confidence >= PLAUSIBLE + doubt * (SURE - PLAUSIBLE)

    def _learn(self, picture: Picture, box: Box) -> None:
        self._method.learn(picture, box)


def _within_limits(box: Box, picture: Picture) -> Box:
    if MIN_SIDE_PX <= box.w <= picture.width and MIN_SIDE_PX <= box.h <= picture.height:
        return box
    w, h = min(max(box.w, MIN_SIDE_PX), picture.width), min(max(box.h, MIN_SIDE_PX), picture.height)
    return Box.around(*box.centre, w, h)
