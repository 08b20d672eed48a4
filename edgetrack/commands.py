"""What the pipeline can be told between frames."""

from dataclasses import dataclass

from edgetrack.geometry import Box
from edgetrack.settings.shapes import Shapes


@dataclass(frozen=True)
class Pause:
    on: bool


@dataclass(frozen=True)
class SetSensitivity:
    value: float


@dataclass(frozen=True)
class Relearn:
    """Forget the background and every object."""


@dataclass(frozen=True)
class Track:
    """Follow one target, a box in pixels or a current object's id, with background subtraction suspended."""

    target: Box | int
    tracker: str = "auto"
    # True: keep looking for a lost target for good. False: go back to watching the scene.
    persist: bool = False


@dataclass(frozen=True)
class Drop:
    id: int


@dataclass(frozen=True)
class SetInside:
    line: str
    count: int


@dataclass(frozen=True)
class SetShapes:
    shapes: Shapes


@dataclass(frozen=True)
class CameraMissing:
    """No frames arrive. The next frame ends this."""


@dataclass(frozen=True)
class Stop:
    """The run is over: every object gets its `lost`."""


Command = Pause | SetSensitivity | Relearn | Track | Drop | SetInside | SetShapes | CameraMissing | Stop
