"""Every source of frames, behind one protocol. Each kind is imported only when it is used."""

import threading
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from edgetrack.cameras.source import device_number, kind_of, path_of
from edgetrack.errors import InputError
from edgetrack.geometry import Size

if TYPE_CHECKING:
    from edgetrack.cameras.base import Camera


def open_camera(
    source: str,
    *,
    live: bool,
    rotate: int = 0,
    fps: float | None = None,
    size: Size | None = None,
    aspect: float | None = None,
    tuning: Path | None = None,
    verify_tls: bool = True,
    threads: int = 1,
    stop: threading.Event | None = None,
    patience: float | None = None,
    on_wait: Callable[[], None] = lambda: None,
) -> "Camera":
    """Raises `InputError` for what will never work, and `CameraError` for what may mend.

    `live` plays a recording or the demo in real time. `rotate` to `verify_tls` are the `[camera]` settings.
    `threads` decode a file. Once `stop` is set, `read` soon returns None. A network camera has `patience`
    seconds to start, and `on_wait` is called while it is waited for.
    """
    from edgetrack.cameras.aspect import WithAspect
    from edgetrack.cameras.base import OPEN_SECONDS
    from edgetrack.cameras.pacing import RealTime

    stop = stop or threading.Event()
    match kind := kind_of(source):
        case "picamera":
            from edgetrack.cameras.pi import PiCamera

            camera: Camera = PiCamera(device_number(source), rotate, fps, size, tuning, stop)
        case "usb":
            from edgetrack.cameras.usb import UsbCamera

            camera = UsbCamera(source, rotate, fps, size, stop)
        case "stream":
            from edgetrack.cameras.stream import Stream

            camera = Stream(source, rotate, verify_tls, stop, patience or OPEN_SECONDS, on_wait)
        case "demo":
            from edgetrack.cameras.demo import DemoScene

            camera = DemoScene(rotate, fps)
        case "file":
            try:
                camera = _open_recording(path_of(source), rotate, fps, threads)
            except OSError as error:
                raise InputError(f"cannot read {source}: {error.strerror}; check the path") from None
    if live and kind in ("demo", "file"):
        camera = RealTime(camera, stop)
    return WithAspect(camera, aspect) if aspect else camera


def _open_recording(path: Path, rotate: int, fps: float | None, threads: int) -> "Camera":
    if path.is_dir():
        from edgetrack.cameras.images import ImageFolder

        return ImageFolder(path, rotate, fps)
    if path.stat().st_size == 0 and path.is_file():
        raise InputError(f"{path} is empty; give a video file or a folder of images")
    from edgetrack.cameras.y4m import RawVideo

    if raw := RawVideo.open_if_plain(path, rotate, fps):
        return raw
    from edgetrack.cameras.file import VideoFile

    return VideoFile(path, rotate, fps, threads)
