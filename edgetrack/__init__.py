"""A presence and tracking sensor: frames in, events out.

    watch(source)           the events of a video, a camera or a stream
    Pipeline                the same for frames that you read yourself, with or without your own detector's boxes
    create_tracker(name)    one target that you point out, as with OpenCV's trackers

Each has its own help, and docs/python.md has examples.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from edgetrack.cameras.base import CameraError
    from edgetrack.events import TypedEvent
    from edgetrack.geometry import Box
    from edgetrack.picture import Frame, Picture
    from edgetrack.pipeline import Pipeline
    from edgetrack.settings.detection import Detection
    from edgetrack.settings.shapes import Line, Polygon, Shapes, Zone
    from edgetrack.sighting import Sighting
    from edgetrack.trackers import create_tracker
    from edgetrack.watching import watch

__version__ = "0.2.0"
__all__ = [
    "Box",
    "CameraError",
    "Detection",
    "Frame",
    "Line",
    "Picture",
    "Pipeline",
    "Polygon",
    "Shapes",
    "Sighting",
    "TypedEvent",
    "Zone",
    "create_tracker",
    "watch",
]

_NAMES_IN = {
    "cameras.base": ("CameraError",),
    "events": ("TypedEvent",),
    "geometry": ("Box",),
    "picture": ("Frame", "Picture"),
    "pipeline": ("Pipeline",),
    "settings.detection": ("Detection",),
    "settings.shapes": ("Line", "Polygon", "Shapes", "Zone"),
    "sighting": ("Sighting",),
    "trackers": ("create_tracker",),
    "watching": ("watch",),
}


def __dir__() -> list[str]:
    """For `help()` and completion."""
    return sorted({*globals(), *__all__})


if not TYPE_CHECKING:  # to a type checker, it would make any misspelt name good

    def __getattr__(name: str) -> object:
        """Import on first use, so that `edgetrack --help` loads neither numpy nor OpenCV."""
        for module, names in _NAMES_IN.items():
            if name in names:
                return getattr(import_module(f"edgetrack.{module}"), name)
        raise AttributeError(f"module 'edgetrack' has no attribute {name!r}")
