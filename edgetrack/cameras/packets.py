"""Compressed video before it is decoded: its timestamps, and which packets need never be."""

from typing import Any, TypeAlias

import av
from av.format import Flags

from edgetrack.cameras.base import DEFAULT_FPS

Packet: TypeAlias = "av.Packet[Any]"  # in av 18 it is generic only to a type checker
# For `av.open`. av 18 would refuse a video whose title is not UTF-8; 19 does not, and has dropped the option.
ANY_METADATA: dict[str, Any] = {"metadata_errors": "replace"} if av.__version__.startswith("18.") else {}

MAX_FPS = 1000  # a higher rate is a format's clock tick
MAX_GAP_SECONDS = 10.0  # a longer step, in a format that can be joined or restarted, is a clock being reset
MAX_REORDER_FRAMES = 20  # and so is a step further back than B-frames reach
# A keyframe makes the packets before it needless, but some only start a gradual refresh.
# So those packets are decoded all the same, unless there are this many.
LONG_BACKLOG = 30
MAX_BACKLOG = 600
AVI_UNKNOWN_LENGTH = 2**30  # frames, in the header of one that was written to a pipe


def _has(stream: av.VideoStream, flag: Any) -> bool:
    return bool(stream.container.format.flags & flag.value)


def declared_seconds(stream: av.VideoStream, container: av.container.InputContainer) -> float:
    """0 if the file does not say. For MPEG-TS and raw video, FFmpeg only estimates it."""
    if is_untimed(stream) or _has(stream, Flags.ts_discont):
        return 0.0
    if container.format.name == "avi":  # FFmpeg scales its duration down to what is left of the file
        return float(stream.frames * (stream.time_base or 0)) if stream.frames < AVI_UNKNOWN_LENGTH else 0.0
    return (container.duration or 0) / av.time_base


def is_untimed(stream: av.VideoStream) -> bool:
    """Raw H.264 and MJPEG have no timestamps; FFmpeg makes some up."""
    return _has(stream, Flags.no_timestamps) or stream.container.format.name.endswith(("_pipe", "mpjpeg"))


def nominal_rate(stream: av.VideoStream) -> float:
    rates = (stream.codec_context.framerate,) if is_untimed(stream) else (stream.average_rate, stream.guessed_rate)
    return next((float(rate) for rate in rates if rate and 0 < rate < MAX_FPS), DEFAULT_FPS)


class Timeline:
    """Gives each packet a `pts`, which goes on rising when a clock is reset or recordings were joined."""

    def __init__(self, stream: av.VideoStream, fps: float | None = None) -> None:
        """With `fps`, or with no timestamps to go by, packets are simply numbered."""
        self.fps = fps or nominal_rate(stream)
        self._numbering = fps is not None or is_untimed(stream)
        # False if the stamps follow the order of decoding, which B-frames do not share with that of showing.
        self.in_display_order = not self._numbering and stream.container.format.name != "avi"
        self.tick = 1 / self.fps if self._numbering else float(stream.time_base or 1)  # seconds
        self._period = max(round(1 / self.fps / self.tick), 1)
        self._may_jump = _has(stream, Flags.ts_discont) or _has(stream, Flags.no_file)
        self._shift = 0
        self._latest: int | None = None

    def stamp(self, packet: Packet) -> None:
        given = packet.dts if packet.pts is None else packet.pts
        following = 0 if self._latest is None else self._latest + self._period
        if self._numbering or given is None:
            given = following - self._shift
        elif self._latest is not None:
            step = given + self._shift - self._latest
            is_plausible = -MAX_REORDER_FRAMES * self._period <= step <= MAX_GAP_SECONDS / self.tick
            if (step < 0 and packet.is_keyframe) or (self._may_jump and not is_plausible):
                self._shift = following - given
        packet.pts = stamp = given + self._shift
        self._latest = stamp if self._latest is None else max(self._latest, stamp)


class Backlog:
    """Packets that wait to be decoded, after `skipped` others that will not be."""

    def __init__(self, intra_only: bool) -> None:
        self.packets: list[Packet] = []
        self.skipped = 0
        self._intra_only = intra_only

    def add(self, packet: Packet, *, may_skip: bool) -> None:
        """`may_skip` says that no frame before this packet is wanted."""
        count = len(self.packets)
        fresh_start = self._intra_only or count >= (LONG_BACKLOG if packet.is_keyframe else MAX_BACKLOG)
        if fresh_start and may_skip:
            self.skipped += count
            self.packets = []
        self.packets.append(packet)
