"""An object's colours, to tell it from others and to know it again."""

import cv2
import numpy as np

from edgetrack.geometry import Box
from edgetrack.picture import Array
from edgetrack.scene.subtraction.foreground import Foreground
from edgetrack.scene.view import region

BINS = [6, 6, 6]
# Clothes and cars keep close to neutral, so the chroma bins are spent there; stronger colours share the end bins.
_CHROMA_TABLE = np.clip(128 + 4.0 * (np.arange(256) - 128) + 21, 0, 255).astype(np.uint8)
_RANGES = [0, 256] * 3
_NEUTRAL_BIN = 3
GREY_SHARE = 0.98
MAX_ENLARGEMENT = 4  # how much more of a body one colour can fill when the rest is hidden


def signature(foreground: Foreground, box: Box) -> Array | None:
    """Histograms of the foreground in the upper and lower halves of a box, as a unit vector of square roots."""
    where = region(box)
    mask = foreground.mask[where]
    if min(mask.shape) < 2:
        return None
    luma, red, blue = (plane[where] for plane in foreground.view)
    pixels = cv2.merge([luma, cv2.LUT(red, _CHROMA_TABLE), cv2.LUT(blue, _CHROMA_TABLE)])
    halves = slice(len(mask) // 2), slice(len(mask) // 2, None)
    counts = np.concatenate(
        [cv2.calcHist([pixels[half]], [0, 1, 2], mask[half], BINS, _RANGES).ravel() for half in halves]
    )
    total = float(counts.sum())
    return np.sqrt(counts / total) if total else None


def likeness(one: Array | None, other: Array | None) -> float:
    """The Bhattacharyya coefficient, 0..1; a half if either is unknown."""
    return 0.5 if one is None or other is None else float(one @ other)


def is_grey(one: Array | None) -> bool:
    """Whether a signature has no colour to go by, as under infrared."""
    return (
        one is not None and float((one.reshape(-1, *BINS[1:])[:, _NEUTRAL_BIN, _NEUTRAL_BIN] ** 2).sum()) > GREY_SHARE
    )


def blend(old: Array | None, new: Array | None, share: float) -> Array | None:
    if old is None or new is None:
        return new if old is None else old
    return np.sqrt((1 - share) * old * old + share * new * new)


def explained_share(part: Array | None, whole: Array | None) -> float:
    """How much of one signature's colours the other has too, in either half; 1 if either is unknown."""
    if part is None or whole is None:
        return 1.0
    part_shares, whole_shares = ((root * root).reshape(2, -1).sum(axis=0) for root in (part, whole))
    return float(np.minimum(part_shares, MAX_ENLARGEMENT * whole_shares).sum())
