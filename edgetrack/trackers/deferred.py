"""A fallback tracker that costs next to nothing until it is needed."""

import math
from collections import deque
from collections.abc import Callable

from edgetrack.geometry import Box
from edgetrack.picture import Picture
from edgetrack.trackers.base import Estimate, Method

VIEWS_KEPT = 2
TARGET_PX = 28  # the root of the target's area in a kept view
CONTEXT = 1.5  # added to each side, in that root or in the side if longer; covers every fallback's window


def keep_view(picture: Picture, box: Box) -> tuple[Picture, Box]:
    """A small copy of the target and its surroundings, and its box in that copy."""
    zoom = min(TARGET_PX / math.sqrt(box.area), 4 * TARGET_PX / max(box.w, box.h))
    w, h = box.w * zoom, box.h * zoom
    columns, rows = (2 * round((side + CONTEXT * max(side, TARGET_PX)) / 2) for side in (w, h))
    excerpt = picture.excerpt(Box.around(*box.centre, columns / zoom, rows / zoom), (columns, rows))
    return excerpt, Box.around(columns / 2, rows / 2, w, h)


class Deferred:
    """A `Method` that holds on to its last few lessons, and trains on them only when it is asked to locate.

    Give it pictures from `keep_view`, since a camera reuses its own.
    """

    def __init__(self, build: Callable[[Picture, Box], Method]) -> None:
        self._build = build
        self._method: Method | None = None
        self._views: deque[tuple[Picture, Box]] = deque(maxlen=VIEWS_KEPT)

    def locate(self, picture: Picture, expected: Box) -> Estimate:
        if self._method is None:
            self._method = self._build(*self._views.popleft())
        while self._views:
            self._method.learn(*self._views.popleft())
        return self._method.locate(picture, expected)

    def learn(self, picture: Picture, box: Box) -> None:
        if len(self._views) == VIEWS_KEPT:
            self._method = None  # it has missed a lesson, so what it knows is stale
        self._views.append((picture, box))

    def reanchor(self, picture: Picture, box: Box) -> None:
        self._method = None
        self._views.clear()
        self.learn(picture, box)
