import gc
import sys
import threading
import time
from contextlib import closing
from pathlib import Path

import pytest

from edgetrack.cameras import open_camera, pi
from edgetrack.cameras.base import CameraError, FrozenError
from edgetrack.errors import InputError
from tests.harness.picamera import fake_libcamera

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning")


@pytest.fixture
def libcamera(monkeypatch):
    monkeypatch.syspath_prepend(fake_libcamera())
    return __import__("libcamera")


def connect(source="picamera", **options):
    return closing(open_camera(source, live=True, **options))


def test_it_sees_the_whole_field_of_view_at_a_small_size(libcamera):
    with connect() as camera:
        picture = camera.read(0).picture
    assert (picture.width, picture.height) == (640, 480)
    assert (libcamera.manager.camera.mode, libcamera.manager.camera.bit_depth) == ((1640, 1232), 10)


def test_its_rate_is_in_step_with_both_kinds_of_mains(libcamera):
    with connect():
        flickers_a_frame = [libcamera.manager.camera.period * 2 * hertz / 1e6 for hertz in (50, 60)]
    assert flickers_a_frame == [10, 12]


def test_a_very_low_rate_starts_and_is_kept_to(libcamera):
    with connect(fps=0.5) as camera:
        first, second = camera.read(0), camera.read(0)
    assert second.t - first.t > 1.8


def test_a_tuning_file_is_named_before_libcamera_starts_and_stays(libcamera, monkeypatch, tmp_path):
    monkeypatch.setattr(pi, "TUNING_FOLDER", tmp_path)
    monkeypatch.setenv(pi.TUNING_VARIABLE, "")
    with pytest.raises(InputError, match=r"camera\.tuning.*vc4"):
        open_camera("picamera", live=True, tuning=Path("imx219_noir.json"))
    (tmp_path / "vc4").mkdir()
    (tuning := tmp_path / "vc4/imx219_noir.json").write_text("{}")
    libcamera.manager.tunings.clear()
    for _ in range(2):
        with connect(tuning=Path(tuning.name)):
            pass
    assert set(libcamera.manager.tunings) == {str(tuning)}


def test_too_little_camera_memory_is_named(libcamera):
    with pytest.raises(CameraError, match="short of camera memory"):
        open_camera("picamera", live=True, size=(4096, 4096))


def test_time_that_stands_still_is_an_error(libcamera, monkeypatch):
    monkeypatch.setenv("FAKE_LIBCAMERA", "no-time")
    with connect(fps=40) as camera, pytest.raises(FrozenError):
        camera.read(0)
        camera.read(0)


def test_an_old_picamera2_is_refused(libcamera, monkeypatch):
    monkeypatch.delattr("picamera2.Picamera2.cancel_all_and_flush")
    with pytest.raises(InputError, match=r"0\.3\.20"):
        open_camera("picamera", live=True)


def test_row_padding_is_cropped_and_the_sensors_shape_kept(libcamera):
    with connect(size=(400, 400), rotate=270) as camera:
        picture = camera.read(0).picture
    colour = picture.colour(None, (300, 400))
    assert (picture.width, picture.height) == (300, 400)
    assert colour[..., 0].max() == 200
    assert (colour[..., 1:] == 128).all()


def test_it_waits_for_the_time_asked_and_a_late_reader_gets_the_newest(libcamera):
    with connect() as camera:
        first, second = camera.read(0), camera.read(0.5)
        time.sleep(1.5)
        third = camera.read(0)
    assert (first.index, first.t) == (0, 0)
    assert second.t >= 0.5
    assert second.index == round(second.t * 10)
    assert third.t > second.t + 0.5


@pytest.mark.parametrize(
    ("fault", "message"),
    [("none", "ribbon cable"), ("busy", "busy.*other program"), ("broken", "Permission denied.*rpicam")],
)
def test_trying_again_and_again_leaks_nothing(libcamera, monkeypatch, fault, message):
    def descriptors_after_trying():
        for _ in range(5):
            with pytest.raises(CameraError, match=message):
                open_camera("picamera", live=True)
        return len(list(Path("/proc/self/fd").iterdir()))

    monkeypatch.setenv("FAKE_LIBCAMERA", fault)
    assert descriptors_after_trying() >= descriptors_after_trying()
    monkeypatch.delenv("FAKE_LIBCAMERA")
    with connect() as camera:
        assert camera.read(0)


def test_opening_again_and_again_leaks_nothing(libcamera):
    def descriptors_and_threads_after_use():
        with connect() as camera:
            camera.read(0)
        del camera
        gc.collect()
        return len(list(Path("/proc/self/fd").iterdir())), threading.active_count()

    assert descriptors_and_threads_after_use() >= descriptors_and_threads_after_use()


def test_a_second_camera_that_is_not_there(libcamera):
    with pytest.raises(CameraError, match="no Pi camera"):
        open_camera("picamera:1", live=True)


def test_a_stall_is_an_error_and_it_opens_again(libcamera, monkeypatch):
    monkeypatch.setenv("FAKE_LIBCAMERA", "stall")
    with monkeypatch.context() as impatient, connect() as camera, pytest.raises(CameraError, match="sent nothing"):
        impatient.setattr(pi, "STALL_SECONDS", 0.5)
        camera.read(0)
    monkeypatch.delenv("FAKE_LIBCAMERA")
    with connect() as camera:
        assert camera.read(0)


def test_stop_ends_a_stalled_read(libcamera, monkeypatch):
    monkeypatch.setenv("FAKE_LIBCAMERA", "stall")
    stop = threading.Event()
    with connect(stop=stop) as camera:
        stop.set()
        assert camera.read(0) is None


def test_without_picamera2_it_says_what_to_do(monkeypatch):
    monkeypatch.setitem(sys.modules, "picamera2", None)
    with pytest.raises(InputError, match="scripts/install"):
        open_camera("picamera", live=True)
