"""Printing on a thread of its own, so that a reader who stops reading cannot stop the daemon."""

import logging
import queue
import threading
from collections.abc import Sequence

from edgetrack.events import Event, State
from edgetrack.log import Trouble
from edgetrack.outputs.live import MAX_QUEUED_EVENTS
from edgetrack.outputs.text import Printer
from edgetrack.picture import Frame

log = logging.getLogger(__name__)

MAX_QUEUED_BOXES = 1000  # steps; past it only the other events are kept
CLOSING_SECONDS = 0.5


class QueuedPrinter:
    def __init__(self, readable: bool) -> None:
        self._printer = Printer(readable)
        self._steps: queue.SimpleQueue[Sequence[Event] | None] = queue.SimpleQueue()
        self._overflow = Trouble(log)
        self.thread = threading.Thread(target=self._print, name="printer", daemon=True)
        self.thread.start()

    def publish(self, events: Sequence[Event], state: State, frame: Frame | None) -> None:
        if (waiting := self._steps.qsize()) >= MAX_QUEUED_BOXES:
            self._overflow.report("nothing reads the standard output, so events are being dropped")
            events = [event for event in events if event["type"] != "box" and waiting < MAX_QUEUED_EVENTS]
        if events:
            self._steps.put(events)

    def close(self) -> None:
        self._steps.put(None)
        self.thread.join(CLOSING_SECONDS)

    def _print(self) -> None:
        while events := self._steps.get():
            self._printer.publish(events, State(), None)
