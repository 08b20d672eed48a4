"""The journal and the settings as the daemon has them, for the commands that run beside it. Nothing is written."""

from pathlib import Path

from edgetrack.journal.database import FAILURES, cause
from edgetrack.journal.files import former_journals, journal_path, origin_of_sensor
from edgetrack.journal.stored import read_stored
from edgetrack.settings.changes import InForce, with_changes
from edgetrack.settings.load import DEFAULT, PASSWORD_CREDENTIAL, SERVICE_CONFIG, Layer, Sources, read_sources

SERVICE_STATE = Path("/var/lib/edgetrack")
USE_SUDO = "For a service, use sudo."


def sources_of_daemon(config: Path | None) -> Sources:
    """Without `config`, those of the installed service, if there is one, with what its unit would hand it."""
    try:
        if config is None and SERVICE_CONFIG.exists():
            config = SERVICE_CONFIG
    except PermissionError:
        config = SERVICE_CONFIG
    if config is None or config.parent != SERVICE_CONFIG.parent:
        return read_sources(config)
    return read_sources(config, defaults={"state_dir": SERVICE_STATE}, password=config.with_name(PASSWORD_CREDENTIAL))


def find_journal(sources: Sources) -> Path:
    if sources.config and sources.config.absolute().parent == SERVICE_CONFIG.parent:
        sources = sources._replace(files=[Layer(DEFAULT, {"state_dir": SERVICE_STATE}), *sources.files])
    settings = sources.settings()
    path = journal_path(settings)
    return next(former_journals(path, origin_of_sensor(sources, settings)), path)


def settings_in_force(sources: Sources) -> InForce:
    """With the shapes and the sensitivity that were changed at run time."""
    path = find_journal(sources)
    try:
        changes = read_stored(path).changes
    except FAILURES as error:
        note = f"cannot read {path}: {cause(error)}, so what was changed at run time is left out. {USE_SUDO}"
        return InForce(sources.settings(), {}, [note])
    return with_changes(sources, changes)
