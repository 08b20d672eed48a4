"""A frame in, events out. It does no I/O and reads no clock, which is why a replay equals a live run."""

import copy
import math
import operator
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import islice
from typing import TYPE_CHECKING, Literal, Self

from edgetrack import commands
from edgetrack.errors import InputError
from edgetrack.events import Health, LineTotals, LossReason, Moment, State, Step, TrackedObject, TypedEvent
from edgetrack.geometry import Box
from edgetrack.picture import Frame, Picture
from edgetrack.scene.announcer import Announcer
from edgetrack.scene.follower import Follower
from edgetrack.scene.places.layout import Places
from edgetrack.scene.places.parking import Parking
from edgetrack.scene.report import Report
from edgetrack.scene.watcher import Watcher
from edgetrack.settings.detection import MAX_SENSITIVITY, Detection
from edgetrack.settings.shapes import Shapes
from edgetrack.sighting import LABELS, Sighting

if TYPE_CHECKING:
    from edgetrack.detector.network import Detector

PAUSED_INTERVAL_S = 1.0  # frames are still read, so that a dead camera is noticed
MAX_SIGHTINGS = 1000  # for one frame


class Pipeline:
    """Tracks what moves in a fixed camera's frames, and counts it in zones and at lines.

    `step` takes each frame, and `apply` takes commands between them. Both return a `Step`: the events, the state after
    them, and the time of the next frame worth passing in. `state` is the latest state. A pipeline can be pickled or
    copied between any two calls, and the copy carries on by itself.
    """

    def __init__(
        self,
        detection: Detection | None = None,
        shapes: Shapes | None = None,
        *,
        totals: Mapping[str, LineTotals] | None = None,
        was_occupied: bool = False,
        detector: "Detector | None" = None,
        parked: Sequence[Sequence[float]] = (),
    ) -> None:
        """A `detector` gives objects their labels.

        `totals`, `was_occupied` and `parked` carry on from an earlier run's `state.lines`, `state.presence.occupied`
        and `state.parked`.
        """
        detection = detection or Detection()
        self._places = Places(shapes or Shapes(), totals or {}, detection, LABELS if detector else ())
        self._parking = Parking(parked)
        self._watcher = Watcher(
            detection, self._places, was_occupied=was_occupied, detector=detector, parked=self._parking.boxes
        )
        self._announcer = Announcer()
        self._follower: Follower | None = None
        self._paused = False
        self._moment = Moment(0, 0.0, 0, 0)
        self._health: Health | Literal["unannounced"] = "unannounced"
        self._report = Report("ok", 0.0)  # of the last frame that was looked at
        self.state: State = self._step([], 0.0).state

    def __copy__(self) -> Self:
        return copy.deepcopy(self)  # two pipelines that shared their tracks would spoil each other's

    def prime(self, pictures: Iterable[Picture]) -> None:
        """Before the first `step`: learn the background from 9 to 25 pictures spread over a recording."""
        self._watcher.prime(pictures)

    def step(self, frame: Frame, sightings: Iterable[Sighting] | None = None) -> Step:
        """Take in a frame. `sightings` are what a detector of your own saw in it: empty if nothing, None if not run.

        Raises `ValueError`, and changes nothing, for a bad frame or bad sightings.
        """
        frame, sightings = _checked_frame(frame, self._moment.t), _checked_sightings(sightings)
        size = (frame.picture.width, frame.picture.height)
        resized = self.state.width > 0 and size != (self.state.width, self.state.height)
        events = self._start_over("camera") if resized else []
        self._moment = Moment(frame.index, frame.t, *size)
        self._places.fit_to(*size)
        report = self._look(frame, sightings)
        events += self._camera_events(report.health, announce=resized)
        known = report.health == "ok" and not self._paused
        events += self._tell(report.objects, report.losses, known=known)
        if known and self._follower is None:
            self._parking.update(self._moment, report.objects, sure_of_empty=report.sure_of_empty)
        return self._step(events, report.next_t, report)

    def catch_up(self) -> None:
        """Do now what would otherwise delay the next step. It is optional, and changes no result."""
        self._watcher.catch_up()

    def apply(self, command: commands.Command) -> Step:
        """Carry out one of `edgetrack.commands`. Raises `ValueError`, and changes nothing, if it is not possible."""
        events: list[TypedEvent] = []
        match command:
            case commands.Pause(on):
                self._paused = on
                events = self._interrupt("stopped") if on else []
            case commands.CameraMissing():
                events = self._camera_events("missing") + self._interrupt("camera")
            case commands.Stop():
                events = self._interrupt("stopped")
            case commands.SetSensitivity(value):
                if not 0 <= value <= MAX_SENSITIVITY:
                    raise InputError(f"sensitivity must be from 0 to {MAX_SENSITIVITY}, not {value}")
                self._watcher.sensitivity = value
            case commands.SetDetection(detection):
                self._watcher.configure(detection)
                self._places.set_detection(detection)
            case commands.Relearn():
                events = self._start_over("stopped")
            case commands.Track():
                events = self._follow(command)
            case commands.Drop(object_id):
                events = self._drop(object_id)
            case commands.SetInside(line, count):
                self._places.set_inside(line, count)
            case commands.SetTotals(totals):
                self._places.set_totals(totals)
            case commands.SetShapes(shapes):
                events = self._places.set_shapes(self._moment, shapes)
            case _:
                raise InputError(f"apply needs one of edgetrack.commands, such as Stop(), not {command!r}")
        return self._step(events, self._moment.t)

    def _look(self, frame: Frame, sightings: Sequence[Sighting] | None) -> Report:
        if self._paused:  # nothing is looked at, so the camera's health stays as it was last seen
            return Report(self._report.health, next_t=frame.t + PAUSED_INTERVAL_S)
        if self._follower is None:
            self._report = self._watcher.look(frame, sightings)
            return self._report
        self._report = self._follower.look(frame)
        if self._follower.finished:
            self._follower = None
        return replace(self._report, objects=tuple(map(self._with_its_label, self._report.objects)))

    def _with_its_label(self, target: TrackedObject) -> TrackedObject:
        before = self._announcer.tracked.get(target.id, target)
        return target._replace(label=before.label, label_score=before.label_score, detail=before.detail)

    def _tell(
        self, objects: Sequence[TrackedObject], losses: Mapping[int, LossReason], *, known: bool, looked: bool = True
    ) -> list[TypedEvent]:
        """`found`, `identified` and `box`, then the events of zones and lines, then `lost`."""
        moment, places = self._moment, self._places
        placed = places.update(moment, objects, losses, known=known, sure_of_empty=self._report.sure_of_empty)
        counted = {seen.id for seen in objects if self._follower or places.counts_everywhere(seen)}
        counted.update(event["id"] for event in placed if event["type"] == "enter" or event["type"] == "cross")
        announced = self._announcer.see(moment, objects if looked else (), counted)
        return announced + placed + self._announcer.lose(moment, losses)

    def _camera_events(self, health: Health, *, announce: bool = False) -> list[TypedEvent]:
        if health == self._health and not announce:
            return []
        self._health = health
        return [self._moment.event("camera", width=self._moment.width, height=self._moment.height, state=health)]

    def _lose(self, ids: Iterable[int], reason: LossReason, *, known: bool) -> list[TypedEvent]:
        """End tracks between frames."""
        losses = dict.fromkeys(ids, reason)
        staying = [seen for seen in self._announcer.tracked.values() if seen.id not in losses]
        return self._tell(staying, losses, known=known, looked=False)

    def _interrupt(self, reason: LossReason) -> list[TypedEvent]:
        self._watcher.interrupt()
        if self._follower is not None and not self._follower.persist:
            self._follower = None
        return self._lose(self._announcer.tracked, reason, known=False)

    def _start_over(self, reason: LossReason) -> list[TypedEvent]:
        self._watcher.forget(doubt=reason == "camera")
        self._follower = None
        return self._lose(self._announcer.tracked, reason, known=reason != "camera" and self._known)

    def _follow(self, command: commands.Track) -> list[TypedEvent]:
        if self._paused:
            raise InputError("the sensor is paused; switch pause off first")
        if isinstance(command.target, int):
            seen = self._object(command.target)
            box, object_id, velocity = seen.box, seen.id, (seen.vx, seen.vy)
        else:
            box, object_id, velocity = Box(*command.target), None, (0.0, 0.0)
        follower = Follower(box, command.tracker, self._moment, persist=command.persist, velocity=velocity)
        follower.id = object_id or self._watcher.new_id()
        self._follower = follower
        self._watcher.interrupt()
        others = [other for other in self._announcer.tracked if other != object_id]
        return self._lose(others, "stopped", known=self._known) if others else []

    def _drop(self, object_id: int) -> list[TypedEvent]:
        if self._follower is not None and self._follower.id == object_id:
            self._follower = None
        else:
            self._watcher.drop(self._object(object_id).id)
        return self._lose([object_id], "stopped", known=self._known)

    def _object(self, object_id: int) -> TrackedObject:
        present = {seen.id: seen for seen in self.state.objects}
        if object_id not in present:
            raise InputError(f"no object has the id {object_id}; the ids now are {sorted(present)}")
        return present[object_id]

    @property
    def _known(self) -> bool:
        return self.state.presence.occupied is not None

    def _step(self, events: list[TypedEvent], next_t: float, report: Report | None = None) -> Step:
        self.state = State(
            width=self._moment.width,
            height=self._moment.height,
            camera="missing" if self._health == "unannounced" else self._health,
            paused=self._paused,
            sensitivity=self._watcher.sensitivity,
            presence=self._places.presence,
            zones=self._places.zones,
            lines=self._places.totals,
            labels=self._places.labels,
            objects=self._announcer.objects,
            parked=self._parking.boxes,
            ignored_objects=report.ignored_objects if report else 0,
            foreground=report.foreground if report else None,
        )
        return Step(events, self.state, next_t)


def _checked_frame(frame: object, last_t: float) -> Frame:
    """The same frame with plain numbers, since numpy's would spread to every box and event."""
    if not isinstance(frame, Frame) or not isinstance(frame.picture, Picture):
        given = f"a Frame of {type(frame.picture).__name__}" if isinstance(frame, Frame) else type(frame).__name__
        raise InputError(f"step needs Frame(Picture.from_array(image), index, t), not {given}")
    try:
        index, t = operator.index(frame.index), float(frame.t)
    except (TypeError, ValueError):
        raise InputError(f"a frame needs a whole index and seconds, not {frame.index!r} and {frame.t!r}") from None
    if not last_t <= t < math.inf:
        raise InputError(f"a frame's time must be finite and never go back: {t} follows {last_t}")
    return frame if index is frame.index and t is frame.t else replace(frame, index=index, t=t)


def _checked_sightings(sightings: object) -> list[Sighting] | None:
    if sightings is None:
        return None
    if not isinstance(sightings, Iterable):
        raise InputError(f"sightings must be a list of Sighting, not {type(sightings).__name__}")
    listed = list(islice(sightings, MAX_SIGHTINGS + 1))
    if len(listed) > MAX_SIGHTINGS:
        raise InputError(f"a frame may have at most {MAX_SIGHTINGS} sightings")
    for sighting in listed:
        if not isinstance(sighting, Sighting):
            raise InputError(f"each sighting must be Sighting((x, y, w, h), score), not {type(sighting).__name__}")
    return listed
