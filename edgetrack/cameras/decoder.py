"""Packets in, frames out, doing as little as it can for frames that nobody wants."""

import heapq
import math
from collections.abc import Iterator
from typing import NamedTuple

import av
from av.video.reformatter import VideoReformatter

from edgetrack.cameras.pacing import ROUNDING_SECONDS
from edgetrack.cameras.packets import Backlog, Packet
from edgetrack.cameras.planes import picture_of
from edgetrack.picture import Frame

# Damage is handed on from frame to frame up to the next keyframe, but some cameras seldom send one, or never.
MAX_DAMAGE_SECONDS = 5.0


class Decoded(NamedTuple):
    image: av.VideoFrame
    number: int
    t: float
    damaged: bool


class Decoder:
    """Takes packets stamped in units of `tick` seconds. Time and count start at the first frame that decodes."""

    def __init__(
        self, stream: av.VideoStream, tick: float, in_display_order: bool, rotate: int, threads: int = 1
    ) -> None:
        self._codec, self._tick, self._rotate = stream.codec_context, tick, rotate
        self._pixel_aspect = float(stream.sample_aspect_ratio or 1)
        self.is_intra_only = self._codec.codec.intra_only
        # Threads work ahead, which gains nothing where any frame can be skipped.
        self._codec.thread_count, self._codec.thread_type = 1 if self.is_intra_only else threads, "FRAME"
        self._stamps_are_exact = in_display_order or self.is_intra_only
        # Starting afresh at a keyframe may lose B-frames, and only exact stamps tell how many.
        self.can_skip = self._stamps_are_exact or not self._codec.has_b_frames
        self._converter = VideoReformatter()
        self._pending: list[int] = []  # a heap: the stamps of the frames that have not come out yet
        self._first_stamp: int | None = None
        self._passed = 0
        self._damaged_t = -math.inf  # of the latest damage that no keyframe has mended
        self.t = -math.inf  # of the latest frame
        self.first_refusal_t: float | None = None  # when a packet first could not be decoded

    @property
    def has_started(self) -> bool:
        return self._first_stamp is not None

    def new_backlog(self) -> Backlog:
        return Backlog(self.is_intra_only)

    def is_early(self, packet: Packet, not_before: float) -> bool:
        return self.has_started and self._seconds(packet.pts) < not_before - ROUNDING_SECONDS

    def decode(self, backlog: Backlog, not_before: float) -> Iterator[Decoded]:
        """Frames before `not_before` may be left out."""
        if backlog.skipped:
            self._passed += backlog.skipped + len(self._pending)
            self._pending.clear()
            if not self.is_intra_only:
                self._codec.flush_buffers()
        for packet in backlog.packets:
            if not packet.is_discard:
                heapq.heappush(self._pending, packet.pts or 0)
            needless = self._stamps_are_exact and self.is_early(packet, not_before)
            self._codec.skip_frame = "NONREF" if needless and not self.is_intra_only else "DEFAULT"
            yield from map(self._placed, self._images(packet))

    def drain(self) -> Iterator[Decoded]:
        """The frames that the codec was holding back."""
        return map(self._placed, self._codec.decode(None))

    def frame(self, decoded: Decoded) -> Frame:
        picture = picture_of(decoded.image, self._converter, self._rotate, self._pixel_aspect)
        return Frame(picture, decoded.number, decoded.t, decoded.damaged)

    def _images(self, packet: Packet) -> list[av.VideoFrame]:
        try:
            images = list(self._codec.decode(packet))
        except av.FFmpegError:
            if self.has_started:
                self._damaged_t = max(self._damaged_t, self._seconds(packet.pts))
                if self.first_refusal_t is None:
                    self.first_refusal_t = self.t
            else:  # video may start between keyframes
                self._pending.clear()
            return []
        if images and not self.has_started and self._codec.name == "mjpeg":
            self._codec = _strict_jpeg_codec(self._codec, packet)
        return images

    def _placed(self, image: av.VideoFrame) -> Decoded:
        pending = self._pending
        stamp = image.pts if self._stamps_are_exact or not pending else pending[0]
        stamp = stamp or 0
        skipped = 0
        while pending and pending[0] < stamp:
            heapq.heappop(pending)
            skipped += 1
        if pending and pending[0] == stamp:
            heapq.heappop(pending)
        if self._first_stamp is None:
            self._first_stamp, self._passed, skipped = stamp, 0, 0
            self._rotate -= 90 * round(image.rotation / 90)
        self._passed += skipped + 1
        self.t = max(self.t, self._seconds(stamp))
        if image.is_corrupt:
            self._damaged_t = max(self._damaged_t, self.t)
        elif (image.key_frame or self.is_intra_only) and self.t > self._damaged_t:
            self._damaged_t = -math.inf
        return Decoded(image, self._passed - 1, self.t, self.t < self._damaged_t + MAX_DAMAGE_SECONDS)

    def _seconds(self, stamp: int | None) -> float:
        return ((stamp or 0) - (self._first_stamp or 0)) * self._tick


def _strict_jpeg_codec(codec: av.VideoCodecContext, first: Packet) -> av.VideoCodecContext:
    """One that refuses a damaged JPEG. Left to itself, this decoder patches it up and does not mark it."""
    strict = av.CodecContext.create("mjpeg", "r")
    strict.extradata, strict.width, strict.height = codec.extradata, codec.width, codec.height
    strict.thread_count, strict.options = 1, {"err_detect": "explode"}
    try:
        strict.decode(first)
    except av.FFmpegError:  # a fault in the very first picture is probably a habit of the camera's
        return codec
    return strict
