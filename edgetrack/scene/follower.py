"""Following one given target with a tracker alone, which works from a moving camera too."""

import math

from edgetrack.events import LossReason, Moment, TrackedObject
from edgetrack.geometry import Box, Point
from edgetrack.picture import Frame
from edgetrack.scene.report import Report
from edgetrack.scene.tracking.kalman import KalmanFilter
from edgetrack.trackers import create_tracker
from edgetrack.trackers.tracker import checked_box

COAST_S = 0.4  # an unsure tracker gets this long before the target is lost
MIN_VISIBLE_SHARE = 0.9
POSITION_SD = 0.05  # of the target's size
EDGE_MARGIN = 1.2  # a target lost while its box, grown by this, touches the edge has left


class Follower:
    def __init__(self, box: Box, tracker: str, moment: Moment, *, persist: bool, velocity: Point = (0, 0)) -> None:
        """The tracker starts on the next frame. `moment` is that of `box`, and has no size before the first frame."""
        self.id = 0
        self.persist = persist
        self.finished = False
        self._tracker = create_tracker(tracker)
        self._origin = self._box = box
        self._motion: KalmanFilter | None = None
        self._t = self._seen_t = moment.t
        self._velocity = velocity
        self._present = False
        if moment.width:
            checked_box(box, moment.width, moment.height)

    def look(self, frame: Frame) -> Report:
        picture, size = frame.picture, math.sqrt(abs(self._box.area))
        if self._motion is None:
            ahead = self._box.moved(*(speed * (frame.t - self._t) for speed in self._velocity))
            if ahead.clipped(picture.width, picture.height).area > MIN_VISIBLE_SHARE * ahead.area and any(
                self._velocity
            ):
                self._box = ahead
            self._tracker.init(picture, self._box)
            self._motion, found = KalmanFilter(self._box.centre, size), True
        else:
            self._motion.predict(frame.t - self._t, size)
            found, box = self._tracker.update(picture)
            if found:
                self._box = Box(*box)
                if not self._present:
                    self._motion, self._origin = KalmanFilter(self._box.centre, size), self._box
                self._motion.correct(self._box.centre, POSITION_SD * size)
        self._t = frame.t
        if found:
            self._seen_t, self._present = frame.t, True
        motion = self._motion
        box = self._box if found else Box.around(motion.x, motion.y, self._box.w, self._box.h)
        visible = box.clipped(picture.width, picture.height)
        if self._present and visible.area and frame.t - self._seen_t <= COAST_S:
            placed_by = self._tracker.estimate.tracker if found else "predicted"
            still = math.hypot(motion.vx, motion.vy) < POSITION_SD * size
            confidence = self._tracker.confidence
            target = TrackedObject(self.id, visible, confidence, motion.vx, motion.vy, still, placed_by, self._origin)
            return Report("ok", frame.t, (target,))
        reach = box.grown(EDGE_MARGIN)
        inside = reach.clipped(picture.width, picture.height).area >= reach.area - 1
        reason: LossReason = "hidden" if inside else "left"
        losses = {self.id: reason} if self._present else {}
        self._present, self.finished = False, not self.persist
        return Report("ok", frame.t, losses=losses)
