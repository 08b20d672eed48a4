"""Packets in, frames out, doing as little as it can for frames that nobody wants."""

import heapq
import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import av
import numpy as np
from av.video.reformatter import ColorRange, VideoReformatter

from edgetrack.cameras.pacing import ROUNDING_SECONDS
from edgetrack.cameras.packets import Backlog, Packet
from edgetrack.picture import Array, Frame, Picture

# The formats that are used as they are, and which rows of their chroma make it 4:2:0.
_CHROMA_ROW_STEP = {"yuv420p": 1, "yuvj420p": 1, "yuv422p": 2, "yuvj422p": 2}


class Decoded(NamedTuple):
    image: av.VideoFrame
    number: int
    t: float


class Decoder:
    """Takes packets stamped in units of `tick` seconds. Time and count start at the first frame that decodes."""

    def __init__(self, stream: av.VideoStream, tick: float, in_display_order: bool, rotate: int) -> None:
        self._codec, self._tick, self._rotate = stream.codec_context, tick, rotate
        self._codec.thread_count = 1
        self.is_intra_only = self._codec.codec.intra_only
        self._stamps_are_exact = in_display_order or self.is_intra_only
        # Starting afresh at a keyframe may lose B-frames, and only exact stamps tell how many.
        self.can_skip = self._stamps_are_exact or not self._codec.has_b_frames
        self._converter = VideoReformatter()
        self._own_rotation: int | None = None
        self._pending: list[int] = []  # a heap: the stamps of the frames that have not come out yet
        self._first_stamp: int | None = None
        self._passed = 0
        self.t = -math.inf  # of the latest frame

    @property
    def has_started(self) -> bool:
        return self._first_stamp is not None

    def new_backlog(self) -> Backlog:
        return Backlog(self.is_intra_only)

    def is_early(self, packet: Packet, not_before: float) -> bool:
        if self._first_stamp is None:
            return False
        return ((packet.pts or 0) - self._first_stamp) * self._tick < not_before - ROUNDING_SECONDS

    def decode(self, backlog: Backlog, not_before: float, *, skip_damage: bool = False) -> Iterator[Decoded]:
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
            try:
                images = self._codec.decode(packet)
            except av.FFmpegError:
                if not self.has_started:  # video may start between keyframes
                    self._pending.clear()
                elif not skip_damage:
                    raise
            else:
                yield from map(self._placed, images)

    def drain(self) -> Iterator[Decoded]:
        """The frames that the codec was holding back."""
        return map(self._placed, self._codec.decode(None))

    def frame(self, decoded: Decoded) -> Frame:
        image = decoded.image
        if self._own_rotation is None:
            self._own_rotation = -90 * round(image.rotation / 90)
        rotate = self._rotate + self._own_rotation
        if image.format.name == "gray":
            picture = Picture(_plane(image, 0), limited_range=image.color_range == ColorRange.MPEG, rotate=rotate)
            return Frame(picture, decoded.number, decoded.t)
        if image.format.name not in _CHROMA_ROW_STEP:
            ranges = {"src_color_range": image.color_range, "dst_color_range": ColorRange.MPEG}
            image = self._converter.reformat(image, format="yuv420p", threads=1, **ranges)
        step = _CHROMA_ROW_STEP[image.format.name]
        chroma = _plane(image, 1)[::step], _plane(image, 2)[::step]
        picture = Picture(_plane(image, 0), chroma, limited_range=image.color_range != ColorRange.JPEG, rotate=rotate)
        return Frame(picture, decoded.number, decoded.t)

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
        self._passed += skipped + 1
        self.t = max(self.t, (stamp - self._first_stamp) * self._tick)
        return Decoded(image, self._passed - 1, self.t)


def _plane(image: av.VideoFrame, number: int) -> Array:
    plane: Any = image.planes[number]
    return np.frombuffer(plane, np.uint8).reshape(-1, plane.line_size)[: plane.height, : plane.width]
