"""Keeping each visit's row up to date, with the events that would end it if the daemon were killed now."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from edgetrack.events import Event
from edgetrack.journal.database import Statement
from edgetrack.journal.retention import room_for_visit
from edgetrack.journal.tables import as_row
from edgetrack.journal.visits import Visit, VisitBuilder
from edgetrack.outputs.text import as_json

MOVING_SECONDS, STILL_SECONDS = 30.0, 600.0  # between writes of a visit that brings only boxes
_PLACE_FIELDS = ("frame", "t", "id", "x", "y", "w", "h", "cx", "cy", "label")
# A visit that is open but has no row was deleted by the user, and stays so.
_WRITE_VISIT = """
INSERT INTO visits (number, started, ended, data) SELECT ?1, ?2, ?3, ?4
WHERE ?1 IN (SELECT number FROM visits) OR ?1 NOT IN (SELECT number FROM open_visits)
ON CONFLICT DO UPDATE SET ended = excluded.ended, data = excluded.data
"""


@dataclass(slots=True)
class _Entry:
    number: int
    visit: Visit
    newest: Event
    started: float = field(default_factory=time.time)
    written_t: float = 0.0
    entered: dict[str, float] = field(default_factory=dict)  # the zones that it is in, and since when


class VisitRecorder:
    def __init__(self, last_number: int, stamp: Callable[[], Event]) -> None:
        """`stamp` gives the present `time`, `run` and `seq`."""
        self._last_number, self._stamp = last_number, stamp
        self._builder = VisitBuilder()
        self._open: dict[int, _Entry] = {}  # by id

    @property
    def numbers(self) -> dict[int, int]:
        """The number of each present object's visit, by its id."""
        return {object_id: entry.number for object_id, entry in self._open.items()}

    def record(self, events: Sequence[Event], *, with_history: bool) -> list[Statement]:
        due: dict[int, _Entry] = {}
        for event in events:
            self._builder.add((event,))
            if "id" in event and (entry := self._follow(event)):
                due[entry.number] = entry
        if not due:
            return []
        stamp = self._stamp()
        statements = [statement for entry in due.values() if with_history for statement in _history(entry, stamp)]
        statements += [_closing(entry, stamp) for entry in due.values() if not entry.visit.reason]
        return [*statements, self.close_others()]

    def close_others(self) -> Statement:
        numbers = as_json(list(self.numbers.values()))
        return "DELETE FROM open_visits WHERE number NOT IN (SELECT value FROM json_each(?))", (numbers,)

    def _follow(self, event: Event) -> _Entry | None:
        """The event's visit, if it is time to write it."""
        if event["type"] == "found":
            self._last_number += 1
            self._open[event["id"]] = _Entry(self._last_number, self._builder.open[event["id"]], event)
        if (entry := self._open.get(event["id"])) is None:
            return None
        entry.newest = event
        match event["type"]:
            case "box" if event["t"] - entry.written_t < (STILL_SECONDS if event["still"] else MOVING_SECONDS):
                return None
            case "enter":
                entry.entered[event["zone"]] = event["t"]
            case "leave":
                entry.entered.pop(event["zone"], None)
            case "lost":
                del self._open[event["id"]]
        entry.written_t = event["t"]
        return entry


def _history(entry: _Entry, stamp: Event) -> list[Statement]:
    visit, is_new = entry.visit, entry.visit.time is None
    if is_new:
        visit.time, visit.run = stamp["time"], stamp["run"]
    write = _WRITE_VISIT, (entry.number, entry.started, time.time(), as_json(as_row(visit)))
    return [*(room_for_visit(entry.number) if is_new else ()), write]


def _closing(entry: _Entry, stamp: Event) -> Statement:
    shared = {**{key: entry.newest[key] for key in _PLACE_FIELDS}, "reason": "stopped", **stamp}
    events = [
        {"type": "leave", **shared, "zone": zone, "dwell": round(shared["t"] - since, 3)}
        for zone, since in entry.entered.items()
    ]
    events.append({"type": "lost", **shared, "duration": entry.visit.duration})
    return "REPLACE INTO open_visits VALUES (?, ?, ?)", (entry.number, time.monotonic(), as_json(events))
