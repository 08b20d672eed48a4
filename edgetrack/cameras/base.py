"""The hardware seam: all that the rest of edgetrack knows of a camera."""

from typing import Protocol

from edgetrack.errors import EdgetrackError
from edgetrack.picture import Frame

STALL_SECONDS = 5.0  # a camera that is silent for this long has stalled
OPEN_SECONDS = 15.0  # for a network camera's first frame, on the first try
DEFAULT_FPS = 25.0  # of a recording that does not state its own
DEVICE_FPS, DEVICE_SIZE = 15.0, (640, 480)  # asked of a USB camera; a Pi module has a rate of its own


class CameraError(EdgetrackError):
    """The camera is absent, busy or stalled, or its video broke off. Opening it again may help."""


class SlowToOpenError(CameraError):
    """The camera gave no frame in the time allowed. A longer wait may help."""


class FrozenError(CameraError):
    """The camera goes on sending, but its picture or its time stands still."""


class Camera(Protocol):
    fps: float  # nominal; take time from the frames
    frame_count: int | None  # the length that a recording declares

    def read(self, not_before: float) -> Frame | None:
        """The next frame whose `t` is at least `not_before`, or None at the end of a recording.

        Earlier frames are skipped as cheaply as the source allows. Played live, it waits for that frame
        and gives the newest one if the reader is late. It raises `CameraError` rather than wait for long.
        """

    def close(self) -> None: ...
