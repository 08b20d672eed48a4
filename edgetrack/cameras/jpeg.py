"""Single JPEGs, decoded to their planes without a word on standard error."""

import av
from av.video.reformatter import VideoReformatter

from edgetrack.cameras.planes import picture_of
from edgetrack.picture import Array, Picture


class JpegDecoder:
    def __init__(self, rotate: int) -> None:
        self._codec, self._converter, self._rotate = av.CodecContext.create("mjpeg", "r"), VideoReformatter(), rotate
        self._codec.thread_count = 1

    def picture(self, data: Array) -> Picture | None:
        """None if it cannot be decoded."""
        try:
            images = self._codec.decode(av.Packet(data.tobytes())) if data.size else []
        except av.FFmpegError:
            return None
        return picture_of(images[0], self._converter, self._rotate) if images else None
