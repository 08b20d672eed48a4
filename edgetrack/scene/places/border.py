"""Objects at the picture's border, which are larger than their boxes and go further than they are seen to."""

import math
from collections import deque

from edgetrack.events import Moment
from edgetrack.geometry import Box, Point
from edgetrack.settings.shapes import Shape

BORDER_SHARE = 0.015  # of the diagonal; a box this near the border may be cut by it
MEMORY_S = 1.0  # of boxes, for an object's size and speed
GROWTH = 1.2  # a box that gains more area than this factor is still coming into view
# How long a box must stop growing before it is the object's size: when it is clear of the border, and when it is cut.
WHOLE_STEADY_S, CUT_STEADY_S = 0.8, 1.5
LOOK_GAP_S = 0.25  # a fast object may be this long clear of the border when it is first or last seen
UNSEEN_S = 1.0  # how long an object may be on its way in or out with too little of it in view to be tracked


def is_cut(box: Box, moment: Moment) -> bool:
    x, y, w, h = box
    return min(x, y, moment.width - x - w, moment.height - y - h) < _tolerance(moment)


def _tolerance(moment: Moment) -> float:
    return BORDER_SHARE * math.hypot(moment.width, moment.height)


def unseen_travel(inner: Box, outer: Box, seconds: float, moment: Moment) -> Point:
    """How much further out than `outer` an object gets unseen, if it takes `seconds` between there and `inner`."""
    tolerance = _tolerance(moment)

    def along(axis: int, length: int) -> float:
        start, end = outer[axis], outer[axis] + outer[axis + 2]
        # The border holds the outer edge of a box, so only the inner edge shows the speed.
        backwards, onwards = (inner[axis] + inner[axis + 2] - end) / seconds, (start - inner[axis]) / seconds
        reaches_start = start < tolerance + backwards * LOOK_GAP_S
        reaches_end = length - end < tolerance + onwards * LOOK_GAP_S
        return UNSEEN_S * (max(onwards, 0) * reaches_end - max(backwards, 0) * reaches_start)

    return along(0, moment.width), along(1, moment.height)


class Extent:
    """An object's size as a share of the picture's area. The nose of a car has the size of a person, at first."""

    def __init__(self) -> None:
        self._share = 0.0  # the least that it can be
        self._is_known = False
        self._was_whole = False
        self._recent: deque[tuple[float, float]] = deque()  # times and shares, the largest first
        self._grown_to, self._grown_t = 0.0, 0.0

    def measure(self, box: Box, moment: Moment) -> None:
        t, share, cut = moment.t, min(box.area / (moment.width * moment.height), 1.0), is_cut(box, moment)
        while self._recent and self._recent[-1][1] <= share:
            self._recent.pop()
        self._recent.append((t, share))
        while self._recent[0][0] < t - MEMORY_S:
            self._recent.popleft()
        # A box shrinks as its object goes out of the picture or behind something, so the largest of late decides.
        self._share = max(self._share, share) if cut else self._recent[0][1]
        self._was_whole = self._was_whole or not cut
        if not self._is_known:
            if share > GROWTH * self._grown_to:
                self._grown_to, self._grown_t = share, t
            self._is_known = t - self._grown_t >= (CUT_STEADY_S if cut else WHOLE_STEADY_S)

    def conclude(self) -> None:
        """The object is lost. If it was ever whole in the picture, what was seen of it is its size."""
        self._is_known = self._is_known or self._was_whole

    def fits(self, shape: Shape) -> bool | None:
        """Whether it is within the shape's size limits; None while that cannot be told."""
        if self._share > shape.max_size:
            return False
        if self._is_known:
            return self._share >= shape.min_size
        return True if shape.max_size == 1 and self._share >= shape.min_size else None
