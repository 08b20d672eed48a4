"""How far the whole picture has slid."""

from functools import lru_cache

import cv2
import numpy as np

from edgetrack.geometry import Point
from edgetrack.picture import Array
from edgetrack.scene.view import detail

MIN_PEAK = 0.15  # of the phase correlation; unrelated pictures score under 0.1
DETAIL_PX = 9
REFINE_ROUNDS = 2
MIN_GRADIENT_ENERGY = 1.0


@lru_cache(maxsize=2)
def _window(rows: int, columns: int) -> Array:
    return cv2.createHanningWindow((columns, rows), cv2.CV_32F)


def slide(plane: Array, by: Point) -> Array:
    """Move a plane's content back by `by`."""
    to_source = np.array(((1, 0, by[0]), (0, 1, by[1])), float)
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(plane, to_source, plane.shape[::-1], flags=flags, borderMode=cv2.BORDER_REPLICATE)


def find_shift(seen: Array, expected: Array, free: Array) -> Point | None:
    """Where the content of `expected` lies in `seen`, judged on the cells that are `free` of objects."""
    small, reference = (detail(cv2.pyrDown(plane), DETAIL_PX) for plane in (seen, expected))
    small *= cv2.mean(expected)[0] / max(cv2.mean(seen)[0], 1.0)
    weight = cv2.resize(free.astype(np.float32), small.shape[::-1]) * _window(*small.shape)
    (dx, dy), peak = cv2.phaseCorrelate(reference * weight, small * weight)
    if not peak >= MIN_PEAK:
        return None
    # Phase correlation is good to a third of a pixel; Lucas-Kanade steps take it to a tenth.
    slopes = np.stack(
        [cv2.Sobel(reference, cv2.CV_32F, *axis, ksize=1, scale=0.5).ravel() for axis in ((1, 0), (0, 1))]
    )
    weighted = slopes * weight.ravel()
    energy = weighted @ slopes.T + MIN_GRADIENT_ENERGY * np.eye(2)
    for _ in range(REFINE_ROUNDS):
        step = np.linalg.solve(energy, weighted @ (reference - slide(small, (dx, dy))).ravel())
        dx, dy = dx + float(step[0]), dy + float(step[1])
    return 2 * dx, 2 * dy
