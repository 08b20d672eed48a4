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
from edgetrack.scene.subtraction.background import Background
from edgetrack.scene.subtraction.foreground import SOFT_EDGE
from edgetrack.scene.view import above, count, edges, halved, log_luma, region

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
VIEWS_KEPT, MIN_VIEWS, NOVEL_VIEWS = 24, 9, 4
POSE_LEVELS = 12  # grey levels
MIN_NOVELTY = 0.4  # how far a pose is from the nearest earlier one, as a share of the furthest
BEGUN_SHARE = 0.25
DEEP_LULL_SHARE = 0.06
LULL_SHARE = 0.6  # someone's quieter moments have less than this share of the movement of their busiest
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
        self._recent: deque[Array] = deque(maxlen=VIEWS_KEPT)
        self._passed: list[Box] = []
        self._pose, self._last, self._t = luma.copy(), luma, t

    def observe(self, luma: Array, background: Background, passers: list[Box], t: float) -> None:
        """Changes made by `passers` do not count."""
        self._passed += passers
        if t - self._t < INTERVAL_S:
            return
        # A pose that was taken while someone passed is not one, so their last places are renewed too.
        for box in self._passed:
            self._pose[region(box)] = luma[region(box)]
        self._passed = list(passers)
        self._recent.append(halved(luma))
        moving = above(cv2.absdiff(luma, self._last), background.luma_limit // 2)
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
                possible = len(changes) <= MAX_CHANGES and not _in_foliage(box, background)
                if possible and self._is_sharp(luma, shifted, box) and self._slid(luma, shifted, box):
                    self._note(box, t)
                self._pose[region(box)] = luma[region(box)]

    def is_lifelike(self, box: Box) -> bool:
        """Whether movement here has lulls and reaches new poses. A fan or a curtain goes round the same ones."""
        where = region(box.scaled(0.5, 0.5))
        poses = np.array([view[where].ravel() for view in self._recent], np.int16)
        steps = np.count_nonzero(np.abs(np.diff(poses, axis=0)) > POSE_LEVELS, axis=1)
        begun = int(np.argmax(steps > BEGUN_SHARE * steps.max())) if len(steps) else 0
        if len(steps) - begun < MIN_VIEWS:
            return False
        quiet, busy = np.percentile(steps[begun:], (25, 90))
        novelty = []
        for index in range(len(poses) - NOVEL_VIEWS, len(poses)):
            distances = np.count_nonzero(np.abs(poses[: index - 2] - poses[index]) > POSE_LEVELS, axis=1)
            novelty.append(distances.min() / max(distances.max(), 1))
        return bool(
            quiet <= DEEP_LULL_SHARE * busy or (quiet <= LULL_SHARE * busy and np.median(novelty) > MIN_NOVELTY)
        )

    def _is_sharp(self, luma: Array, shifted: Array, box: Box) -> bool:
        """A patch of light creeps and holds too, but its edge is soft."""
        where = region(box)
        change = cv2.subtract(log_luma(luma[where]), log_luma(self._pose[where]), dtype=cv2.CV_16S)
        return cv2.mean(edges(change), shifted[where])[0] > SOFT_EDGE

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
