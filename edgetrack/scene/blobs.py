"""Connected pieces of foreground."""

from dataclasses import dataclass

import cv2
import numpy as np

from edgetrack.geometry import Box
from edgetrack.picture import Array
from edgetrack.scene.foreground import Foreground
from edgetrack.scene.view import count, region

MIN_BLOB_PX = 6
MAX_BLOBS = 400  # past this the picture is in turmoil, and only the largest matter


@dataclass(slots=True)
class Blob:
    box: Box
    area: int  # pixels of foreground
    outline: Array  # (n, 1, 2) points
    stirring: int  # pixels in its box that changed since the last look

    def newness(self, seen_edges: Array, background_edges: Array) -> float:
        """Above 1 if its outline is in the frame: something came. Below 1 if in the background: something left."""
        columns, rows = self.outline.reshape(-1, 2).T
        return (int(seen_edges[rows, columns].sum()) + len(rows)) / (
            int(background_edges[rows, columns].sum()) + len(rows)
        )


def find_blobs(foreground: Foreground) -> list[Blob]:
    outlines = cv2.findContours(foreground.mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0]
    blobs = []
    for outline in sorted(outlines, key=len, reverse=True)[:MAX_BLOBS]:
        if len(outline) < MIN_BLOB_PX:
            break
        x, y, w, h = cv2.boundingRect(outline)
        area = round(cv2.contourArea(outline) + len(outline) / 2 + 1)  # Pick's theorem
        blobs.append(Blob(Box(x, y, w, h), area, outline, count(foreground.stirring[y : y + h, x : x + w])))
    return blobs


def fill(shape: tuple[int, ...], blobs: list[Blob], margin_px: int) -> Array:
    """A mask of these blobs and a margin round them."""
    mask = np.zeros(shape, np.uint8)
    cv2.drawContours(mask, [blob.outline for blob in blobs], -1, (255,), cv2.FILLED)
    return cv2.dilate(mask, np.ones((2 * margin_px + 1,) * 2, np.uint8))
