"""A network camera whose room the test directs: MJPEG over HTTP, on loopback."""

import base64
import contextlib
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import cv2
import numpy as np

from tests.harness import free_port, wait_until

WIDTH, HEIGHT, FPS = 320, 240, 15
PERSON, CAR = (36, 100), (120, 60)  # width, height
FLOOR = 200  # the row that they stand on
STRIDE = 6  # pixels a frame
OFF_LEFT, OFF_RIGHT = -0.25, 1.25


def _texture(seed, size, grain, low, high):
    coarse = np.random.default_rng(seed).integers(low, high, (size[1] // grain, size[0] // grain, 3), np.uint8)
    return cv2.resize(coarse, size, interpolation=cv2.INTER_CUBIC)


ROOM = _texture(1, (WIDTH, HEIGHT), 10, 120, 210)


def picture(x, body=PERSON):
    """The room, with a body centred at `x` (0..1 of the width)."""
    image, (w, h) = ROOM.copy(), body
    left = round(x * WIDTH - w / 2)
    if -w < left < WIDTH:
        look = _texture(2, body, 6, 0, 80) + np.uint8([0, 0, 70])
        image[FLOOR - h : FLOOR, max(left, 0) : left + w] = look[:, max(-left, 0) : WIDTH - left]
    return image


def write_visit(path, *, seconds=6):
    """A Y4M clip: the empty room for 1.5 s, then someone who crosses it rightwards in about 4 s."""
    with path.open("wb") as file:
        file.write(f"YUV4MPEG2 W{WIDTH} H{HEIGHT} F{FPS}:1 Ip A1:1 C420jpeg\n".encode())
        for index in range(round(seconds * FPS)):
            image = picture(-0.06 + (index - 1.5 * FPS) * STRIDE / WIDTH)
            file.write(b"FRAME\n" + cv2.cvtColor(image, cv2.COLOR_BGR2YUV_I420).tobytes())
    return path


class Stage:
    def __init__(self, login=None):
        self.port, self.login = free_port(), login
        self.body, self.size = PERSON, (WIDTH, HEIGHT)
        self.is_covered = self.is_frozen = False
        self.pan = 0.0  # how far the camera is turned to the right, in picture widths
        self.sent_at = []  # when each frame of the newest connection left
        self._x = self._goal = OFF_LEFT
        self._server = None
        self._noise = np.random.default_rng(3)

    @property
    def url(self):
        return f"http://{':'.join(self.login) + '@' if self.login else ''}127.0.0.1:{self.port}/video.mjpg"

    def walk_to(self, x, *, wait=True):
        self._goal = x
        if wait:
            wait_until(lambda: self._x == x, "the walk to end")

    def plug_in(self):
        stage = self

        class Handler(BaseHTTPRequestHandler):
            disable_nagle_algorithm = True

            def do_GET(self):
                with contextlib.suppress(OSError):
                    stage._serve(self)

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", self.port), Handler)
        threading.Thread(target=self._server.serve_forever, args=(0.05,), daemon=True).start()
        return self

    def unplug(self):
        if server := self._server:
            self._server = None
            server.shutdown()
            server.server_close()

    def _serve(self, request):
        if self.login:
            expected = "Basic " + base64.b64encode(":".join(self.login).encode()).decode()
            if request.headers["Authorization"] != expected:
                request.wfile.write(b'HTTP/1.0 401 Unauthorized\r\nWWW-Authenticate: Basic realm="camera"\r\n\r\n')
                return
        request.wfile.write(b"HTTP/1.0 200 OK\r\nContent-Type: multipart/x-mixed-replace; boundary=frame\r\n\r\n")
        self.sent_at = sent_at = []
        while self._server is request.server and self.sent_at is sent_at:
            time.sleep(1 / FPS)
            if not self.is_frozen:
                jpeg = cv2.imencode(".jpg", self._next_picture())[1].tobytes()
                head = b"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n" % len(jpeg)
                sent_at.append(time.time())
                request.wfile.write(head + jpeg + b"\r\n")

    def _next_picture(self):
        left, stride = self._goal - self._x, STRIDE / WIDTH
        self._x = self._goal if abs(left) <= stride else self._x + np.copysign(stride, left)
        image = np.zeros_like(ROOM) if self.is_covered else picture(self._x, self.body)
        image[:8] += self._noise.integers(0, 4, (8, WIDTH, 3), np.uint8)  # one that never changes counts as frozen
        return cv2.resize(np.roll(image, -round(self.pan * WIDTH), axis=1), self.size)
