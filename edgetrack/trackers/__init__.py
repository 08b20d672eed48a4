"""Trackers for one target: a picture in, a box out."""

from functools import partial
from importlib import import_module
from typing import TYPE_CHECKING, NamedTuple

from edgetrack.errors import InputError

if TYPE_CHECKING:
    from edgetrack.trackers.tracker import Tracker


class _Recipe(NamedTuple):
    method: str  # module.Class
    probes: int  # further windows tried on a weak frame: more for a cheap method, none for one that is easily fooled
    pursuit: str = "pursuit.Pursuit"
    report_unsure: bool = True
    options: tuple[str, ...] = ()


_RECIPES = {
    "meanshift": _Recipe("meanshift.MeanShift", probes=2, report_unsure=False),  # any patch is somewhat similar
    "camshift": _Recipe("camshift.CamShift", probes=2),
    "mosse": _Recipe("mosse.Mosse", probes=5),
    "kcf": _Recipe("kcf.Kcf", probes=1, options=("kernel",)),
    "csrt": _Recipe("csrt.Csrt", probes=3),
    "mil": _Recipe("mil.Mil", probes=0, options=("seed",)),
    "tld": _Recipe("tld.ShortTerm", probes=2, pursuit="tld.LongTermPursuit"),
    "auto": _Recipe("deformable.Deformable", probes=1, pursuit="tld.LongTermPursuit"),
}
TRACKER_NAMES = tuple(_RECIPES)


def create_tracker(name: str = "auto", **options: object) -> "Tracker":
    """A new tracker for one target, used as OpenCV's are.

        tracker = create_tracker()
        tracker.init(first_image, (x, y, w, h))
        found, box = tracker.update(image)

    `name` is auto, tld, kcf, csrt, mosse, camshift, meanshift or mil; docs/trackers.md compares them. `kcf` takes
    the option `kernel`, and `mil` takes `seed`. Raises `ValueError` for an unknown name or option.
    """
    from edgetrack.trackers.tracker import Tracker

    if name not in TRACKER_NAMES:
        raise InputError(f"unknown tracker {name!r}: choose one of {', '.join(TRACKER_NAMES)}")
    recipe = _RECIPES[name]
    if unknown := options.keys() - recipe.options:
        raise InputError(f"{name} has no option {min(unknown)!r}: kcf takes kernel, and mil takes seed")
    pursuit = partial(_load(recipe.pursuit), probes=recipe.probes, report_unsure=recipe.report_unsure)
    return Tracker(name, partial(_load(recipe.method), **options), pursuit)


def _load(part: str) -> type:
    """Import a module only when its tracker is asked for."""
    module, name = part.split(".")
    return getattr(import_module(f"{__name__}.{module}"), name)
