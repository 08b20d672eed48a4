"""A Raspberry Pi camera module, through picamera2."""

import contextlib
import math
import os
import threading
import time
from pathlib import Path
from typing import Any

from edgetrack.cameras.base import DEVICE_SIZE, STALL_SECONDS, CameraError, FrozenError
from edgetrack.cameras.pacing import STOP_CHECK_SECONDS, sleep_until
from edgetrack.cameras.pi_modes import sensor_modes, widest_mode
from edgetrack.errors import InputError
from edgetrack.geometry import Size
from edgetrack.picture import Frame, Picture

FLICKER_FREE_FPS = 10.0  # in step with the flicker of lamps on both 50 Hz and 60 Hz mains
# The sensor drops its first 7 or 8 frames, and cannot take long over one. A lower rate is made by skipping frames.
SLOWEST_SENSOR_FPS = 5.0
BUFFERS = 4
TUNING_FOLDER, TUNING_VARIABLE = Path("/usr/share/libcamera/ipa/rpi"), "LIBCAMERA_RPI_TUNING_FILE"
FOCUS_DIOPTRES = 0.4  # sharp from about a metre outwards; a lens that hunts would look like movement


class PiCamera:
    frame_count: int | None = None

    def __init__(
        self, number: int, rotate: int, fps: float | None, size: Size | None, tuning: Path | None, stop: threading.Event
    ) -> None:
        os.environ.setdefault("LIBCAMERA_LOG_LEVELS", "*:FATAL")  # or it writes a screenful on each try
        try:
            import libcamera
            import picamera2
        except (ImportError, ValueError) as error:  # ValueError: pip has replaced the numpy that it was built for
            raise InputError(
                f"picamera2 cannot be loaded ({error}); on a Raspberry Pi run scripts/install, "
                "and elsewhere set camera.source to a USB camera, a stream or a file"
            ) from None
        if not hasattr(picamera2.Picamera2, "cancel_all_and_flush"):
            raise InputError("picamera2 is older than 0.3.20; run `sudo apt update && sudo apt full-upgrade`")
        # libcamera reads the variable when cameras are first listed, which is before picamera2 sets it, or deletes it.
        if tuning:
            os.environ[TUNING_VARIABLE] = str(_tuning_file(tuning, picamera2.Picamera2.platform.name.lower()))
        # A failed `Picamera2()` leaks file descriptors, so first see that the camera is there and free.
        cameras = picamera2.Picamera2.global_camera_info()
        if number >= len(cameras):
            raise CameraError("no Pi camera is connected; check its ribbon cable, and `rpicam-hello --list-cameras`")
        self._rotate, self._stop = rotate, stop
        self._first_ns: int | None = None
        self._index, self._t, self._t_was_at = -1, -math.inf, 0.0
        self.fps = fps or FLICKER_FREE_FPS
        try:
            manager = libcamera.CameraManager.singleton()
            manager.cameras[cameras[number]["Num"]].acquire()
            manager.cameras[cameras[number]["Num"]].release()
            self._camera: Any = picamera2.Picamera2(number, tuning=os.environ.get(TUNING_VARIABLE))
        except (RuntimeError, IndexError) as error:
            raise _failure("cannot be opened", error) from None
        try:
            self._start(size or DEVICE_SIZE, libcamera)
        except (RuntimeError, OSError) as error:
            self.close()
            raise _failure("would not start", error) from None

    def read(self, not_before: float) -> Frame | None:
        if self.fps < self._sensor_fps:
            not_before = max(not_before, self._t + 1 / self.fps - 0.5 / self._sensor_fps)
        # picamera2 keeps only the newest frame, so sleeping is all that skipping takes.
        if self._first_ns is not None and not sleep_until(self._t_was_at + not_before - self._t, self._stop):
            return None
        early = 0
        while request := self._capture():
            try:
                nanoseconds = request.get_metadata().get("SensorTimestamp") or time.monotonic_ns()
                self._first_ns = self._first_ns or nanoseconds
                t = (nanoseconds - self._first_ns) / 1e9
                if t >= not_before and t > self._t:
                    self._index, self._t = max(round(t * self.fps), self._index + 1), t
                    self._t_was_at = time.monotonic() - 1 / self._sensor_fps
                    return Frame(self._picture(request.make_buffer("main")), self._index, t)
            finally:
                request.release()
            early += 1
            if early > STALL_SECONDS * self._sensor_fps:
                raise FrozenError("the Pi camera sends frames whose time stands still; check its cable and power")
        return None

    def close(self) -> None:
        with contextlib.suppress(RuntimeError, OSError):
            self._camera.cancel_all_and_flush()  # an abandoned capture would make stopping hang
            self._camera.close()

    def _start(self, limit: Size, libcamera: Any) -> None:
        modes = sensor_modes(self._camera, libcamera.StreamRole.Raw)
        if not modes:
            raise RuntimeError("it is a USB camera: set camera.source to its /dev/video device")
        mode = widest_mode(modes, self.fps)
        width, height = mode.view
        scale = min(limit[0] / width, limit[1] / height)  # any other shape would be cropped
        self.fps = min(self.fps, mode.max_fps)
        self._sensor_fps = self.fps * math.ceil(SLOWEST_SENSOR_FPS / self.fps)
        controls = {"FrameRate": self._sensor_fps}
        if "AfMode" in self._camera.camera_controls:
            controls |= {"AfMode": 0, "LensPosition": FOCUS_DIOPTRES}
        configuration = self._camera.create_video_configuration(
            main={"size": (4 * round(width * scale / 4), 4 * round(height * scale / 4)), "format": "YUV420"},
            raw=None,
            sensor=mode.request,
            colour_space=libcamera.ColorSpace.Sycc(),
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


def _tuning_file(name: Path, platform: str) -> Path:
    path = TUNING_FOLDER / platform / name  # unless the name is a whole path
    if not os.access(path, os.R_OK):
        raise InputError(f"camera.tuning: cannot read {path}; name a file in {TUNING_FOLDER / platform}")
    return path


def _failure(what: str, error: BaseException) -> CameraError:
    while error.__cause__:  # picamera2 wraps the reason in words of its own
        error = error.__cause__
    advice = "see what `rpicam-hello` says"
    if "busy" in str(error):
        what, advice = "is busy", "stop the other program that is using it"
    elif "allocate" in str(error):
        advice = "the Pi is short of camera memory: lower camera.size"
    return CameraError(f"the Pi camera {what} ({error}); {advice}")
