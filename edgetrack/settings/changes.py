"""Settings changed at run time, kept as their differences from the configured ones."""

import json
from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple

from edgetrack.errors import InputError
from edgetrack.settings.keys import dotted, leaves
from edgetrack.settings.load import DEFAULT, Layer, Sources, origin_of
from edgetrack.settings.schema import Settings
from edgetrack.settings.shapes import Shapes

CHANGES = "a change at run time"
HOW_TO_UNDO = "Copy it into the file, or undo all such changes with the MQTT command `reset`."
HOW_TO_REPLAY = """\
# Change a value here, then see its effect:
#   edgetrack replay clip.mp4 --config edgetrack.toml --output seen.mp4
name = "clip"  # so that no sensor's stored changes are laid over these
"""


class InForce(NamedTuple):
    settings: Settings
    changes: dict[str, Any]  # those that fit
    notes: list[str]  # a sentence for each one that does not


def with_changes(
    sources: Sources, changes: Mapping[str, Mapping[str, Any]], check: Callable[[Settings], None] = lambda _: None
) -> InForce:
    """The config file may have changed since `changes` were made. One that no longer fits costs only itself.

    `check` may raise `InputError` for more reasons than the schema has.
    """

    def checked(some: Mapping[str, Any]) -> Settings:
        check(settings := sources.settings(Layer(CHANGES, some)))
        return settings

    try:
        return InForce(checked(changes), dict(changes), [])
    except InputError:
        settings = sources.settings()
    fitting: dict[str, Any] = {}
    notes = []
    each = [(section, name, value) for section, values in changes.items() for name, value in values.items()]
    for section, name, value in sorted(each, key=lambda change: change[2] is not None):  # deletions make room
        trial = fitting | {section: fitting.get(section, {}) | {name: value}}
        try:
            settings, fitting = checked(trial), trial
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


def toml_for_replay(settings: Settings) -> str:
    """The settings that go with a clip."""
    detection = settings.detection.model_dump(exclude_none=True)
    lines = [f"{key} = {json.dumps(value)}" for key, value in detection.items()]
    return "\n".join([HOW_TO_REPLAY, "[detection]", *lines, "", settings.shapes.to_toml()])


def hidden_values(sources: Sources, changes: Mapping[str, Any]) -> Iterator[str]:
    """A sentence for each value of the config file that `changes` keep from taking effect."""
    in_force = sources.settings(Layer(CHANGES, changes))
    effective = differences(sources.settings(), in_force.detection.sensitivity, in_force.shapes)
    for key in dict.fromkeys(key[:2] for key, _ in leaves(effective)):
        if (origin := origin_of(key, sources.files)) != DEFAULT:
            yield f"{dotted(key)} in {origin} is hidden by {CHANGES}. {HOW_TO_UNDO}"
