"""Network cameras that are slow to start, that freeze, or that frame their pictures in a way of their own."""

import contextlib
import fractions
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import av
import cv2
import numpy as np
import pytest

from edgetrack.cameras import live, stream
from edgetrack.cameras.base import CameraError, FrozenError, SlowToOpenError
from edgetrack.cameras.live import LiveSource
from edgetrack.settings.schema import CameraSettings
from tests.harness import PATIENCE
from tests.harness.videos import FPS, frames_of, number_in, numbered

MULTIPART = b"HTTP/1.0 200 OK\r\nContent-Type: multipart/x-mixed-replace;boundary=edge\r\n\r\n"
BOUNDARY = b"\r\n--edge\r\n"


@pytest.fixture
def serve():
    """`serve(send)` is a source whose camera calls `send(wire)` for each connection."""
    servers = []

    def start(send, **options):
        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                with contextlib.suppress(OSError, av.FFmpegError):
                    send(self.wfile)

        servers.append(ThreadingHTTPServer(("127.0.0.1", 0), Handler))
        threading.Thread(target=servers[-1].serve_forever, args=(0.05,), daemon=True).start()
        return LiveSource(CameraSettings(source=f"http://127.0.0.1:{servers[-1].server_port}/secret"), **options)

    yield start
    for server in servers:
        server.shutdown()
        server.server_close()


def part(image):
    jpeg = cv2.imencode(".jpg", image)[1].tobytes()
    return b"Content-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n" % len(jpeg) + jpeg


def send_jpegs(wire, paint=numbered, *, head=MULTIPART + BOUNDARY, fps=FPS):
    wire.write(head)
    for number in range(PATIENCE * fps):
        wire.write(part(paint(number)) + BOUNDARY)
        time.sleep(1 / fps)


@pytest.mark.parametrize("fps", [2, FPS])
def test_the_boundary_may_come_after_each_frame(serve, fps):
    with contextlib.closing(serve(lambda wire: send_jpegs(wire, head=MULTIPART, fps=fps)).open()) as camera:
        first = camera.read(0)
        later = camera.read(first.t + 1)
    assert number_in(later.picture) > number_in(first.picture)


def test_a_web_page_is_no_camera(serve):
    source = serve(lambda wire: wire.write(b"HTTP/1.0 200 OK\r\nContent-Type: text/html\r\n\r\n<html>Log in</html>"))
    with pytest.raises(CameraError, match=r"^http://127\.0\.0\.1:\d+ .*URL"):
        list(frames_of(source.open()))


@pytest.mark.parametrize("greeting", [b"", MULTIPART], ids=["silent", "headers first"])
def test_later_tries_wait_longer_for_a_slow_camera(serve, monkeypatch, greeting):
    def send(wire):
        wire.write(greeting)
        time.sleep(2.5)
        send_jpegs(wire, head=(MULTIPART + BOUNDARY).removeprefix(greeting))

    monkeypatch.setattr(live, "OPEN_SECONDS", 1)
    monkeypatch.setattr(stream, "STALL_SECONDS", 2)
    waits, refusals = [], 0
    source = serve(send, on_wait=lambda: waits.append(None))
    while True:
        try:
            with contextlib.closing(source.open()) as camera:
                assert camera.read(0)
                break
        except SlowToOpenError:
            refusals += 1
            assert refusals < 6
    assert refusals and waits


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr(live, "FROZEN_SECONDS", 1.5)
    monkeypatch.setattr(live, "CHANGE_CHECK_SECONDS", 0.2)
    monkeypatch.setattr(stream, "FROZEN_TIME_SECONDS", 1)


def test_a_frozen_picture_is_missing_until_it_changes(serve, impatient):
    thawed = threading.Event()
    source = serve(lambda wire: send_jpegs(wire, lambda number: numbered(number if thawed.is_set() else 1000)))
    with pytest.raises(FrozenError, match="same picture"):
        list(frames_of(source.open(), 0.2))
    with pytest.raises(FrozenError):
        next(frames_of(source.open()))
    source.on_wait = thawed.set
    with contextlib.closing(source.open()) as camera:
        first, second = camera.read(0), camera.read(0.5)
    assert (first.index, first.t) == (0, 0)
    assert number_in(first.picture) < number_in(second.picture) < 1000


def test_a_frozen_camera_cannot_hide_by_reconnecting(serve, impatient):
    source = serve(lambda wire: send_jpegs(wire, lambda _: numbered(1)))
    with pytest.raises(FrozenError):
        for _ in range(100):
            with contextlib.closing(source.open()) as camera:
                camera.read(0)
            time.sleep(0.2)


def slight_change_now_and_then(number):
    image = numbered(0)
    image[80:88, 80:88] += np.uint8(3 * (number // 4 % 2))
    return image


@pytest.mark.parametrize(
    "paint", [slight_change_now_and_then, lambda _: numbered(0) * 0], ids=["nearly still", "pitch dark"]
)
def test_a_quiet_picture_is_not_frozen(serve, impatient, monkeypatch, paint):
    monkeypatch.setattr(live, "FROZEN_SECONDS", 3)
    assert any(frame.t > 4 for frame in frames_of(serve(lambda wire: send_jpegs(wire, paint)).open()))


@pytest.mark.parametrize("step", [0, 0.2], ids=["every frame", "some frames"])
def test_timestamps_that_stand_still_are_missing_too(serve, impatient, step):
    def send(wire):
        wire.write(b"HTTP/1.0 200 OK\r\n\r\n")
        with av.open(wire, "w", format="matroska", options={"live": "1", "cluster_size_limit": "1"}) as video:
            track = video.add_stream("mjpeg", rate=FPS, width=160, height=120, pix_fmt="yuvj420p")
            for number in range(PATIENCE * FPS):
                packet = av.Packet(cv2.imencode(".jpg", numbered(number))[1].tobytes())
                packet.pts = packet.dts = min(number, FPS)
                packet.time_base, packet.stream, packet.is_keyframe = fractions.Fraction(1, FPS), track, True
                video.mux(packet)
                time.sleep(1 / FPS)

    with pytest.raises(FrozenError, match="time"):
        list(frames_of(serve(send).open(), step))
