"""The parts of a recording in which something happens."""

from bisect import bisect_right
from collections.abc import Sequence
from typing import NamedTuple

from edgetrack.events import Event


class Span(NamedTuple):
    """Frames, counted from 0. Unlike timestamps, they never start again within a file."""

    first: int
    last: int


class Activity:
    """When at least one object is in view."""

    def __init__(self) -> None:
        self.spans: list[Span] = []
        self._present: set[int] = set()
        self._since = 0

    def add(self, events: Sequence[Event]) -> None:
        for event in events:
            if event["type"] == "found":
                self._since = self._since if self._present else event["frame"]
                self._present.add(event["id"])
            elif event["type"] == "lost":
                self._present.discard(event["id"])
                if not self._present:
                    self.spans.append(Span(self._since, event["frame"]))


def widened(spans: Sequence[Span], keyframes: Sequence[int], margin: int) -> list[Span]:
    """With a margin on each side, from a keyframe, and joined where they then meet."""
    parts: list[Span] = []
    for first, last in spans:
        start = keyframes[max(bisect_right(keyframes, first - margin) - 1, 0)]
        if parts and start <= parts[-1].last + 1:
            start = parts.pop().first
        parts.append(Span(start, last + margin))
    return parts
