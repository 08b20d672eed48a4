"""`edgetrack doctor`: the settings in force, then a check of each part, with a remedy for each failure."""

from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Any

from edgetrack.cameras.source import public_name, redact
from edgetrack.doctor.checks import (
    Finding,
    check_broker,
    check_camera,
    check_model,
    check_page,
    check_state,
    read_state,
)
from edgetrack.journal.in_force import sources_of_daemon
from edgetrack.outputs.text import as_json
from edgetrack.settings.changes import CHANGES, hidden_values, with_changes
from edgetrack.settings.keys import dotted, leaves
from edgetrack.settings.load import Layer, origin_of
from edgetrack.settings.schema import Settings


def examine(config: Path | None) -> bool:
    """Print the report, and say whether all is well. It changes nothing, so it may run beside the daemon."""
    sources = sources_of_daemon(config)
    stored, findings = read_state(sources)
    settings, changes, notes = with_changes(sources, stored.changes)
    findings += [Finding("note", "settings", sentence) for sentence in (*notes, *hidden_values(sources, changes))]
    print("Settings", *_describe(settings, sources.layers(Layer(CHANGES, changes))), "", "Checks", sep="\n")
    is_well = True
    checks = (check_state(settings), check_broker(settings), check_page(settings, stored), check_model(settings))
    for verdict, part, text in chain(findings, *checks, check_camera(settings)):
        print(f"  {verdict:<6}{part:<10}{text if part == 'page' else redact(text)}", flush=True)
        is_well &= verdict != "FAIL"
    return is_well


def _describe(settings: Settings, layers: list[Layer]) -> Iterator[str]:
    values: dict[str, Any] = settings.model_dump(mode="json")
    values["camera"]["source"] = public_name(settings.camera.source)
    values["mqtt"]["port"] = settings.mqtt.address[1]
    for key, value in sorted(leaves(values), key=lambda leaf: len(leaf[0])):
        shown = "(not set)" if value is None else f'"{value}"' if isinstance(value, str) else as_json(value)
        yield f"  {f'{dotted(key)} = {shown}':<57} # {origin_of(key, layers)}"
