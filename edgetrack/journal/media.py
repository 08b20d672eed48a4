"""The thumbnail and the clip of each visit. Both are off by default, and then cost nothing."""

import math
from collections.abc import Callable, Sequence

from edgetrack.events import Event, State
from edgetrack.journal.clips import Clips
from edgetrack.journal.recorder import VisitRecorder
from edgetrack.journal.thumbnails import Thumbnails
from edgetrack.journal.writer import Journal
from edgetrack.picture import Frame
from edgetrack.settings.schema import Settings


class Media:
    def __init__(self, journal: Journal, visits: VisitRecorder, settings: Callable[[], Settings]) -> None:
        self._visits, self._settings = visits, settings
        self._thumbnails, self._clips = Thumbnails(journal), Clips(journal)

    def note(self, events: Sequence[Event], state: State, frame: Frame | None) -> None:
        """Take in a step, once its visits have been recorded."""
        history = self._settings().history
        if history.days and history.pictures:
            self._thumbnails.note(events, state, frame, self._visits.numbers)
        if history.days and history.clips and not state.paused and state.camera != "missing":
            numbers = self._visits.numbers
            for event in events:
                if event["type"] == "found" and event["id"] in numbers:
                    self._clips.start(numbers[event["id"]], event["t"], self._settings())
        else:
            self._clips.interrupt()

    def see(self, frame: Frame, state: State) -> float:
        """Take in a frame, looked at or not. Returns the time of the next one that a clip needs."""
        history = self._settings().history
        return self._clips.add(frame) if history.days and history.clips and not state.paused else math.inf

    def close(self) -> None:
        self._clips.close()
