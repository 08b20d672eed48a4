"""The optional neural detector, which names what is followed."""

from typing import TYPE_CHECKING

from edgetrack.detector.store import stored_model
from edgetrack.errors import InputError

if TYPE_CHECKING:
    from collections.abc import Collection

    from edgetrack.detector.network import Detector
    from edgetrack.settings.schema import Settings
    from edgetrack.sighting import Label


def load_detector(settings: "Settings") -> "Detector | None":
    """The detector that the settings ask for, or None if there is no model or it is switched off.

    Raises `InputError` for a model that cannot be used, and for `labels` that could never match.
    """
    detector = None
    if settings.detector.enabled and (path := settings.detector.model or stored_model()):
        from edgetrack.detector.network import Detector

        detector = Detector(path)
    check_labels(settings, detector.labels if detector else ())
    return detector


def check_labels(settings: "Settings", possible: "Collection[Label]") -> None:
    """Raises `InputError` for a filter that lets nothing through, where objects can get only the `possible` labels."""
    from edgetrack.settings.keys import dotted

    filters = {("detection", "labels"): settings.detection.labels} | {
        (kind, name, "labels"): shape.labels
        for kind in ("zones", "lines")
        for name, shape in getattr(settings, kind).items()
    }
    if possible:
        cause = f"the model knows only {', '.join(possible)}"
    elif settings.detector.enabled:
        cause = "there is no model; fetch one with `edgetrack model`"
    else:
        cause = "detector.enabled is false"
    for key, labels in filters.items():
        if labels and not {"unknown", *possible} & set(labels):
            raise InputError(f"{dotted(key)} counts only {' and '.join(labels)}, which can never match: {cause}")
