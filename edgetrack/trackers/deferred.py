"""A fallback tracker that costs next to nothing until it is needed."""

import math
from collections import deque
from collections.abc import Callable

from edgetrack.geometry import Box
from edgetrack.picture import Picture
from edgetrack.trackers.base import Method, Sighting

KEEP_EVERY = 4  # calls to `learn` for each view kept
VIEWS_KEPT = 2
TARGET_PX = 26  # the root of the target's area in a kept view
CONTEXT = 1.6  # roots of the target's area added to each side's length; covers every method's window

View = tuple[Picture, Box]


def keep_view(picture: Picture, box: Box) -> View:
    """A small copy of the target and its surroundings, and its box in that copy."""
    zoom = TARGET_PX / math.sqrt(box.area)
    w, h = box.w * zoom, box.h * zoom
    columns, rows = (2 * round(max(side + CONTEXT * TARGET_PX, 2 * side) / 2) for side in (w, h))
    excerpt = picture.excerpt(Box.around(*box.centre, columns / zoom, rows / zoom), (columns, rows))
    return excerpt, Box.around(columns / 2, rows / 2, w, h)


class Deferred:
    """Holds the last few views of the target, and trains its method on them only when asked to locate."""

    def __init__(self, build: Callable[[Picture, Box], Method]) -> None:
        self._build = build
        self._method: Method | None = None
        self._views: deque[View] = deque(maxlen=VIEWS_KEPT)

    def show(self, view: View) -> None:
        if len(self._views) == VIEWS_KEPT:
            self._method = None  # it has missed a view, so what it knows is stale
        self._views.append(view)

    def locate(self, picture: Picture, expected: Box) -> Sighting:
        if self._method is None:
            self._method = self._build(*self._views.popleft())
        while self._views:
            self._method.learn(*self._views.popleft())
        return self._method.locate(picture, expected)
