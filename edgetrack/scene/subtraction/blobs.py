"""Connected pieces of foreground."""

from dataclasses import dataclass

import cv2
import numpy as np

from edgetrack.geometry import Box
from edgetrack.picture import Array
from edgetrack.scene.subtraction.foreground import Foreground
from edgetrack.scene.view import count

MIN_OUTLINE_PX = 6
MAX_BLOBS = 300  # past this the picture is in turmoil, and only the largest matter
# Two people side by side, as shares of their height:
PAIR_WIDTHS = (0.45, 1.2)
PAIR_MIN_BODY_WIDTH = 0.18
PAIR_MIN_BODY_FILL = 0.62  # each has a column this full,
PAIR_MAX_VALLEY = 0.65  # and between them is one with less than this share of that
MIN_BODY_HEIGHT_PX = 14  # anything smaller shows no shape
SHADOW_TOP = 0.6  # a cast shadow lies on the ground, below this share of the blob's height
SHADOW_MIN_WIDTH = 0.55  # a narrower blob has no room for one
SHADOW_COLUMN_SHARE = 0.7


@dataclass(slots=True)
class Blob:
    box: Box
    area: int  # pixels of foreground
    outline: Array  # (n, 1, 2) points
    stirring: int  # pixels in its box that changed since the last view


def find_blobs(foreground: Foreground) -> list[Blob]:
    """The largest first."""
    outlines = cv2.findContours(foreground.mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0]
    blobs = []
    for whole in sorted((o for o in outlines if len(o) >= MIN_OUTLINE_PX), key=len, reverse=True)[:MAX_BLOBS]:
        for outline in _split_pair(_without_shadow(whole, foreground)):
            x, y, w, h = cv2.boundingRect(outline)
            area = round(cv2.contourArea(outline) + len(outline) / 2 + 1)  # Pick's theorem
            blobs.append(Blob(Box(x, y, w, h), area, outline, count(foreground.stirring[y : y + h, x : x + w])))
    return sorted(blobs, key=lambda blob: -blob.area)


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


def fill(shape: tuple[int, ...], blobs: list[Blob], margin_px: int) -> Array:
    """A mask of these blobs and a margin round them."""
    mask = np.zeros(shape, np.uint8)
    cv2.drawContours(mask, [blob.outline for blob in blobs], -1, (255,), cv2.FILLED)
    return cv2.dilate(mask, np.ones((2 * margin_px + 1,) * 2, np.uint8))
