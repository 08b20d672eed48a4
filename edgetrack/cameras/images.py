"""A folder of images as a video."""

import re
from pathlib import Path

import cv2
import numpy as np

from edgetrack.cameras.base import DEFAULT_FPS, CameraError
from edgetrack.cameras.pacing import first_index
from edgetrack.errors import InputError
from edgetrack.picture import Frame, Picture

IMAGE_SUFFIXES = (".jpg", ".jpeg", ".png", ".bmp", ".tif", ".tiff", ".webp", ".pgm", ".ppm")


def natural_order(path: Path) -> tuple[list[str | int], str]:
    """`img2` before `img10`."""
    parts = re.split(r"(\d+)", path.stem.casefold())
    return [int(part) if place % 2 else part for place, part in enumerate(parts)], path.name


class ImageFolder:
    def __init__(self, folder: Path, rotate: int, fps: float | None) -> None:
        images = (path for path in folder.iterdir() if path.suffix.lower() in IMAGE_SUFFIXES and path.name[0] != ".")
        self._paths = sorted(images, key=natural_order)
        if not self._paths:
            raise InputError(f"{folder} holds no images; give a video file or a folder of JPEG or PNG files")
        self._rotate, self._unread = rotate, 0
        self.fps = fps or DEFAULT_FPS
        self.frame_count: int | None = len(self._paths)

    def read(self, not_before: float) -> Frame | None:
        index = first_index(not_before, self.fps, self._unread)
        if index >= len(self._paths):
            return None
        path, self._unread = self._paths[index], index + 1
        try:
            image = cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_ANYCOLOR)
        except (OSError, cv2.error):
            image = None
        if image is None:
            failure = CameraError if index else InputError
            raise failure(f"{path} cannot be read as an image; remove or replace it")
        return Frame(Picture(image, rotate=self._rotate), index, index / self.fps)

    def close(self) -> None:
        pass
