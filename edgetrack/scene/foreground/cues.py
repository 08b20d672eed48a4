"""What the foreground in a box looks like: the measurements from which its evidence is weighed."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from edgetrack.geometry import Box
from edgetrack.picture import Array
from edgetrack.scene.foreground.segmentation import Foreground
from edgetrack.scene.view import above, count, detail, edges, region

MARGIN_PX = 3
SWAY_PX = 10  # how far out of place a branch or a curtain is looked for
SWAY_PATCH_PX = 40  # a larger patch is shrunk for that search
DETAIL_PX = 5
_RIM = np.ones((3, 3), np.uint8)


class BlobCues(NamedTuple):
    """Most are logarithms, so that a doubling counts the same everywhere."""

    area: float  # pixels of foreground
    fill: float  # their share of the box
    thickness: float  # area over outline: low for streaks, threads and the fringe of something that sways
    tallness: float
    outline_edges: float  # the view's over the background's: a ghost has its outline in the background
    owned_outline: float  # the share of the outline at which the view has the stronger edge
    inner_edges: float  # the same inside it
    sharp_outline: float  # the share of the outline that is sharp: light's is not
    contrast: float  # over the noise
    depth: float  # of the change in brightness
    brighter: float  # its sign, -1..1: rain and insects shine under infrared
    colour: float  # distance from the background's
    halo: float  # how much of the change goes on outside the outline, as with light
    shows_through: float  # correlation with the background's pattern
    displaced: float  # how near to 1 the best correlation with the background nearby is
    stirring: float  # the share of it that changed since the last view
    noise: float  # the pixels' own flicker


def measure_cues(foreground: Foreground, box: Box) -> BlobCues | None:
    """None if the box holds no foreground."""
    background, where = foreground.background, region(box, MARGIN_PX)
    mask = foreground.mask[where]
    if not (area := count(mask)):
        return None
    grown = cv2.dilate(mask, _RIM)
    outline, around = (
        cv2.subtract(mask, cv2.erode(mask, _RIM)),
        cv2.subtract(cv2.dilate(grown, _RIM, iterations=2), grown),
    )
    seen, expected = foreground.log_luma[where], background.log_luma[where]
    darker, brighter = cv2.subtract(expected, seen), cv2.subtract(seen, expected)
    luma_distance, _, chroma_distance = (plane[where] for plane in foreground.distances)
    seen_edges, expected_edges = edges(seen), edges(expected)
    outlines = cv2.merge([seen_edges, expected_edges, foreground.sharp[where], foreground.stirring[where]])
    changes = cv2.merge([darker, brighter, luma_distance, chroma_distance])
    edge, old_edge, sharp, _ = cv2.mean(outlines, outline)
    inner_edge, old_inner_edge, _, stirring = cv2.mean(outlines, mask)
    down, up, distance, colour = cv2.mean(changes, mask)
    down_around, up_around, _, _ = cv2.mean(changes, around)
    noise = cv2.mean(background.luma_noise[where], mask)[0]
    pattern, old_pattern = (detail(plane, DETAIL_PX)[mask > 0] for plane in (seen, expected))
    return BlobCues(
        math.log(area),
        min(area / box.area, 1),
        math.log(area / (count(outline) + 1)),
        math.log(box.h / box.w),
        math.log((edge + 2) / (old_edge + 2)),
        cv2.mean(above(seen_edges, expected_edges), outline)[0] / 255,
        math.log((inner_edge + 2) / (old_inner_edge + 2)),
        sharp / 255,
        math.log((distance + 1) / (noise + 3)),
        math.log1p(down + up),
        (up - down) / (up + down + 1),
        math.log1p(colour),
        (up_around - down_around) * math.copysign(1, up - down) / (up + down + colour + 1),
        float(pattern @ old_pattern) / (math.sqrt(float(pattern @ pattern) * float(old_pattern @ old_pattern)) + 1),
        -math.log(1.02 - _displaced(foreground, box)),
        math.sqrt(stirring / 255),
        math.log1p(noise),
    )


def _displaced(foreground: Foreground, box: Box) -> float:
    seen = foreground.log_luma[region(box, MARGIN_PX)]
    around = foreground.background.log_luma[region(box, MARGIN_PX + SWAY_PX)]
    if (zoom := SWAY_PATCH_PX / math.sqrt(seen.size)) < 1 and min(seen.shape) * zoom > 2:
        seen, around = (cv2.resize(plane, None, fx=zoom, fy=zoom) for plane in (seen, around))
    return float(cv2.matchTemplate(around, seen, cv2.TM_CCOEFF_NORMED).max())


def correlation(one: Array, other: Array) -> float:
    """Of two patches of one size, -1..1."""
    one, other = (patch.ravel() - np.float32(cv2.mean(patch)[0]) for patch in (one, other))
    return float(one @ other) / (math.sqrt(float(one @ one) * float(other @ other)) + len(one))
