"""`edgetrack history`."""

import argparse

from edgetrack.cli.arguments import Subcommands, add_command
from edgetrack.errors import EdgetrackError


def register(commands: Subcommands) -> None:
    add_command(commands, "history", _history, "print the stored visits, a row each")


def _history(arguments: argparse.Namespace) -> None:
    raise EdgetrackError("`history` is not built yet")
