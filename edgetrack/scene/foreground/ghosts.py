"""Foreground that is really background: what has settled with no object on it, and the hole that an object left."""

from typing import Any

import cv2
import numpy as np

from edgetrack.geometry import Box
from edgetrack.picture import Array
from edgetrack.scene.foreground.blobs import find_outlines
from edgetrack.scene.foreground.segmentation import Foreground
from edgetrack.scene.view import View, above, cells, count, region, softened

TICK_S = 0.1  # the unit of the two clocks, which stop at 255
SETTLE_TICKS = (3, 40)  # foreground that keeps still for this long is absorbed: sooner where the background is untried
SETTLE_SHARE_OF_TRUST = 0.5
MAX_ARRIVAL_STEPS = 2.5
ABSORBED_CELL_LEVEL = 80  # of 255
TRIED_TICKS = 15
MIN_ABSORBED_PX = 6
GHOST_STEADY_TICKS = 3
GHOST_OUTLINE_SHARE = 0.33
MIN_GHOST_OUTLINE_PX = 16
MAX_GHOSTS = 8  # examined at one time
ACROSS_PX = 2  # from an outline to either side of it
CHROMA_STEP_WEIGHT = 1.5
TIED_STEPS = 2  # of the log table
_RIM = np.ones((5, 5), np.uint8)


class GhostFinder:
    """Keeps two clocks for each pixel: how long it has kept still, and how long it has shown the background."""

    def __init__(self, view: View, t: float) -> None:
        self._steady: Array = np.zeros_like(view.luma)
        self._trust: Array = np.zeros_like(view.luma)
        self._largest_step: Array = np.zeros_like(view.luma)  # since the pixel last showed the background
        # The last tried background that something was absorbed over, and where there is one.
        self._former, self._has_former = View(*np.array(view)), np.zeros_like(view.luma)
        self.absorbed_t = np.full(cells(view.luma).shape, -np.inf)  # when each cell last was
        self._tick = round(t / TICK_S)

    def count_time(self, foreground: Foreground, t: float) -> None:
        ticks: Any = round(t / TICK_S) - self._tick
        self._tick += ticks
        self._steady = cv2.subtract(cv2.add(self._steady, ticks), cv2.dilate(foreground.stirring, _RIM))
        cv2.add(self._trust, ticks, self._trust, cv2.bitwise_not(foreground.changed))
        self._largest_step = cv2.max(cv2.bitwise_and(self._largest_step, foreground.changed), foreground.step)

    def absorb(self, foreground: Foreground, where: Array) -> None:
        """Take the view as background there, and remember what was there before."""
        background = foreground.background
        tried: Array = where & above(self._trust, TRIED_TICKS) & foreground.changed
        for plane, former in zip(background.as_view(), self._former, strict=True):
            cv2.copyTo(plane, tried, former)
        self.absorbed_t[cells(where & foreground.changed) > ABSORBED_CELL_LEVEL] = self._tick * TICK_S
        self._has_former |= tried
        self._trust &= ~(where & foreground.changed)
        background.absorb(foreground.view, where)

    def find(self, foreground: Foreground, claimed: Array, certain: Array) -> Array | None:
        """What to absorb. Where an object is `claimed` only ghosts are, and where it is `certain` only light."""
        steady = self._steady & foreground.changed
        if not cv2.countNonZero(resting := above(steady, SETTLE_TICKS[0])):
            return None
        # An object covers a pixel in a step or two. What crept in by many small ones is light, wherever it is.
        reach = cv2.convertScaleAbs(cv2.dilate(self._largest_step, _RIM), alpha=MAX_ARRIVAL_STEPS)
        found: Array = resting & (above(foreground.distances[0], reach) | self._is_restored(foreground))
        steady &= ~certain
        due = cv2.convertScaleAbs(self._trust, alpha=SETTLE_SHARE_OF_TRUST, beta=SETTLE_TICKS[0])
        found |= (above(steady, due) | above(steady, SETTLE_TICKS[1])) & ~claimed
        still: Array = above(steady, GHOST_STEADY_TICKS) & foreground.mask
        outlines = find_outlines(still, MIN_GHOST_OUTLINE_PX)[:MAX_GHOSTS]
        if ghosts := [o for o in outlines if own_outline_share(o, foreground) < GHOST_OUTLINE_SHARE]:
            filled = cv2.drawContours(np.zeros_like(still), ghosts, -1, (255,), cv2.FILLED)
            found |= above(cv2.dilate(filled, _RIM), 0) & above(self._steady, 0) & ~certain
        return found if cv2.countNonZero(found) >= MIN_ABSORBED_PX else None

    def _is_restored(self, foreground: Foreground) -> Array:
        """Where something that was absorbed has gone again."""
        luma, red, blue = map(cv2.absdiff, foreground.view, self._former)
        background = foreground.background
        differs: Array = above(luma, background.luma_limit) | above(cv2.add(red, blue), background.chroma_limit)
        return self._has_former & ~above(cv2.medianBlur(differs, 3), 0)


def own_outline_share(outline: Array, foreground: Foreground) -> float:
    """How much of the outline is a greater step in the view than in the background. A ghost owns under half.

    Each point has one vote, so neither one stark edge that a ghost has uncovered nor noise can sway it.
    """
    background = foreground.background
    where = region(Box(*cv2.boundingRect(outline)), ACROSS_PX + 1)
    luma = foreground.log_luma[where]
    points = outline[:, 0, ::-1] - (where[0].start, where[1].start)  # rows and columns
    ring = np.concatenate([points[-ACROSS_PX:], points, points[:ACROSS_PX]])
    across = ((ring[: -2 * ACROSS_PX] - ring[2 * ACROSS_PX :])[:, ::-1] * (0.5, -0.5)).round().astype(int)
    inner, outer = (np.ravel_multi_index((points + side).T, luma.shape, mode="clip") for side in (across, -across))

    def steps(*planes: Array) -> Array:
        pixels = softened(cv2.merge([plane.astype(np.float32) for plane in planes])).reshape(-1, 3)
        return np.abs(pixels[inner] - pixels[outer]) @ (1, CHROMA_STEP_WEIGHT, CHROMA_STEP_WEIGHT)

    seen = steps(luma, foreground.view.red[where], foreground.view.blue[where])
    lead = seen - steps(background.log_luma[where], *background.chroma[:, *where])
    own, other = count(lead > TIED_STEPS), count(lead < -TIED_STEPS)
    return (own + 0.5) / (own + other + 1)
