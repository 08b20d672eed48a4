"""`edgetrack model`."""

import argparse

from edgetrack.cli.arguments import Subcommands, add_command
from edgetrack.errors import EdgetrackError


def register(commands: Subcommands) -> None:
    add_command(commands, "model", _model, "fetch the model that tells people from pets and cars")


def _model(arguments: argparse.Namespace) -> None:
    raise EdgetrackError("`model` is not built yet")
