"""Video files, through FFmpeg."""

import contextlib
from collections.abc import Iterator
from pathlib import Path

import av
from av.stream import Disposition

from edgetrack.cameras.base import CameraError
from edgetrack.cameras.decoder import Decoded, Decoder
from edgetrack.cameras.images import IMAGE_SUFFIXES
from edgetrack.cameras.pacing import ROUNDING_SECONDS
from edgetrack.cameras.packets import ANY_METADATA, MAX_BACKLOG, Timeline, declared_seconds, nominal_rate
from edgetrack.errors import InputError
from edgetrack.picture import Frame

# A file is cut short if it ends this long before its declared end, in seconds or as a share, whichever is less.
SHORTFALL_SECONDS, SHORTFALL_SHARE = 2.0, 0.1
SHORTFALL_FRAMES = 3  # but never for as little as this
_NOT_VIDEO = ("tty", "bin", "xbin", "adf", "idf", "image2")  # FFmpeg would show text and single images as video
_ADVICE = "give a video file, such as MP4 or MKV, or a folder of images"


class VideoFile:
    def __init__(self, path: Path, rotate: int, fps: float | None, threads: int) -> None:
        self._path = path
        if path.suffix.lower() in IMAGE_SUFFIXES:
            raise InputError(f"{path} is a single image; {_ADVICE}")
        try:
            self._container = av.open(f"file:{path}", "r", **ANY_METADATA)
        except av.FFmpegError as error:
            if isinstance(error, PermissionError):
                raise
            raise InputError(f"{path} is not a video, or is cut short or damaged; {_ADVICE}") from None
        videos = [s for s in self._container.streams.video if not s.disposition & Disposition.attached_pic]
        if not videos or videos[0].codec_context is None or self._container.format.name in _NOT_VIDEO:
            self.close()
            raise InputError(f"{path} holds no video; {_ADVICE}")
        self._stream = videos[0]
        self._timeline = Timeline(self._stream, fps)
        self._decoder = Decoder(self._stream, self._timeline.tick, self._timeline.in_display_order, rotate, threads)
        self._declared_seconds = declared_seconds(self._stream, self._container)
        self._not_before = 0.0
        self._frames = self._decode()
        self.fps = self._timeline.fps
        estimate = (self._container.duration or 0) / av.time_base * nominal_rate(self._stream)
        self.frame_count = (self._declared_seconds and self._stream.frames) or round(estimate) or None

    def read(self, not_before: float) -> Frame | None:
        self._not_before = not_before
        for decoded in self._frames:
            if decoded.t >= not_before - ROUNDING_SECONDS:
                return self._decoder.frame(decoded)
        return None

    def close(self) -> None:
        self._container.close()

    def _decode(self) -> Iterator[Decoded]:
        decoder, backlog = self._decoder, self._decoder.new_backlog()
        end, fault = 0.0, None
        try:
            for packet in self._container.demux():
                if not packet.size:
                    continue
                # Sound counts too: the declared length is that of the longest track.
                end = max(end, ((packet.pts or 0) + (packet.duration or 0)) * float(packet.time_base or 0))
                if packet.stream_index != self._stream.index:
                    continue
                self._timeline.stamp(packet)
                is_early = decoder.is_early(packet, self._not_before)
                backlog.add(packet, may_skip=decoder.is_intra_only or (is_early and decoder.can_skip))
                if not is_early or len(backlog.packets) >= MAX_BACKLOG:
                    due, backlog = backlog, decoder.new_backlog()
                    yield from decoder.decode(due, self._not_before)
            yield from decoder.decode(backlog, self._not_before)
        except (av.FFmpegError, IndexError) as error:  # PyAV raises IndexError for a track that starts part-way
            fault = f"is damaged after {max(decoder.t, 0):.1f} s ({getattr(error, 'strerror', 'a new track')})"
        with contextlib.suppress(av.FFmpegError):
            yield from decoder.drain()
        if not decoder.has_started:
            raise InputError(f"{self._path} holds no frame that can be decoded; {_ADVICE}")
        if decoder.first_refusal_t is not None:
            fault = f"is damaged after {decoder.first_refusal_t:.1f} s"
        if fault := fault or self._shortfall(end):
            raise CameraError(f"{self._path} {fault}; copy or record it again")

    def _shortfall(self, end: float) -> str | None:
        declared = self._declared_seconds
        # Matroska and FLV count their length from time 0, the rest from their first frame.
        if not self._container.format.name.startswith(("matroska", "flv")):
            end -= (self._container.start_time or 0) / av.time_base
        allowed = max(min(SHORTFALL_SECONDS, SHORTFALL_SHARE * declared), SHORTFALL_FRAMES / self.fps)
        if declared and end < declared - allowed:
            return f"is cut short: it ends at {end:.1f} s of a declared {declared:.1f} s"
        return None
