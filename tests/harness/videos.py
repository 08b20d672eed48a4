"""Video files in every form, made by the ffmpeg program, whose frames show their own number."""

import shutil
import subprocess

import av
import numpy as np
import pytest

from edgetrack.geometry import Box

FPS, BITS = 15, 10
H264 = "-c:v libx264 -pix_fmt yuv420p -g 15"


def ffmpeg_command(*arguments):
    if not shutil.which("ffmpeg"):
        pytest.skip("needs ffmpeg: apt install ffmpeg")
    return ["ffmpeg", "-v", "error", "-nostdin", "-y", *map(str, arguments)]


def ffmpeg(*arguments, feed=None):
    subprocess.run(ffmpeg_command(*arguments), input=feed, check=True)


def numbered(number, size=(160, 120)):
    """BGR: the number in binary along the top half, and red below."""
    width, height = size
    image = np.full((height, width, 3), (40, 40, 200), np.uint8)
    image[: height // 2] = (number >> np.arange(width) * BITS // width & 1)[:, None] * 255
    return image


def number_in(picture):
    cells = picture.grey(Box(0, 0.2 * picture.height, picture.width, 0.1 * picture.height), (BITS, 1))[0]
    return sum(1 << bit for bit, level in enumerate(cells) if level > 128)


def write_numbered(path, options=H264, *, frames=45, size=(160, 120)):
    feed = b"".join(numbered(number, size).tobytes() for number in range(frames))
    raw = f"-f rawvideo -pix_fmt bgr24 -s {size[0]}x{size[1]} -r {FPS} -i -"
    ffmpeg(*raw.split(), *options.split(), f"file:{path}", feed=feed)
    return path


def write_with_loss(path, options, lossy_frames, *, frames=60):
    """Noisy numbered video in which the packets of `lossy_frames` lack their second half. Returns the intact file."""
    intact = write_numbered(path.with_stem("intact"), f"-vf noise=alls=20:allf=t {options}", frames=frames)
    with av.open(intact) as source, av.open(path, "w") as copy:
        stream = copy.add_stream_from_template(source.streams.video[0])
        for number, packet in enumerate(packet for packet in source.demux() if packet.size):
            kept = av.Packet(bytes(packet)[: packet.size // 2 if number in lossy_frames else None])
            kept.pts, kept.dts, kept.time_base = packet.pts, packet.dts, packet.time_base
            kept.is_keyframe, kept.stream = packet.is_keyframe, stream
            copy.mux(kept)
    return intact


def frames_of(camera, step=0.0):
    """Read to the end, asking for a frame every `step` seconds."""
    not_before = 0.0
    try:
        while frame := camera.read(not_before):
            yield frame
            not_before = frame.t + step
    finally:
        camera.close()
