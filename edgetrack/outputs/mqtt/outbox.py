"""What the broker has yet to acknowledge. It outlives connections."""

import time
from collections import deque
from collections.abc import Callable, Iterable
from typing import NamedTuple

from paho.mqtt.client import Client, MQTTMessageInfo

from edgetrack.outputs.live import MAX_QUEUED_EVENTS
from edgetrack.outputs.rate import TokenBucket

Payload = str | bytes
Message = tuple[str, Payload]  # topic, payload

MAX_UNACKNOWLEDGED, MAX_NOTICES = 200, 1000  # messages
ACKNOWLEDGEMENT_SECONDS = 30.0  # without one for this long, the connection is given up
# A broker drops what a subscriber cannot take at once (mosquitto: past 1,000 messages), so a backlog is paced.
EVENTS_A_SECOND, EVENT_BURST = 500, 200


class Parcel(NamedTuple):
    """The messages of one event."""

    run: str
    seq: int
    message: Message
    news: Message | None = None  # sent only while the event is fresh
    fresh_until: float = 0.0


class Outbox:
    def __init__(self, on_done: Callable[[str, int], object]) -> None:
        """`on_done` is told the `run` and `seq` of an event once it, and all before it, need no sending."""
        self.dropped = 0
        self.retained: dict[str, Payload] = {}
        self.notices: deque[Message] = deque(maxlen=MAX_NOTICES)  # such as replies; each is sent once
        self._on_done = on_done
        self._changed: dict[str, Payload] = {}  # only the newest value of a topic matters
        self._events: deque[Parcel] = deque()
        self._unacknowledged: deque[tuple[MQTTMessageInfo, Parcel | None]] = deque()
        self._progress_at = 0.0
        self._pace = TokenBucket(EVENTS_A_SECOND, EVENT_BURST)

    @property
    def is_waiting(self) -> bool:
        """Whether something has not been sent yet."""
        return bool(self._changed or self._events or self.notices)

    @property
    def is_empty(self) -> bool:
        return not (self.is_waiting or self._unacknowledged)

    @property
    def is_stuck(self) -> bool:
        return bool(self._unacknowledged) and time.monotonic() - self._progress_at > ACKNOWLEDGEMENT_SECONDS

    @property
    def undelivered_events(self) -> int:
        return len(self._events) + sum(parcel is not None for _, parcel in self._unacknowledged)

    def retain(self, topic: str, payload: Payload) -> None:
        """Set a topic's value; an empty one removes it from the broker."""
        if self.retained.get(topic) != payload:
            self._changed.pop(topic, None)
            self.retained[topic] = self._changed[topic] = payload

    def withdraw(self, topics: Iterable[str]) -> None:
        """Say no more on these topics."""
        for topic in topics:
            self.retained.pop(topic, None)
            self._changed.pop(topic, None)

    def add(self, parcel: Parcel) -> None:
        if len(self._events) >= MAX_QUEUED_EVENTS:
            self._events.popleft()  # the oldest, so that whoever gets a `found` also gets its `lost`
            self.dropped += 1
        self._events.append(parcel)

    def discard_events(self) -> None:
        if self._events:
            self._on_done(self._events[-1].run, self._events[-1].seq)
            self._events.clear()

    def repeat(self, topics: Iterable[str]) -> None:
        self._changed |= {topic: self.retained[topic] for topic in topics if topic in self.retained}

    def repeat_all(self, last: Message) -> None:
        self._changed = dict([*self.retained.items(), last])

    def take_back(self) -> None:
        """The connection is gone: what it left unacknowledged goes first on the next one."""
        self._events.extendleft(parcel for _, parcel in reversed(self._unacknowledged) if parcel)
        self._unacknowledged.clear()

    def note_acknowledgements(self) -> None:
        flying, done = self._unacknowledged, None
        while flying and not flying[0][0].rc and flying[0][0].is_published():
            done, self._progress_at = flying.popleft()[1] or done, time.monotonic()
        if done:
            self._on_done(done.run, done.seq)

    def send(self, client: Client) -> None:
        """Hand over as much as the window and the pace allow. A notice follows what it is about."""
        flying, now = self._unacknowledged, time.monotonic()
        if not flying:
            self._progress_at = now
        while self._changed and len(flying) < MAX_UNACKNOWLEDGED:
            topic = next(iter(self._changed))
            flying.append((client.publish(topic, self._changed.pop(topic), qos=1, retain=True), None))
        while self._events and len(flying) < MAX_UNACKNOWLEDGED and self._pace.take():
            parcel = self._events.popleft()
            flying.append((client.publish(*parcel.message, qos=1), parcel))
            if parcel.news and now < parcel.fresh_until:
                flying.append((client.publish(*parcel.news, qos=1), None))
        while self.notices and not self._events and len(flying) < MAX_UNACKNOWLEDGED:
            flying.append((client.publish(*self.notices.popleft(), qos=1), None))
