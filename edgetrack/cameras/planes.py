"""A frame that FFmpeg has decoded, as a picture that borrows its planes."""

from typing import Any

import av
import numpy as np
from av.video.reformatter import ColorRange, VideoReformatter

from edgetrack.picture import Array, Picture

# The formats that are used as they are, and which rows of their chroma make it 4:2:0.
_CHROMA_ROW_STEP = {"yuv420p": 1, "yuvj420p": 1, "yuv422p": 2, "yuvj422p": 2}


def picture_of(image: av.VideoFrame, converter: VideoReformatter, rotate: int, pixel_aspect: float = 1.0) -> Picture:
    if image.format.name == "gray":
        chroma, is_limited = None, image.color_range == ColorRange.MPEG
    else:
        if image.format.name not in _CHROMA_ROW_STEP:
            ranges = {"src_color_range": image.color_range, "dst_color_range": ColorRange.MPEG}
            image = converter.reformat(image, format="yuv420p", threads=1, **ranges)
        step = _CHROMA_ROW_STEP[image.format.name]
        chroma, is_limited = (_plane(image, 1)[::step], _plane(image, 2)[::step]), image.color_range != ColorRange.JPEG
    return Picture(_plane(image, 0), chroma, limited_range=is_limited, rotate=rotate, pixel_aspect=pixel_aspect)


def _plane(image: av.VideoFrame, number: int) -> Array:
    plane: Any = image.planes[number]
    return np.frombuffer(plane, np.uint8).reshape(-1, plane.line_size)[: plane.height, : plane.width]
