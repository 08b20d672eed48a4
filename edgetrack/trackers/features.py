"""What the filters see of a grey patch."""

import cv2
import numpy as np

from edgetrack.picture import Array

ORIENTATIONS = 8


def local_contrast(grey: Array) -> Array:
    """Each pixel against its neighbourhood, so that neither the light nor one strong edge decides a match."""
    values = grey.astype(np.float32)
    values -= cv2.blur(values, (7, 7))
    values /= cv2.blur(np.abs(values), (7, 7)) + 4
    return values


def gradient_histograms(grey: Array, cell: int) -> Array:
    """(channel, row, column): edge strength in each orientation for each `cell` x `cell` pixels, then brightness."""
    side = len(grey) // cell
    dx, dy = cv2.Sobel(grey, cv2.CV_32F, 1, 0, ksize=1), cv2.Sobel(grey, cv2.CV_32F, 0, 1, ksize=1)
    strength, angle = cv2.cartToPolar(dx, dy)
    strength /= cv2.blur(strength, (9, 9)) + 4
    bins = (angle * (ORIENTATIONS / np.pi) + 0.5).astype(np.uint8) % ORIENTATIONS
    votes = np.empty((ORIENTATIONS + 1, *grey.shape), np.float32)
    np.multiply(bins == np.arange(ORIENTATIONS, dtype=np.uint8)[:, None, None], strength, out=votes[:-1])
    votes[-1] = (grey - np.float32(grey.mean())) / 128
    return cv2.resize(votes.reshape(-1, len(grey)), (side, side * len(votes)), interpolation=cv2.INTER_AREA).reshape(
        -1, side, side
    )
