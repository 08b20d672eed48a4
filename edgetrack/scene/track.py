"""One object: where it is, how it moves and what it looks like."""

import math
from collections import deque
from collections.abc import Sequence

from edgetrack.geometry import Box, Size
from edgetrack.picture import Array
from edgetrack.scene.motion import MotionFilter
from edgetrack.trackers.cascade import Cascade

HISTORY_S = 2.0
MEASURED_SD = 0.04  # of the object's size: a blob that is its own
CARRIED_SD = 0.1  # a tracker's word alone
RESIZE_S = 0.12  # how soon the box follows a plausible change of size
SLOW_RESIZE_S = 0.7  # and a sudden one, which is more often a neighbour, a shadow or a post
SUDDEN_RESIZE = 1.35
YOUNG_S = 1.0


class Track:
    def __init__(self, box: Box, area: int, t: float) -> None:
        self.id = 0  # 0 while it is a candidate
        self.box = self.expected = self.origin = box
        self.area = float(area)  # pixels of foreground
        self.motion = MotionFilter(box.centre, self.size)
        self.cascade: Cascade | None = None
        self.placed_by = "detection"
        self.confidence = 1.0
        self.sure = False  # whether a tracker recognised it at `expected`
        self.crowded = False  # whether it shares a blob with another
        self.signature: Array | None = None
        self.born_t = self.seen_t = self.stirred_t = self.travelled_t = self.alone_t = self.t = t
        self.history: deque[tuple[float, Box]] = deque([(t, box)])  # where it was seen lately
        self.resting_place = box
        self.arrived = False  # whether it has come some way by itself
        self.travel_area = self.area  # its area and colours when it last travelled
        self.travel_signature: Array | None = None
        self.doubtful = False
        self.known_others: set[Track] = set()

    @property
    def size(self) -> float:
        return math.sqrt(self.box.area)

    @property
    def speed(self) -> float:
        return math.hypot(self.motion.vx, self.motion.vy)

    def predict(self, t: float) -> None:
        self.motion.predict(t - self.t, self.size)
        self.elapsed, self.t = t - self.t, t
        self.box = self.expected = Box.around(self.motion.x, self.motion.y, self.box.w, self.box.h)
        self.sure = False

    def measure(self, seen: Box, area: int, bounds: Size, *, may_widen: bool = True) -> None:
        """Take in the extent of the foreground that is its own."""
        eager = not self.id or self.t - self.born_t < YOUNG_S
        w = self._resized(
            self.box.w, seen.w if may_widen else min(seen.w, self.box.w), eager or _cut(seen.x, seen.w, bounds[0])
        )
        h = self._resized(self.box.h, seen.h, eager or _cut(seen.y, seen.h, bounds[1]))
        cx, cy = self.expected.centre
        box = Box.around(_nest(cx, w, seen.x, seen.w), _nest(cy, h, seen.y, seen.h), w, h)
        self.area += (area - self.area) * (1 if eager else 0.3)
        self.place(box, MEASURED_SD)
        self.alone_t = self.t

    def place(self, box: Box, error: float) -> None:
        self.motion.correct(box.centre, max(error * self.size, 0.5))
        self.box = box
        self.seen_t = self.t
        self.history.append((self.t, box))
        while self.t - self.history[0][0] > HISTORY_S:
            self.history.popleft()

    def _resized(self, old: float, new: float, eager: bool) -> float:
        if eager:
            return new
        sudden = max(old / new, new / old) > SUDDEN_RESIZE
        return old + (new - old) * (1 - math.exp(-self.elapsed / (SLOW_RESIZE_S if sudden else RESIZE_S)))


def share_blob(tracks: Sequence[Track], blob: Box) -> None:
    """Place objects that have run together: each where its tracker has it, inside the blob and out to its edges."""
    xs = _spread([(track.expected.centre[0], track.box.w) for track in tracks], blob.x, blob.w)
    ys = _spread([(track.expected.centre[1], track.box.h) for track in tracks], blob.y, blob.h)
    for track, cx, cy in zip(tracks, xs, ys, strict=True):
        track.place(Box.around(cx, cy, track.box.w, track.box.h), CARRIED_SD)


def _cut(start: float, length: float, limit: int) -> bool:
    return start < 1 or start + length > limit - 1


def _nest(centre: float, length: float, start: float, span: float) -> float:
    """The nearest centre at which one interval lies inside the other."""
    slack, middle = abs(span - length) / 2, start + span / 2
    return min(max(centre, middle - slack), middle + slack)


def _spread(intervals: list[tuple[float, float]], start: float, span: float) -> list[float]:
    centres = [_nest(centre, length, start, span) for centre, length in intervals]
    order = range(len(intervals))
    first = min(order, key=lambda i: intervals[i][0] - intervals[i][1] / 2)
    last = max(order, key=lambda i: intervals[i][0] + intervals[i][1] / 2)
    if first != last:
        for index, side in ((first, -1), (last, 1)):
            length = intervals[index][1]
            at_edge = start + span / 2 + side * (span - length) / 2
            if abs(at_edge - centres[index]) < 0.5 * length:
                centres[index] = at_edge
    return centres
