"""What the broker has yet to acknowledge. It outlives connections."""

import time
from collections import deque

from paho.mqtt.client import Client, MQTTMessageInfo

Payload = str | bytes
Message = tuple[str, Payload]  # topic, payload
Parcel = tuple[Message, ...]  # the messages of one event

MAX_QUEUED_EVENTS = 10_000
MAX_UNACKNOWLEDGED = 200  # messages
# A broker drops what a subscriber cannot take at once (mosquitto: past 1,000 messages), so a backlog is paced.
EVENTS_A_SECOND, EVENT_BURST = 500, 200


class Outbox:
    def __init__(self) -> None:
        self.dropped = 0
        self._retained: dict[str, Payload] = {}
        self._changed: dict[str, Payload] = {}  # only the newest value of a topic matters
        self._events: deque[Parcel] = deque()
        self._unacknowledged: deque[tuple[MQTTMessageInfo, Parcel | None]] = deque()
        self._allowance, self._allowance_time = float(EVENT_BURST), time.monotonic()

    @property
    def is_waiting(self) -> bool:
        """Whether something has not been sent yet."""
        return bool(self._changed or self._events)

    @property
    def is_empty(self) -> bool:
        return not (self.is_waiting or self._unacknowledged)

    @property
    def undelivered_events(self) -> int:
        return len(self._events) + sum(parcel is not None for _, parcel in self._unacknowledged)

    def retain(self, topic: str, payload: Payload) -> None:
        """Set a topic's value; an empty one removes it from the broker."""
        if self._retained.get(topic) != payload:
            self._changed.pop(topic, None)
            self._retained[topic] = self._changed[topic] = payload

    def add(self, parcel: Parcel) -> None:
        if len(self._events) >= MAX_QUEUED_EVENTS:
            self._events.popleft()  # the oldest, so that whoever gets a `found` also gets its `lost`
            self.dropped += 1
        self._events.append(parcel)

    def repeat_retained(self, last: Message) -> None:
        self._changed = dict([*self._retained.items(), last])

    def take_back(self) -> None:
        """The connection is gone: what it left unacknowledged goes first on the next one."""
        self._events.extendleft(parcel for _, parcel in reversed(self._unacknowledged) if parcel)
        self._unacknowledged.clear()

    def send(self, client: Client) -> None:
        """Hand over as much as the window and the pace allow."""
        flying = self._unacknowledged
        while flying and not flying[0][0].rc and flying[0][0].is_published():
            flying.popleft()
        while self._changed and len(flying) < MAX_UNACKNOWLEDGED:
            topic = next(iter(self._changed))
            flying.append((client.publish(topic, self._changed.pop(topic), qos=1, retain=True), None))
        if not self._events:
            return
        now = time.monotonic()
        self._allowance = min(self._allowance + (now - self._allowance_time) * EVENTS_A_SECOND, EVENT_BURST)
        self._allowance_time = now
        while self._events and self._allowance >= 1 and len(flying) < MAX_UNACKNOWLEDGED:
            parcel = self._events.popleft()
            self._allowance -= 1
            receipts = [client.publish(topic, payload, qos=1) for topic, payload in parcel]
            flying.append((receipts[-1], parcel))
