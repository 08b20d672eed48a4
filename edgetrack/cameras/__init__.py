"""Every source of frames, behind one protocol. Each kind is imported only when it is used."""

import threading
from pathlib import Path
from typing import TYPE_CHECKING

from edgetrack.cameras.source import device_number, kind_of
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
    verify_tls: bool = True,
    stop: threading.Event | None = None,
) -> "Camera":
    """Raises `InputError` for what will never work, and `CameraError` for what may mend.

    `live` plays a recording or the demo in real time. `fps` replaces a recording's own timing; it and
    `size` are what a Pi or USB camera is asked for. Once `stop` is set, `read` soon returns None.
    """
    stop = stop or threading.Event()
    match kind_of(source):
        case "picamera":
            from edgetrack.cameras.pi import PiCamera

            return PiCamera(device_number(source), rotate, fps, size, stop)
        case "usb":
            from edgetrack.cameras.usb import UsbCamera

            return UsbCamera(source, rotate, fps, size, stop)
        case "stream":
            from edgetrack.cameras.stream import Stream

            return Stream(source, rotate, verify_tls, stop)
        case "demo":
            from edgetrack.cameras.demo import DemoScene

            recording: Camera = DemoScene(rotate, fps)
        case "file":
            try:
                recording = _open_recording(Path(source).expanduser(), rotate, fps)
            except OSError as error:
                raise InputError(f"cannot read {source}: {error.strerror}; check the path") from None
    from edgetrack.cameras.pacing import RealTime

    return RealTime(recording, stop) if live else recording


def _open_recording(path: Path, rotate: int, fps: float | None) -> "Camera":
    if path.is_dir():
        from edgetrack.cameras.images import ImageFolder

        return ImageFolder(path, rotate, fps)
    if path.stat().st_size == 0 and path.is_file():
        raise InputError(f"{path} is empty; give a video file or a folder of images")
    from edgetrack.cameras.y4m import RawVideo

    if raw := RawVideo.open_if_plain(path, rotate, fps):
        return raw
    from edgetrack.cameras.file import VideoFile

    return VideoFile(path, rotate, fps)
