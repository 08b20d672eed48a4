"""Watching a scene from a fixed camera: how hard to look at each frame, and what to do when the camera is at fault."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

from edgetrack.events import Health
from edgetrack.geometry import Box
from edgetrack.picture import Array, Frame
from edgetrack.scene.report import Report
from edgetrack.scene.rules import PlaceRules
from edgetrack.scene.subtraction.gate import Gate
from edgetrack.scene.subtraction.health import is_blind
from edgetrack.scene.subtraction.subtractor import Fault, Subtractor
from edgetrack.scene.tracking.roster import Roster
from edgetrack.scene.tracking.rounds import Tracking
from edgetrack.scene.view import Framing, View
from edgetrack.settings.detection import DEFAULT_SENSITIVITY, Detection
from edgetrack.sighting import Sighting

if TYPE_CHECKING:
    from edgetrack.detector.network import Detector

# Between frames that are looked at; each is a little short of a round figure, so that jitter costs no frame.
IDLE_INTERVAL_S = 0.24
BUSY_INTERVAL_S = 0.14
URGENT_INTERVAL_S = 0.095
# Between background subtractions, while:
DETECT_INTERVAL_S = 0.29  # objects are apart and every tracker is sure
STILL_DETECT_INTERVAL_S = 0.7  # nothing changes but inside the boxes of still objects, or someone is searched for
QUIET_DETECT_INTERVAL_S = 4.0  # nothing changes at all
FAULT_S = 1.0  # a fault must last this long, as someone may only be passing close to the lens
SENSITIVITY_PER_HALVING = 40  # of the thresholds


class Watcher:
    def __init__(
        self,
        settings: Detection,
        rules: PlaceRules,
        *,
        was_occupied: bool,
        detector: "Detector | None" = None,
        parked: Sequence[Box] = (),
    ) -> None:
        self.sensitivity = settings.sensitivity
        self._roster = Roster(was_occupied=was_occupied)
        self._tracking = Tracking(self._roster, settings, rules.masked)
        self._subtraction: Subtractor | None = None
        self._gate: Gate | None = None
        self._mask: Array | None = None
        self._health: Health = "ok"
        self._fault_t = math.inf
        self._detected_t = -math.inf

    def new_id(self) -> int:
        return self._roster.identities.new()

    def interrupt(self) -> None:
        """Frames stop for now. The background is kept, so whoever is still there afterwards is found again."""
        self._roster.suspend("stopped")
        self._gate, self._fault_t = None, math.inf

    def forget(self, *, doubt: bool) -> None:
        """Learn the background anew. With `doubt`, a room that was occupied is searched before it is called clear."""
        self.interrupt()
        self._roster.forget(doubt=doubt)
        self._subtraction = self._mask = None

    def drop(self, object_id: int) -> None:
        self._roster.remove(next(track for track in self._roster.objects if track.id == object_id))
        self._gate = None

    def look(self, frame: Frame, sightings: Sequence[Sighting] | None = None) -> Report:
        self._roster.losses = {}
        if self._subtraction is None or self._health == "blind":
            self._open_eyes(frame)
        elif not self._is_quiet(frame):
            self._examine(frame, self._subtraction)
        return self._report(frame.t)

    def _open_eyes(self, frame: Frame) -> None:
        framing = Framing.of(frame.picture)
        view = View.of(frame.picture, framing.size)
        known = self._subtraction.background.luma if self._subtraction else None
        if is_blind(view.luma, known, was_blind=self._health == "blind"):
            self._health = "blind"
            return
        if self._health == "blind":
            self._health, self._fault_t = "ok", math.inf
        self._subtraction = self._subtraction or Subtractor(view, framing, frame.t)

    def _is_quiet(self, frame: Frame) -> bool:
        since_s = frame.t - self._detected_t
        searching = self._roster.is_searching or self._roster.sitters.unsettled
        longest_s = STILL_DETECT_INTERVAL_S if searching else QUIET_DETECT_INTERVAL_S
        if self._gate is None or since_s >= longest_s:
            return False
        still = self._roster.occupied_boxes if since_s < STILL_DETECT_INTERVAL_S else []
        return self._gate.is_quiet(frame.picture, still)

    def _examine(self, frame: Frame, subtraction: Subtractor) -> None:
        picture, t, roster, tracking = frame.picture, frame.t, self._roster, self._tracking
        if t - self._detected_t < DETECT_INTERVAL_S and tracking.carry_alone(picture, subtraction.framing, t):
            return
        strictness = 2 ** ((DEFAULT_SENSITIVITY - self.sensitivity) / SENSITIVITY_PER_HALVING)
        look = subtraction.subtract(picture, t, roster.occupied_boxes, strictness)
        self._detected_t, self._gate = t, None
        if isinstance(look, str):
            self._suffer(look, t)
            return
        self._fault_t, self._mask = math.inf, look.foreground.mask
        if not subtraction.is_warming_up(t):
            self._health = "ok"
        tracking.update(look)
        subtraction.learn(look, roster.occupied_boxes + tracking.candidates.promising_boxes)
        if self._interval(t) == IDLE_INTERVAL_S and not any(look.framing.shift):
            self._gate = Gate(picture, subtraction.background)

    def _suffer(self, fault: Fault, t: float) -> None:
        self._fault_t = min(self._fault_t, t)
        if t - self._fault_t >= FAULT_S:
            self._health, self._mask = fault, None
            self._roster.suspend("camera")
            if fault == "moved":
                self.forget(doubt=True)

    def _interval(self, t: float) -> float:
        if self._subtraction is None or self._health == "blind":
            return IDLE_INTERVAL_S
        if self._subtraction.is_warming_up(t) or self._tracking.is_urgent(t):
            return URGENT_INTERVAL_S
        moving = any(not track.is_still or track.seen_t < track.t for track in self._roster.tracks)
        return BUSY_INTERVAL_S if moving else IDLE_INTERVAL_S

    def _report(self, t: float) -> Report:
        roster, subtraction = self._roster, self._subtraction
        return Report(
            self._health,
            next_t=t + self._interval(t),
            objects=tuple(track.describe(subtraction.framing) for track in roster.objects) if subtraction else (),
            losses=roster.losses,
            sure_of_empty=not roster.is_searching,
            ignored_objects=self._tracking.candidates.ignored,
            foreground=self._mask,
        )
