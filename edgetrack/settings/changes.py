"""Settings changed at run time, kept as their differences from the configured ones."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from edgetrack.errors import InputError
from edgetrack.settings.keys import dotted, leaves
from edgetrack.settings.load import DEFAULT, Layer, Sources, origin_of
from edgetrack.settings.schema import Settings
from edgetrack.settings.shapes import Shapes

CHANGES = "a change at run time"
HOW_TO_UNDO = "Copy it into the file, or undo all such changes with the MQTT command `reset`."


class InForce(NamedTuple):
    settings: Settings
    changes: dict[str, Any]  # those that fit
    notes: list[str]  # a sentence for each one that does not


def with_changes(sources: Sources, changes: Mapping[str, Mapping[str, Any]]) -> InForce:
    """The config file may have changed since `changes` were made. One that no longer fits costs only itself."""
    try:
        return InForce(sources.settings(Layer(CHANGES, changes)), dict(changes), [])
    except InputError:
        settings = sources.settings()
    fitting: dict[str, Any] = {}
    notes = []
    each = [(section, name, value) for section, values in changes.items() for name, value in values.items()]
    for section, name, value in sorted(each, key=lambda change: change[2] is not None):  # deletions make room
        trial = fitting | {section: fitting.get(section, {}) | {name: value}}
        try:
            settings, fitting = sources.settings(Layer(CHANGES, trial)), trial
        except InputError as error:
            why = str(error).removeprefix(f"{CHANGES}: ")
            notes.append(f"{dotted((section, name))} was set at run time, and is left out ({why}). It was {value}.")
    return InForce(settings, fitting, notes)


def differences(configured: Settings, sensitivity: float, shapes: Shapes) -> dict[str, Any]:
    """Shape by shape, so that one added to the config file later still appears. None marks a deleted one."""
    changes: dict[str, Any] = {}
    if sensitivity != configured.detection.sensitivity:
        changes["detection"] = {"sensitivity": sensitivity}
    for kind in Shapes.model_fields:
        before, after = getattr(configured, kind), getattr(shapes, kind)
        changed = {name: shape.model_dump(mode="json") for name, shape in after.items() if shape != before.get(name)}
        if changed := changed | {name: None for name in before if name not in after}:
            changes[kind] = changed
    return changes


def hidden_values(sources: Sources, changes: Mapping[str, Any]) -> Iterator[str]:
    """A sentence for each value of the config file that `changes` keep from taking effect."""
    in_force = sources.settings(Layer(CHANGES, changes))
    effective = differences(sources.settings(), in_force.detection.sensitivity, in_force.shapes)
    for key in dict.fromkeys(key[:2] for key, _ in leaves(effective)):
        if (origin := origin_of(key, sources.files)) != DEFAULT:
            yield f"{dotted(key)} in {origin} is hidden by {CHANGES}. {HOW_TO_UNDO}"
