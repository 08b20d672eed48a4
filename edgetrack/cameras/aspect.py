"""A source that does not say, or says wrongly, what shape its picture has."""

from edgetrack.cameras.base import Camera
from edgetrack.picture import Frame


class WithAspect:
    def __init__(self, camera: Camera, aspect: float) -> None:
        """`aspect` is the upright picture's true width over its height."""
        self._camera, self._aspect = camera, aspect
        self.fps, self.frame_count = camera.fps, camera.frame_count

    def read(self, not_before: float) -> Frame | None:
        if frame := self._camera.read(not_before):
            frame.picture.pixel_aspect = self._aspect * frame.picture.height / frame.picture.width
        return frame

    def close(self) -> None:
        self._camera.close()
