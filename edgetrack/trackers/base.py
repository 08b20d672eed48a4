"""What every tracker looks like from the inside. Its owner decides when it may learn."""

from typing import NamedTuple, Protocol

from edgetrack.geometry import Box
from edgetrack.picture import Picture


class Estimate(NamedTuple):
    """A tracker's best guess at where its target is."""

    box: Box
    confidence: float  # 0..1
    sure: bool
    tracker: str  # the name of the method that placed the box
    angle: float | None = None  # CamShift's: degrees clockwise from the x axis to the long axis, 0..180


class Method(Protocol):
    """Built from a picture and the target's box in it."""

    def locate(self, picture: Picture, expected: Box) -> Estimate:
        """Search around `expected`, at about its size. Nothing is learned."""

    def learn(self, picture: Picture, box: Box) -> None:
        """Blend the look of `box` into the model."""

    def reanchor(self, picture: Picture, box: Box) -> None:
        """Start the model afresh from `box`, whose size and shape may be new."""
