"""A presence and tracking sensor: frames in, events out."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from edgetrack.geometry import Box
    from edgetrack.picture import Frame, Picture
    from edgetrack.pipeline import Pipeline
    from edgetrack.sighting import Sighting
    from edgetrack.trackers import create_tracker

__version__ = "0.1.0"
__all__ = ["Box", "Frame", "Picture", "Pipeline", "Sighting", "create_tracker"]

_MODULE_OF = {
    "Box": "geometry",
    "Frame": "picture",
    "Picture": "picture",
    "Pipeline": "pipeline",
    "Sighting": "sighting",
    "create_tracker": "trackers",
}


def __getattr__(name: str) -> Any:
    """Import on first use, so that `edgetrack --help` loads neither numpy nor OpenCV."""
    if name not in _MODULE_OF:
        raise AttributeError(f"module 'edgetrack' has no attribute {name!r}")
    return getattr(import_module(f"edgetrack.{_MODULE_OF[name]}"), name)
