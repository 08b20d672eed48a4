"""The next minute of video and the settings in force, as a ZIP file that is sent while it is recorded."""

import zipfile
from collections.abc import Iterable, Iterator

import av

from edgetrack.cameras.base import DEVICE_FPS
from edgetrack.outputs.drawing import even_size
from edgetrack.outputs.video import Encoder
from edgetrack.picture import Frame

LONGEST_SIDE = 960
# Cheap enough for a Pi, and fine enough to keep the sensor's noise, which is part of what is being tuned for.
ENCODING = {"preset": "ultrafast", "crf": "18", "g": "30"}
STREAMABLE_MP4 = {"movflags": "frag_keyframe+empty_moov"}


class _Outbox:
    """A file that cannot seek, whose bytes are taken away as they come. Nothing touches the SD card."""

    def __init__(self) -> None:
        self._parts: list[bytes] = []

    def write(self, data: bytes) -> int:
        self._parts.append(bytes(data))
        return len(data)

    def flush(self) -> None: ...

    def close(self) -> None: ...

    def take(self) -> bytes:
        parts, self._parts = self._parts, []
        return b"".join(parts)


def record(frames: Iterable[tuple[Frame, float]], settings: str) -> Iterator[bytes]:
    """`frames` come with their seconds into the clip. However few there are, the file is whole."""
    outbox, video = _Outbox(), _Outbox()
    with zipfile.ZipFile(outbox, "w", zipfile.ZIP_DEFLATED, compresslevel=0) as archive:
        with archive.open("edgetrack.toml", "w") as entry:
            entry.write(settings.encode())
        yield outbox.take()
        with archive.open("clip.mp4", "w") as entry:
            for _ in _encode(frames, video):
                entry.write(video.take())
                yield outbox.take()
    yield outbox.take()


def _encode(frames: Iterable[tuple[Frame, float]], video: _Outbox) -> Iterator[None]:
    encoder = None
    with av.open(video, "w", format="mp4", options=STREAMABLE_MP4) as container:
        for frame, t in frames:
            encoder = encoder or Encoder(container, even_size(frame.picture, LONGEST_SIDE), DEVICE_FPS, **ENCODING)
            encoder.write(frame.picture.bgr(encoder.size), t)
            yield
        if encoder:
            encoder.finish()
    yield
