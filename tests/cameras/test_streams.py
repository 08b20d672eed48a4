import functools
import ssl
import threading
import time
from contextlib import closing
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from edgetrack.cameras import open_camera
from edgetrack.cameras.base import CameraError
from tests.harness import free_port, wait_until
from tests.harness.rtsp import RtspServer
from tests.harness.stage import Stage
from tests.harness.videos import FPS, H264, frames_of, number_in, write_numbered

PASSWORD = "p@ss#w/rd+?"


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    return write_numbered(tmp_path_factory.mktemp("stream") / "clip.mp4", f"{H264} -bf 0", frames=900)


@pytest.fixture(scope="module")
def guarded(clip):
    with RtspServer(clip.parent, clip, ("admin", PASSWORD)) as server:
        yield server


def connect(url, **options):
    return closing(open_camera(url, live=True, **options))


def test_rtsp_frames_keep_their_index_and_time_when_some_are_skipped(guarded):
    with connect(guarded.url) as camera:
        frames = [camera.read(0)]
        for step in (0, 0, 0.3, 0.3, 0):
            frames.append(camera.read(frames[-1].t + step))
            assert frames[-1].t >= frames[-2].t + step
    assert len({number_in(frame.picture) - frame.index for frame in frames}) == 1
    assert [frame.t for frame in frames] == pytest.approx([frame.index / FPS for frame in frames], abs=0.07)


def test_a_late_reader_gets_the_newest_frame(guarded):
    with connect(guarded.url) as camera, connect(guarded.url) as prompt:
        first = camera.read(0)
        shown = number_in(prompt.read(prompt.read(0).t + 4).picture)
        late = camera.read(0)
    assert number_in(late.picture) >= shown - FPS
    assert late.index - first.index == number_in(late.picture) - number_in(first.picture)


@pytest.mark.parametrize(
    ("wrong", "advice"), [(("admin", "guest"), "user name and password"), (("/cam", "/x"), "path")]
)
def test_a_refusal_names_its_cause_and_no_password(guarded, wrong, advice):
    with pytest.raises(CameraError, match=advice) as error:
        open_camera(guarded.url.replace(*wrong), live=True)
    assert "ss#w" not in str(error.value)
    assert "ss%23w" not in str(error.value)
    assert error.value.__context__ is None


def test_a_camera_that_only_speaks_udp(tmp_path, clip):
    with RtspServer(tmp_path, clip, transport="udp") as server, connect(server.url) as camera:
        first = camera.read(0)
        assert number_in(camera.read(first.t + 0.5).picture) > number_in(first.picture)


def test_no_server():
    with pytest.raises(CameraError, match="refused"):
        open_camera(f"rtsp://127.0.0.1:{free_port()}/cam", live=True)


@pytest.mark.parametrize("fault", ["kill", "freeze"])
def test_a_server_that_dies_or_freezes_is_an_error_and_leaves_no_thread(tmp_path, clip, fault):
    with RtspServer(tmp_path, clip) as server, connect(server.url) as camera:
        camera.read(0)
        getattr(server, fault)()
        with pytest.raises(CameraError):
            for frame in frames_of(camera):
                assert frame.t < 60, "the stream goes on"
    wait_until(lambda: "stream" not in [thread.name for thread in threading.enumerate()])


def test_stop_ends_the_wait_for_a_frozen_server(tmp_path, clip):
    stop = threading.Event()
    with RtspServer(tmp_path, clip) as server:
        server.freeze()
        threading.Timer(0.2, stop.set).start()
        with connect(server.url, stop=stop, patience=30) as camera:
            assert camera.read(0) is None


def test_b_frames_and_h265(tmp_path):
    options = "-c:v libx265 -pix_fmt yuv420p -x265-params log-level=0:keyint=15:repeat-headers=1"
    with (
        RtspServer(tmp_path, write_numbered(tmp_path / "a.mp4", options, frames=600)) as server,
        connect(server.url) as camera,
    ):
        frames = [camera.read(0) for _ in range(10)]
    numbers = [number_in(frame.picture) for frame in frames]
    assert numbers == sorted(set(numbers))
    assert frames[-1].t - frames[2].t == pytest.approx((numbers[-1] - numbers[2]) / FPS, abs=0.07)


def test_mjpeg_over_http_is_timed_by_the_clock_and_may_change_size():
    stage = Stage(login=("admin", PASSWORD)).plug_in()
    try:
        with connect(stage.url, rotate=90) as camera:
            first = camera.read(0)
            assert (first.picture.width, first.picture.height) == (240, 320)
            later = camera.read(first.t + 1)
            assert later.index - first.index < 24  # FFmpeg would stamp it at 25 a second
            stage.size = (640, 480)
            wait_until(lambda: camera.read(0).picture.width == 480)
    finally:
        stage.unplug()


def test_a_file_on_a_web_server_plays_in_real_time(tmp_path):
    write_numbered(tmp_path / "a.mp4", f"{H264} -movflags faststart", frames=600)
    handler = functools.partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        began = time.monotonic()
        with connect(f"http://127.0.0.1:{server.server_port}/a.mp4") as camera:
            assert camera.read(1).t <= time.monotonic() - began + 0.3
        server.shutdown()


def test_a_self_signed_camera_is_refused_until_it_is_trusted(tmp_path, certificates, monkeypatch):
    write_numbered(tmp_path / "clip.ts", H264, frames=60)
    server = ThreadingHTTPServer(("127.0.0.1", 0), functools.partial(SimpleHTTPRequestHandler, directory=tmp_path))
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificates.certificate, certificates.key)
    server.socket = context.wrap_socket(server.socket, server_side=True)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    url = f"https://127.0.0.1:{server.server_port}/clip.ts"
    try:
        with pytest.raises(CameraError, match="verify_tls"):
            open_camera(url, live=True)
        with connect(url, verify_tls=False) as camera:
            assert camera.read(0)
        monkeypatch.setenv("SSL_CERT_FILE", str(certificates.certificate))
        with connect(url) as camera:
            assert camera.read(0)
    finally:
        server.shutdown()
