"""A small picture of each visitor, at the best view that it gave."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import cv2

from edgetrack.events import Event, State
from edgetrack.geometry import Box
from edgetrack.journal.writer import Journal
from edgetrack.outputs.mqtt.snapshot import BETTER_BY, view_worth
from edgetrack.picture import Frame, Picture

SIDE = 160  # pixels
CONTEXT = 1.3  # times the box's longer side
JPEG_QUALITY = 75
STORE_SECONDS = 3.0  # into a visit, so that one that goes on has a picture too


@dataclass
class _View:
    number: int
    store_at: float
    worth: float = 0.0
    unstored: Picture | None = None


class Thumbnails:
    def __init__(self, journal: Journal) -> None:
        self._journal = journal
        self._views: dict[int, _View] = {}  # by id

    def note(self, events: Sequence[Event], state: State, frame: Frame | None, numbers: Mapping[int, int]) -> None:
        """`numbers` are those of the present objects' visits, by id."""
        for event in events:
            if event["type"] == "lost" and (view := self._views.pop(event["id"], None)):
                self._store(view)
        if frame is None:
            return
        for seen in state.objects:
            if (view := self._views.get(seen.id)) is None or view.number != numbers[seen.id]:
                view = self._views[seen.id] = _View(numbers[seen.id], frame.t + STORE_SECONDS)
            if (worth := view_worth(seen, frame)) >= BETTER_BY * view.worth:
                view.worth, view.unstored = worth, _cut_out(frame.picture, seen.box)
            if frame.t >= view.store_at:
                view.store_at = math.inf
                self._store(view)

    def _store(self, view: _View) -> None:
        if view.unstored and not self._journal.problem:
            jpeg = cv2.imencode(".jpg", view.unstored.bgr(), [cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY])[1].tobytes()
            self._journal.write(
                [("REPLACE INTO pictures SELECT number, ? FROM visits WHERE number = ?", (jpeg, view.number))]
            )
            view.unstored = None


def _cut_out(picture: Picture, box: Box) -> Picture:
    """A square round the box, kept inside the picture."""
    aspect = picture.pixel_aspect
    h = min(max(box.h, box.w * aspect) * CONTEXT, picture.height, picture.width * aspect)
    w, (x, y) = h / aspect, box.centre
    left, top = min(max(x - w / 2, 0), picture.width - w), min(max(y - h / 2, 0), picture.height - h)
    return picture.excerpt(Box(left, top, w, h), (SIDE, SIDE))
