"""Connected pieces of foreground."""

import cv2
import numpy as np

from edgetrack.geometry import Box
from edgetrack.picture import Array
from edgetrack.scene.foreground.segmentation import Foreground
from edgetrack.sighting import Sighting

MIN_OUTLINE_PX = 8
MAX_BLOBS = 220  # past this the picture is in turmoil, and only the largest matter
# Two people side by side, as shares of their height:
PAIR_WIDTHS = (0.45, 1.2)
PAIR_MIN_BODY_WIDTH = 0.18
PAIR_MIN_BODY_FILL = 0.62  # each has a column this full,
PAIR_MAX_VALLEY = 0.65  # and between them is one with less than this share of that
MIN_BODY_HEIGHT_PX = 14  # anything smaller shows no shape
SHADOW_TOP = 0.6  # a cast shadow lies on the ground, below this share of the blob's height
SHADOW_MIN_WIDTH = 0.55  # a narrower blob has no room for one
SHADOW_COLUMN_SHARE = 0.7


def find_blobs(foreground: Foreground) -> list[Sighting]:
    """The largest first. A blob says nothing of whether it is real, so its score is a half."""
    blobs = []
    for whole in find_outlines(foreground.mask):
        for outline in _split_pair(_without_shadow(whole, foreground)):
            box = Box(*cv2.boundingRect(outline))
            area = cv2.contourArea(outline) + len(outline) / 2 + 1  # Pick's theorem
            blobs.append(Sighting(box, 0.5, fill=min(area / box.area, 1)))
    return sorted(blobs, key=lambda blob: -blob.area)


def find_outlines(mask: Array, least_px: int = MIN_OUTLINE_PX) -> list[Array]:
    """The (n, 1, 2) points round each connected piece, the longest first."""
    outlines = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0]
    return sorted((outline for outline in outlines if len(outline) >= least_px), key=len, reverse=True)[:MAX_BLOBS]


def _without_shadow(outline: Array, foreground: Foreground) -> Array:
    """Trim the columns at either side that hold only shade, low down."""
    x, y, w, h = cv2.boundingRect(outline)
    if h < MIN_BODY_HEIGHT_PX or w < SHADOW_MIN_WIDTH * h:
        return outline
    mask, shade = (plane[y : y + h, x : x + w] for plane in (foreground.mask, foreground.shade))
    shaded = (mask & shade).sum(axis=0) >= SHADOW_COLUMN_SHARE * mask.sum(axis=0)
    body = np.flatnonzero(mask[: round(SHADOW_TOP * h)].any(axis=0) | ~shaded)
    columns = outline[:, 0, 0] - x
    return outline[(columns >= body[0]) & (columns <= body[-1])]


def _split_pair(outline: Array) -> tuple[Array, ...]:
    """Cut two upright bodies apart at the thin column between them."""
    x, y, w, h = cv2.boundingRect(outline)
    if h < MIN_BODY_HEIGHT_PX or not PAIR_WIDTHS[0] * h <= w <= PAIR_WIDTHS[1] * h:
        return (outline,)
    fill = cv2.drawContours(np.zeros((h, w), np.uint8), [outline], -1, (1,), cv2.FILLED, offset=(-x, -y)).sum(
        axis=0, dtype=int
    )
    lower_peak = np.minimum(np.maximum.accumulate(fill), np.maximum.accumulate(fill[::-1])[::-1])
    margin = round(PAIR_MIN_BODY_WIDTH * h)
    cut = margin + int((lower_peak - fill)[margin:-margin].argmax())
    if lower_peak[cut] < PAIR_MIN_BODY_FILL * h or fill[cut] > PAIR_MAX_VALLEY * lower_peak[cut]:
        return (outline,)
    columns = outline[:, 0, 0]
    return outline[columns < x + cut], outline[columns > x + cut]
