"""`edgetrack doctor`."""

import argparse

from edgetrack.cli.arguments import FAILED, Subcommands, add_command


def register(commands: Subcommands) -> None:
    add_command(commands, "doctor", _doctor, "check the settings, the camera, the broker and this machine's speed")


def _doctor(arguments: argparse.Namespace) -> int:
    from edgetrack.doctor import examine

    return 0 if examine(arguments.config) else FAILED
