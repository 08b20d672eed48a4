"""Copying the parts of a recording in which something happens, without encoding them again."""

import contextlib
import io
import math
from collections.abc import Iterator, Sequence
from datetime import timedelta
from pathlib import Path

import av

from edgetrack.cameras.packets import Packet
from edgetrack.errors import EdgetrackError
from edgetrack.replay.activity import Span, widened
from edgetrack.replay.recordings import Recording

MARGIN_S = 2.0  # kept before and after the activity
FALLBACK_SUFFIXES = (".mkv", ".mov")  # where FFmpeg cannot write the same again; the second holds G.711 sound


def cut(recording: Recording, spans: Sequence[Span], fps: float, folder: Path) -> int:
    """Returns how many files it wrote. Each is named for the time in the recording at which it starts."""
    with recording.open_container() as source:
        keyframes = [
            number for number, packet in _packets(source) if packet.is_keyframe and _is_picture(packet, source)
        ]
    parts = widened(spans, keyframes or [0], math.ceil(MARGIN_S * fps))
    started_at = recording.started_at()
    with recording.open_container() as source:
        suffixes = (recording.path.suffix, *FALLBACK_SUFFIXES)
        suffix = next((suffix for suffix in suffixes if _can_hold(suffix, source)), FALLBACK_SUFFIXES[0])
        packets = _packets(source)
        for part in parts:
            minutes, seconds = divmod(int(part.first / fps), 60)
            path = recording.file_in(folder, f"-{minutes // 60}h{minutes % 60:02}m{seconds:02}s{suffix}")
            try:
                with av.open(f"file:{path}", "w") as target:
                    if started_at:
                        target.metadata["creation_time"] = (
                            started_at + timedelta(seconds=part.first / fps)
                        ).isoformat()
                    _copy(part, packets, source, target)
            except (av.FFmpegError, ValueError) as error:
                raise EdgetrackError(f"cannot write {path}: {getattr(error, 'strerror', error)}") from None
    return len(parts)


def _streams(source: av.container.InputContainer) -> list[av.VideoStream | av.AudioStream]:
    return [source.streams.video[0], *(stream for stream in source.streams.audio if stream.codec_context)]


def _is_picture(packet: Packet, source: av.container.InputContainer) -> bool:
    return packet.stream_index == source.streams.video[0].index


def _can_hold(suffix: str, source: av.container.InputContainer) -> bool:
    trial = io.BytesIO()
    trial.name = f"trial{suffix}"
    try:
        with av.open(trial, "w") as target:
            for stream in _streams(source):
                target.add_stream_from_template(stream, opaque=True)
    except (av.FFmpegError, ValueError):
        return False
    return True


def _packets(source: av.container.InputContainer) -> Iterator[tuple[int, Packet]]:
    """Picture and sound from the first keyframe on, each with the number of the latest frame."""
    number = -1
    with contextlib.suppress(av.FFmpegError, IndexError):  # playing it has already reported any damage
        for packet in source.demux(*_streams(source)):
            if packet.size and _is_picture(packet, source) and (number >= 0 or packet.is_keyframe):
                number += 1
            if packet.size and number >= 0:
                yield number, packet


def _copy(
    part: Span,
    packets: Iterator[tuple[int, Packet]],
    source: av.container.InputContainer,
    target: av.container.OutputContainer,
) -> None:
    copies = {stream.index: target.add_stream_from_template(stream, opaque=True) for stream in _streams(source)}
    start_s = None
    for number, packet in packets:
        if number > part.last:
            return
        if number < part.first:
            continue
        tick = packet.time_base or 1
        if start_s is None:
            start_s = (packet.pts or packet.dts or 0) * tick
        shift = round(start_s / tick)
        packet.pts, packet.dts = (None if stamp is None else stamp - shift for stamp in (packet.pts, packet.dts))
        packet.stream = copies[packet.stream_index]
        target.mux(packet)
