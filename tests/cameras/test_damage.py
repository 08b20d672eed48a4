"""Video that has lost part of a packet, as it does on a poor network."""

import contextlib

import pytest

from edgetrack.cameras import open_camera
from edgetrack.cameras.base import CameraError
from tests.harness.rtsp import RtspServer
from tests.harness.videos import FPS, H264, frames_of, number_in, write_with_loss

CAMERA_H264 = f"{H264} -bf 0 -sc_threshold 0"


def read(path, step=0.0):
    frames = []
    with contextlib.suppress(CameraError):  # at its end, a file tells of the packets that were refused
        frames.extend(frames_of(open_camera(str(path), live=False), step))
    return frames


@pytest.mark.parametrize("lossy", [15, 20], ids=["keyframe", "predicted frame"])
@pytest.mark.parametrize("options", [CAMERA_H264, "-c:v mpeg4 -q:v 2 -g 15"])
def test_the_frames_that_are_wrong_are_marked_up_to_the_next_keyframe(tmp_path, options, lossy):
    intact = read(write_with_loss(tmp_path / "a.ts", options, [lossy]))
    frames = read(tmp_path / "a.ts")
    wrong = [frame.index for frame in frames if frame.picture.checksum() != intact[frame.index].picture.checksum()]
    assert [frame.index for frame in frames if frame.damaged] == wrong == list(range(lossy, 30))
    assert len(frames) == 60


def test_damage_in_a_frame_that_was_skipped_still_counts(tmp_path):
    write_with_loss(tmp_path / "a.ts", CAMERA_H264, [17])
    assert [frame.index for frame in read(tmp_path / "a.ts", step=5 / FPS) if frame.damaged] == [20, 25]


def test_without_keyframes_the_mark_lasts_five_seconds(tmp_path):
    write_with_loss(tmp_path / "a.ts", f"{CAMERA_H264} -g 1000", [10], frames=120)
    marked = [frame.t for frame in read(tmp_path / "a.ts") if frame.damaged]
    assert (marked[0], marked[-1]) == pytest.approx((10 / FPS, 10 / FPS + 5), abs=1.1 / FPS)


def test_a_cut_jpeg_is_left_out_and_the_file_says_so_at_its_end(tmp_path):
    write_with_loss(tmp_path / "a.avi", "-c:v mjpeg", [30])
    frames = []
    with pytest.raises(CameraError, match=r"damaged after 1\.9 s"):
        frames.extend(frames_of(open_camera(str(tmp_path / "a.avi"), live=False)))
    assert [(frame.index, frame.damaged) for frame in frames] == [(n, False) for n in range(60) if n != 30]


def test_a_camera_whose_every_jpeg_is_faulty_is_still_seen(tmp_path):
    write_with_loss(tmp_path / "a.avi", "-c:v mjpeg", range(60))
    assert [frame.damaged for frame in read(tmp_path / "a.avi")] == [False] * 60


def test_a_stream_is_marked_too(tmp_path):
    write_with_loss(tmp_path / "a.ts", CAMERA_H264, range(10, 900, 15), frames=900)
    with RtspServer(tmp_path, tmp_path / "a.ts") as server:
        seen = []  # each frame's place between keyframes, and its mark
        with contextlib.closing(open_camera(server.url, live=True)) as camera:
            first = None
            while len({damaged for _, damaged in seen}) < 2 or len(seen) < 15:
                frame = camera.read(0)
                first = first or (not frame.damaged and frame)
                if first:
                    seen.append(((number_in(first.picture) + frame.index - first.index) % 15, frame.damaged))
                assert frame.t < 50
    assert all(damaged == (place >= 10) for place, damaged in seen)
