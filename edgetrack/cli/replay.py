"""`edgetrack replay`."""

import argparse
import math
import re
from pathlib import Path

from edgetrack.cli.arguments import Subcommands, add_command, positive
from edgetrack.errors import InputError
from edgetrack.geometry import Box
from edgetrack.trackers import TRACKER_NAMES


def register(commands: Subcommands) -> None:
    replay = add_command(commands, "replay", _replay, "print the events of a video, as fast as it goes")
    about = "print events as JSON Lines or as readable text (default: %(default)s)"
    replay.add_argument("--format", choices=("json", "text"), default="json", help=about)
    replay.add_argument("video", metavar="VIDEO", help="a video file or a folder of images")
    replay.add_argument("--box", type=_box, metavar="X,Y,W,H", help="follow only this target of the first frame")
    names = f"with --box: {', '.join(TRACKER_NAMES)} (default: auto)"
    replay.add_argument("--tracker", choices=TRACKER_NAMES, metavar="NAME", help=names)
    replay.add_argument("--output", type=Path, metavar="FILE.mp4", help="draw boxes, trails and zones on a copy")
    replay.add_argument("--fps", type=positive, metavar="N", help="the frame rate, in place of the video's own")
    replay.add_argument("--mqtt", action="store_true", help="also publish, under edgetrack/<name>-replay/")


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


def _box(text: str) -> Box:
    try:
        box = Box(*map(float, re.split(r"[,\s]+", text.strip("()[] "))))
    except (TypeError, ValueError):
        raise argparse.ArgumentTypeError(f"give four numbers of pixels as X,Y,W,H, not {text!r}") from None
    if not all(map(math.isfinite, box)) or box.w <= 0 or box.h <= 0:
        raise argparse.ArgumentTypeError(f"W and H must be above 0, and all four finite, not {text!r}")
    return box
