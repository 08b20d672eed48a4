import os
import threading
import time

import cv2
import numpy as np
import pytest

from edgetrack.cameras import open_camera
from edgetrack.cameras.base import CameraError
from edgetrack.errors import InputError
from tests.harness.videos import FPS, H264, ffmpeg, frames_of, number_in, numbered, write_numbered

SOUND = "-f lavfi -i sine=d={} -map 1:a -map 0:v"
FORMS = {
    "plain.mp4": H264,
    "plain.mkv": H264,
    "plain.flv": H264,
    "plain.ts": H264,
    "b-frames.avi": H264,
    "xvid.avi": "-c:v mpeg4 -q:v 2 -bf 2",
    "mjpeg.avi": "-c:v mjpeg -pix_fmt yuvj422p",
    "uncompressed.avi": "-c:v rawvideo -pix_fmt bgr24",
    "unfinished-header.avi": "-c:v mjpeg -seekable 0",
    "raw.h264": H264,
    "raw.mjpeg": "-c:v mjpeg",
    "raw.y4m": "-pix_fmt yuv420p",
    "422.y4m": "-pix_fmt yuv422p",
    "h265.mp4": "-c:v libx265 -pix_fmt yuv420p -x265-params log-level=0:keyint=15",
    "vp9.webm": "-c:v libvpx-vp9 -pix_fmt yuv420p",
    "10-bit.mp4": "-c:v libx264 -pix_fmt yuv420p10le",
    "full-range-444.mp4": "-c:v libx264 -pix_fmt yuvj444p",
    "fragments.mp4": f"{H264} -movflags frag_keyframe+empty_moov",
    "sound-first.mp4": f"{SOUND.format(3)} {H264}",
    "longer-sound.mkv": f"{SOUND.format(9)} {H264}",
    "starts-late.mkv": f"{H264} -output_ts_offset 100",
    "latin-1-title.avi": "-c:v mjpeg -metadata title=K\udcfcche",
    "Küche am Tor: 100%d #1.mp4": H264,
}


def read(path, step=0.0, **options):
    return list(frames_of(open_camera(str(path), live=False, **options), step))


def read_until_fault(path):
    frames = []
    with pytest.raises(CameraError, match=r"cut short|damaged"):
        frames.extend(frames_of(open_camera(str(path), live=False)))
    return frames


@pytest.mark.parametrize("name", FORMS)
def test_every_form_gives_each_frame_with_its_index_time_and_colour(tmp_path, name):
    path = write_numbered(tmp_path / name, FORMS[name])
    fps = FPS if name == "raw.mjpeg" else None
    for step, expected in ((0, range(45)), (0.25, range(0, 45, 4)), (2.5, (0, 38))):
        frames = read(path, step, fps=fps)
        assert [frame.index for frame in frames] == list(expected)
        assert [number_in(frame.picture) for frame in frames] == list(expected)
        assert [frame.t for frame in frames] == pytest.approx([index / FPS for index in expected], abs=0.002)
        assert not any(frame.damaged for frame in frames)
    image = frames[0].picture.bgr()
    assert image[100, 80].tolist() == pytest.approx([40, 40, 200], abs=10)
    assert image[20, 80].tolist() == pytest.approx([0, 0, 0], abs=5)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("odd.y4m", "-pix_fmt yuv420p"),
        ("odd.webm", "-c:v libvpx -pix_fmt yuv420p"),
        ("odd.mkv", "-c:v libx264 -pix_fmt yuv444p"),
        ("grey.mkv", "-c:v ffv1 -pix_fmt gray"),
        ("grey16.mkv", "-c:v ffv1 -pix_fmt gray16le"),
        ("grey.y4m", "-pix_fmt gray"),
    ],
)
def test_odd_sizes_and_grey(tmp_path, name, options):
    frames = read(write_numbered(tmp_path / name, options, frames=9, size=(163, 91)))
    assert [number_in(frame.picture) for frame in frames] == list(range(9))
    assert frames[0].picture.bgr().shape == (91, 163, 3)


@pytest.mark.parametrize("name", ["plain.mp4", "plain.ts", "b-frames.avi", "raw.h264", "h265.mp4", "mjpeg.avi"])
def test_threads_change_no_frame(tmp_path, name):
    path = write_numbered(tmp_path / name, FORMS[name], frames=120)
    for step in (0, 0.25, 2.5):
        one, several = ([(f.index, f.t, f.picture.checksum()) for f in read(path, step, threads=n)] for n in (1, 3))
        assert one == several


def test_a_variable_rate_keeps_its_times(tmp_path):
    slow_then_fast = f"{H264} -vf select=not(mod(n\\,5))+gte(n\\,30) -fps_mode vfr"
    frames = read(write_numbered(tmp_path / "vfr.mkv", slow_then_fast))
    assert [frame.index for frame in frames] == list(range(21))
    assert [frame.t for frame in frames] == pytest.approx([number_in(f.picture) / FPS for f in frames], abs=0.002)


def test_fps_replaces_a_files_own_timing(tmp_path):
    frames = read(write_numbered(tmp_path / "a.mp4"), step=1, fps=5)
    assert [(number_in(frame.picture), frame.t) for frame in frames] == [(5 * n, pytest.approx(n)) for n in range(9)]


def test_joined_recordings_play_on(tmp_path):
    joined = tmp_path / "joined.ts"
    joined.write_bytes(write_numbered(tmp_path / "part.ts").read_bytes() * 2)
    frames = read(joined)
    assert [number_in(frame.picture) for frame in frames] == [*range(45)] * 2
    assert [frame.t for frame in frames] == pytest.approx([index / FPS for index in range(90)], abs=0.002)


def test_a_file_trimmed_without_re_encoding_starts_at_the_cut(tmp_path):
    ffmpeg("-ss", 0.4, "-i", write_numbered(tmp_path / "whole.mp4"), "-c", "copy", tmp_path / "trimmed.mp4")
    frames = read(tmp_path / "trimmed.mp4")
    assert [(frame.index, number_in(frame.picture)) for frame in frames] == list(enumerate(range(6, 45)))


@pytest.mark.parametrize("name", ["capture.ts", "capture.h264"])
def test_a_capture_may_start_between_keyframes(tmp_path, name):
    data = write_numbered(tmp_path / name).read_bytes()
    (tmp_path / name).write_bytes(data[len(data) // 4 // 188 * 188 + 188 :])
    frames = read(tmp_path / name)
    assert (frames[0].index, frames[0].t, number_in(frames[-1].picture)) == (0, 0, 44)
    assert frames[-1].t == pytest.approx((len(frames) - 1) / FPS)


@pytest.mark.parametrize(("turns", "options"), [(1, H264), (2, H264), (3, H264), (1, "-c:v mjpeg -q:v 2")])
def test_rotation_metadata_is_obeyed(tmp_path, turns, options):
    ffmpeg("-i", write_numbered(tmp_path / "a.mp4", options, frames=8), "-c", "copy", tmp_path / "phone.mp4")
    data = bytearray((tmp_path / "phone.mp4").read_bytes())
    cos, sin = ((0, 1), (-1, 0), (0, -1))[turns - 1]
    matrix = data.index(b"tkhd") + 44
    data[matrix : matrix + 20] = (np.array([cos, sin, 0, -sin, cos]) << 16).astype(">i4").tobytes()
    (tmp_path / "phone.mp4").write_bytes(data)
    shown = read(tmp_path / "phone.mp4")[5].picture.bgr()
    assert cv2.absdiff(shown, np.rot90(numbered(5), -turns).copy()).mean() < 8
    assert number_in(read(tmp_path / "phone.mp4", rotate=360 - 90 * turns)[5].picture) == 5


@pytest.mark.parametrize("name", ["a.mp4", "a.y4m", "%d.png"])
def test_rotate_turns_clockwise(tmp_path, name):
    path = write_numbered(tmp_path / name, "" if "png" in name else "-pix_fmt yuv420p", frames=8)
    shown = read(tmp_path if "png" in name else path, rotate=90)[5].picture.bgr()
    assert cv2.absdiff(shown, np.rot90(numbered(5), -1).copy()).mean() < 8


@pytest.mark.parametrize(("name", "options"), [("a.mp4", H264), ("a.ts", H264), ("a.y4m", "-pix_fmt yuv420p")])
def test_pixels_that_are_not_square_give_the_true_shape(tmp_path, name, options):
    path = write_numbered(tmp_path / name, f"{options} -vf setsar=4/3", frames=3, size=(120, 90))
    picture = read(path)[0].picture
    assert (picture.width, picture.height) == (120, 90)
    assert (picture.display_size(), picture.display_size(80)) == ((160, 90), (80, 45))
    assert read(path, rotate=90)[0].picture.display_size() == (90, 160)
    assert read(path, aspect=2)[0].picture.display_size() == (180, 90)


@pytest.mark.parametrize(
    ("name", "options"),
    [("a.mp4", f"{H264} -movflags faststart"), ("a.mkv", H264), ("a.avi", "-c:v mjpeg"), ("a.y4m", "-pix_fmt yuv420p")],
)
def test_a_truncated_file_gives_its_frames_and_then_says_so(tmp_path, name, options):
    path = write_numbered(tmp_path / name, options, frames=150)
    os.truncate(path, path.stat().st_size * 3 // 5)
    numbers = [number_in(frame.picture) for frame in read_until_fault(path)]
    assert 30 < len(numbers) < 120
    assert numbers[:-4] == list(range(len(numbers) - 4))


@pytest.mark.parametrize(("name", "options"), [("a.mp4", H264), ("a.mkv", H264), ("a.y4m", "-pix_fmt yuv420p")])
def test_damage_in_the_middle_is_reported(tmp_path, name, options):
    path = write_numbered(tmp_path / name, options, frames=150)
    data = bytearray(path.read_bytes())
    tenth = len(data) // 10
    data[4 * tenth : 6 * tenth] = np.random.default_rng(1).bytes(2 * tenth)
    path.write_bytes(data)
    assert 20 < len(read_until_fault(path)) < 150


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("absent.mp4", None, "No such file"),
        ("empty.mp4", b"", "is empty"),
        ("words.mp4", b"These are not pictures.\n" * 200, "not a video"),
        ("notes.txt", b"These are not pictures.\n" * 200, "no video"),
        ("words.h264", b"These are not pictures.\n" * 200, "video file"),
        ("header.y4m", b"YUV4MPEG2 W64 H48 F15:1\n", "no frame"),
        ("photo.jpg", cv2.imencode(".jpg", numbered(1))[1].tobytes(), "single image"),
        ("photo.png", cv2.imencode(".png", numbered(1))[1].tobytes(), "single image"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_no_video_is_named(tmp_path, name, content, message):
    if content is not None:
        (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=f"{name}.*{message}"):
        read(tmp_path / name)


def test_sound_alone_is_no_video(tmp_path):
    ffmpeg("-f", "lavfi", "-i", "sine=d=1", tmp_path / "song.m4a")
    with pytest.raises(InputError, match="no video"):
        read(tmp_path / "song.m4a")


def test_a_pipe_is_read_like_a_file(tmp_path):
    data = write_numbered(tmp_path / "a.h264").read_bytes()
    os.mkfifo(tmp_path / "pipe")
    threading.Thread(target=(tmp_path / "pipe").write_bytes, args=(data,), daemon=True).start()
    assert len(read(tmp_path / "pipe")) == 45


def test_images_are_in_natural_order_and_other_files_ignored(tmp_path):
    for number, name in enumerate(["img1.png", "IMG2.JPG", "img9.bmp", "img10.png", "img100.jpeg"]):
        (tmp_path / name).write_bytes(cv2.imencode(".png", numbered(number))[1].tobytes())
    for other in ("groundtruth.txt", "._img1.png"):
        (tmp_path / other).write_text("1,2,3,4")
    frames = read(tmp_path, fps=10)
    assert [(number_in(frame.picture), frame.t) for frame in frames] == [(n, n / 10) for n in range(5)]
    (tmp_path / "img10.png").write_bytes(b"")
    with pytest.raises(CameraError, match=r"img10\.png"):
        read(tmp_path)


def test_a_folder_without_images_is_named(tmp_path):
    with pytest.raises(InputError, match="no images"):
        read(tmp_path)


@pytest.mark.parametrize("name", ["a.mp4", "a.y4m"])
def test_played_live_it_is_never_early_and_a_late_reader_gets_the_newest(tmp_path, name):
    camera = open_camera(str(write_numbered(tmp_path / name, "-pix_fmt yuv420p", frames=600)), live=True)
    before = time.monotonic()
    camera.read(0)
    assert camera.read(0.4).t <= time.monotonic() - before
    time.sleep(0.6)
    frame = camera.read(0)
    assert frame.t >= 0.9
    assert number_in(frame.picture) == frame.index
    camera.close()


def test_stop_ends_a_live_read():
    stop = threading.Event()
    camera = open_camera("demo", live=True, stop=stop)
    stop.set()
    assert camera.read(1000) is None
