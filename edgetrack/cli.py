"""The command line. Each command imports what it needs when it runs, so that `--help` is instant."""

import argparse
import io
import math
import os
import re
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NoReturn

from edgetrack import __version__
from edgetrack.cameras.source import redact
from edgetrack.errors import EdgetrackError, InputError
from edgetrack.geometry import Box
from edgetrack.trackers import TRACKER_NAMES

FAILED, BAD_INPUT, INTERRUPTED = 1, 2, 130  # exit statuses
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


def _run(arguments: argparse.Namespace) -> None:
    from edgetrack.daemon import run
    from edgetrack.settings.load import read_sources

    run(read_sources(arguments.config, _flags(arguments)), readable=arguments.format == "text")


def _demo(arguments: argparse.Namespace) -> None:
    from edgetrack.cameras.demo import SHAPES
    from edgetrack.daemon import run
    from edgetrack.settings.load import read_sources

    sources = read_sources(arguments.config, _flags(arguments) | {"camera": {"source": "demo"}})
    # A name from the config file is a real sensor's, whose topics and totals the demo must leave alone.
    sources = sources.over_files({"name": "demo"})
    if not any(sources.settings().shapes.model_dump().values()):
        sources = sources.over_files(SHAPES.model_dump())
    run(sources, readable=arguments.format == "text", always_print=True, seconds=arguments.seconds)


def _replay(arguments: argparse.Namespace) -> None:
    from edgetrack.replay import Options, replay
    from edgetrack.settings.load import read_sources

    if arguments.tracker and not arguments.box:
        raise InputError("--tracker follows one given target, so it needs --box X,Y,W,H too")
    options = Options(
        video=arguments.video,
        fps=arguments.fps,
        box=arguments.box,
        tracker=arguments.tracker or "auto",
        output=arguments.output,
        mqtt=arguments.mqtt,
        readable=arguments.format == "text",
    )
    replay(options, read_sources(arguments.config).settings())


def _doctor(arguments: argparse.Namespace) -> int:
    from edgetrack.doctor import examine

    return 0 if examine(arguments.config) else FAILED


def _flags(arguments: argparse.Namespace) -> dict[str, Any]:
    return {"web": {"enabled": True}} if arguments.web else {}


def _box(text: str) -> Box:
    try:
        box = Box(*map(float, re.split(r"[,\s]+", text.strip("()[] "))))
    except (TypeError, ValueError):
        raise argparse.ArgumentTypeError(f"give four numbers of pixels as X,Y,W,H, not {text!r}") from None
    if not all(map(math.isfinite, box)) or box.w <= 0 or box.h <= 0:
        raise argparse.ArgumentTypeError(f"W and H must be above 0, and all four finite, not {text!r}")
    return box


def _positive(text: str) -> float:
    if not re.fullmatch(r"\d{0,9}\.?\d+", text) or not float(text):
        raise argparse.ArgumentTypeError(f"give a number above 0, such as 12.5, not {text!r}")
    return float(text)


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

    def command(name: str, job: object, purpose: str, default_format: str | None = None) -> argparse.ArgumentParser:
        added = commands.add_parser(name, help=purpose, description=f"{purpose[0].upper()}{purpose[1:]}.")
        added.set_defaults(job=job)
        added.add_argument("-c", "--config", type=Path, metavar="FILE", help="settings, in TOML")
        if default_format:
            about = "print events as JSON Lines or as readable text (default: %(default)s)"
            added.add_argument("--format", choices=("json", "text"), default=default_format, help=about)
        return added

    run = command("run", _run, "watch the camera and publish events; with no broker, print them", "json")
    replay = command("replay", _replay, "print the events of a video, as fast as it goes", "json")
    demo = command("demo", _demo, "run on a generated scene; needs no camera and no broker", "text")
    command("doctor", _doctor, "check the settings, the camera, the broker and this machine's speed")

    for live in (run, demo):
        live.add_argument("--web", action="store_true", help="serve the set-up page, and print its link")
    demo.add_argument("--seconds", type=_positive, metavar="N", help="stop after this long")
    replay.add_argument("video", metavar="VIDEO", help="a video file or a folder of images")
    replay.add_argument("--box", type=_box, metavar="X,Y,W,H", help="follow only this target of the first frame")
    names = f"with --box: {', '.join(TRACKER_NAMES)} (default: auto)"
    replay.add_argument("--tracker", choices=TRACKER_NAMES, metavar="NAME", help=names)
    replay.add_argument("--output", type=Path, metavar="FILE.mp4", help="draw boxes, trails and zones on a copy")
    replay.add_argument("--fps", type=_positive, metavar="N", help="the frame rate, in place of the video's own")
    replay.add_argument("--mqtt", action="store_true", help="also publish, under edgetrack/<name>-replay/")
    return parser
