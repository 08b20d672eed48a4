"""What the pipeline can be told between frames."""

from collections.abc import Mapping
from dataclasses import dataclass

from edgetrack.events import LineTotals
from edgetrack.geometry import Box
from edgetrack.settings.detection import Detection
from edgetrack.settings.shapes import Shapes


@dataclass(frozen=True)
class Pause:
    """Stop or resume looking. While paused there are no objects, and occupancy is unknown."""

    on: bool


@dataclass(frozen=True)
class SetSensitivity:
    """From 0 to 100; higher finds fainter objects."""

    value: float


@dataclass(frozen=True)
class SetDetection:
    """Replace every `[detection]` setting, the sensitivity among them."""

    detection: Detection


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
    """End this object's track."""

    id: int


@dataclass(frozen=True)
class SetInside:
    """Correct a line's count of who is inside."""

    line: str
    count: int


@dataclass(frozen=True)
class SetTotals:
    """Replace the totals of these lines. A name that no line has is ignored."""

    totals: Mapping[str, LineTotals]


@dataclass(frozen=True)
class SetShapes:
    """Replace every zone, line and mask."""

    shapes: Shapes


@dataclass(frozen=True)
class CameraMissing:
    """No frames arrive. The next frame ends this."""


@dataclass(frozen=True)
class Stop:
    """The run is over: every object gets its `lost`."""


Command = (
    Pause
    | SetSensitivity
    | SetDetection
    | Relearn
    | Track
    | Drop
    | SetInside
    | SetTotals
    | SetShapes
    | CameraMissing
    | Stop
)
