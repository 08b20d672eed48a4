"""Passing each step to the outputs, in order, once the journal has it."""

import threading
import time
from collections import deque
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from edgetrack.daemon.inbox import Done
from edgetrack.events import Event, LineTotals, State
from edgetrack.journal.writer import Journal
from edgetrack.outputs.base import Output
from edgetrack.picture import Frame

# A disk that hangs must not silence the sensor.
WRITE_PATIENCE_SECONDS, FLUSH_PATIENCE_SECONDS = 1.0, 5.0


class _Waiting(NamedTuple):
    ticket: int
    since: float
    events: Sequence[Event]
    state: State
    frame: Frame | None
    done: Done | None


class Dispatcher:
    """Events wait for their commit. Totals also wait for its flush, so that a power cut cannot make them fall."""

    def __init__(self, journal: Journal) -> None:
        self.outputs: list[Output] = []
        self._journal = journal
        self._unwritten: deque[_Waiting] = deque()
        self._unflushed: deque[_Waiting] = deque()
        self._state = State()
        self._safe_totals: Mapping[str, LineTotals] = {}
        self._lock = threading.Condition()
        journal.on_progress = self.release

    def send(self, ticket: int, events: Sequence[Event], state: State, frame: Frame | None, done: Done | None) -> None:
        with self._lock:
            self._unwritten.append(_Waiting(ticket, time.monotonic(), events, state, frame, done))
            self.release()

    def release(self) -> None:
        """Publish what is ready, on whichever thread finds it so."""
        with self._lock:
            while step := _next_ready(self._unwritten, self._journal.written, WRITE_PATIENCE_SECONDS):
                before, self._state = self._state.lines, step.state
                if step.state.lines != before or (step.done and self._unflushed):
                    self._safe_totals = {line: self._safe_totals.get(line, n) for line, n in step.state.lines.items()}
                    self._unflushed.append(step._replace(frame=None))
                    step = step._replace(done=None)
                self._publish(step.events, step.frame, step.done)
            while step := _next_ready(self._unflushed, self._journal.flushed, FLUSH_PATIENCE_SECONDS):
                self._safe_totals = {line: step.state.lines.get(line, n) for line, n in self._safe_totals.items()}
                self._publish((), None, step.done)
            self._lock.notify_all()

    def close(self) -> None:
        with self._lock:
            self._lock.wait_for(lambda: not (self._unwritten or self._unflushed), WRITE_PATIENCE_SECONDS)
            self._unflushed.clear()  # the next run publishes them, if the disk got them
            self.release()
            outputs, self.outputs = self.outputs, []
        for output in outputs:
            output.close()

    def _publish(self, events: Sequence[Event], frame: Frame | None, done: Done | None) -> None:
        state = self._state
        if state.lines != self._safe_totals:
            state = replace(state, lines=self._safe_totals)
        for output in self.outputs:
            output.publish(events, state, frame)
        if done:
            done(None)


def _next_ready(steps: deque[_Waiting], reached: int, patience: float) -> _Waiting | None:
    if steps and (steps[0].ticket <= reached or time.monotonic() - steps[0].since >= patience):
        return steps.popleft()
    return None
