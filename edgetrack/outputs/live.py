"""What turns the pipeline's events into live ones: fewer boxes, and the time, the run and a serial number."""

import os
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import NamedTuple

from edgetrack.events import Event

STILL_BOX_INTERVAL = 10.0  # seconds
ROUNDING = 0.001  # seconds; `t` is rounded to this
DELIVERED_TYPES = ("found", "identified", "lost", "enter", "leave", "cross")  # at least once, and in order
MAX_QUEUED_EVENTS = 10_000


class Undelivered(NamedTuple):
    """An event that an earlier run left."""

    event: Event
    age: float  # seconds


class _Sent(NamedTuple):
    slot: int
    t: float
    still: bool


class BoxThinner:
    """Lets `rate` boxes a second through for each object, far fewer while it is still, and every other event."""

    def __init__(self, rate: float) -> None:
        self.rate = rate
        self._last_box: dict[int, _Sent] = {}

    def __call__(self, events: Sequence[Event]) -> list[Event]:
        return [event for event in events if self._is_due(event)]

    def _is_due(self, event: Event) -> bool:
        if event["type"] == "lost":
            self._last_box.pop(event["id"], None)
        if event["type"] != "box":
            return True
        if not self.rate:
            return False
        # All objects share one grid of time slots, so their boxes leave together, in one network packet.
        t, still = event["t"], event["still"]
        slot = int((t + ROUNDING) * self.rate)
        last = self._last_box.get(event["id"])
        if last and (slot == last.slot or (still and last.still and t - last.t < STILL_BOX_INTERVAL)):
            return False
        self._last_box[event["id"]] = _Sent(slot, t, still)
        return True


class LiveEvents:
    def __init__(self, box_rate: float) -> None:
        self.run = os.urandom(4).hex()
        self.thin = BoxThinner(box_rate)
        self._seq = 0

    def __call__(self, events: Sequence[Event]) -> list[Event]:
        if not (events and (kept := self.thin(events))):
            return []
        stamp = self.stamp()
        self._seq += len(kept)
        return [{**event, **stamp, "seq": seq} for seq, event in enumerate(kept, stamp["seq"])]

    def stamp(self) -> Event:
        """What the next event would be given."""
        now = datetime.now(UTC).astimezone().isoformat(timespec="milliseconds")
        return {"time": now, "run": self.run, "seq": self._seq}
