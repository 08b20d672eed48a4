"""What the commands share: their common options, and exit statuses."""

import argparse
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeAlias

FAILED, BAD_INPUT, INTERRUPTED = 1, 2, 130  # exit statuses

Subcommands: TypeAlias = "argparse._SubParsersAction[Any]"
Job = Callable[[argparse.Namespace], int | None]  # may return an exit status


def add_command(commands: Subcommands, name: str, job: Job, purpose: str) -> argparse.ArgumentParser:
    """A command that takes `--config`."""
    parser = commands.add_parser(name, help=purpose, description=f"{purpose[0].upper()}{purpose[1:]}.")
    parser.set_defaults(job=job)
    parser.add_argument("-c", "--config", type=Path, metavar="FILE", help="settings, in TOML")
    return parser


def positive(text: str) -> float:
    if not re.fullmatch(r"\d{0,9}\.?\d+", text) or not float(text):
        raise argparse.ArgumentTypeError(f"give a number above 0, such as 12.5, not {text!r}")
    return float(text)
