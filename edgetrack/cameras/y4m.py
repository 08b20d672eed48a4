"""Uncompressed YUV4MPEG2 files, read in place: a skipped frame is never touched, and no decoder is loaded."""

import mmap
import re
from pathlib import Path
from typing import Self

import numpy as np

from edgetrack.cameras.base import CameraError
from edgetrack.cameras.pacing import first_index
from edgetrack.picture import Frame, Picture

FRAME_MARK = b"FRAME\n"
HEADER_BYTES = 512
_PLAIN_HEADER = re.compile(
    rb"YUV4MPEG2 W([1-9]\d*) H([1-9]\d*) F([1-9]\d*):([1-9]\d*)(?: [IAX]\S*| C420(?:jpeg|mpeg2|paldv)?)*\n(?=FRAME\n)"
)
_PIXEL_ASPECT = re.compile(rb" A([1-9]\d{0,8}):([1-9]\d{0,8})")


class RawVideo:
    @classmethod
    def open_if_plain(cls, path: Path, rotate: int, fps: float | None) -> Self | None:
        """None for anything but 8-bit 4:2:0, which is left to the decoder."""
        if not path.is_file():
            return None
        with path.open("rb") as file:
            header = _PLAIN_HEADER.match(file.read(HEADER_BYTES))
        return cls(path, header, rotate, fps) if header else None

    def __init__(self, path: Path, header: re.Match[bytes], rotate: int, fps: float | None) -> None:
        width, height, frames, seconds = map(int, header.groups())
        self._path, self._rotate, self._limited_range = path, rotate, b"XCOLORRANGE=FULL" not in header[0]
        aspect = _PIXEL_ASPECT.search(header[0])
        self._pixel_aspect = int(aspect[1]) / int(aspect[2]) if aspect else 1.0
        self._luma_shape, self._chroma_shape = (height, width), ((height + 1) // 2, (width + 1) // 2)
        self._luma_bytes, self._chroma_bytes = width * height, self._chroma_shape[0] * self._chroma_shape[1]
        self._start, self._stride = header.end(), len(FRAME_MARK) + self._luma_bytes + 2 * self._chroma_bytes
        self._whole_frames, self._spare_bytes = divmod(path.stat().st_size - self._start, self._stride)
        self._file = path.open("rb")
        self._unread = 0
        self.fps = fps or frames / seconds
        self.frame_count: int | None = self._whole_frames

    def read(self, not_before: float) -> Frame | None:
        index = first_index(not_before, self.fps, self._unread)
        if index >= self._whole_frames:
            if self._spare_bytes:
                raise self._damaged(self._whole_frames)
            return None
        # Each frame has a mapping of its own, which goes when the picture does.
        page, at = divmod(self._start + index * self._stride, mmap.ALLOCATIONGRANULARITY)
        try:
            data = mmap.mmap(
                self._file.fileno(),
                at + self._stride,
                access=mmap.ACCESS_READ,
                offset=page * mmap.ALLOCATIONGRANULARITY,
            )
        except (OSError, ValueError):
            raise self._damaged(index) from None
        luma_at = at + len(FRAME_MARK)
        if data[at:luma_at] != FRAME_MARK:
            raise self._damaged(index)
        luma = np.ndarray(self._luma_shape, np.uint8, data, luma_at)
        blue = np.ndarray(self._chroma_shape, np.uint8, data, luma_at + self._luma_bytes)
        red = np.ndarray(self._chroma_shape, np.uint8, data, luma_at + self._luma_bytes + self._chroma_bytes)
        self._unread = index + 1
        picture = Picture(
            luma, (blue, red), limited_range=self._limited_range, rotate=self._rotate, pixel_aspect=self._pixel_aspect
        )
        return Frame(picture, index, index / self.fps)

    def close(self) -> None:
        self._file.close()

    def _damaged(self, index: int) -> CameraError:
        return CameraError(f"{self._path} is cut short or damaged at {index / self.fps:.1f} s; copy or record it again")
