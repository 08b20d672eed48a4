"""Boxes for the frames that the pipeline skips."""

from collections.abc import Sequence

from edgetrack.events import Event

_DIGITS = {"x": None, "y": None, "w": None, "h": None, "cx": 4, "cy": 4}  # to round to


class Interpolator:
    """A box moves evenly from one look to the next. It stands still if the next has none for its object."""

    def __init__(self) -> None:
        self._boxes: dict[int, Event] = {}  # of the last look, by id
        self._skipped: list[tuple[int, float]] = []  # the index and time of each frame since

    def skip(self, index: int, t: float) -> None:
        self._skipped.append((index, t))

    def fill(self, events: Sequence[Event]) -> list[Event]:
        """The events of a look, after the boxes of the frames that were skipped before it."""
        boxes = {event["id"]: event for event in events if event["type"] == "box"}
        filled = [
            _between(last, boxes.get(object_id, last), index, t)
            for index, t in self._skipped
            for object_id, last in self._boxes.items()
        ]
        self._boxes, self._skipped = boxes, []
        return [*filled, *events]


def _between(before: Event, after: Event, index: int, t: float) -> Event:
    share = (index - before["frame"]) / (after["frame"] - before["frame"] or 1)
    place = {key: round(before[key] + share * (after[key] - before[key]), digits) for key, digits in _DIGITS.items()}
    return {**before, **place, "frame": index, "t": round(t, 3), "tracker": "interpolated"}
