"""Failures that a user can mend. Their text names the cause and the remedy, and never holds a password."""


class EdgetrackError(Exception):
    """Shown as its message alone, with exit status 1."""


class InputError(EdgetrackError, ValueError):
    """Bad usage, settings, input or command: exit status 2, or an error reply over MQTT."""
