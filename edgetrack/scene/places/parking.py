"""Where vehicles are parked, in a form to store, so that the next run knows them."""

from collections.abc import Sequence

from edgetrack.events import Moment, TrackedObject
from edgetrack.geometry import Box

SAME_SPOT_OVERLAP = 0.7
DECIMALS = 4


class Parking:
    """`boxes` are in 0..1 of the picture. They ignore jitter, so that a parked car causes no writes to the SD card."""

    def __init__(self, boxes: Sequence[Sequence[float]]) -> None:
        self.boxes = tuple(Box(*box) for box in boxes)

    def update(self, moment: Moment, objects: Sequence[TrackedObject], *, sure_of_empty: bool) -> None:
        """While tracking may yet find what was there before, no spot is forgotten."""
        now = [seen.box.scaled(1 / moment.width, 1 / moment.height) for seen in objects if seen.parked]
        kept = [box for box in self.boxes if not sure_of_empty or _is_among(box, now)]
        new = [Box(*(round(float(value), DECIMALS) for value in box)) for box in now if not _is_among(box, kept)]
        self.boxes = (*kept, *new)


def _is_among(box: Box, others: Sequence[Box]) -> bool:
    return any(box.overlap(other) >= SAME_SPOT_OVERLAP for other in others)
