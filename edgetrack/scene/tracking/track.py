"""One object, or one that may turn out to be: where it is, where it has been, and how sure that is."""

import math
from dataclasses import dataclass, field
from enum import Enum, auto

from edgetrack.geometry import Box, Point
from edgetrack.scene.tracking.appearance import Appearance
from edgetrack.scene.tracking.flow import Flow
from edgetrack.scene.tracking.kalman import KalmanFilter
from edgetrack.scene.tracking.labels import LabelVotes
from edgetrack.scene.tracking.trajectory import Trajectory, edge_shift
from edgetrack.scene.view import Framing

MAX_PREDICTION_S = 1.0
MIN_SIZE_PX = 8
EARLY_S = 60.0
GHOST_SCRAP_PX = 220  # soon after the start, something this small at rest may be a scrap of the first frame
LEFT_SIZES = 0.6
FILTER_ERROR_SIZES = 0.06
OUTLINE_SHARE = 0.7  # of the change of size that a detector reports
# The time in which a box takes on a new width or height. It is quick while the object is new, cut by the border, or
# coming nearer or going away. Otherwise a change is mostly a stride, and a large one mostly a fault of the blob.
QUICK_RESIZE_S, RESIZE_S, DOUBTFUL_RESIZE_S = 0.12, 0.4, 1.2
SETTLED_AGE_S, MAX_SURPRISE_SIZES = 1.0, 0.4
ZOOM_SHARES = (0.12, 0.5)  # of both sides
DOUBTFUL_SIZE_SHARE = 0.3


class TrackState(Enum):
    """Only `lifecycle` changes it."""

    TENTATIVE = auto()
    MOVING = auto()
    STATIONARY = auto()
    OCCLUDED = auto()
    PARKED = auto()
    LOST = auto()


@dataclass(slots=True, eq=False)
class Track:
    box: Box  # in pixels of the view
    t: float  # that `box` is for
    seen_t: float  # when a sighting or a tracker last placed it
    kalman: KalmanFilter
    path: Trajectory
    appearance: Appearance
    flow: Flow = field(default_factory=Flow)
    votes: LabelVotes = field(default_factory=LabelVotes)
    state: TrackState = TrackState.TENTATIVE
    id: int = 0  # 0 until it is first confirmed
    score: float = 0.0  # the evidence that it is real, in log-odds
    placed_by: str = "detection"
    began_s: float = math.inf  # the age of the background when it began
    may_be_ghost: bool = False  # whether it lies on a place whose background has not been seen
    is_misfit: bool = False  # whether its last blob was far from its size
    is_zooming: bool = False  # or larger or smaller all round, which the filters do not follow
    course: Point = (0.0, 0.0)  # its velocity when it was last alone
    key: object = field(default_factory=object)  # stands for it in other tracks, which must not keep it alive
    distinct_from: set[object] = field(default_factory=set)  # keys of the tracks that are known to be other objects

    @classmethod
    def start(cls, box: Box, t: float, framing: Framing, appearance: Appearance) -> "Track":
        return cls(box, t, t, KalmanFilter(box.centre, size_of(box)), Trajectory(box, t, framing), appearance)

    @property
    def size(self) -> float:
        return size_of(self.box)

    @property
    def is_confirmed(self) -> bool:
        return self.state is not TrackState.TENTATIVE and self.state is not TrackState.LOST

    @property
    def is_still(self) -> bool:
        return self.state is TrackState.STATIONARY or self.state is TrackState.PARKED

    @property
    def is_parked(self) -> bool:
        return self.state is TrackState.PARKED

    @property
    def is_early(self) -> bool:
        """Whether it began so soon after the background that it may be part of it."""
        return self.began_s < EARLY_S

    @property
    def has_left(self) -> bool:
        """Whether it has ever been clear of the place where it began."""
        return self.path.farthest_px > LEFT_SIZES * max(self.size, size_of(self.path.origin))

    @property
    def is_proven(self) -> bool:
        """Whether it came from elsewhere, and still has the size and the colours that it came with."""
        is_suspect = self.may_be_ghost or (self.is_early and self.box.area < GHOST_SCRAP_PX)
        return self.path.has_arrived and self.path.is_same_body and self.appearance.is_unchanged and not is_suspect

    @property
    def box_on_course(self) -> Box:
        """Where it would be, had it gone straight on since it was last alone."""
        seconds = self.t - self.path.alone_t
        return self.path.alone_box.moved(self.course[0] * seconds, self.course[1] * seconds)

    def is_distinct_from(self, other: "Track") -> bool:
        return other.key in self.distinct_from

    def predict(self, t: float) -> None:
        if t == self.t:
            return
        if self.is_still:
            self.kalman.vx = self.kalman.vy = 0.0
        self.kalman.predict(min(t - self.t, MAX_PREDICTION_S), self.size)
        self.box, self.t = Box.around(self.kalman.x, self.kalman.y, self.box.w, self.box.h), t

    def stop(self, box: Box) -> None:
        """Rest at this box, with no idea of a speed."""
        self.box, self.kalman = box, KalmanFilter(box.centre, size_of(box))

    def put(self, box: Box) -> None:
        """Be exactly here, at the same speed."""
        self.box, (self.kalman.x, self.kalman.y) = box, box.centre

    def move_to(self, centre: Point, error_sizes: float, placed_by: str) -> None:
        """Take a measurement of position alone."""
        self.kalman.correct(centre, error_sizes * self.size)
        self.box = Box.around(self.kalman.x, self.kalman.y, self.box.w, self.box.h)
        self.seen_t, self.placed_by = self.t, placed_by

    def fit_to(self, box: Box, error_sizes: float, framing: Framing, *, may_resize: bool = True) -> None:
        """Take a measurement of position and size. A change of size is not taken for a change of place."""
        old, seconds = self.box, self.t - self.path.measured_t
        # Once its speed is known, a leap is a fault of the blob, such as a ghost that has just been cut off it.
        most = MAX_SURPRISE_SIZES * self.size if self.t - self.path.born_t > SETTLED_AGE_S else math.inf
        dx, dy = (min(max(shift, -most), most) for shift in edge_shift(old, box, framing, lenient=True))
        self.kalman.correct(old.moved(dx, dy).centre, error_sizes * self.size)
        changes = box.w / old.w - 1, box.h / old.h - 1
        self.is_zooming = changes[0] * changes[1] > 0 and all(ZOOM_SHARES[0] < abs(c) < ZOOM_SHARES[1] for c in changes)
        is_settled = self.is_confirmed and self.t - self.path.born_t > SETTLED_AGE_S and not self.is_zooming
        sides, self.is_misfit = [], False
        for axis, change in enumerate(changes):
            is_free = is_settled and not framing.cuts(box, axis) and not framing.cuts(self.path.last_box, axis)
            doubtful = is_free and abs(change) > DOUBTFUL_SIZE_SHARE
            self.is_misfit |= doubtful
            resize_s = DOUBTFUL_RESIZE_S if doubtful else RESIZE_S if is_free else QUICK_RESIZE_S
            is_emerging = change > 0 and self.path.is_entering and framing.cuts(self.path.last_box, axis)
            share = 1 if is_emerging else 1 - math.exp(-seconds / resize_s)
            sides.append(old[axis + 2] * (1 + may_resize * change * share))
        self.put(nested(Box.around(self.kalman.x, self.kalman.y, *sides), box))
        self.seen_t, self.placed_by = self.t, "detection"

    def fit_to_outline(self, box: Box, error_sizes: float) -> None:
        """Take the box of a detector, which sees one whole object."""
        self.kalman.correct(box.centre, error_sizes * self.size)
        sides = (old + OUTLINE_SHARE * (new - old) for old, new in zip(self.box[2:], box[2:], strict=True))
        self.put(nested(Box.around(self.kalman.x, self.kalman.y, *sides), box))
        self.seen_t, self.placed_by = self.t, "detection"


def size_of(box: Box) -> float:
    return max(math.sqrt(box.area), MIN_SIZE_PX)


def nested(box: Box, other: Box) -> Box:
    """`box`, moved as little as it takes for the shorter of the two to lie within the longer, across and down."""
    x, y, w, h = box
    left, right = sorted((other.x, other.x + other.w - w))
    top, bottom = sorted((other.y, other.y + other.h - h))
    return Box(min(max(x, left), right), min(max(y, top), bottom), w, h)
