"""How far the whole picture has slid."""

import math
from functools import lru_cache

import cv2
import numpy as np

from edgetrack.geometry import Point
from edgetrack.picture import Array
from edgetrack.scene.view import count, detail, log_luma, tiles

MIN_PEAK = 0.15  # of the phase correlation; unrelated pictures score under 0.1
DETAIL_PX = 9
REFINE_ROUNDS = 2
MIN_GRADIENT_ENERGY = 1.0
MIN_SHIFT_PX = 0.4
MIN_TILE_TEXTURE = 0.8  # steps of the log table
WORSE = 1.3
MIN_BETTER_SHARE = 0.6
BETTER_PER_WORSE = 6


@lru_cache(maxsize=2)
def _window(rows: int, columns: int) -> Array:
    return cv2.createHanningWindow((columns, rows), cv2.CV_32F)


def slide(plane: Array, by: Point, behind: Array | None = None) -> Array:
    """Move a plane's content back by `by`. The strip that this uncovers shows `behind`, or repeats the edge."""
    to_source = np.array(((1, 0, by[0]), (0, 1, by[1])), float)
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    if behind is None:
        return cv2.warpAffine(plane, to_source, plane.shape[::-1], flags=flags, borderMode=cv2.BORDER_REPLICATE)
    return cv2.warpAffine(plane, to_source, plane.shape[::-1], behind.copy(), flags, cv2.BORDER_TRANSPARENT)


def find_shift(seen: Array, expected: Array, free: Array) -> Point | None:
    """Where the content of `expected` lies in `seen`, judged on the cells that are `free`; None if it has not slid."""
    now, before = (detail(log_luma(cv2.pyrDown(plane)), DETAIL_PX) for plane in (seen, expected))
    open_share = cv2.resize(free.astype(np.float32), now.shape[::-1])
    weight = open_share * _window(*now.shape)
    (dx, dy), peak = cv2.phaseCorrelate(before * weight, now * weight)
    if not peak >= MIN_PEAK:
        return None
    # Phase correlation is good to a third of a pixel; Lucas-Kanade steps take it to a tenth.
    slopes = np.stack([cv2.Sobel(before, cv2.CV_32F, *axis, ksize=1, scale=0.5).ravel() for axis in ((1, 0), (0, 1))])
    weighted = slopes * weight.ravel()
    energy = weighted @ slopes.T + MIN_GRADIENT_ENERGY * np.eye(2)
    for _ in range(REFINE_ROUNDS):
        step = np.linalg.solve(energy, weighted @ (before - slide(now, (dx, dy))).ravel())
        dx, dy = dx + float(step[0]), dy + float(step[1])
    if not MIN_SHIFT_PX <= 2 * math.hypot(dx, dy) < len(now):
        return None
    # Flowing water or a passing lorry slides too, but the rest of the picture disagrees.
    texture, unmoved, moved = (
        tiles(np.abs(plane) * open_share) for plane in (before, before - now, before - slide(now, (dx, dy)))
    )
    telling = texture > MIN_TILE_TEXTURE
    better, worse = count(telling & (moved < unmoved)), count(moved > WORSE * unmoved + MIN_TILE_TEXTURE / 4)
    return (2 * dx, 2 * dy) if better >= max(MIN_BETTER_SHARE * count(telling), BETTER_PER_WORSE * worse, 1) else None
