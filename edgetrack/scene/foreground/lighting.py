"""How the light changed: a smooth field of gain and tint, and patches on it, fitted so that objects bend neither."""

from functools import lru_cache
from typing import NamedTuple

import cv2
import numpy as np

from edgetrack.picture import Array
from edgetrack.scene.view import count, middle

LUMA_OFFSET = 4.0  # grey levels added before dividing, so that black cells do not dominate
SATURATED_LUMA = 240
MAX_ROUGHNESS = 0.1  # of log gain
MIN_USABLE_SHARE = 0.15
MIN_CROWDED_USABLE_SHARE = 0.5  # when objects' boxes leave too little, and the cells under them are used too
MIN_SPREAD = 0.02  # of log gain; below this, differences are noise
MATCH, LARGE_STEP = 0.03, 0.1
STIFFNESS = 1.0  # how many cells' worth of evidence hold the field flat
FIT_ROUNDS = 3
OUTLIER_MEDIANS = 4
PATCH_STEP, MIN_PATCH_SHARE = 0.1, 0.03  # patches are fitted once log gain is this far off in this share of the cells
MIN_UNCHANGED_CELLS = 8
PATCH_SIGMAS_CELLS = (4.0, 1.5)  # the first reaches behind objects, and the second follows the patch's edge
PATCH_STIFFNESS = 0.05  # with less evidence than this nearby, the light stays as it was


class Relighting(NamedTuple):
    """For each cell: new luma = gain * luma, and new chroma = gain * chroma + tint * new luma."""

    gain: Array
    tint: Array  # red and blue

    def apply(self, planes: Array) -> None:
        """Relight float planes of luma and centred chroma, of any size, in place."""
        size = planes.shape[:0:-1]
        planes[0] += LUMA_OFFSET
        planes *= cv2.resize(self.gain, size)
        for chroma, tint in zip(planes[1:], self.tint, strict=True):
            cv2.accumulateProduct(cv2.resize(tint, size), planes[0], chroma)
        planes[0] -= LUMA_OFFSET


@lru_cache(maxsize=2)
def _quadratic_terms(rows: int, columns: int) -> Array:
    x, y = (axis.ravel() for axis in np.meshgrid(np.linspace(-1, 1, columns), np.linspace(-1, 1, rows)))
    return np.stack([np.ones_like(x), x, y, x * x, x * y, y * y])


def fit_relighting(seen: Array, expected: Array, free: Array) -> Relighting | None:
    """Compare (3, rows, columns) cells of luma and centred chroma, preferring `free` ones. None if unclear."""
    gain = (seen[0] + LUMA_OFFSET) / (np.clip(expected[0], 0, 255) + LUMA_OFFSET)
    log_gain = np.log(gain)
    # Light changes neighbouring cells alike; an object in front of a pattern does not.
    usable = (np.abs(log_gain - cv2.blur(log_gain, (3, 3))) < MAX_ROUGHNESS) & (
        (seen[0] < SATURATED_LUMA) == (expected[0] < SATURATED_LUMA)
    )
    if np.count_nonzero(usable & free) >= MIN_USABLE_SHARE * usable.size:
        usable &= free
    elif np.count_nonzero(usable) < MIN_CROWDED_USABLE_SHARE * usable.size:
        return None
    tint = (seen[1:] - gain * expected[1:]) / (seen[0] + LUMA_OFFSET)
    changes = np.concatenate([log_gain[None], tint]).reshape(3, -1)
    field = _fit_field(changes, _quadratic_terms(*free.shape), usable.ravel())
    # Something large can pass for light, but then "nothing changed" explains the picture at least as well.
    explained, unchanged = (np.count_nonzero(_misfit(changes - guess) < MATCH) for guess in (field, 0))
    if np.abs(field).max() > LARGE_STEP and explained <= unchanged:
        return None
    field = field.astype(np.float32).reshape(3, *free.shape)
    return Relighting(np.exp(field[0]), field[1:])


def fit_patches(seen: Array, expected: Array, smooth: Array) -> Relighting | None:
    """What the field missed, such as a cloud's shadow, from cells of luma. None if that is next to nothing.

    It spreads from the `smooth` cells to the rest, so that the background behind an object keeps up with the light.
    """
    log_gain = np.log((seen + LUMA_OFFSET) / (np.clip(expected, 0, 255) + LUMA_OFFSET))
    smooth = smooth & (seen < SATURATED_LUMA)
    if count(smooth & (np.abs(log_gain) > PATCH_STEP)) < MIN_PATCH_SHARE * smooth.size:
        return None
    # The inside of a plain object is smooth too, but its outline parts it from every cell that is lit as before.
    regions, labels = cv2.connectedComponents(smooth.view(np.uint8), connectivity=4)
    unchanged = np.bincount(labels[smooth & (np.abs(log_gain) < MATCH)], minlength=regions)
    weights = (unchanged >= MIN_UNCHANGED_CELLS).take(labels.astype(np.intp)).astype(np.float32)
    field = np.zeros_like(weights)
    for sigma in PATCH_SIGMAS_CELLS:
        evidence, weight = (cv2.GaussianBlur(plane, (0, 0), sigma) for plane in (weights * (log_gain - field), weights))
        field += evidence / (weight + PATCH_STIFFNESS)
    return Relighting(np.exp(field), np.zeros((2, *field.shape), np.float32))


def _misfit(residuals: Array) -> Array:
    return np.abs(residuals).max(axis=0)


def _fit_field(all_changes: Array, all_terms: Array, usable: Array) -> Array:
    """Reweighted least squares, from the median."""
    changes, terms = all_changes[:, usable], all_terms[:, usable]
    levels = np.array([[middle(channel)] for channel in changes])
    changes = changes - levels
    misfit, stiffness = _misfit(changes), STIFFNESS * np.eye(len(terms))
    for _ in range(FIT_ROUNDS):
        spread = max(OUTLIER_MEDIANS * middle(misfit), MIN_SPREAD)
        weighted = terms * np.maximum(1 - (misfit / spread) ** 2, 0) ** 2  # Tukey's biweight
        weights = np.linalg.solve(weighted @ terms.T + stiffness, weighted @ changes.T).T
        misfit = _misfit(changes - weights @ terms)
    # Where no cell could tell, the curve is not followed beyond what the others showed.
    supported = (weights @ terms)[:, misfit <= middle(misfit) + MIN_SPREAD]
    return levels + np.clip(weights @ all_terms, supported.min(axis=1)[:, None], supported.max(axis=1)[:, None])
