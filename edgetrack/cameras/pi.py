"""A Raspberry Pi camera module, through picamera2."""

import contextlib
import math
import os
import threading
import time
from typing import Any

from edgetrack.cameras.base import DEVICE_FPS, DEVICE_SIZE, STALL_SECONDS, CameraError
from edgetrack.cameras.pacing import STOP_CHECK_SECONDS, sleep_until
from edgetrack.errors import InputError
from edgetrack.geometry import Size
from edgetrack.picture import Frame, Picture

BUFFERS = 4
FOCUS_DIOPTRES = 0.4  # sharp from about a metre outwards; a lens that hunts would look like movement


class PiCamera:
    frame_count: int | None = None

    def __init__(self, number: int, rotate: int, fps: float | None, size: Size | None, stop: threading.Event) -> None:
        os.environ.setdefault("LIBCAMERA_LOG_LEVELS", "*:FATAL")  # or it writes a screenful on each try
        try:
            import libcamera
            import picamera2
        except (ImportError, ValueError) as error:  # ValueError: pip has replaced the numpy that it was built for
            raise InputError(
                f"picamera2 cannot be loaded ({error}); on a Raspberry Pi run scripts/install, "
                "and elsewhere set camera.source to a USB camera, a stream or a file"
            ) from None
        # A failed `Picamera2()` leaks file descriptors, so first see that the camera is there and free.
        cameras = picamera2.Picamera2.global_camera_info()
        if number >= len(cameras):
            raise CameraError("no Pi camera is connected; check its ribbon cable, and `rpicam-hello --list-cameras`")
        self._rotate, self._stop = rotate, stop
        self._first_ns: int | None = None
        self._index, self._t, self._t_was_at = -1, -math.inf, 0.0
        self.fps = fps or DEVICE_FPS
        try:
            manager = libcamera.CameraManager.singleton()
            manager.cameras[cameras[number]["Num"]].acquire()
            manager.cameras[cameras[number]["Num"]].release()
            self._camera: Any = picamera2.Picamera2(number)
        except (RuntimeError, IndexError):
            raise CameraError("the Pi camera is busy; stop the other program that is using it") from None
        try:
            self._start(size or DEVICE_SIZE, libcamera.ColorSpace.Sycc())
        except (RuntimeError, OSError) as error:
            self.close()
            raise CameraError(f"the Pi camera would not start ({error}); check camera.size and camera.fps") from None

    def read(self, not_before: float) -> Frame | None:
        # picamera2 keeps only the newest frame, so sleeping is all that skipping takes.
        if self._first_ns is not None and not sleep_until(self._t_was_at + not_before - self._t, self._stop):
            return None
        while request := self._capture():
            try:
                nanoseconds = request.get_metadata().get("SensorTimestamp") or time.monotonic_ns()
                self._first_ns = self._first_ns or nanoseconds
                t = (nanoseconds - self._first_ns) / 1e9
                if t >= not_before and t > self._t:
                    self._index, self._t = max(round(t * self.fps), self._index + 1), t
                    self._t_was_at = time.monotonic() - 1 / self.fps
                    return Frame(self._picture(request.make_buffer("main")), self._index, t)
            finally:
                request.release()
        return None

    def close(self) -> None:
        with contextlib.suppress(RuntimeError, OSError):
            self._camera.cancel_all_and_flush()  # an abandoned capture would make stopping hang
            self._camera.close()

    def _start(self, limit: Size, colour_space: object) -> None:
        mode = _widest_mode(self._camera.sensor_modes, self.fps)
        *_, width, height = mode["crop_limits"]
        scale = min(limit[0] / width, limit[1] / height)  # any other shape would be cropped
        self.fps = min(self.fps, mode["fps"])
        controls = {"FrameRate": self.fps}
        if "AfMode" in self._camera.camera_controls:
            controls |= {"AfMode": 0, "LensPosition": FOCUS_DIOPTRES}
        configuration = self._camera.create_video_configuration(
            main={"size": (4 * round(width * scale / 4), 4 * round(height * scale / 4)), "format": "YUV420"},
            raw=None,
            sensor={"output_size": mode["size"], "bit_depth": mode["bit_depth"]},
            colour_space=colour_space,
            controls=controls,
            buffer_count=BUFFERS,
        )
        self._camera.configure(configuration)
        self._layout = self._camera.camera_configuration()["main"]
        self._camera.start()

    def _capture(self) -> Any:
        job = self._camera.capture_request(wait=False)
        for _ in range(round(STALL_SECONDS / STOP_CHECK_SECONDS)):
            with contextlib.suppress(TimeoutError):
                return job.get_result(STOP_CHECK_SECONDS)
            if self._stop.is_set():
                return None
        raise CameraError(f"the Pi camera has sent nothing for {STALL_SECONDS:g} s; check its ribbon cable and power")

    def _picture(self, data: Any) -> Picture:
        (width, height), stride = self._layout["size"], self._layout["stride"]
        luma = data[: height * stride].reshape(height, stride)[:, :width]
        blue, red = data[height * stride : height * stride * 3 // 2].reshape(2, height // 2, -1)[..., : width // 2]
        return Picture(luma, (blue, red), rotate=self._rotate)


def _widest_mode(modes: list[dict[str, Any]], fps: float) -> dict[str, Any]:
    """The smallest sensor mode that sees the whole field of view, and is fast enough if one is."""
    modes = [mode for mode in modes if "crop_limits" in mode]
    if not modes:
        raise RuntimeError("it is a USB camera: set camera.source to its /dev/video device")

    def rank(mode: dict[str, Any]) -> tuple[int, bool, int, int]:
        *_, width, height = mode["crop_limits"]
        return -round(width * height, -5), mode["fps"] < fps, math.prod(mode["size"]), mode["bit_depth"]

    return min(modes, key=rank)
