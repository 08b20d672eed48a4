"""Writing H.264 video: the drawn video of `replay --output`, and the set-up page's clips."""

import contextlib
from collections.abc import Iterator
from fractions import Fraction
from pathlib import Path

import av
import cv2

from edgetrack.errors import EdgetrackError, InputError
from edgetrack.events import State
from edgetrack.geometry import Size
from edgetrack.outputs.drawing import Overlay, even_size
from edgetrack.picture import Array, Frame
from edgetrack.settings.shapes import Shapes

FORMAT_OF_SUFFIX = {".mp4": "mp4", ".mov": "mov", ".mkv": "matroska"}
TICKS_PER_SECOND = 90_000
MAX_DRAWN_SIDE_PX = 1920  # this, the lightest preset and holding no frames back keep the encoder small


class Encoder:
    """BGR images of one size, each at its own time, into an open container."""

    def __init__(self, container: av.container.OutputContainer, size: Size, fps: float, **options: str) -> None:
        self.size, self._container = size, container
        self._stream = container.add_stream("libx264", Fraction(fps).limit_denominator(1001), options)
        codec = self._stream.codec_context
        codec.width, codec.height, codec.thread_count = *size, 1
        codec.time_base = self._stream.time_base = Fraction(1, TICKS_PER_SECOND)
        self._stamp = -1

    def write(self, image: Array, t: float) -> None:
        planes: Array = cv2.cvtColor(image, cv2.COLOR_BGR2YUV_I420)
        frame = av.VideoFrame.from_ndarray(planes, "yuv420p")
        self._stamp = frame.pts = max(round(t * TICKS_PER_SECOND), self._stamp + 1)
        self._container.mux(self._stream.encode(frame))

    def finish(self) -> None:
        self._container.mux(self._stream.encode(None))


class DrawnVideo:
    """Runs at the source's speed and rate: a frame that was skipped shows the one before it again."""

    def __init__(self, path: Path, shapes: Shapes, fps: float, *, foreground: bool = False) -> None:
        if (form := FORMAT_OF_SUFFIX.get(path.suffix.lower())) is None:
            raise InputError(f"cannot write {path}: its name must end in {', '.join(FORMAT_OF_SUFFIX)}")
        try:
            path.open("ab").close()
        except OSError as error:
            raise InputError(f"cannot write {path}: {error.strerror}; choose another path") from None
        self._path, self._shapes, self._fps = path, shapes, fps
        self._container = av.open(f"file:{path}", "w", format=form)
        self._overlay = Overlay(foreground=foreground)
        self._encoder: Encoder | None = None
        self._written = 0

    def add(self, frame: Frame, state: State) -> None:
        due = round(frame.t * self._fps)
        with self._writing():
            if self._encoder is None:
                size = even_size(frame.picture, MAX_DRAWN_SIDE_PX)
                self._encoder = Encoder(self._container, size, self._fps, preset="ultrafast", tune="zerolatency")
            else:
                self._write_up_to(due, self._encoder)
            self._image = self._overlay.draw(frame.picture, state, self._shapes, frame.t, self._encoder.size)
            self._write_up_to(due + 1, self._encoder)

    def close(self) -> None:
        with self._writing(), self._container:
            if self._encoder:
                self._encoder.finish()

    def _write_up_to(self, count: int, encoder: Encoder) -> None:
        while self._written < count:
            encoder.write(self._image, self._written / self._fps)
            self._written += 1

    @contextlib.contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except av.FFmpegError as error:
            raise EdgetrackError(f"cannot write {self._path}: {error.strerror}; is the disk full?") from None
