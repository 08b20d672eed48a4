"""Finding someone who was already there when the background was learned, and so is part of it.

They give themselves away by changing pose: a part of the picture slides a little, then holds its new place.
A fan, a curtain or a bush never holds; a screen or a clock changes without sliding.
"""

from collections import deque
from dataclasses import dataclass

import cv2
import numpy as np

from edgetrack.geometry import Box
from edgetrack.picture import Array
from edgetrack.scene.background import Background
from edgetrack.scene.view import CELL_PX, above, cells, count, region

INTERVAL_S = 0.45
MAX_INTERVAL_S = 1.1  # two views further apart do not show that anything held still between them
SURROUND_PX = 24
FOLIAGE_TEXTURE = 30  # steps of the log table; leaves are finer than anything about a person or a room
WINDY_NOISE = 22  # grey levels
MIN_SHIFTED_PX = 16
MAX_MOVING_SHARE = 0.9  # of the shifted pixels
MAX_CHANGES = 6  # more at once are wind, light or shake
FLOW_POINTS = 16
FLOW_WINDOW_PX = 9
FLOW_RANGE_PX = (0.5, 10.0)
MAX_UNEXPLAINED = 0.5  # of the difference, once the slide is undone
MIN_SLID_SHARE = 0.4
SPOT_REACH_PX = 20
SPOT_MEMORY_S = 30.0
ACTIVITY_KEPT = 20
MIN_ACTIVITY_SEEN = 8
LULL_SHARE = 0.2  # someone's quieter moments have less than this share of the movement of their busiest
SEPARATE_S = 1.0  # changes closer together than this are one
_NEAR = np.ones((7, 7), np.uint8)


@dataclass
class Spot:
    """A place where poses have changed."""

    box: Box
    changes: int
    t: float


class Fidgets:
    def __init__(self, luma: Array, t: float) -> None:
        self.spots: list[Spot] = []
        self.unsettled = False  # whether a new pose needs a second look
        self._activity: deque[Array] = deque(maxlen=ACTIVITY_KEPT)  # how much of each cell moved
        self._pose, self._last, self._t = luma.copy(), luma, t

    def observe(self, luma: Array, background: Background, passers: list[Box], t: float) -> None:
        """Changes made by `passers` do not count."""
        if t - self._t < INTERVAL_S:
            return
        for box in passers:
            self._pose[region(box)] = luma[region(box)]
        # Not each pixel's own noise, which would hide how a curtain keeps moving.
        least = cv2.add(background.luma_floor, float(np.median(background.luma_noise[::8, ::8])))
        step = cv2.absdiff(luma, self._last)
        self._activity.append(cells(above(step, least)))
        moving = above(step, background.luma_limit // 2)
        different = above(cv2.absdiff(luma, self._pose), background.luma_limit)
        shifted = cv2.subtract(different, moving)
        timely, self._last, self._t = t - self._t < MAX_INTERVAL_S, luma, t
        self.unsettled = count(different) >= MIN_SHIFTED_PX
        self.spots = [spot for spot in self.spots if t - spot.t < SPOT_MEMORY_S]
        if not timely or count(shifted) < MIN_SHIFTED_PX:
            return
        outlines = cv2.findContours(cv2.dilate(shifted, _NEAR), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
        boxes = [Box(*cv2.boundingRect(outline)) for outline in outlines]
        changes = [(box, pixels) for box in boxes if (pixels := count(shifted[region(box)])) >= MIN_SHIFTED_PX]
        for box, pixels in changes:
            if count(moving[region(box)]) <= MAX_MOVING_SHARE * pixels:
                if len(changes) <= MAX_CHANGES and not _in_foliage(box, background) and self._slid(luma, shifted, box):
                    self._note(box, t)
                self._pose[region(box)] = luma[region(box)]

    def comes_in_bursts(self, box: Box) -> bool:
        """Whether the movement here has lulls, once it has begun. That of a fan or a curtain has none."""
        where = region(box.scaled(1 / CELL_PX, 1 / CELL_PX), 0.5)
        levels = np.array([plane[where].sum() for plane in self._activity], float)
        begun = levels[np.argmax(levels > LULL_SHARE * levels.max()) :]
        return len(begun) >= MIN_ACTIVITY_SEEN and bool(
            np.percentile(begun, 25) <= LULL_SHARE * np.percentile(begun, 90)
        )

    def _slid(self, luma: Array, shifted: Array, box: Box) -> bool:
        points = np.argwhere(shifted[region(box)])[:, ::-1] + (round(box.x), round(box.y))
        points = points[:: len(points) // FLOW_POINTS or 1]
        starts, window = points.astype(np.float32, order="C"), (FLOW_WINDOW_PX, FLOW_WINDOW_PX)
        ends, found, error = cv2.calcOpticalFlowPyrLK(
            self._pose, luma, starts, starts.copy(), winSize=window, maxLevel=2
        )
        followed = found.ravel() > 0
        difference = cv2.blur(cv2.absdiff(luma, self._pose), window)[points[followed, 1], points[followed, 0]]
        distance = np.hypot(*(ends.reshape(-1, 2) - starts)[followed].T)
        explained = error.ravel()[followed] < MAX_UNEXPLAINED * difference
        return count(explained & (distance > FLOW_RANGE_PX[0]) & (distance < FLOW_RANGE_PX[1])) >= MIN_SLID_SHARE * len(
            points
        )

    def _note(self, box: Box, t: float) -> None:
        near = [spot for spot in self.spots if is_near(spot.box, box)]
        for spot in near:
            box = box.joined(spot.box)
            self.spots.remove(spot)
        changes = max((spot.changes for spot in near), default=0)
        latest = max((spot.t for spot in near), default=-np.inf)
        self.spots.append(Spot(box, changes + 1, t) if t - latest >= SEPARATE_S else Spot(box, changes, latest))


def is_near(one: Box, other: Box) -> bool:
    """Whether both could be parts of one seated person."""
    return max(one.gaps(other)) < SPOT_REACH_PX


def _in_foliage(box: Box, background: Background) -> bool:
    surround = region(box, SURROUND_PX)
    noise = background.luma_noise[surround]
    return cv2.mean(background.texture[surround])[0] > FOLIAGE_TEXTURE or count(noise > WINDY_NOISE) > noise.size / 2
