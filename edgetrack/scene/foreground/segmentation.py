"""Which pixels of a view belong to objects, rather than to the background in another light."""

from typing import NamedTuple

import cv2
import numpy as np

from edgetrack.picture import NEUTRAL_CHROMA, Array
from edgetrack.scene.foreground.background import Background
from edgetrack.scene.view import LOG_STEPS, View, above, edges, log_luma, softened

SHADOW_DEPTH = 0.55 * LOG_STEPS  # soft light changes a plain surface by less than e^0.55,
SOFT_EDGE = 0.18 * LOG_STEPS  # and by less than this from one pixel to the next but one
SUN_SHADOW_DEPTH = 1.0 * LOG_STEPS
KEPT_TEXTURE_SHARE = 0.55  # a pattern is still there if the difference has less than this share of its edges
KEPT_TEXTURE_MARGIN = 0.025 * LOG_STEPS
MAX_CHROMA_GAIN = 4.0
LONE_PIXELS_LEVEL = 255 * 2.5 / 9  # movement makes lines; one or two pixels in nine are noise
_MIDDLE = 128
_RIM = np.ones((5, 5), np.uint8)  # all that shows of a plain object no darker than a shadow
_BODY = np.ones((21, 21), np.uint8)  # how far inside its outline a plain object is filled
_TALL = np.ones((5, 3), np.uint8)  # bodies break at the belt and the neck, while neighbours stand side by side


class Foreground(NamedTuple):
    """Planes of the view's size. Masks are 0 or 255."""

    view: View
    last_luma: Array  # of the view before
    mask: Array  # objects, cleaned
    changed: Array  # every pixel that differs from the background, light and noise included
    stirring: Array  # pixels that differ from the last view
    sharp: Array  # pixels at which the difference has an edge
    shade: Array  # pixels that a shadow could explain: darker, but not black, and of the same colour
    distances: tuple[Array, ...]  # from the background: of luma, of softened luma and of chroma
    step: Array  # from the last view, in luma and chroma together
    log_luma: Array
    background: Background


def find_foreground(view: View, last: View, background: Background) -> Foreground:
    luma_distance, chroma_distance = cv2.absdiff(view.luma, background.luma), _chroma_distance(view, background)
    # Noise averages out over a few pixels and a faint body does not. The lesser distance keeps its outline tight.
    soft_luma = softened(view.luma)
    soft_distance = cv2.min(cv2.absdiff(soft_luma, background.soft_luma), luma_distance)
    luma_changed = cv2.bitwise_or(
        above(luma_distance, background.luma_limit), above(soft_distance, background.soft_limit)
    )
    chroma_changed = above(chroma_distance, background.chroma_limit)

    luma_step, red_step, blue_step = map(cv2.absdiff, view, last)
    chroma_step = cv2.add(red_step, blue_step)
    stirring = cv2.bitwise_or(above(luma_step, background.luma_limit), above(chroma_step, background.chroma_limit))
    stirring = cv2.bitwise_and(stirring, above(cv2.blur(stirring, (3, 3)), LONE_PIXELS_LEVEL))
    faint_step = above(cv2.absdiff(soft_luma, softened(last.luma)), background.faint_limit)
    stirring = cv2.bitwise_or(stirring, faint_step)

    # Light makes no sharp edge on a plain surface, and leaves the pattern of a textured one in place.
    seen_log = log_luma(view.luma)
    half_change = cv2.addWeighted(seen_log, 0.5, background.log_luma, -0.5, _MIDDLE)  # halved, to fit a byte
    half_edges = edges(half_change)
    sharp = above(half_edges, SOFT_EDGE * background.strictness / 2)
    deep = cv2.bitwise_and(above(cv2.absdiff(seen_log, background.log_luma), SHADOW_DEPTH), cv2.dilate(sharp, _BODY))
    kept = cv2.addWeighted(background.texture, KEPT_TEXTURE_SHARE, cv2.blur(half_edges, (5, 5)), -2, 0)
    stark = cv2.bitwise_or(cv2.bitwise_and(luma_changed, deep), chroma_changed)
    # A faint outline is thickened so that it survives cleaning, but not beside a stark body, where it is shadow.
    rim = cv2.subtract(cv2.dilate(cv2.bitwise_or(sharp, faint_step), _RIM), cv2.dilate(stark, _BODY))
    faint = cv2.bitwise_and(rim, cv2.bitwise_or(luma_changed, above(soft_distance, background.faint_limit)))
    mask = cv2.bitwise_or(cv2.bitwise_or(stark, faint), cv2.bitwise_and(luma_changed, sharp))
    mask = cv2.subtract(mask, above(kept, KEPT_TEXTURE_MARGIN))
    mask = cv2.morphologyEx(cv2.medianBlur(mask, 3), cv2.MORPH_CLOSE, _TALL)

    darker = cv2.inRange(half_change, (_MIDDLE - SUN_SHADOW_DEPTH / 2,), (_MIDDLE,))
    shade = cv2.subtract(darker, chroma_changed)

    return Foreground(
        view,
        last.luma,
        mask,
        cv2.bitwise_or(luma_changed, chroma_changed),
        stirring,
        sharp,
        shade,
        (luma_distance, soft_distance, chroma_distance),
        cv2.add(luma_step, chroma_step),
        seen_log,
        background,
    )


def _chroma_distance(view: View, background: Background) -> Array:
    """How far the colour is from the background's at the brightness seen, so that shade changes nothing."""
    gain = view.luma.astype(np.float32)
    gain /= np.maximum(background.luma, 1)
    cv2.threshold(gain, MAX_CHROMA_GAIN, 0, cv2.THRESH_TRUNC, dst=gain)
    red, blue = (
        cv2.absdiff(seen, cv2.convertScaleAbs(gain * expected, beta=NEUTRAL_CHROMA))
        for seen, expected in zip(view[1:], background.chroma, strict=True)
    )
    return cv2.add(red, blue)
