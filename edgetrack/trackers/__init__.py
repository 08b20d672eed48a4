"""Trackers for one target: a picture in, a box out."""

from importlib import import_module
from typing import TYPE_CHECKING

from edgetrack.errors import InputError

if TYPE_CHECKING:
    from edgetrack.trackers.tracker import Tracker

# For each name: the module and class of its method, and of the pursuit that drives it.
_SHORT_TERM, _LONG_TERM = "pursuit.Pursuit", "tld.LongTermPursuit"
_PARTS = {
    "meanshift": ("meanshift.MeanShift", _SHORT_TERM),
    "camshift": ("camshift.CamShift", _SHORT_TERM),
    "mosse": ("mosse.Mosse", _SHORT_TERM),
    "kcf": ("kcf.Kcf", _SHORT_TERM),
    "csrt": ("csrt.Csrt", _SHORT_TERM),
    "mil": ("mil.Mil", _SHORT_TERM),
    "tld": ("kcf.Kcf", _LONG_TERM),
    "auto": ("cascade.Cascade", _LONG_TERM),
}
TRACKER_NAMES = tuple(_PARTS)


def create_tracker(name: str = "auto", **options: object) -> "Tracker":
    """A new tracker, ready for `init(image, box)`. `kcf` takes the option `kernel`, and `mil` takes `seed`."""
    from edgetrack.trackers.tracker import Tracker

    if name not in TRACKER_NAMES:
        raise InputError(f"unknown tracker {name!r}: choose one of {', '.join(TRACKER_NAMES)}")
    method, pursuit = map(_load, _PARTS[name])
    return Tracker(name, lambda picture, box: pursuit(method(picture, box, **options), picture, box))


def _load(part: str) -> type:
    """Import a module only when its tracker is asked for."""
    module, name = part.split(".")
    return getattr(import_module(f"{__name__}.{module}"), name)
