"""The command line: a module for each command, with a `register` that adds it to the parser.

A command imports what it needs when it runs, so that `--help` is instant.
"""

import argparse
import io
import os
import re
import sys
from collections.abc import Sequence
from typing import Any, NoReturn

from edgetrack import __version__
from edgetrack.cameras.source import redact
from edgetrack.cli import doctor, history, model, replay, run
from edgetrack.cli.arguments import BAD_INPUT, FAILED, INTERRUPTED
from edgetrack.errors import EdgetrackError, InputError

COMMANDS = (run, replay, history, model, doctor)
THREAD_POOL_VARIABLES = ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "OPENCV_FOR_THREADS_NUM")


def main(argv: Sequence[str] | None = None) -> int:
    # The arrays are small, so a pool only burns CPU while it waits. numpy and OpenCV read these as they load.
    for variable in THREAD_POOL_VARIABLES:
        os.environ.setdefault(variable, "1")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a zone's name may not fit the terminal's encoding
    try:
        arguments = _parser().parse_args(argv)
        return int(arguments.job(arguments) or 0)
    except EdgetrackError as error:
        print(f"edgetrack: {redact(str(error))}", file=sys.stderr)
        return BAD_INPUT if isinstance(error, InputError) else FAILED
    except BrokenPipeError:  # as with `| head`
        return 0
    except KeyboardInterrupt:
        return INTERRUPTED
    except Exception:  # a fault of ours: keep the traceback, but no password in it
        import traceback

        print(redact(traceback.format_exc()), end="", file=sys.stderr)
        return FAILED
    finally:
        try:
            sys.stdout.flush()
        except OSError:  # already dealt with; Python must not complain of it again as it exits
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


class _Parser(argparse.ArgumentParser):
    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        # Otherwise `--box -5,10,40,80` is taken for a flag without a value.
        self._negative_number_matcher = re.compile(r"-\.?\d")

    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}\nSee `{self.prog} --help`.")


def _parser() -> argparse.ArgumentParser:
    parser = _Parser(
        prog="edgetrack",
        description="A presence and tracking sensor: video in, events out over MQTT.",
        epilog="Try `edgetrack demo`. Variables such as EDGETRACK_MQTT__HOST override the config file.",
    )
    parser.add_argument("--version", action="version", version=f"edgetrack {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for module in COMMANDS:
        module.register(commands)
    return parser
