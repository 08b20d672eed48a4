"""Watching a scene from a fixed camera: which steps each frame gets, and what happens when the camera is at fault."""

import math
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

import numpy as np

from edgetrack.detector.crops import CropScheduler, shown_in
from edgetrack.events import Health
from edgetrack.geometry import Box
from edgetrack.picture import Array, Frame, Picture
from edgetrack.scene import schedule
from edgetrack.scene.foreground.blobs import find_blobs
from edgetrack.scene.foreground.gate import ChangeGate
from edgetrack.scene.foreground.health import is_blind
from edgetrack.scene.foreground.subtractor import Fault, Subtractor
from edgetrack.scene.observation import Observation, Regions, Subtraction
from edgetrack.scene.report import Report
from edgetrack.scene.rules import PlaceRules
from edgetrack.scene.search import Doubt, Search
from edgetrack.scene.tracking.evidence import PROBATION_S
from edgetrack.scene.tracking.tracker import MultiTracker
from edgetrack.scene.tracking.trajectory import POSE_S
from edgetrack.scene.view import Framing, View
from edgetrack.settings.detection import DEFAULT_SENSITIVITY, Detection
from edgetrack.sighting import Sighting

if TYPE_CHECKING:
    from edgetrack.detector.network import Detector

FAULT_S = 1.0  # a fault must last this long, as someone may only be passing close to the lens
LONGEST_DAMAGE_S = 30.0  # a stream that stays damaged is blind
CALLER_S = 5.0  # after a caller's last sightings, before the scene is watched without them again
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
        """`parked` are the vehicles that stood there when the last run ended, in 0..1."""
        self.sensitivity = settings.sensitivity
        self._tracker = MultiTracker(settings, rules)
        self._lifecycle = self._tracker.lifecycle
        self._crops = CropScheduler(detector) if detector else None
        self._parked_before = list(parked) if detector else []
        self._search = Search(Doubt.OCCUPIED if was_occupied else Doubt.START)
        self._framing: Framing | None = None
        self._subtractor: Subtractor | None = None
        self._primed: View | None = None
        self._gate: ChangeGate | None = None
        self._lesson: tuple[Subtractor, Subtraction, Regions] | None = None  # that the background has yet to learn
        self._mask: Array | None = None
        self._health: Health = "ok"
        self._fault_t = math.inf
        self._subtracted_t = self._caller_t = -math.inf

    def new_id(self) -> int:
        return self._lifecycle.new_id()

    def configure(self, settings: Detection) -> None:
        """Ids, tracks and the background are kept."""
        self.sensitivity, self._lifecycle.settings = settings.sensitivity, settings

    def prime(self, pictures: Iterable[Picture]) -> None:
        """Start from the median of pictures from all over a recording, in which whatever moves is outvoted."""
        if views := [View.of(picture, Framing.of(picture).size) for picture in pictures]:
            alike = [view for view in views if view.luma.shape == views[0].luma.shape]
            self._primed = View(*np.median(alike, axis=0).astype(np.uint8))

    def interrupt(self) -> None:
        """Frames stop for now. The background is kept, so whoever is still there afterwards is found again."""
        self._suspend()
        self._fault_t = math.inf

    def forget(self, *, doubt: bool) -> None:
        """Learn the background anew. With `doubt`, a room that was occupied is searched before it is called clear."""
        self.interrupt()
        if self._framing and not doubt:  # the vehicles stand where they did
            columns, rows = self._framing.size
            parked = (track.box for track in self._lifecycle.suspended if track.is_parked)
            self._parked_before += [box.scaled(1 / columns, 1 / rows) for box in parked]
        if self._crops:
            self._crops.rescan()
        was_occupied = self._lifecycle.forget_suspended() or self._search.doubt is Doubt.OCCUPIED
        self._search = Search(Doubt.NONE if not doubt else Doubt.OCCUPIED if was_occupied else Doubt.START)
        self._subtractor = self._mask = None

    def drop(self, object_id: int) -> None:
        self._lifecycle.end(next(track for track in self._lifecycle.confirmed if track.id == object_id), "stopped")
        self._gate = None

    def catch_up(self) -> None:
        """Teach the background the last frame, which no event has to wait for."""
        if self._lesson:
            (subtractor, subtraction, regions), self._lesson = self._lesson, None
            subtractor.learn(subtraction, regions)

    def look(self, frame: Frame, sightings: Sequence[Sighting] | None = None) -> Report:
        self.catch_up()
        self._lifecycle.losses = {}
        if sightings is not None or frame.t - self._caller_t < CALLER_S:
            self._follow_caller(frame, sightings)
        elif frame.damaged:
            self._note_fault("damaged", frame.t)
        elif self._subtractor is None or self._health == "blind":
            self._start(frame)
        elif not self._is_quiet(frame) and not self._carry(frame, self._subtractor.framing):
            self._subtract(frame, self._subtractor)
        return self._report(frame.t)

    def _follow_caller(self, frame: Frame, sightings: Sequence[Sighting] | None) -> None:
        """The caller's detector takes the place of background subtraction."""
        picture, t, tracker = frame.picture, frame.t, self._tracker
        framing = self._framing = Framing.of(picture)
        self._subtractor = self._mask = self._gate = None
        self._health, self._fault_t = "ok", math.inf
        self._search.doubt = Doubt.NONE
        self._lifecycle.resume(t)
        if sightings is None:
            tracker.carry(picture, framing, t, give_up=False)
        else:
            self._caller_t = t
            boxes = (framing.to_view(seen.box.clipped(picture.width, picture.height)) for seen in sightings)
            placed = [Sighting(b, s.score, s.label, s.detail) for b, s in zip(boxes, sightings, strict=True) if b.area]
            observation = Observation(picture, t, framing, View.of(picture, framing.size))
            tracker.take_detections(observation, placed, self._lifecycle.active)
        tracker.conclude(framing, t)

    def _start(self, frame: Frame) -> None:
        framing = Framing.of(frame.picture)
        view = View.of(frame.picture, framing.size)
        known = self._subtractor.background.luma if self._subtractor else None
        if is_blind(view.luma, known, was_blind=self._health == "blind"):
            self._health = "blind"
            self._suspend()
            self._search.begin(Doubt.OCCUPIED if known is None else Doubt.GAP)
            return
        if self._health == "blind":
            self._health, self._fault_t = "ok", math.inf
        if self._subtractor is None:
            first = self._primed if self._primed and self._primed.luma.shape == view.luma.shape else view
            self._subtractor, self._framing, self._primed = Subtractor(first, framing, frame.t), framing, None
            for box in self._parked_before:
                self._lifecycle.park(self._lifecycle.start(box.scaled(*framing.size), frame.t, framing))
            self._parked_before = []

    def _is_quiet(self, frame: Frame) -> bool:
        since_s = frame.t - self._subtracted_t
        longest_s = schedule.STILL_INTERVAL_S if self._search.doubt else schedule.QUIET_INTERVAL_S
        scan_is_due = self._crops and self._crops.is_scan_due(self._lifecycle.rules.parking_areas, frame.t)
        if self._gate is None or since_s >= longest_s or scan_is_due:
            return False
        still = self._lifecycle.objects if since_s < schedule.STILL_INTERVAL_S else []
        return self._gate.is_quiet(frame.picture, [track.box for track in still])

    def _carry(self, frame: Frame, framing: Framing) -> bool:
        """Whether the objects' own trackers can spare this frame a subtraction."""
        tracks = self._lifecycle.active
        return (
            self._fault_t > frame.t
            and any(track.is_confirmed and not track.is_still for track in tracks)
            and not any(schedule.needs_subtraction(track, self._subtracted_t, frame.t) for track in tracks)
            and not (self._crops and self._crops.is_due(tracks, frame.t))
            and self._tracker.carry(frame.picture, framing, frame.t)
        )

    def _subtract(self, frame: Frame, subtractor: Subtractor) -> None:
        t, lifecycle = frame.t, self._lifecycle
        strictness = 2 ** ((DEFAULT_SENSITIVITY - self.sensitivity) / SENSITIVITY_PER_HALVING)
        objects = [track.box for track in lifecycle.objects + lifecycle.suspended]
        observation = subtractor.subtract(frame.picture, t, objects, strictness)
        self._subtracted_t, self._gate = t, None
        if isinstance(observation, str):
            self._note_fault(observation, t)
            return
        assert observation.subtraction
        lifecycle.resume(t, missed_s=max(t - self._fault_t, 0))
        self._fault_t, self._mask = math.inf, observation.subtraction.foreground.mask
        self._framing = observation.framing
        if not subtractor.is_warming_up(t):
            self._health = "ok"
        self._track(observation, observation.subtraction, subtractor)
        # What has only just come to rest must be seen to stay so.
        on_probation = any(
            t - track.path.moved_t < PROBATION_S
            if track.is_confirmed
            else track.is_early and t - track.path.stirred_t < POSE_S
            for track in lifecycle.active
        )
        if (
            self._interval(t) == schedule.IDLE_INTERVAL_S
            and not on_probation
            and self._search.doubt is not Doubt.START
            and not any(observation.framing.shift)
        ):
            self.catch_up()
            self._gate = ChangeGate(frame.picture, subtractor.background)

    def _track(self, observation: Observation, subtraction: Subtraction, subtractor: Subtractor) -> None:
        tracker, lifecycle, framing, t = self._tracker, self._lifecycle, observation.framing, observation.t
        blobs = find_blobs(subtraction.foreground)
        tracker.take_blobs(observation, blobs)
        if self._crops and (crop := self._crops.choose(lifecycle.active, framing, t)):
            sightings = self._crops.detect(observation.picture, crop, framing)
            tracker.take_detections(
                observation, sightings, shown_in(crop.window, lifecycle.active + lifecycle.parked, framing)
            )
        regions = tracker.conclude(framing, t)
        regions.claimed.extend(self._search.update(subtraction, blobs, found_anyone=bool(lifecycle.objects)))
        self._lesson = subtractor, subtraction, regions

    def _note_fault(self, fault: Fault, t: float) -> None:
        self._fault_t, self._gate = min(self._fault_t, t), None
        if t - self._fault_t >= (LONGEST_DAMAGE_S if fault == "damaged" else FAULT_S):
            self._health, self._mask = "blind" if fault == "damaged" else fault, None
            self._suspend()
            if fault == "moved":
                self.forget(doubt=True)

    def _suspend(self) -> None:
        self._lifecycle.suspend()
        self._gate = None
        if self._subtractor:
            self._search.begin(Doubt.GAP)

    def _interval(self, t: float) -> float:
        if t - self._caller_t < CALLER_S:
            return 0.0
        if self._subtractor is None or self._health == "blind":
            return schedule.IDLE_INTERVAL_S
        interval = schedule.look_interval_s(self._lifecycle.active, self._subtracted_t)
        return min(interval, schedule.URGENT_INTERVAL_S) if self._subtractor.is_warming_up(t) else interval

    def _report(self, t: float) -> Report:
        can_see = t - self._fault_t < FAULT_S and (self._framing is not None)
        unscanned = (
            self._crops and self._subtractor and not self._crops.has_scanned(self._lifecycle.rules.parking_areas)
        )
        return Report(
            self._health,
            next_t=t + self._interval(t),
            objects=self._tracker.objects(self._framing) if self._framing else (),
            losses=self._lifecycle.losses,
            sure_of_empty=can_see and not self._search.doubt and not unscanned,
            ignored_objects=self._lifecycle.ignored,
            foreground=self._mask,
        )
