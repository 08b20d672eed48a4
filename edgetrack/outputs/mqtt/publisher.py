"""Events and state go out, each to its topic, and commands come in."""

import threading
import time
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass

from paho.mqtt.client import MQTTMessage

from edgetrack.errors import InputError
from edgetrack.events import Event, State
from edgetrack.outputs.live import DELIVERED_TYPES, Undelivered
from edgetrack.outputs.mqtt.discovery import REPEAT_SECONDS, discovery_configs
from edgetrack.outputs.mqtt.link import ONLINE, Link
from edgetrack.outputs.mqtt.outbox import Outbox, Parcel
from edgetrack.outputs.mqtt.snapshot import Snapshots
from edgetrack.outputs.mqtt.topics import EXPIRING_LEAVES, Layout, line_topic, state_topics
from edgetrack.outputs.text import as_json
from edgetrack.picture import Frame
from edgetrack.settings.schema import MqttSettings

FIRST_RATE_REPORT, RATE_REPORT_INTERVAL = 60.0, 300.0  # seconds
FRESH_SECONDS = 60.0  # an older event would ring Home Assistant's bell for someone who has long gone
MAX_TOTAL_DIGITS = 12


@dataclass(frozen=True)
class Hooks:
    """What a daemon wants to know. They are called on any thread, and must not wait."""

    on_command: Callable[[str, bytes], None]  # verb and payload
    on_higher_total: Callable[[str, str, int], None]  # the broker has a higher one: line, `in` or `out`, and total
    on_delivered: Callable[[str, int], object]  # `run` and `seq`
    on_announced: Callable[[list[str]], object]  # the retained topics that the broker may have


class Publisher:
    def __init__(
        self, name: str, settings: MqttSettings, run: str, hooks: Hooks | None = None, announced: Collection[str] = ()
    ) -> None:
        """`announced` is what `on_announced` was last given. Those topics are removed if they are out of use."""
        self._name, self._settings, self._root, self._hooks = name, settings, f"edgetrack/{name}", hooks
        self.link = Link(settings, name, run, Outbox(hooks.on_delivered if hooks else lambda run, seq: None))
        self._announced = set(announced)
        self._retired: set[str] = set()  # removed, but perhaps not yet on the broker
        self._former_statuses = {topic for topic in announced if topic.endswith("/status")} - {f"{self._root}/status"}
        self._least_totals: dict[str, int] = {}  # by topic: the broker's, until ours have caught up
        self._layout: Layout | None = None
        self._shown: object = None
        self._is_started = False
        self._snapshots, self._snapshots_lock = Snapshots(), threading.Lock()
        self._frames, self._counting_since = 0, time.monotonic()
        self._rate_due = self._counting_since + FIRST_RATE_REPORT
        self._repeat_due = self._counting_since + REPEAT_SECONDS
        self.left_undelivered = 0

    def publish(self, events: Sequence[Event], state: State, frame: Frame | None) -> None:
        now = time.monotonic()
        self._frames += frame is not None
        shown = (state.camera, state.paused, state.sensitivity, state.presence, state.zones, state.labels, state.lines)
        if events or shown != self._shown or self._retired or now >= min(self._rate_due, self._repeat_due):
            boxes = [(f"{self._root}/box", as_json(event)) for event in events if event["type"] == "box"]
            with self.link.sending(boxes) as outbox:
                if self._retired and self.link.is_settled:
                    self._forget_retired(outbox)
                if shown != self._shown:
                    self._shown = shown
                    self._show(state, outbox)
                self._report_when_due(now, outbox)
                for event in events:
                    if event["type"] in DELIVERED_TYPES:
                        outbox.add(self._parcel(event, now))
        if self._settings.snapshots:
            self._send_snapshots(events, state, frame)
        if not self._is_started:  # not before, so that `online` never vouches for the last run's values
            self._is_started = True
            topics = [f"{self._root}/{topic}" for topic in ("command/#", "line/+/in", "line/+/out")]
            self.link.start([*topics, *self._former_statuses] if self._hooks else [], self._hear)

    def request_snapshot(self, object_id: int | None, state: State) -> None:
        """It goes out with the next frame. Raises `InputError`."""
        if not self._settings.snapshots:
            raise InputError("snapshots are off; set mqtt.snapshots = true")
        with self._snapshots_lock:
            self._snapshots.request(object_id, state)

    def resend(self, undelivered: Iterable[Undelivered]) -> None:
        with self.link.sending() as outbox:
            for event, age in undelivered:
                outbox.add(self._parcel(event, time.monotonic() - age))

    def reply(self, text: str) -> None:
        with self.link.sending() as outbox:
            outbox.notices.append((f"{self._root}/reply", text))

    def reconfigure(self, settings: MqttSettings) -> None:
        """Raises `InputError`, and changes nothing. The next `publish` announces what is new."""
        old, new = (each.model_dump(exclude={"box_rate", "snapshots"}) for each in (self._settings, settings))
        if new != old or self.link.problem:
            self.link.reconfigure(settings)
        if not settings.snapshots:
            self._snapshots = Snapshots()
        with self.link.sending():
            self._settings, self._layout, self._shown = settings, None, None

    def close(self) -> None:
        self.left_undelivered = self.link.close()

    def _parcel(self, event: Event, happened_at: float) -> Parcel:
        message = (f"{self._root}/{event['type']}", as_json(event))
        news = (f"{self._root}/event", as_json({"event_type": event["type"], **event}))
        return Parcel(
            event["run"], event["seq"], message, news if self._settings.discovery else None, happened_at + FRESH_SECONDS
        )

    def _send_snapshots(self, events: Sequence[Event], state: State, frame: Frame | None) -> None:
        topic = f"{self._root}/snapshot"
        with self._snapshots_lock:
            snapshots = self._snapshots.see(events, state, frame)
        if state.paused:  # not even an old picture goes out again
            with self.link.sending() as outbox:
                outbox.withdraw([topic])
            return
        for jpeg, info in snapshots:
            with self.link.sending() as outbox:
                outbox.retain(topic, jpeg)
                if self.link.is_publishing:  # later it would be news of someone who has gone
                    outbox.notices.append((f"{topic}/info", as_json(info)))

    def _show(self, state: State, outbox: Outbox) -> None:
        layout = Layout(list(state.zones), list(state.lines), list(state.labels))
        if layout != self._layout:
            self._layout = layout
            self._announce(layout, outbox)
        for topic, payload in state_topics(state):
            if topic not in self._least_totals or int(payload) >= self._least_totals[topic]:
                self._least_totals.pop(topic, None)
                outbox.retain(f"{self._root}/{topic}", payload)

    def _announce(self, layout: Layout, outbox: Outbox) -> None:
        configs = discovery_configs(self._name, self._root, self._settings, *layout) if self._settings.discovery else {}
        topics = layout.topics() + ["snapshot"] * self._settings.snapshots
        in_use = {*configs, *(f"{self._root}/{topic}" for topic in topics)}
        self._retired = (self._retired | self._announced) - in_use
        self._announced = in_use
        self._remember()
        for topic in sorted(self._retired, key=lambda topic: (not topic.endswith("/config"), topic)):  # entities first
            outbox.retain(topic, "")
        for topic, config in configs.items():
            outbox.retain(topic, config)

    def _forget_retired(self, outbox: Outbox) -> None:
        outbox.withdraw(self._retired)
        self._retired.clear()
        self._remember()

    def _remember(self) -> None:
        if self._hooks:
            self._hooks.on_announced(sorted(self._announced | self._retired))

    def _report_when_due(self, now: float, outbox: Outbox) -> None:
        if now >= self._rate_due:
            outbox.retain(f"{self._root}/fps", f"{self._frames / (now - self._counting_since):.1f}")
            self._frames, self._counting_since, self._rate_due = 0, now, now + RATE_REPORT_INTERVAL
        if now >= self._repeat_due:
            self._repeat_due = now + REPEAT_SECONDS
            if self._settings.discovery:
                outbox.repeat(topic for topic in outbox.retained if topic.rpartition("/")[2] in EXPIRING_LEAVES)

    def _hear(self, message: MQTTMessage) -> None:
        if not self._hooks:
            return
        topic, payload = message.topic.removeprefix(f"{self._root}/"), bytes(message.payload)
        if message.topic in self._former_statuses:
            if payload == ONLINE.encode():  # another sensor has our former name: this one runs on a copy of its card
                with self.link.sending() as outbox:
                    self._forget_retired(outbox)
        elif topic.startswith("command"):
            if self.link.is_publishing and not message.retain:
                self._hooks.on_command(topic.removeprefix("command").lstrip("/"), payload)
        elif (message.retain or not self.link.is_publishing) and payload.isdigit() and len(payload) <= MAX_TOTAL_DIGITS:
            self._hear_total(topic, int(payload), self._hooks)

    def _hear_total(self, topic: str, total: int, hooks: Hooks) -> None:
        """The broker's is higher if the journal could not be written, or if a namesake has been counting."""
        way = topic.rpartition("/")[2]
        with self.link.sending() as outbox:
            lines = self._layout.lines if self._layout else []
            line = next((line for line in lines if line_topic(line, way) == topic), None)
            if line and total > int(outbox.retained[f"{self._root}/{topic}"]):
                self._least_totals[topic] = total
                outbox.retain(f"{self._root}/{topic}", str(total))
                hooks.on_higher_total(line, way, total)
