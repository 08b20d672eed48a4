"""The picture that goes with a new object."""

from collections.abc import Iterable

import cv2

from edgetrack.events import Event
from edgetrack.picture import Picture

LONGEST_SIDE = 640  # pixels
JPEG_QUALITY = 80
OUTLINE_BGR = (0, 220, 255)


def snapshot(picture: Picture, found: Iterable[Event]) -> bytes:
    """A JPEG of the whole picture, with the new objects outlined."""
    scale = min(LONGEST_SIDE / max(picture.width, picture.height), 1)
    image = picture.bgr((max(round(picture.width * scale), 1), max(round(picture.height * scale), 1)))
    for event in found:
        cv2.rectangle(image, [round(event[side] * scale) for side in "xywh"], OUTLINE_BGR, 2)
    return cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY])[1].tobytes()
