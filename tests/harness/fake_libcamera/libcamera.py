"""A stand-in for libcamera: one Camera Module 2 on a small Pi, enough to drive the real picamera2.

FAKE_LIBCAMERA, which is read live, may be `none` (no camera), `busy` (held by another process), `broken` (it cannot
be opened), `stall` (no frames), `stall:N` (N frames after each start) or `no-time` (timestamps stand still).
Assign `libcamera.paint` to supply the picture. YUV420 only; row padding is 255, to catch code that forgets to crop it.

Like the real one, it drops its first frames, has little memory for buffers, offers 8-bit modes beside 10-bit ones,
and reads the name of its tuning file only when the camera manager starts.
"""

import collections
import enum
import importlib.util
import os
import sys
import tempfile
import threading
import time
from types import SimpleNamespace
from unittest.mock import MagicMock

import numpy as np

DROPPED_AT_START = 7  # frames, while exposure settles
MAX_BUFFER_BYTES = 32_000_000  # for all the buffers of one configuration
LONGEST_FRAME = 1_238_841  # microseconds
_FULL = (0, 0, 3280, 2464)
_MODES = {  # size: the shortest frame in microseconds, and the area that is read out
    (640, 480): (9678, (1000, 752, 1280, 960)),
    (1640, 1232): (23894, _FULL),
    (1920, 1080): (21020, (680, 692, 1920, 1080)),
    (3280, 2464): (47183, _FULL),
}
_LIMITS = {
    "ExposureTime": (75, 1238765, 20000),
    "AnalogueGain": (1.0, 10.67, 1.0),
    "AeEnable": (False, True, True),
    "AwbEnable": (False, True, True),
    "NoiseReductionMode": (0, 4, 0),
}
_OTHER_CONTROLS = "FrameDurationLimits ScalerCrop SensorTimestamp FrameDuration ExposureTimeMode AnalogueGainMode"

for _name in ("pykms", "prctl", "piexif", "simplejpeg", "pidng"):  # picamera2 imports them, but not to capture
    if _name not in sys.modules and importlib.util.find_spec(_name) is None:
        for _part in ("", ".core", ".camdefs") if _name == "pidng" else ("",):
            sys.modules[_name + _part] = MagicMock(name=_name + _part)


def paint(index, width, height):
    """Luma: a square of 200 on a ground of 60, which moves right by 4 pixels a frame."""
    luma, left = np.full((height, width), 60, np.uint8), index * 4 % (width - 32)
    luma[height // 2 - 16 : height // 2 + 16, left : left + 32] = 200
    return luma


def _fault():
    return os.environ.get("FAKE_LIBCAMERA", "")


def _enum(names):
    return enum.IntEnum("Enum", names, start=0)


def _record(name, /, **defaults):
    """A mutable, hashable class with these fields and a copy constructor."""

    def init(self, *values, **named):
        is_copy = values and isinstance(values[0], type(self))
        vars(self).update(
            defaults | (vars(values[0]) if is_copy else dict(zip(defaults, values, strict=False))) | named
        )

    return type(name, (), {"__init__": init, "__str__": lambda self: f"{name}{vars(self)}"})


Size = _record("Size", width=0, height=0)
Rectangle = _record("Rectangle", x=0, y=0, width=0, height=0)
Transform = _record("Transform", hflip=0, vflip=0, transpose=0)
ColorSpace = _record("ColorSpace", primaries="", transferFunction="", ycbcrEncoding="", range="")
ColorSpace.YcbcrEncoding, ColorSpace.Range = _enum("Null"), _enum("Full Limited")
for _name in ("Raw", "Sycc", "Smpte170m", "Rec709"):
    setattr(ColorSpace, _name, staticmethod(lambda name=_name: ColorSpace(name, name, name, name)))
FrameBuffer = _record("FrameBuffer", planes=(), metadata=SimpleNamespace(status=0))
FrameBuffer.Plane = SensorConfiguration = SimpleNamespace
FrameMetadata = SimpleNamespace(Status=_enum("Success"))
PixelFormat = str
StreamRole = _enum("Raw StillCapture VideoRecording Viewfinder")
ControlType = _enum("Rectangle Size")
Orientation = _enum([f"Rotate{angle}{mirror}" for angle in (0, 90, 180, 270) for mirror in ("", "Mirror")])
_Id, _Stream, _libcamera = _record("Id", name="", type=None), _record("Stream"), sys.modules[__name__]
controls = SimpleNamespace(
    **{name: _Id(name) for name in (*_LIMITS, *_OTHER_CONTROLS.split())},
    AfModeEnum=_enum("Manual Auto Continuous"),
    draft=SimpleNamespace(NoiseReductionModeEnum=_enum("Off Fast HighQuality Minimal")),
)


class CameraConfiguration(list):
    Status, sensor_config, at = _enum("Valid Adjusted Invalid"), None, list.__getitem__

    def validate(self):
        for stream in self:
            is_yuv = stream.pixel_format == "YUV420"
            stream.stride = -(-stream.size.width * (1 if is_yuv else 4) // 64) * 64
            stream.frame_size = stream.stride * stream.size.height * (3 if is_yuv else 2) // 2
        return self.Status.Valid


class Request:
    Status, status = _enum("Complete"), 0

    def __init__(self, cookie):
        self.cookie, self.buffers, self.metadata = cookie, {}, {}

    def add_buffer(self, stream, buffer):
        self.buffers[stream] = buffer

    def reuse(self):
        self.metadata = {}

    def set_control(self, control, value):
        pass


class Camera:
    """Tests may read `mode`, `bit_depth` and `period`."""

    id, create_request = "/base/soc/i2c0mux/i2c@1/imx219@10", Request

    def __init__(self):
        self.mode, self.bit_depth, self.period, self._is_held = _FULL[2:], 10, None, False
        about = {"Model": "imx219", "Location": 2, "Rotation": 0, "ColorFilterArrangement": 0}
        self.properties = {_Id(name): value for name, value in (about | {"PixelArraySize": Size(*_FULL[2:])}).items()}

    @property
    def controls(self):
        shortest, area = _MODES[self.mode]
        own = {"FrameDurationLimits": (shortest, LONGEST_FRAME, 33333), "ScalerCrop": (Rectangle(*area),) * 3}
        return {
            getattr(controls, name): SimpleNamespace(min=least, max=most, default=default)
            for name, (least, most, default) in (_LIMITS | own).items()
        }

    def acquire(self):
        if _fault() == "broken":
            raise RuntimeError("Failed to acquire camera: Permission denied")
        if self._is_held or _fault() == "busy":
            raise RuntimeError("Failed to acquire camera: Device or resource busy")
        self._is_held = True

    def release(self):
        self._is_held = False

    def generate_configuration(self, roles):
        sizes = [Size(*size) for size in _MODES]
        formats = SimpleNamespace(pixel_formats=["SRGGB8", "SRGGB10_CSI2P"], sizes=lambda _: sizes)
        return CameraConfiguration(SimpleNamespace(stream=_Stream(), formats=formats) for _ in roles)

    def configure(self, config):
        if sum(stream.frame_size * stream.buffer_count for stream in config) > MAX_BUFFER_BYTES:
            raise OSError(12, "Cannot allocate memory")
        sensor = config.sensor_config
        self._main, self.mode, self.bit_depth = config[0], sensor.output_size.to_tuple(), sensor.bit_depth

    def queue_request(self, request):
        self._queued.append(request)

    def start(self, initial):
        asked = initial.get(controls.FrameDurationLimits, (33333,))[0]
        self.period = min(max(asked, _MODES[self.mode][0]), LONGEST_FRAME)
        self._queued, self._halt = collections.deque(), threading.Event()
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()

    def stop(self):
        self._halt.set()
        self._thread.join()

    def _run(self):
        index = -1 - DROPPED_AT_START
        while not self._halt.wait(self.period / 1e6):
            index += 1
            fault, _, after = _fault().partition(":")
            if index >= 0 and self._queued and not (fault == "stall" and index >= int(after or 0)):
                self._complete(self._queued.popleft(), index)

    def _complete(self, request, index):
        width, height = self._main.size.to_tuple()
        data = np.full((height * 3 // 2, self._main.stride), 255, np.uint8)
        data[:height, :width] = paint(index, width, height)
        data[height:].reshape(height, -1)[:, : width // 2] = 128
        os.pwrite(request.buffers[self._main.stream].planes[0].fd, data.tobytes(), 0)
        request.metadata = {
            controls.SensorTimestamp: 1 if _fault() == "no-time" else time.monotonic_ns(),
            controls.FrameDuration: self.period,
            controls.ExposureTime: 10000,
            controls.AnalogueGain: 1.0,
            controls.ScalerCrop: Rectangle(*_MODES[self.mode][1]),
        }
        manager.ready.append(request)
        os.eventfd_write(manager.event_fd, 1)


def _allocate(name, size):
    with tempfile.TemporaryFile(prefix=name) as file:
        descriptor = os.dup(file.fileno())
    os.ftruncate(descriptor, size)
    return SimpleNamespace(get=lambda: descriptor, isValid=lambda: True)


class CameraManager:
    """`tunings` has the tuning file's name at each start. The real one starts when first held, and is shared."""

    def __init__(self):
        self.event_fd = os.eventfd(0, os.EFD_NONBLOCK | os.EFD_CLOEXEC)
        self.ready, self.camera, self.tunings = collections.deque(), Camera(), []

    @property
    def cameras(self):
        return [] if _fault() == "none" else [self.camera]

    @staticmethod
    def singleton():
        from picamera2.allocators import dmaallocator  # there is no DMA heap off a Pi, so it gets shared memory

        dmaallocator.DmaHeap = lambda: SimpleNamespace(alloc=_allocate, close=lambda: None)
        dmaallocator.fcntl = SimpleNamespace(ioctl=lambda *_: 0)
        manager.tunings.append(os.environ.get("LIBCAMERA_RPI_TUNING_FILE"))
        return manager

    def get_ready_requests(self):
        os.eventfd_write(self.event_fd, 1)  # so that clearing the counter cannot block
        os.eventfd_read(self.event_fd)
        return [self.ready.popleft() for _ in range(len(self.ready))]


manager = CameraManager()
