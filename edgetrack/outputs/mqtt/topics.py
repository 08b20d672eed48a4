"""Which part of the state goes to which retained topic, below the sensor's own."""

from collections.abc import Iterator
from typing import NamedTuple

from edgetrack.events import Presence, State
from edgetrack.outputs.mqtt.link import OFFLINE, ONLINE
from edgetrack.settings.shapes import topic_segment

PRESENCE_LEAVES, LINE_LEAVES = ("occupancy", "count", "available"), ("in", "out", "inside")
EXPIRING_LEAVES = ("occupancy", "count", "in", "out", "camera")  # those of Home Assistant's sensors


class Layout(NamedTuple):
    """The names that have topics of their own."""

    zones: list[str]
    lines: list[str]
    labels: list[str]

    def topics(self) -> list[str]:
        places = ["", *map(_zone, self.zones), *map(_label, self.labels)]
        return [
            *("status", "dropped", "fps", "camera", "pause", "sensitivity"),
            *(place + leaf for place in places for leaf in PRESENCE_LEAVES),
            *(line_topic(line, leaf) for line in self.lines for leaf in LINE_LEAVES),
        ]


def line_topic(line: str, leaf: str) -> str:
    return f"line/{topic_segment(line)}/{leaf}"


def state_topics(state: State) -> Iterator[tuple[str, str]]:
    yield "camera", state.camera
    yield "pause", _on_off(state.paused)
    yield "sensitivity", f"{state.sensitivity:g}"
    yield from _presence_topics("", state.presence)
    for zone, presence in state.zones.items():
        yield from _presence_topics(_zone(zone), presence)
    for label, presence in state.labels.items():
        yield from _presence_topics(_label(label), presence)
    for line, totals in state.lines.items():
        for leaf, total in zip(LINE_LEAVES, totals, strict=True):
            yield line_topic(line, leaf), str(total)


def _zone(name: str) -> str:
    return f"zone/{topic_segment(name)}/"


def _label(name: str) -> str:
    return f"label/{name}/"


def _presence_topics(place: str, presence: Presence) -> Iterator[tuple[str, str]]:
    """While occupancy is unknown its last value stands, marked as unavailable: it must never read as clear."""
    if presence.occupied is not None:
        yield f"{place}occupancy", _on_off(presence.occupied)
        yield f"{place}count", str(presence.count)
    yield f"{place}available", OFFLINE if presence.occupied is None else ONLINE


def _on_off(on: bool) -> str:
    return "ON" if on else "OFF"
