"""Whether a blob is a thing, a patch of light, or the ghost of something that has gone."""

from typing import Literal

import cv2
import numpy as np

from edgetrack.geometry import Box
from edgetrack.picture import Array
from edgetrack.scene.subtraction.background import Background
from edgetrack.scene.subtraction.blobs import Blob
from edgetrack.scene.subtraction.foreground import Foreground
from edgetrack.scene.view import count, detail, edges, log_luma, region, softened

GHOST_EDGE_SHARE = 0.7  # its outline is in the background, and less than this share of it in the view
THING_EDGE_SHARE = 0.9
DISTINCT_EDGE_SHARE, DISTINCT_SHARP_SHARE = 1.6, 0.7  # a whole outline of its own
CHROMA_EDGE_WEIGHT = 1.5
MIN_SHARP_SHARE = 0.2  # of the outline
MIN_CHROMA_EDGE = 6.0
SMALL_AREA_PX = 150
MIN_INTERIOR_PX = 25
MIN_TEXTURE = 1.0  # steps of the log table
SAME_TEXTURE_CORRELATION = 0.7
JITTER_PX, SWAY_PX = 2, 12
SETTLED_AGE_S = 3.0
DISPLACED_CORRELATION = 0.85
FADE_PX, FADE_SHARE = 3, 0.5  # light keeps this share of its change in a rim this wide outside its outline
ACROSS_PX = 2  # from the outline to either side of it
TIED_STEPS = 2  # of the log table
_MARGIN_PX = 2
_RIM = np.ones((3, 3), np.uint8)

Substance = Literal["distinct", "thing", "unclear", "ghost", "light"]


def judge(blob: Blob, foreground: Foreground, background: Background) -> Substance:
    where = region(blob.box, _MARGIN_PX)
    outline = _outline_in(blob, where)
    on_outline = outline[:, 0, 1], outline[:, 0, 0]

    def strength(plane: Array) -> float:
        return float(edges(plane)[on_outline].sum()) / len(outline)

    luma, red, blue = (plane[where] for plane in foreground.view)
    seen_log, expected_log = log_luma(luma), background.log_luma[where]
    seen_chroma = strength(red) + strength(blue)
    expected_chroma = sum(strength(plane[where]) for plane in background.chroma)
    seen = 1 + strength(seen_log) + CHROMA_EDGE_WEIGHT * seen_chroma
    expected = 1 + strength(expected_log) + CHROMA_EDGE_WEIGHT * expected_chroma
    if seen < GHOST_EDGE_SHARE * expected:
        return "ghost"
    sharp_share = np.count_nonzero(foreground.sharp[where][on_outline]) / len(outline)
    if sharp_share < MIN_SHARP_SHARE and abs(seen_chroma - expected_chroma) < MIN_CHROMA_EDGE:
        return "light"
    if _shows_through(outline, seen_log, expected_log):
        return "light"
    if seen > DISTINCT_EDGE_SHARE * expected and sharp_share > DISTINCT_SHARP_SHARE:
        return "distinct"
    return "thing" if seen > THING_EDGE_SHARE * expected else "unclear"


def own_outline_share(blob: Blob, foreground: Foreground, background: Background) -> float:
    """How much of the outline is a greater step in the view than in the background. A ghost owns under half.

    Each point has one vote, so neither one stark edge that a ghost has uncovered nor noise can sway it.
    """
    where = region(blob.box, ACROSS_PX + 1)
    luma, *chroma = (plane[where] for plane in foreground.view)
    points = _outline_in(blob, where)[:, 0, ::-1]  # rows and columns
    along = np.roll(points, ACROSS_PX, axis=0) - np.roll(points, -ACROSS_PX, axis=0)
    across = (along[:, ::-1] * (0.5, -0.5)).round().astype(int)
    inner, outer = (np.ravel_multi_index((points + side).T, luma.shape, mode="clip") for side in (across, -across))

    def steps(*planes: Array) -> Array:
        pixels = softened(np.dstack(planes).astype(np.float32)).reshape(-1, 3)
        return np.abs(pixels[inner] - pixels[outer]) @ (1, CHROMA_EDGE_WEIGHT, CHROMA_EDGE_WEIGHT)

    lead = steps(log_luma(luma), *chroma) - steps(background.log_luma[where], *background.chroma[:, *where])
    own, other = count(lead > TIED_STEPS), count(lead < -TIED_STEPS)
    return (own + 0.5) / (own + other + 1)


def fades_out(blob: Blob, foreground: Foreground, background: Background) -> bool:
    """Whether much the same change goes on outside the outline, as with a cloud's shadow.

    It averages along the outline, so it holds on water and leaves too, where every change has sharp edges.
    """
    where = region(blob.box, FADE_PX + 1)
    body = _filled(_outline_in(blob, where), foreground.mask[where])
    inside = cv2.subtract(body, cv2.erode(body, _RIM, iterations=FADE_PX))
    outside = cv2.subtract(cv2.dilate(body, _RIM, iterations=FADE_PX), cv2.dilate(body, _RIM))
    change = cv2.subtract(foreground.view.luma[where], background.luma[where], dtype=cv2.CV_32F)
    own = cv2.mean(np.abs(change), inside)[0] + cv2.mean(foreground.distances[-1][where], inside)[0]
    around = cv2.mean(change, outside)[0] * np.sign(cv2.mean(change, inside)[0])
    return bool(around > FADE_SHARE * own)


def is_displaced_background(box: Box, foreground: Foreground, background: Background) -> bool:
    """Whether the box only shows the background, a little out of place: a branch or a curtain."""
    # At first the background holds whoever was in view, and they should be found as soon as they move.
    reach = SWAY_PX if background.age_s > SETTLED_AGE_S else JITTER_PX
    seen = foreground.view.luma[region(box, _MARGIN_PX)]
    if seen.min() == seen.max():
        return False
    # Padded, for room to slide at the picture's edge.
    around = background.luma[region(box, _MARGIN_PX + reach)]
    around = cv2.copyMakeBorder(around, JITTER_PX, JITTER_PX, JITTER_PX, JITTER_PX, cv2.BORDER_REPLICATE)
    return float(cv2.matchTemplate(around, seen, cv2.TM_CCOEFF_NORMED).max()) > DISPLACED_CORRELATION


def _outline_in(blob: Blob, where: tuple[slice, slice]) -> Array:
    return blob.outline - (where[1].start, where[0].start)


def _filled(outline: Array, like: Array) -> Array:
    """1 inside the outline, in a plane of the same size as `like`."""
    return cv2.drawContours(np.zeros_like(like), [outline], -1, (1,), cv2.FILLED)


def _shows_through(outline: Array, seen: Array, expected: Array) -> bool:
    """Whether the background's pattern is still there inside the outline."""
    interior = _filled(outline, seen)
    inside = cv2.erode(interior, _RIM, iterations=1 if count(interior) < SMALL_AREA_PX else 2).view(bool)
    if np.count_nonzero(inside) < MIN_INTERIOR_PX:
        return False
    now, before = detail(seen, 5)[inside], detail(expected, 5)[inside]
    power = float(before @ before)
    textured = power > MIN_TEXTURE**2 * len(before)
    return textured and float(now @ before) > SAME_TEXTURE_CORRELATION * (power * float(now @ now)) ** 0.5
