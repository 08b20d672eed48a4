from contextlib import closing

import numpy as np
import pytest

from edgetrack.cameras import open_camera
from edgetrack.errors import EdgetrackError, InputError
from edgetrack.events import Presence, State, TrackedObject
from edgetrack.geometry import Box
from edgetrack.outputs import drawing
from edgetrack.outputs.video import DrawnVideo
from edgetrack.picture import Frame, Picture
from edgetrack.settings.shapes import Shapes
from tests.harness.videos import FPS, frames_of, number_in, numbered

BLACK = Picture(np.zeros((240, 320), np.uint8))


def walker(x):
    box = Box(x, 100, 40, 80)
    return State(320, 240, "ok", objects=(TrackedObject(1, box, 1, 0, 0, False, "kcf", box),))


def test_a_box_has_its_label_and_a_trail_that_fades():
    overlay = drawing.Overlay()
    for t in range(6):
        image = overlay.draw(BLACK, walker(40 * t), Shapes(), t)
    assert image[140, 200].tolist() == image[180, 140].tolist() == list(drawing.OBJECT_COLOURS[1])
    assert image[85:98, 204:230].any()
    assert not image[140, 220].any()
    assert not image[180, 40].any()


def test_a_caption_gives_the_label_the_size_and_the_time():
    (seen,) = walker(0).objects
    assert drawing.caption(seen, 0.0042, 3.9) == "#1 0.42% 0:03"
    assert drawing.caption(seen._replace(label="person", still=True), 1.0, 125) == "#1 person 100% 2:05 still"


def test_the_foreground_is_tinted_only_on_request():
    state = State(camera="ok", foreground=np.array([[0, 1], [0, 0]], np.uint8))
    tinted = drawing.Overlay(foreground=True).draw(BLACK, state, Shapes(), 0).any(axis=2)
    assert tinted[:120, 160:].all()
    assert tinted.mean() == 0.25
    assert not drawing.Overlay().draw(BLACK, state, Shapes(), 0).any()


@pytest.mark.parametrize(
    ("shape", "pixel_aspect", "size"), [((2160, 3840), 1, (1920, 1080)), ((90, 120), 4 / 3, (160, 90))]
)
def test_it_has_the_pictures_true_shape_and_is_at_most_full_hd(tmp_path, shape, pixel_aspect, size):
    with closing(DrawnVideo(tmp_path / "out.mp4", Shapes(), FPS)) as video:
        video.add(Frame(Picture(np.zeros(shape, np.uint8), pixel_aspect=pixel_aspect), 0, 0), State())
    (frame,) = frames_of(open_camera(str(tmp_path / "out.mp4"), live=False))
    assert (frame.picture.width, frame.picture.height) == size


def test_shapes_are_drawn_and_an_occupied_zone_stands_out():
    shapes = Shapes(
        zones={"Küche": {"points": [[0, 0], [0.4, 0], [0.4, 1], [0, 1]]}},
        lines={"gate": {"points": [[0.5, 0], [0.5, 1]]}},
        masks={"street": {"points": [[0.8, 0], [1, 0], [1, 1]]}},
    )
    clear, busy = (
        drawing.Overlay().draw(BLACK, State(camera="ok", zones={"Küche": Presence(bool(n), n)}), shapes, 0)
        for n in (0, 1)
    )
    assert clear[100, 60].any()
    assert (clear[100, 60] != busy[100, 60]).any()
    assert clear[40, 160].tolist() == list(drawing.LINE)
    assert clear[120, 170].any()  # the arrow points in: rightwards
    assert not clear[120, 150].any()
    assert clear[30, 310].any()


@pytest.mark.parametrize("name", ["out.mp4", "ö u:t.mkv"])
def test_it_runs_at_the_sources_speed_though_frames_are_skipped_or_change_size(tmp_path, name):
    with closing(DrawnVideo(tmp_path / name, Shapes(), FPS)) as video:
        for index in (0, 4, 5, 12, 29):
            picture = Picture(numbered(index, (163, 121) if index < 12 else (320, 240)))
            video.add(Frame(picture, index, index / FPS), State(camera="ok"))
    frames = list(frames_of(open_camera(str(tmp_path / name), live=False)))
    assert [number_in(frame.picture) for frame in frames] == [0] * 4 + [4] + [5] * 7 + [12] * 17 + [29]
    assert frames[-1].t == pytest.approx(29 / FPS, abs=0.002)


@pytest.mark.parametrize(("name", "message"), [("out.gif", r"\.mp4"), ("absent/out.mp4", "No such file")])
def test_a_path_that_cannot_be_written_is_named_at_once(tmp_path, name, message):
    with pytest.raises(InputError, match=message):
        DrawnVideo(tmp_path / name, Shapes(), FPS)


def test_a_full_disk_is_an_error(tmp_path):
    (tmp_path / "out.mp4").symlink_to("/dev/full")
    with (
        pytest.raises(EdgetrackError, match="No space"),
        closing(DrawnVideo(tmp_path / "out.mp4", Shapes(), FPS)) as video,
    ):
        video.add(Frame(BLACK, 0, 0), State())
