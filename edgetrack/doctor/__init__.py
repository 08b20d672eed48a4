"""`edgetrack doctor`: the settings in force, then a check of each part, with a remedy for each failure."""

from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Any

from edgetrack.cameras.source import redact
from edgetrack.doctor.checks import Finding, check_broker, check_camera, check_page, check_state, read_state
from edgetrack.errors import InputError
from edgetrack.outputs.text import as_json
from edgetrack.settings.changes import CHANGES, hidden_values
from edgetrack.settings.keys import dotted, leaves
from edgetrack.settings.load import PASSWORD_CREDENTIAL, SERVICE_CONFIG, Layer, Sources, origin_of, read_sources
from edgetrack.settings.schema import Settings

SERVICE_STATE = Path("/var/lib/edgetrack")


def examine(config: Path | None) -> bool:
    """Print the report, and say whether all is well. It changes nothing, so it may run beside the daemon."""
    sources = _sources_as_the_daemon_has_them(config)
    settings = sources.settings()
    stored, findings = read_state(settings)
    changes: Layer | None = Layer(CHANGES, stored.changes)
    try:
        settings = sources.settings(changes)
        findings += [Finding("note", "settings", sentence) for sentence in hidden_values(sources, stored.changes)]
    except InputError as error:
        changes = None
        findings.append(Finding("note", "state", f"its changes no longer fit, and will be set aside: {error}"))
    print("Settings", *_describe(settings, sources.layers(changes)), "", "Checks", sep="\n")
    is_well = True
    checks = (check_state(settings), check_broker(settings), check_page(settings, stored), check_camera(settings))
    for verdict, part, text in chain(findings, *checks):
        print(f"  {verdict:<6}{part:<10}{text if part == 'page' else redact(text)}", flush=True)
        is_well &= verdict != "FAIL"
    return is_well


def _sources_as_the_daemon_has_them(config: Path | None) -> Sources:
    """For an installed service, that includes what its unit would hand it."""
    try:
        if config is None and SERVICE_CONFIG.exists():
            config = SERVICE_CONFIG
    except PermissionError:
        config = SERVICE_CONFIG
    if config is None or config.parent != SERVICE_CONFIG.parent:
        return read_sources(config)
    return read_sources(config, defaults={"state_dir": SERVICE_STATE}, password=config.with_name(PASSWORD_CREDENTIAL))


def _describe(settings: Settings, layers: list[Layer]) -> Iterator[str]:
    values: dict[str, Any] = settings.model_dump(mode="json")
    values["camera"]["source"] = redact(settings.camera.source)
    values["mqtt"]["port"] = settings.mqtt.address[1]
    for key, value in sorted(leaves(values), key=lambda leaf: len(leaf[0])):
        shown = "(not set)" if value is None else f'"{value}"' if isinstance(value, str) else as_json(value)
        yield f"  {f'{dotted(key)} = {shown}':<57} # {origin_of(key, layers)}"
