"""Trackers for one target: a picture in, a box out."""

from importlib import import_module
from typing import TYPE_CHECKING

from edgetrack.errors import InputError

if TYPE_CHECKING:
    from edgetrack.trackers.tracker import Tracker

# Each name's module and class. A module is imported only when its tracker is asked for.
_METHODS = {
    "camshift": ("camshift", "CamShift"),
    "mosse": ("mosse", "Mosse"),
    "kcf": ("kcf", "Kcf"),
    "auto": ("cascade", "Cascade"),
}
TRACKER_NAMES = tuple(_METHODS)


def create_tracker(name: str = "auto") -> "Tracker":
    """A new tracker, ready for `init(image, box)`."""
    from edgetrack.trackers.tracker import Tracker

    if name not in TRACKER_NAMES:
        raise InputError(f"unknown tracker {name!r}: choose one of {', '.join(TRACKER_NAMES)}")
    module, method = _METHODS[name]
    return Tracker(name, getattr(import_module(f"{__name__}.{module}"), method))
