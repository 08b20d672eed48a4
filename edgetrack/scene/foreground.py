"""Which pixels of a view belong to objects, rather than to the background in another light."""

from typing import NamedTuple

import cv2
import numpy as np

from edgetrack.picture import NEUTRAL_CHROMA, Array
from edgetrack.scene.background import LOG_STEPS, Background, edges, log_luma
from edgetrack.scene.view import View

SHADOW_DEPTH = round(0.55 * LOG_STEPS)  # soft light changes a plain surface by less than e^0.55
SOFT_EDGE = round(0.18 * LOG_STEPS)  # and by less than this from one pixel to the next but one
MIN_TEXTURE = round(0.1 * LOG_STEPS)
KEPT_TEXTURE_SHARE = 0.55
MAX_CHROMA_GAIN = 1.5
_MIDDLE = 128
_SMALL = np.ones((3, 3), np.uint8)
_WIDE = np.ones((5, 5), np.uint8)
_TALL = np.ones((5, 3), np.uint8)  # bodies break at the belt and the neck, while neighbours stand side by side


class Foreground(NamedTuple):
    """Planes of the view's size. Masks are 0 or 255."""

    view: View
    mask: Array  # objects, cleaned
    changed: Array  # every pixel that differs from the background, light and noise included
    stirring: Array  # pixels that differ from the last look
    flicker: tuple[Array, Array]  # of luma and chroma, for the background to learn
    edges: Array


def _above(plane: Array, limit: Array | float) -> Array:
    return cv2.compare(plane, limit, cv2.CMP_GT)  # type: ignore[arg-type]


def _chroma_distance(view: View, background: Background) -> Array:
    """How far the colour is from the background's at the brightness seen, so that shade changes nothing."""
    gain = cv2.divide(view.luma, cv2.max(background.luma, 1), dtype=cv2.CV_32F)  # type: ignore[call-overload]
    cv2.threshold(gain, MAX_CHROMA_GAIN, 0, cv2.THRESH_TRUNC, dst=gain)
    red, blue = (
        cv2.absdiff(seen, cv2.convertScaleAbs(gain * expected, beta=NEUTRAL_CHROMA))
        for seen, expected in zip(view[1:], background.chroma, strict=True)
    )
    return cv2.add(red, blue)


def _explained_by_light(seen_log: Array, background: Background) -> Array:
    """Light makes no sharp edge on a plain surface, and leaves the pattern of a textured one in place."""
    new_edges = edges(cv2.addWeighted(seen_log, 1, background.log_luma, -1, _MIDDLE))
    strong = _above(cv2.absdiff(seen_log, background.log_luma), SHADOW_DEPTH)
    unlike_light = cv2.bitwise_or(strong, _above(new_edges, SOFT_EDGE))
    texture = cv2.blur(background.edges, (5, 5))
    kept = _above(cv2.addWeighted(texture, KEPT_TEXTURE_SHARE, cv2.blur(new_edges, (5, 5)), -1, 0), MIN_TEXTURE / 4)
    return cv2.bitwise_or(cv2.bitwise_not(unlike_light), kept)


def find_foreground(view: View, last: View, background: Background) -> Foreground:
    luma_distance, chroma_distance = cv2.absdiff(view.luma, background.luma), _chroma_distance(view, background)
    luma_changed = _above(luma_distance, background.luma_limit)
    chroma_changed = _above(chroma_distance, background.chroma_limit)
    changed = cv2.bitwise_or(luma_changed, chroma_changed)
    seen_log = log_luma(view.luma)
    mask = cv2.bitwise_or(cv2.subtract(luma_changed, _explained_by_light(seen_log, background)), chroma_changed)
    mask = cv2.morphologyEx(cv2.medianBlur(mask, 3), cv2.MORPH_CLOSE, _TALL)
    luma_step, red_step, blue_step = map(cv2.absdiff, view, last)
    chroma_step = cv2.add(red_step, blue_step)
    stirring = cv2.bitwise_or(_above(luma_step, background.luma_limit), _above(chroma_step, background.chroma_limit))
    # What differs from the background but holds still is not noise.
    flicker = (
        cv2.min(luma_distance, cv2.add(luma_step, luma_step)),
        cv2.min(chroma_distance, cv2.add(chroma_step, chroma_step)),
    )
    return Foreground(view, mask, changed, stirring, flicker, edges(seen_log))
