"""A picture, kept as it came, from which small grey or colour patches are cut."""

import math
import zlib
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from edgetrack.geometry import Box, Size

Array = NDArray[Any]

MAX_SIDE_PX = 32766  # OpenCV's limit for a warp
MAX_PIXEL_ASPECT = 4.0  # beyond this, a header is wrong
NEUTRAL_CHROMA = 128
VIDEO_BLACK, VIDEO_WHITE = 16, 235  # the luma of limited-range video
# Past this many source pixels for each patch pixel, bilinear sampling would skip some and alias.
MAX_SAMPLE_STEP = 2.0
# A larger patch of a box is pooled into cells by its user, which hides the aliasing at no cost.
MAX_OVERSAMPLED_PIXELS = 72 * 72
_TURNS = {90: cv2.ROTATE_90_CLOCKWISE, 180: cv2.ROTATE_180, 270: cv2.ROTATE_90_COUNTERCLOCKWISE}


class Picture:
    """YUV420 planes from a camera or decoder, or BGR or grey from a caller.

    Nothing is converted or rotated as a whole, so a patch costs the same from any size of picture.
    Sizes and boxes are those of the upright picture. The arrays are borrowed, not copied.
    """

    def __init__(
        self,
        main: Array,
        chroma: tuple[Array, Array] | None = None,
        *,
        limited_range: bool = False,
        rotate: int = 0,
        pixel_aspect: float = 1.0,
    ) -> None:
        """`main` is BGR, grey or luma; `chroma` is U and V at half size; `rotate` is clockwise degrees.

        `pixel_aspect` is the width of one of `main`'s pixels over its height.
        """
        self._main, self._chroma, self._rotate = main, chroma, rotate % 360
        self.limited_range = limited_range
        rows, columns = main.shape[:2]
        self.width: int = rows if rotate % 180 else columns
        self.height: int = columns if rotate % 180 else rows
        self.pixel_aspect = 1 / pixel_aspect if rotate % 180 else pixel_aspect

    @classmethod
    def from_array(cls, image: object) -> "Picture":
        """Check and wrap a uint8 BGR or grey image."""
        if not isinstance(image, np.ndarray):
            raise ValueError(f"the image must be a numpy array, not {type(image).__name__}")
        if image.dtype != np.uint8:
            raise ValueError(f"the image must be uint8, not {image.dtype}")
        if image.ndim == 3 and image.shape[2] == 1:
            image = image[..., 0]
        if image.size == 0 or not (image.ndim == 2 or (image.ndim == 3 and image.shape[2] == 3)):
            raise ValueError(f"the image must be grey (h, w) or BGR (h, w, 3) and not empty; it is {image.shape}")
        if max(image.shape) > MAX_SIDE_PX:
            raise ValueError(f"the image is {image.shape}: each side may be at most {MAX_SIDE_PX} pixels")
        # OpenCV would copy an array with gaps in its rows again for every patch.
        return cls(np.ascontiguousarray(image))

    def display_size(self, longest: int = MAX_SIDE_PX) -> Size:
        """The size at which it has its true shape. One side is stretched, then both shrink to fit `longest`."""
        aspect = min(max(self.pixel_aspect, 1 / MAX_PIXEL_ASPECT), MAX_PIXEL_ASPECT)
        width, height = self.width * max(aspect, 1), self.height / min(aspect, 1)
        scale = min(longest / max(width, height), 1)
        return max(round(width * scale), 1), max(round(height * scale), 1)

    def checksum(self) -> int:
        """Differs if any bit of the picture does."""
        total = 0
        for plane in (self._main, *(self._chroma or ())):
            total = zlib.crc32(np.ascontiguousarray(plane).data, total)
        return total

    def grey(self, box: Box | None, size: Size) -> Array:
        """The uint8 luma in `box` (None: all of it), resampled to `size`. Edge pixels repeat outwards."""
        patch = self._cut(self._main, box, size)
        return cv2.cvtColor(patch, cv2.COLOR_BGR2GRAY) if patch.ndim == 3 else patch

    def colour(self, box: Box | None, size: Size, angle: float = 0.0) -> Array:
        """As `grey`, with three channels: Y, Cr, Cb. `box` is first turned clockwise by `angle` radians."""
        patch = self._cut(self._main, box, size, angle=angle)
        if patch.ndim == 3:
            return cv2.cvtColor(patch, cv2.COLOR_BGR2YCrCb)
        return cv2.merge([patch, *self.chroma(box, size, angle)])

    def chroma(self, box: Box | None, size: Size, angle: float = 0.0) -> tuple[Array, Array]:
        """The Cr and Cb planes alone."""
        if self._chroma is not None:
            blue, red = self._chroma
            return self._cut(red, box, size, 0.5, angle), self._cut(blue, box, size, 0.5, angle)
        if self._main.ndim == 3:
            _, red, blue = cv2.split(self.colour(box, size, angle))
            return red, blue
        neutral = np.full(size[::-1], NEUTRAL_CHROMA, np.uint8)
        return neutral, neutral

    def excerpt(self, box: Box, size: Size) -> "Picture":
        """A small upright copy of `box`, which may be kept after this picture's arrays are reused."""
        main = self._cut(self._main, box, size)
        if self._chroma is None:
            return Picture(main, limited_range=self.limited_range)
        red, blue = self.chroma(box, ((size[0] + 1) // 2, (size[1] + 1) // 2))
        return Picture(main, (blue, red), limited_range=self.limited_range)

    def bgr(self, size: Size | None = None) -> Array:
        """A new full-range BGR image of the whole picture, to show to a person."""
        size = size or (self.width, self.height)
        if self._main.ndim == 3:
            return self._cut(self._main, None, size)
        image = cv2.cvtColor(self.colour(None, size), cv2.COLOR_YCrCb2BGR)
        if self.limited_range:
            gain = 255 / (VIDEO_WHITE - VIDEO_BLACK)
            return cv2.addWeighted(image, gain, image, 0, -VIDEO_BLACK * gain)
        return image

    def _cut(self, plane: Array, box: Box | None, size: Size, plane_scale: float = 1.0, angle: float = 0.0) -> Array:
        if not self._rotate:
            return _shrink(plane, size) if box is None else _sample(plane, box, size, plane_scale, angle)
        size = (size[1], size[0]) if self._rotate % 180 else size
        patch = _shrink(plane, size) if box is None else _sample(plane, self._as_stored(box), size, plane_scale, angle)
        return cv2.rotate(patch, _TURNS[self._rotate])

    def _as_stored(self, box: Box) -> Box:
        x, y, w, h = box
        to_right, to_bottom = self.width - x - w, self.height - y - h
        if self._rotate == 90:
            return Box(y, to_right, h, w)
        return Box(to_right, to_bottom, w, h) if self._rotate == 180 else Box(to_bottom, x, h, w)


def _shrink(plane: Array, size: Size) -> Array:
    """The whole plane at `size`. Halving is by far OpenCV's fastest way to average, so it comes first or last."""
    (rows, columns), (new_columns, new_rows) = plane.shape[:2], size
    step = max(columns / new_columns, rows / new_rows)
    if step <= MAX_SAMPLE_STEP:
        return cv2.resize(plane, size)
    if step <= 2 * MAX_SAMPLE_STEP and rows % 2 == columns % 2 == 0:
        return cv2.resize(cv2.resize(plane, (columns // 2, rows // 2), interpolation=cv2.INTER_AREA), size)
    return cv2.resize(cv2.resize(plane, (2 * new_columns, 2 * new_rows)), size, interpolation=cv2.INTER_AREA)


def _sample(plane: Array, box: Box, size: Size, plane_scale: float, angle: float) -> Array:
    x, y, w, h = box
    columns, rows = size
    step_x, step_y = w * plane_scale / columns, h * plane_scale / rows
    # Far-apart samples gain nothing from blending with their neighbours, and fetching those is the main cost.
    coarse = step_x > MAX_SAMPLE_STEP or step_y > MAX_SAMPLE_STEP
    oversample = coarse and columns * rows <= MAX_OVERSAMPLED_PIXELS
    if oversample:
        step_x, step_y, columns, rows = step_x / 2, step_y / 2, 2 * columns, 2 * rows
    left, top = x * plane_scale + step_x / 2 - 0.5, y * plane_scale + step_y / 2 - 0.5
    to_source = np.array(((step_x, 0.0, left), (0.0, step_y, top)))
    if angle:
        cos, sin = math.cos(angle), math.sin(angle)
        centre = (x + w / 2) * plane_scale - 0.5, (y + h / 2) * plane_scale - 0.5
        to_source[:, 2] -= centre
        to_source = np.array(((cos, -sin), (sin, cos))) @ to_source
        to_source[:, 2] += centre
    flags = cv2.WARP_INVERSE_MAP | (cv2.INTER_NEAREST if coarse else cv2.INTER_LINEAR)
    patch = cv2.warpAffine(plane, to_source, (columns, rows), None, flags, cv2.BORDER_REPLICATE)
    return cv2.resize(patch, size, interpolation=cv2.INTER_AREA) if oversample else patch


@dataclass(frozen=True, slots=True)
class Frame:
    """A picture and its place in the video."""

    picture: Picture
    index: int  # the source's own count from 0, skipped frames included
    t: float  # seconds of video; never goes back
    damaged: bool = False  # the decoder had to guess at part of it, or of a frame that it is predicted from
