"""Bands that a flickering lamp and a rolling shutter lay across the picture."""

import cv2
import numpy as np

from edgetrack.picture import Array
from edgetrack.scene.view import LOG_OFFSET, LOG_STEPS, View, log_luma, middle

STRIPS = 16  # along a band
MIN_RIPPLE = 0.025 * LOG_STEPS  # from band to band
MAX_SCATTER_SHARE = 0.45  # of the ripple, along a band
SMOOTHING_PX = 5


def without_bands(view: View, background: Array) -> View | None:
    """The view with the bands divided out; None if it has none. They lie upright if the camera is on its side."""
    change = cv2.subtract(log_luma(view.luma), log_luma(background), dtype=cv2.CV_32F)
    rows, columns = change.shape
    for axis, size in enumerate(((STRIPS, rows), (columns, STRIPS))):
        strips = cv2.resize(change, size, interpolation=cv2.INTER_NEAREST)
        strips = np.sort(strips.T if axis else strips, axis=1)
        level = cv2.blur(strips[:, STRIPS // 2 - 1 : STRIPS // 2 + 1].mean(axis=1), (1, SMOOTHING_PX)).ravel()
        # Bands are everywhere, so they show in the median, where a long shadow does not.
        ripple = middle(np.abs(level - middle(level)))
        scatter = np.mean(strips[:, -STRIPS // 4] - strips[:, STRIPS // 4]) / 2
        if ripple > MIN_RIPPLE and scatter < MAX_SCATTER_SHARE * ripple:
            gain = np.expand_dims(np.exp(-level / LOG_STEPS), 1 - axis)
            planes = view.centred()
            planes[0] += LOG_OFFSET
            planes *= gain
            planes[0] -= LOG_OFFSET
            return View.of_centred(planes)
    return None
