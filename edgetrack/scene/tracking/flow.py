"""Optical flow in a track's box. A body carries its pattern one way, leaves go to and fro, and light carries none."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from edgetrack.geometry import Box
from edgetrack.scene.foreground.segmentation import Foreground
from edgetrack.scene.view import region

POINTS = 12
WINDOW_PX, PYRAMID_LEVELS = 9, 2
MARGIN_PX = 18
MEMORY_S = 4.0
TRUSTED_FIT = 0.5
_CRITERIA = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 8, 0.05)


class FlowCues(NamedTuple):
    flow_fit: float  # how much of the change since the last view the flow explains
    flow_agreement: float  # between its points
    flow_step: float
    flow_drift: float  # the sum of its recent steps, in pixels
    flow_travel: float  # the same in its own sizes
    flow_straightness: float  # that sum over the length of the steps


NO_FLOW = FlowCues(*[0.0] * len(FlowCues._fields))


class Flow:
    def __init__(self) -> None:
        self.travel = 0.0  # sizes
        self._drift, self._length, self._t = 0j, 0.0, -math.inf

    def measure(self, foreground: Foreground, box: Box, t: float) -> FlowCues:
        step, fit, agreement = _mean_flow(foreground, box)
        kept, self._t = math.exp((self._t - t) / MEMORY_S), t
        self._drift, self._length = kept * self._drift + step, kept * self._length + abs(step)
        drift = abs(self._drift)
        self.travel = drift / math.sqrt(box.area)
        return FlowCues(
            fit,
            agreement,
            math.log1p(abs(step)),
            math.log1p(min(drift, 40)),
            math.log1p(4 * min(self.travel, 2)),
            drift / (self._length + 2),
        )


def _mean_flow(foreground: Foreground, box: Box) -> tuple[complex, float, float]:
    """Lucas-Kanade, back to the last view, at points spread over what stirs: the step, its fit and their agreement."""
    inside, around = region(box), region(box, MARGIN_PX)
    stirring = cv2.findNonZero(cv2.bitwise_and(foreground.mask[inside], foreground.stirring[inside]))
    if stirring is None:
        return 0j, 0.0, 0.0
    offset = inside[1].start - around[1].start, inside[0].start - around[0].start
    points = stirring.reshape(-1, 2)[(np.arange(POINTS) * 2 + 1) * len(stirring) // (2 * POINTS)] + offset
    now, before, starts = foreground.view.luma[around], foreground.last_luma[around], points.astype(np.float32)
    ends, status, errors = cv2.calcOpticalFlowPyrLK(
        now, before, starts, starts.copy(), winSize=(WINDOW_PX, WINDOW_PX), maxLevel=PYRAMID_LEVELS, criteria=_CRITERIA
    )
    unmoved = cv2.blur(cv2.absdiff(now, before), (WINDOW_PX, WINDOW_PX))[points[:, 1], points[:, 0]]
    found = status.ravel() > 0
    fits = np.log((unmoved[found] + 1.0) / (errors.ravel()[found] + 1)).clip(0)
    if not (weight := fits.sum()):
        return 0j, 0.0, 0.0
    steps = (starts - ends)[found] @ (1, 1j)
    total, fit = complex(fits @ steps), float(weight) / POINTS
    agreement, trust = abs(total) / float(fits @ np.abs(steps) + 0.1), min(fit / TRUSTED_FIT, 1)
    return trust * total / float(weight), fit, trust * agreement
