"""Which event and which part of the state goes to which topic."""

import time
from collections.abc import Callable, Collection, Iterator, Sequence

from edgetrack.events import Event, Presence, State
from edgetrack.outputs.mqtt.discovery import EVENT_TYPES, discovery_configs
from edgetrack.outputs.mqtt.link import OFFLINE, ONLINE, CommandHandler, Link
from edgetrack.outputs.mqtt.outbox import Message, Parcel
from edgetrack.outputs.mqtt.snapshot import snapshot
from edgetrack.outputs.text import as_json
from edgetrack.picture import Frame
from edgetrack.settings.schema import MqttSettings
from edgetrack.settings.shapes import topic_segment

FIRST_RATE_REPORT, RATE_REPORT_INTERVAL = 60.0, 300.0  # seconds


class Publisher:
    def __init__(
        self,
        name: str,
        settings: MqttSettings,
        run: str,
        *,
        on_command: CommandHandler | None = None,
        announced: Collection[str] = (),
        remember: Callable[[list[str]], None] = lambda topics: None,
    ) -> None:
        """`announced` is what `remember` was last given: the retained topics to remove once they are out of use."""
        self._name, self._settings, self._root = name, settings, f"edgetrack/{name}"
        self.link = Link(settings, self._root, run)
        self._on_command, self._remember = on_command, remember
        self._announced = set(announced)
        self._retired: set[str] = set()  # removed, but perhaps not yet on the broker
        self._layout: tuple[list[str], list[str]] | None = None
        self._shown: object = None
        self._frames, self._counting_since = 0, time.monotonic()
        self._rate_due = self._counting_since + FIRST_RATE_REPORT

    def publish(self, events: Sequence[Event], state: State, frame: Frame | None) -> None:
        is_first = self._layout is None
        retained = self._changed_state(state) + self._frame_rate(frame)
        if retained or events:
            box_topic = f"{self._root}/box"
            boxes = [(box_topic, as_json(event)) for event in events if event["type"] == "box"]
            self.link.send(retained, [self._parcel(event) for event in events if event["type"] in EVENT_TYPES], boxes)
        if self._settings.snapshots and frame and (found := [event for event in events if event["type"] == "found"]):
            self.link.send([(f"{self._root}/snapshot", snapshot(frame.picture, found))])
        if self._retired and self.link.is_settled:
            self._retired.clear()
            self._remember(sorted(self._announced))
        if is_first:  # not before, so that `online` never vouches for the last run's values
            self.link.start(self._on_command)

    def close(self) -> None:
        self.link.close()

    def _parcel(self, event: Event) -> Parcel:
        message = (f"{self._root}/{event['type']}", as_json(event))
        if not self._settings.discovery:
            return (message,)
        return message, (f"{self._root}/event", as_json({"event_type": event["type"], **event}))

    def _changed_state(self, state: State) -> list[Message]:
        shown = (state.camera, state.paused, state.sensitivity, state.presence, state.zones, state.lines)
        if shown == self._shown:
            return []
        self._shown = shown
        layout = (list(state.zones), list(state.lines))
        changes = self._changed_layout(*layout) if layout != self._layout else []
        self._layout = layout
        return changes + [(f"{self._root}/{topic}", payload) for topic, payload in _state_topics(state)]

    def _changed_layout(self, zones: list[str], lines: list[str]) -> list[Message]:
        configs = {}
        if self._settings.discovery:
            configs = discovery_configs(self._name, self._root, self._settings, zones, lines)
        topics = [
            f"zone/{topic_segment(zone)}/{leaf}" for zone in zones for leaf in ("occupancy", "count", "available")
        ]
        topics += [f"line/{topic_segment(line)}/{leaf}" for line in lines for leaf in ("in", "out", "inside")]
        topics += ["snapshot"] if self._settings.snapshots else []
        in_use = {*configs, *(f"{self._root}/{topic}" for topic in topics)}
        self._retired = (self._retired | self._announced) - in_use
        self._announced = in_use
        self._remember(sorted(in_use | self._retired))
        entities_first = sorted(self._retired, key=lambda topic: (not topic.endswith("/config"), topic))
        return [*((topic, "") for topic in entities_first), *configs.items()]

    def _frame_rate(self, frame: Frame | None) -> list[Message]:
        self._frames += frame is not None
        now = time.monotonic()
        if now < self._rate_due:
            return []
        rate = self._frames / (now - self._counting_since)
        self._frames, self._counting_since, self._rate_due = 0, now, now + RATE_REPORT_INTERVAL
        return [(f"{self._root}/fps", f"{rate:.1f}")]


def _state_topics(state: State) -> Iterator[Message]:
    yield "camera", state.camera
    yield "pause", _on_off(state.paused)
    yield "sensitivity", f"{state.sensitivity:g}"
    yield from _presence_topics("", state.presence)
    for zone, presence in state.zones.items():
        yield from _presence_topics(f"zone/{topic_segment(zone)}/", presence)
    for line, totals in state.lines.items():
        for leaf, total in zip(("in", "out", "inside"), totals, strict=True):
            yield f"line/{topic_segment(line)}/{leaf}", str(total)


def _presence_topics(place: str, presence: Presence) -> Iterator[Message]:
    """While occupancy is unknown its last value stands, marked as unavailable: it must never read as clear."""
    if presence.occupied is not None:
        yield f"{place}occupancy", _on_off(presence.occupied)
        yield f"{place}count", str(presence.count)
    yield f"{place}available", OFFLINE if presence.occupied is None else ONLINE


def _on_off(on: bool) -> str:
    return "ON" if on else "OFF"
