"""The running sensor: the pipeline, and what of its work goes to the journal and the outputs."""

import logging
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from edgetrack import commands
from edgetrack.cameras.pacing import ROUNDING_SECONDS
from edgetrack.daemon.configuration import Configuration
from edgetrack.daemon.dispatch import Dispatcher
from edgetrack.daemon.inbox import Done
from edgetrack.errors import InputError
from edgetrack.events import LineTotals, State, Step
from edgetrack.journal import delivery
from edgetrack.journal.media import Media
from edgetrack.journal.recorder import VisitRecorder
from edgetrack.journal.totals import follow_lines
from edgetrack.journal.writer import Journal
from edgetrack.outputs.live import LiveEvents
from edgetrack.picture import Frame
from edgetrack.pipeline import Pipeline

if TYPE_CHECKING:
    from edgetrack.detector.network import Detector
    from edgetrack.web import SetupPage

log = logging.getLogger(__name__)


class Sensor:
    """Its methods are for the main thread alone. Others may read `state` and `configuration`."""

    def __init__(self, configuration: Configuration, journal: Journal, detector: "Detector | None" = None) -> None:
        self.configuration, self._journal = configuration, journal
        self.dispatcher = Dispatcher(journal)
        self.live = LiveEvents(configuration.settings.mqtt.box_rate)
        self.page: SetupPage | None = None
        self._visits = VisitRecorder(journal.last_visit, self.live.stamp)
        self._media = Media(journal, self._visits, lambda: self.configuration.settings)
        self._has_broker = bool(configuration.settings.mqtt.host)
        self._next_t = 0.0
        self._noted: object = None
        stored = journal.stored
        self._unwritten = follow_lines(stored, configuration.shapes.lines)  # fields that go with the next step
        self._pipeline = Pipeline(
            configuration.settings.detection,
            configuration.shapes,
            totals=_as_totals(self._unwritten),
            was_occupied=stored.occupied,
            detector=detector,
            parked=stored.parked,
        )
        if stored.paused:
            log.info("starting paused, as it was left")
            self._pipeline.apply(commands.Pause(True))
        # What a killed run left open is closed, for the broker if that run had one.
        closing = delivery.queued([event for event, _ in journal.closing_events]) if stored.announced else []
        journal.write([*closing, self._visits.close_others()])

    @property
    def state(self) -> State:
        return self._pipeline.state

    def see(self, frame: Frame) -> float:
        """Returns the time of the next frame that is of use to anyone."""
        if frame.t + ROUNDING_SECONDS >= self._next_t:
            self._tell(self._pipeline.step(frame), frame)
            self._pipeline.catch_up()
        elif self.page:
            self.page.show(frame, None)
        next_t = min(self._next_t, self._media.see(frame, self.state))
        return 0.0 if self.page and self.page.wants_frames else next_t

    def apply(self, command: commands.Command, done: Done | None = None) -> None:
        """Raises `InputError`, and changes nothing, if the command is not possible."""
        if isinstance(command, commands.Track) and self.state.camera == "missing":
            raise InputError("there is no picture to track in: the camera is missing")
        self._apply_all([command], done)

    def reset(self, done: Done) -> None:
        """Go back to the configured sensitivity and shapes."""
        configured = self.configuration.configured
        self._apply_all(
            [commands.SetSensitivity(configured.detection.sensitivity), commands.SetShapes(configured.shapes)], done
        )

    def reconfigure(self, configuration: Configuration, done: Done) -> None:
        before, after = self.configuration.settings, configuration.settings
        self.configuration, self.live.thin.rate = configuration, after.mqtt.box_rate
        steps = [self._pipeline.apply(commands.SetSensitivity(after.detection.sensitivity))]
        if after.detection != before.detection.model_copy(update={"sensitivity": after.detection.sensitivity}):
            steps.append(self._pipeline.apply(commands.SetDetection(after.detection)))
        if after.shapes != before.shapes:
            steps += self._lay_out()
        self._tell(_joined(steps), None, done)

    def raise_total(self, line: str, way: str, total: int) -> None:
        if totals := self.state.lines.get(line):
            field = "entered" if way == "in" else "exited"
            self.apply(commands.SetTotals({line: totals._replace(**{field: max(total, getattr(totals, field))})}))

    def stop(self) -> None:
        """Every object gets its `lost`, and nothing follows it."""
        self.apply(commands.Stop())
        self.dispatcher.close()
        self._media.close()

    def _apply_all(self, orders: Sequence[commands.Command], done: Done | None) -> None:
        steps = []
        for command in orders:
            if isinstance(command, commands.SetShapes):
                self.configuration.set_shapes(command.shapes)
                steps += self._lay_out()
            else:
                steps.append(self._pipeline.apply(command))
            if isinstance(command, commands.SetSensitivity):
                self.configuration.set_sensitivity(command.value)
        self._tell(_joined(steps), None, done)

    def _lay_out(self) -> list[Step]:
        shapes = self.configuration.shapes
        self._unwritten = follow_lines(self._journal.stored.model_copy(update=self._unwritten), shapes.lines)
        orders = commands.SetShapes(shapes), commands.SetTotals(_as_totals(self._unwritten))
        return [self._pipeline.apply(command) for command in orders]

    def _tell(self, step: Step, frame: Frame | None, done: Done | None = None) -> None:
        events, state, self._next_t = step
        settings = self.configuration.settings
        live_events = self.live(events)
        statements = self._visits.record(events, with_history=settings.history.days > 0)
        if statements and self._has_broker:
            statements += delivery.queued(live_events)
        fields = self._changed_fields(state)
        ticket = 0
        if statements or fields or done:
            ticket = self._journal.write(statements, urgent=bool(done) or "totals" in fields, **fields)
        self.dispatcher.send(ticket, live_events, state, frame, done)
        self._media.note(events, state, frame)
        if self.page:
            self.page.show(frame, step)

    def _changed_fields(self, state: State) -> dict[str, Any]:
        noted = state.presence.occupied, state.paused, state.parked, state.lines, self.configuration.changes
        if noted == self._noted and not self._unwritten:
            return {}
        stored, fields = self._journal.stored, self._unwritten
        self._noted, self._unwritten = noted, {}
        fields |= {
            "occupied": stored.occupied if state.presence.occupied is None else state.presence.occupied,
            "paused": state.paused,
            "parked": list(map(tuple, state.parked)),
            "totals": fields.get("totals", stored.totals) | {line: tuple(now) for line, now in state.lines.items()},
            "changes": self.configuration.changes,
        }
        return {key: value for key, value in fields.items() if value != getattr(stored, key)}


def _as_totals(fields: dict[str, Any]) -> dict[str, LineTotals]:
    return {line: LineTotals(*counts) for line, counts in fields["totals"].items()}


def _joined(steps: Sequence[Step]) -> Step:
    return steps[-1]._replace(events=[event for step in steps for event in step.events])
