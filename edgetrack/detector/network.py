"""A pretrained object detector, run through OpenCV."""

from typing import Protocol

from edgetrack.picture import Array
from edgetrack.sighting import Sighting


class Detector(Protocol):
    def detect(self, image: Array) -> list[Sighting]:
        """What a square BGR image shows, with boxes in its pixels. Its side is a multiple of 32."""
