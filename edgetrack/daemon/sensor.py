"""The running sensor: one pipeline, which the camera, MQTT and the set-up page take turns to use."""

import logging
import threading
from typing import TYPE_CHECKING

from edgetrack import commands
from edgetrack.cameras.pacing import ROUNDING_SECONDS
from edgetrack.daemon.store import Store
from edgetrack.errors import InputError
from edgetrack.events import LineTotals, State, Step
from edgetrack.outputs.base import Output
from edgetrack.outputs.live import LiveEvents
from edgetrack.picture import Frame
from edgetrack.pipeline import Pipeline
from edgetrack.settings.changes import CHANGES, differences, hidden_values
from edgetrack.settings.load import Layer, Sources

if TYPE_CHECKING:
    from edgetrack.web import SetupPage

log = logging.getLogger(__name__)

# Seconds between writes of the state file. A stale "occupied" only delays the next start's "clear", so it may wait.
PROMPTLY, TOTALS_SPACING, CLEAR_SPACING = 1.0, 30.0, 300.0
STOPPING_TIME = 1.0  # seconds to wait for the frame in hand


class Sensor:
    """Every method may be called from any thread."""

    def __init__(self, sources: Sources, store: Store) -> None:
        self._sources, self._store = sources, store
        self._configured = sources.settings()
        try:
            self.settings = sources.settings(Layer(CHANGES, store.stored.changes))
        except InputError as error:
            store.set_aside(f"has changes that do not fit the settings ({error})")
            store.update("command", PROMPTLY, changes={})
            self.settings = self._configured
        self._warned: set[str] = set()
        self._warn_of_hidden_values()
        self.shapes = self.settings.shapes
        self.live = LiveEvents(self.settings.mqtt.box_rate)
        self.outputs: list[Output] = []
        self.page: SetupPage | None = None
        totals = {line: LineTotals(*counts) for line, counts in store.stored.totals.items()}
        self._pipeline = Pipeline(
            self.settings.detection, self.shapes, totals=totals, was_occupied=store.stored.occupied
        )
        if store.stored.paused:
            log.info("starting paused, as it was left")
            self._pipeline.apply(commands.Pause(True))
        self._lock = threading.Lock()
        self._is_stopped = False
        self._next_t = 0.0
        self._noted: object = None

    @property
    def state(self) -> State:
        return self._pipeline.state

    @property
    def next_t(self) -> float:
        """Frames before this time are of no use to anyone."""
        return 0.0 if self.page and self.page.wants_frames else self._next_t

    def see(self, frame: Frame) -> None:
        with self._lock:
            if self._is_stopped:
                return
            if self.page and frame.t + ROUNDING_SECONDS < self._next_t:
                self.page.show(frame, None)
            else:
                self._tell(self._pipeline.step(frame), frame)

    def apply(self, command: commands.Command) -> None:
        """Raises `InputError`, and changes nothing, if the command is not possible."""
        with self._lock:
            if self._is_stopped:
                raise InputError("the sensor is stopping")
            if isinstance(command, commands.Track) and self.state.camera == "missing":
                raise InputError("there is no picture to track in: the camera is missing")
            step = self._pipeline.apply(command)
            self._tell(step, None)
            self._remember(command, step.state)

    def reset(self) -> None:
        """Go back to the configured sensitivity and shapes."""
        self.apply(commands.SetSensitivity(self._configured.detection.sensitivity))
        self.apply(commands.SetShapes(self._configured.shapes))

    def stop(self) -> None:
        """Every object gets its `lost`, and nothing follows it."""
        if not self._lock.acquire(timeout=STOPPING_TIME):
            return
        try:
            self._is_stopped = True
            self._tell(self._pipeline.apply(commands.Stop()), None)
        finally:
            self._lock.release()

    def _tell(self, step: Step, frame: Frame | None) -> None:
        events, state, self._next_t = step
        if (state.presence.occupied, state.lines) != self._noted:
            self._note(state)
        live_events = self.live(events)
        for output in self.outputs:
            output.publish(live_events, state, frame)
        if self.page:
            self.page.show(frame, step)

    def _note(self, state: State) -> None:
        self._noted = occupied, lines = state.presence.occupied, state.lines
        if occupied is not None:
            reason, spacing = ("occupied", PROMPTLY) if occupied else ("clear", CLEAR_SPACING)
            self._store.update(reason, spacing, occupied=occupied)
        # The totals of a line that has gone are kept, in case a slip in the config file took it away.
        known = self._store.stored.totals
        totals = known | {line: tuple(counts) for line, counts in lines.items() if any(counts) or line in known}
        self._store.update("totals", TOTALS_SPACING, totals=totals)

    def _remember(self, command: commands.Command, state: State) -> None:
        match command:
            case commands.Pause():
                self._store.update("command", PROMPTLY, paused=state.paused)
            case commands.SetInside():
                self._store.update("command", PROMPTLY)
            case commands.SetSensitivity() | commands.SetShapes():
                if isinstance(command, commands.SetShapes):
                    self.shapes = command.shapes
                changes = differences(self._configured, state.sensitivity, self.shapes)
                self._store.update("command", PROMPTLY, changes=changes)
                self._warn_of_hidden_values()

    def _warn_of_hidden_values(self) -> None:
        changes = self._store.stored.changes
        hidden = set(hidden_values(self._sources, changes)) if changes else set()
        for sentence in sorted(hidden - self._warned):
            log.warning("%s", sentence)
        self._warned = hidden
