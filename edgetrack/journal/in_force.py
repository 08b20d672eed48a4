"""The settings as the daemon has them, for the commands that run beside it."""

from edgetrack.daemon.store import read_stored, state_path
from edgetrack.settings.changes import InForce, with_changes
from edgetrack.settings.load import Sources


def settings_in_force(sources: Sources) -> InForce:
    """With the shapes and the sensitivity that were changed at run time. It writes nothing."""
    settings = sources.settings()
    path = state_path(settings.state_dir, settings.name)
    try:
        return with_changes(sources, read_stored(path).changes)
    except (OSError, ValueError):
        return InForce(settings, {}, [f"cannot read {path}"])
