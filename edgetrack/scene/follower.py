"""Following one given target with a tracker alone, which works from a moving camera too."""

import math

from edgetrack.errors import InputError
from edgetrack.events import LossReason, Moment, TrackedObject
from edgetrack.geometry import Box
from edgetrack.picture import Frame
from edgetrack.scene.report import Report
from edgetrack.scene.tracking.motion import MotionFilter
from edgetrack.trackers import create_tracker

COAST_S = 0.4  # an unsure tracker gets this long before the target is lost
POSITION_SD = 0.05  # of the target's size
EDGE_MARGIN = 1.2  # a target lost while its box, grown by this, touches the edge has left


class Follower:
    def __init__(self, box: Box, tracker: str, moment: Moment, *, persist: bool) -> None:
        """The tracker starts on the next frame. `moment` is the last one, which has no size before the first."""
        self.id = 0
        self.persist = persist
        self.finished = False
        self._tracker = create_tracker(tracker)
        self._origin = self._box = box
        self._motion: MotionFilter | None = None
        self._t = self._seen_t = moment.t
        self._present = False
        if moment.width:
            _check_box(box, moment.width, moment.height)

    def look(self, frame: Frame) -> Report:
        picture, size = frame.picture, math.sqrt(abs(self._box.area))
        if self._motion is None:
            self._tracker.init(picture, self._box)
            self._motion, found = MotionFilter(self._box.centre, size), True
        else:
            self._motion.predict(frame.t - self._t, size)
            found, box = self._tracker.update(picture)
            if found:
                self._box = Box(*box)
                if not self._present:
                    self._motion, self._origin = MotionFilter(self._box.centre, size), self._box
                self._motion.correct(self._box.centre, POSITION_SD * size)
        self._t = frame.t
        if found:
            self._seen_t, self._present = frame.t, True
        motion = self._motion
        box = self._box if found else Box.around(motion.x, motion.y, self._box.w, self._box.h)
        visible = box.clipped(picture.width, picture.height)
        if self._present and visible.area and frame.t - self._seen_t <= COAST_S:
            placed_by = self._tracker.sighting.tracker if found else "predicted"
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


def _check_box(box: Box, width: int, height: int) -> None:
    if not all(map(math.isfinite, box)) or min(box.clipped(width, height)[2:]) < 4:
        raise InputError(f"the box {tuple(box)} must have at least 4x4 pixels inside the {width}x{height} picture")
