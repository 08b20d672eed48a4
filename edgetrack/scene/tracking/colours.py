"""An object's colours, to tell it from others and to know it again."""

import cv2
import numpy as np

from edgetrack.geometry import Box
from edgetrack.picture import Array
from edgetrack.scene.observation import Observation
from edgetrack.scene.view import region

LUMA_BINS, CHROMA_BINS = 8, 6
BINS = LUMA_BINS * CHROMA_BINS**2
STRIPES = 3  # from the top of a box down, each with a histogram of its own
# Clothes and cars keep close to neutral, so the chroma bins are spent there; stronger colours share the end bins.
CHROMA_STEP = 8
_LEVELS = np.arange(256)
_CHROMA_BIN = ((_LEVELS - 128 + CHROMA_STEP // 2) // CHROMA_STEP + CHROMA_BINS // 2).clip(0, CHROMA_BINS - 1)
_LUMA_BIN = (LUMA_BINS * np.sqrt(_LEVELS / 256)).astype(int)  # finer in the dark, where most clothes are
_BIN_PARTS = [
    part.astype(np.uint16) for part in (_LUMA_BIN, LUMA_BINS * _CHROMA_BIN, LUMA_BINS * CHROMA_BINS * _CHROMA_BIN)
]
SPREAD_SIDES = 0.35  # of a body's pixels about its centre
UNSEEN_COLOUR = 0.002
SHIFT_ROUNDS = 2
GREY_SHARE = 0.98
MAX_ENLARGEMENT = 4  # how much more of a body one colour can fill when the rest is hidden
CORE_WIDTH_SHARE = 0.6  # of a box that has no foreground to show where the object is in it
MEAN_LUMA = 120  # that every scene is brought to, so that a lamp changes no object's colours


def signature(observation: Observation, box: Box) -> Array | None:
    """Histograms of the foreground in each stripe of a box, as a unit vector of square roots."""
    core = box if observation.subtraction else Box.around(*box.centre, CORE_WIDTH_SHARE * box.w, box.h)
    rows, _, bins = _pixels(observation, core)
    if len(rows) < STRIPES:
        return None
    return np.sqrt(np.bincount(_stripes(rows, box) * BINS + bins, minlength=STRIPES * BINS) / np.float32(len(rows)))


def share_out(observation: Observation, blob: Box, boxes: list[Box], colours: list[Array | None]) -> list[Box]:
    """Mean shift for objects that share a blob: each climbs to the pixels that its colours explain better."""
    rows, columns, bins = _pixels(observation, blob)
    for _ in range(SHIFT_ROUNDS if len(rows) else 0):
        claims = []
        for box, own in zip(boxes, colours, strict=True):
            x, y = box.centre
            near = (
                np.exp(-(((columns - x) / box.w) ** 2 + ((rows - y) / box.h) ** 2) / (2 * SPREAD_SIDES**2)) / box.area
            )
            claims.append(near if own is None else near * (own[_stripes(rows, box) * BINS + bins] ** 2 + UNSEEN_COLOUR))
        total = np.sum(claims, axis=0) + 1e-12
        shares = [claim / total + 1e-9 for claim in claims]
        boxes = [
            Box.around(float(share @ columns / share.sum()), float(share @ rows / share.sum()), box.w, box.h)
            for box, share in zip(boxes, shares, strict=True)
        ]
    return boxes


def _pixels(observation: Observation, box: Box) -> tuple[Array, Array, Array]:
    """The row, column and colour bin of each pixel of foreground in a box; of every pixel, if there is no mask."""
    subtraction, where = observation.subtraction, region(box)
    luma, red, blue = (plane[where] for plane in observation.view)
    if not luma.size:
        return (np.zeros(0, int),) * 3
    if subtraction:
        luma = cv2.convertScaleAbs(luma, alpha=MEAN_LUMA / max(subtraction.foreground.background.mean_luma, 1))
    bins = cv2.LUT(luma, _BIN_PARTS[0]) + cv2.LUT(red, _BIN_PARTS[1]) + cv2.LUT(blue, _BIN_PARTS[2])
    rows, columns = (subtraction.foreground.mask[where] if subtraction else np.ones_like(luma)).nonzero()
    return rows + (where[0].start + 0.5), columns + (where[1].start + 0.5), bins[rows, columns]


def _stripes(rows: Array, box: Box) -> Array:
    return np.minimum(np.maximum((rows - box.y) * (STRIPES / box.h), 0), STRIPES - 1).astype(np.intp)


def likeness(one: Array | None, other: Array | None) -> float:
    """The Bhattacharyya coefficient, 0..1; a half if either is unknown."""
    return 0.5 if one is None or other is None else float(one @ other)


def is_grey(one: Array | None) -> bool:
    """Whether a signature has no colour to go by, as under infrared."""
    neutral = CHROMA_BINS // 2
    return (
        one is not None
        and (one.reshape(STRIPES, CHROMA_BINS, CHROMA_BINS, -1)[:, neutral, neutral] ** 2).sum() > GREY_SHARE
    )


def blend(old: Array | None, new: Array | None, share: float) -> Array | None:
    if old is None or new is None:
        return new if old is None else old
    return np.sqrt((1 - share) * old * old + share * new * new)


def explained_share(part: Array | None, whole: Array | None) -> float:
    """How much of one signature's colours the other has too, in any stripe; 1 if either is unknown."""
    if part is None or whole is None:
        return 1.0
    part_shares, whole_shares = ((root * root).reshape(STRIPES, -1).sum(axis=0) for root in (part, whole))
    return float(np.minimum(part_shares, MAX_ENLARGEMENT * whole_shares).sum())
