"""What the empty scene looks like, and how much each pixel of it flickers."""

from collections.abc import Iterable

import cv2
import numpy as np

from edgetrack.geometry import Box
from edgetrack.picture import NEUTRAL_CHROMA, Array
from edgetrack.scene.lighting import LUMA_OFFSET, SATURATED_LUMA, Relighting
from edgetrack.scene.view import View, cells, region

MEAN_MEMORY_S = 6.0
NOISE_MEMORY_S = 12.0
NOISE_SDS = 3.5  # a change must stand this far out of a pixel's own flicker
LUMA_FLOOR = 5.0  # grey levels, plus this share of the pixel's brightness:
LUMA_FLOOR_SHARE = 0.06
CHROMA_FLOOR = 9.0
EDGE_SLACK = 0.1  # of the local contrast, for focus and compression
SHAKEN_EDGE_SLACK = 0.3
FIRST_NOISE_SD = 2.0
CHANGED_LEARNING_SHARE = 0.25  # foreground that nobody claims is learned this much more slowly
LOG_OFFSET = 12.0
LOG_STEPS = 80.0  # steps of the log table for a factor of e

_LOG_TABLE = np.round(LOG_STEPS * np.log1p(np.arange(256) / LOG_OFFSET)).astype(np.uint8)
_NEIGHBOURS = np.ones((3, 3), np.uint8)


def log_luma(luma: Array) -> Array:
    """On this scale a change of light adds the same everywhere, and leaves edges as they were."""
    return cv2.LUT(luma, _LOG_TABLE)


def edges(plane: Array) -> Array:
    return cv2.morphologyEx(plane, cv2.MORPH_GRADIENT, _NEIGHBOURS)


def centred(view: View) -> Array:
    planes = np.array(view, np.float32)
    planes[1:] -= NEUTRAL_CHROMA
    return planes


def centred_cells(view: View) -> Array:
    return centred(View(*map(cells, view)))


class Background:
    """A running mean and noise level for each pixel. The public planes are what each frame is compared with."""

    def __init__(self, view: View) -> None:
        self._mean = centred(view)
        self._variance = np.full((2, *view.luma.shape), FIRST_NOISE_SD**2, np.float32)  # luma, chroma
        self._lessons = 0
        self._strictness = 1.0
        self._edge_slack = EDGE_SLACK
        self._refresh()

    def tune(self, strictness: float, *, shaken: bool) -> None:
        """`strictness` multiplies every threshold."""
        edge_slack = SHAKEN_EDGE_SLACK if shaken else EDGE_SLACK
        if (strictness, edge_slack) != (self._strictness, self._edge_slack):
            self._strictness, self._edge_slack = strictness, edge_slack
            self._refresh()

    def relight(self, change: Relighting, view: View) -> None:
        """Change the light everywhere, behind objects too."""
        size = view.luma.shape[::-1]
        gain = cv2.resize(change.gain, size)
        luma, red, blue = self._mean
        # A highlight that was clipped is brighter than it looked, so dimming may leave it bright.
        hidden_highlight = np.where(luma >= SATURATED_LUMA, np.minimum(view.luma, luma), 0)
        self._mean *= gain
        luma += (gain - 1) * LUMA_OFFSET
        np.maximum(luma, hidden_highlight, out=luma)
        for chroma, tint in zip((red, blue), change.tint, strict=True):
            chroma += cv2.resize(tint, size) * (luma + LUMA_OFFSET)
        self._refresh()

    def learn(self, view: View, flicker: tuple[Array, Array], changed: Array, kept: Array, seconds: float) -> None:
        """Take in `seconds` of a view, except where the `kept` mask is set. The first lessons count for more."""
        self._lessons += 1
        free = cv2.bitwise_not(kept)
        calm = cv2.subtract(free, changed)
        rate = min(max(seconds / MEAN_MEMORY_S, 1 / (self._lessons + 1)), 0.5)
        for plane, mean in zip(centred(view), self._mean, strict=True):
            cv2.accumulateWeighted(plane, mean, rate * (1 - CHANGED_LEARNING_SHARE), calm)
            cv2.accumulateWeighted(plane, mean, rate * CHANGED_LEARNING_SHARE, free)
        rate = min(max(seconds / NOISE_MEMORY_S, 1 / (self._lessons + 2)), 0.5)
        limits = (self.luma_limit, self.chroma_limit)
        for deviation, limit, variance in zip(flicker, limits, self._variance, strict=True):
            # Capped, so that one passing object cannot deafen a pixel.
            capped = cv2.min(deviation, limit).astype(np.float32)
            cv2.accumulateWeighted(capped * capped, variance, rate, free)
        self._refresh()

    def absorb(self, view: View, where: Array) -> None:
        """Take the view as background at once, where the mask is set."""
        for plane, mean in zip(centred(view), self._mean, strict=True):
            cv2.copyTo(plane, where, mean)
        self._refresh()

    def _refresh(self) -> None:
        luma, red, blue = self._mean
        self.luma: Array = cv2.convertScaleAbs(luma)
        self.log_luma = log_luma(self.luma)
        self.edges = edges(self.log_luma)
        self.chroma = (red, blue)
        self.cells = np.stack([cells(plane) for plane in self._mean])
        # Leaves and ripples wander, so a pixel is taken to be as restless as its neighbours.
        luma_sd, chroma_sd = (cv2.sqrt(cv2.blur(variance, (5, 5))) for variance in self._variance)
        strict = self._strictness
        self.luma_noise: Array = cv2.convertScaleAbs(luma_sd, alpha=NOISE_SDS * strict)
        floor = cv2.addWeighted(
            self.luma, LUMA_FLOOR_SHARE * strict, edges(self.luma), self._edge_slack * strict, LUMA_FLOOR * strict
        )
        self.luma_limit: Array = cv2.add(self.luma_noise, floor)
        self.chroma_limit: Array = cv2.convertScaleAbs(chroma_sd, alpha=NOISE_SDS * strict, beta=CHROMA_FLOOR * strict)


def paint(shape: tuple[int, ...], boxes: Iterable[Box], margin: float) -> Array:
    """A mask of these boxes."""
    mask = np.zeros(shape, np.uint8)
    for box in boxes:
        mask[region(box, margin)] = 255
    return mask
