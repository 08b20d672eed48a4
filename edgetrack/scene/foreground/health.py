"""Whether a picture shows anything, and whether it still shows the same scene."""

import cv2
import numpy as np

from edgetrack.picture import Array
from edgetrack.scene.view import cells, detail, halved, log_luma, tiles

DARK_LUMA = 25  # grey levels
DARK_CONTRAST = 1.0  # a cell's difference from its neighbours, in grey levels, that the dimmest room reaches
COVERED_CONTRAST_SHARE = 0.15  # of the background's contrast, once brightness is allowed for
CONTRAST_PERCENTILE = 0.95
RECOVERY_MARGIN = 1.25  # so that dusk does not flicker between the two
MIN_TILE_TEXTURE = 1.0  # steps of the log table
MIN_TILES = 4
SAME_TILE_AGREEMENT = 0.35
MOVED_TILE_SHARE = 0.7
SMEAR_SHARE = 0.08  # of the picture's height
SMEAR_STEP_SHARE, MIN_ROW_STEP = 0.2, 0.5  # of the background's mean step from row to row; grey levels


def _contrast(luma: Array) -> tuple[float, float]:
    """The strength of a picture's coarse edges, in which noise averages out, and its mean."""
    coarse = cells(luma)
    differences = np.abs(detail(coarse, 3)[1:-1, 1:-1]).ravel()
    rank = int(CONTRAST_PERCENTILE * len(differences))
    return float(np.partition(differences, rank)[rank]), cv2.mean(coarse)[0]


def is_blind(luma: Array, background: Array | None, *, was_blind: bool = False) -> bool:
    """Too dark to show anything, or featureless where there were features. A plain wall is neither."""
    contrast, brightness = _contrast(luma)
    if was_blind:
        contrast, brightness = contrast / RECOVERY_MARGIN, brightness / RECOVERY_MARGIN
    if brightness < DARK_LUMA and contrast < DARK_CONTRAST:
        return True
    if background is None or contrast > 2 * DARK_CONTRAST:
        return False
    usual_contrast, usual_brightness = _contrast(background)
    usual_contrast *= min(brightness / max(usual_brightness, 1), 1)
    return usual_contrast > 2 * DARK_CONTRAST and contrast < COVERED_CONTRAST_SHARE * usual_contrast


def is_another_scene(luma: Array, background: Array, unreliable: Array) -> bool:
    """Whether the pattern is gone from nearly every part of the background that had one, outside a mask."""
    free = (halved(unreliable) == 0).astype(np.float32)
    seen, expected = (detail(log_luma(halved(plane)), 7) * free for plane in (luma, background))
    # Only the sign of what is seen counts, so that a crowd of stark objects cannot drown the pattern between them.
    agreement, texture, open_share = map(tiles, (np.sign(seen) * expected, np.abs(expected), free))
    telling = (open_share > 0.5) & (texture > MIN_TILE_TEXTURE)
    lost = np.abs(agreement) < SAME_TILE_AGREEMENT * texture
    return bool(telling.sum() >= MIN_TILES and (lost & telling).sum() >= MOVED_TILE_SHARE * telling.sum())


def is_smeared(luma: Array, background: Array) -> bool:
    """Whether the lowest rows repeat one another where the background's do not, as after lost packets."""
    rows = round(SMEAR_SHARE * len(luma))
    seen, expected = (cv2.norm(plane[-rows:], plane[-rows - 1 : -1], cv2.NORM_L1) for plane in (luma, background))
    return expected > MIN_ROW_STEP * luma[-rows:].size and seen < SMEAR_STEP_SHARE * expected
