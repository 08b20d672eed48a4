"""A frame in, events out. It does no I/O and reads no clock, which is why a replay equals a live run."""

import math
from collections.abc import Mapping
from typing import Literal

from edgetrack import commands
from edgetrack.errors import InputError
from edgetrack.events import Event, Health, LineTotals, LossReason, Moment, State, Step, TrackedObject
from edgetrack.geometry import Box
from edgetrack.picture import Frame
from edgetrack.scene.follower import Follower
from edgetrack.scene.places.layout import Places
from edgetrack.scene.report import Report
from edgetrack.scene.watcher import Watcher
from edgetrack.settings.detection import MAX_SENSITIVITY, Detection
from edgetrack.settings.shapes import Shapes

PAUSED_INTERVAL_S = 1.0  # frames are still read, so that a dead camera is noticed


class Pipeline:
    """`step` takes each frame and `apply` takes commands between them."""

    def __init__(
        self,
        detection: Detection | None = None,
        shapes: Shapes | None = None,
        *,
        totals: Mapping[str, LineTotals] | None = None,
        was_occupied: bool = False,
    ) -> None:
        """`totals` and `was_occupied` carry on from an earlier run."""
        detection = detection or Detection()
        self._places = Places(shapes or Shapes(), totals or {}, detection.occupancy_hold)
        self._watcher = Watcher(detection, self._places, was_occupied=was_occupied)
        self._follower: Follower | None = None
        self._paused = False
        self._moment = Moment(0, 0.0, 0, 0)
        self._health: Health | Literal["unannounced"] = "unannounced"
        self._present: dict[int, tuple[TrackedObject, float]] = {}  # each with the time of its `found`
        self.state = State(sensitivity=detection.sensitivity, zones=self._places.zones, lines=self._places.totals)

    def step(self, frame: Frame) -> Step:
        if not frame.t >= self._moment.t or math.isinf(frame.t):
            raise InputError(f"a frame's time must be finite and never go back: {frame.t} follows {self._moment.t}")
        size = (frame.picture.width, frame.picture.height)
        resized = self.state.width > 0 and size != (self.state.width, self.state.height)
        events = self._start_over("camera") if resized else []
        self._moment = Moment(frame.index, frame.t, *size)
        self._places.fit_to(*size)
        step = self._tell(self._look(frame), announce=resized)
        return step._replace(events=events + step.events) if events else step

    def apply(self, command: commands.Command) -> Step:
        """Raises `InputError`, and changes nothing, if the command is not possible."""
        events: list[Event] = []
        match command:
            case commands.Pause(on):
                self._paused = on
                if on:
                    return self._interrupt("stopped", self.state.camera)
            case commands.CameraMissing():
                return self._interrupt("camera", "missing")
            case commands.Stop():
                return self._interrupt("stopped", self.state.camera)
            case commands.SetSensitivity(value):
                if not 0 <= value <= MAX_SENSITIVITY:
                    raise InputError(f"sensitivity must be from 0 to {MAX_SENSITIVITY}, not {value}")
                self._watcher.sensitivity = value
            case commands.Relearn():
                events = self._start_over("stopped")
            case commands.Track():
                events = self._follow(command)
            case commands.Drop(object_id):
                events = self._drop(object_id)
            case commands.SetInside(line, count):
                self._places.set_inside(line, count)
            case commands.SetShapes(shapes):
                events = self._places.set_shapes(self._moment, shapes)
        return self._step(events, self._moment.t)

    def _look(self, frame: Frame) -> Report:
        if self._paused:
            return Report(health="ok", next_t=frame.t + PAUSED_INTERVAL_S)
        if self._follower is None:
            return self._watcher.look(frame)
        report = self._follower.look(frame)
        if self._follower.finished:
            self._follower = None
        return report

    def _tell(self, report: Report, *, announce: bool = False) -> Step:
        """Turn a report into events: `camera`, `found`, `box`, those of zones and lines, then `lost`."""
        events = self._camera_events(report.health, announce) + self._object_events(report.objects)
        known = report.health == "ok" and not self._paused
        events += self._places.update(self._moment, report.objects, known=known, sure_of_empty=report.sure_of_empty)
        events += self._lost_events(report.losses)
        return self._step(events, report.next_t, report)

    def _camera_events(self, health: Health, announce: bool) -> list[Event]:
        if health == self._health and not announce:
            return []
        self._health = health
        return [self._moment.event("camera", width=self._moment.width, height=self._moment.height, state=health)]

    def _object_events(self, objects: tuple[TrackedObject, ...]) -> list[Event]:
        events, moment = [], self._moment
        for seen in objects:
            if seen.id not in self._present:
                events.append(moment.object_event("found", seen.id, seen.box))
            self._present[seen.id] = seen, self._present.get(seen.id, (seen, moment.t))[1]
            events.append(
                moment.object_event(
                    "box",
                    seen.id,
                    seen.box,
                    confidence=round(seen.confidence, 2),
                    vx=round(seen.vx, 1) or 0.0,  # never -0.0
                    vy=round(seen.vy, 1) or 0.0,
                    still=seen.still,
                    tracker=seen.tracker,
                )
            )
        return events

    def _lost_events(self, losses: Mapping[int, LossReason]) -> list[Event]:
        events = []
        for object_id, reason in losses.items():
            if object_id not in self._present:
                continue  # it came and went within one frame
            last, found_t = self._present.pop(object_id)
            duration = round(self._moment.t - found_t, 3)
            events.append(self._moment.object_event("lost", object_id, last.box, duration=duration, reason=reason))
        return events

    def _lose(self, losses: Mapping[int, LossReason], *, known: bool) -> list[Event]:
        """End tracks between frames."""
        staying = [seen for seen, _ in self._present.values() if seen.id not in losses]
        return self._places.update(self._moment, staying, known=known) + self._lost_events(losses)

    def _interrupt(self, reason: LossReason, health: Health) -> Step:
        self._watcher.interrupt()
        if self._follower is not None and not self._follower.persist:
            self._follower = None
        events = self._camera_events(health, False) if reason == "camera" else []
        return self._step(events + self._lose(dict.fromkeys(self._present, reason), known=False), self._moment.t)

    def _start_over(self, reason: LossReason) -> list[Event]:
        self._watcher.forget(doubt=reason == "camera")
        self._follower = None
        return self._lose(dict.fromkeys(self._present, reason), known=reason != "camera" and self._known)

    def _follow(self, command: commands.Track) -> list[Event]:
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
        others: dict[int, LossReason] = {other: "stopped" for other in self._present if other != object_id}
        return self._lose(others, known=self._known) if others else []

    def _drop(self, object_id: int) -> list[Event]:
        if self._follower is not None and self._follower.id == object_id:
            self._follower = None
        else:
            self._watcher.drop(self._object(object_id).id)
        return self._lose({object_id: "stopped"}, known=self._known) if object_id in self._present else []

    def _object(self, object_id: int) -> TrackedObject:
        if object_id not in self._present:
            raise InputError(f"no object has the id {object_id}; the ids now are {sorted(self._present)}")
        return self._present[object_id][0]

    @property
    def _known(self) -> bool:
        return self.state.presence.occupied is not None

    def _step(self, events: list[Event], next_t: float, report: Report | None = None) -> Step:
        self.state = State(
            width=self._moment.width,
            height=self._moment.height,
            camera="missing" if self._health == "unannounced" else self._health,
            paused=self._paused,
            sensitivity=self._watcher.sensitivity,
            presence=self._places.presence,
            zones=self._places.zones,
            lines=self._places.totals,
            objects=tuple(seen for seen, _ in self._present.values()),
            ignored_objects=report.ignored_objects if report else 0,
            foreground=report.foreground if report else None,
        )
        return Step(events, self.state, next_t)
