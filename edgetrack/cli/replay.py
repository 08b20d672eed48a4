"""`edgetrack replay`."""

import argparse
import io
import math
import re
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

from edgetrack.cli.arguments import BAD_INPUT, FAILED, Subcommands, add_command, positive
from edgetrack.errors import InputError
from edgetrack.geometry import Box
from edgetrack.trackers import TRACKER_NAMES

if TYPE_CHECKING:
    from edgetrack.settings.schema import Settings

MAX_JOBS = 256
KEY_DEPTH = 3  # as in zones.porch.points


def register(commands: Subcommands) -> None:
    parser = add_command(commands, "replay", _replay, "print the events or visits in videos, as fast as it goes")
    parser.add_argument("videos", nargs="+", metavar="VIDEO", help="a video file, or a folder of videos or of images")
    add = parser.add_argument
    about = "change a setting, as in detection.sensitivity=70; may be repeated"
    add("--set", type=_setting, action="append", default=[], metavar="KEY=VALUE", help=about)
    add("--read-twice", action="store_true", help="learn the background first, for a subject there from the start")
    add("--fps", type=positive, metavar="N", help="the frame rate, in place of the video's own")
    add("--jobs", type=_jobs, metavar="N", help="how many cores to use (default: all)")

    add = parser.add_argument_group("what it writes").add_argument
    about = "json or text: events; csv: a row for each visit; mot: MOTChallenge rows (default: %(default)s)"
    add("--format", choices=("json", "text", "csv", "mot"), default="json", help=about)
    add("--every-frame", action="store_true", help="give boxes for the frames between looks too")
    add("--results", type=Path, metavar="FOLDER", help="write a file for each video there, and print nothing")
    add("--cut", type=Path, metavar="FOLDER", help="copy the parts with activity there")
    add("--output", type=Path, metavar="FILE.mp4", help="draw boxes and zones on a copy; for several videos, a folder")
    add("--foreground", action="store_true", help="with --output: tint what differs from the background")
    add("--mqtt", action="store_true", help="also publish, under edgetrack/<name>-replay/")

    add = parser.add_argument_group("one target").add_argument
    add("--box", type=_box, metavar="X,Y,W,H", help="follow only this target of the first frame")
    add("--tracker", choices=TRACKER_NAMES, metavar="NAME", help=f"{', '.join(TRACKER_NAMES)} (default: auto)")


def _replay(arguments: argparse.Namespace) -> int:
    from dataclasses import fields

    from edgetrack.replay import replay
    from edgetrack.replay.options import Options

    if arguments.tracker and not arguments.box:
        raise InputError("--tracker follows one given target, so it needs --box X,Y,W,H too")
    if arguments.foreground and not arguments.output:
        raise InputError("--foreground is shown in the drawn video, so it needs --output FILE.mp4 too")
    if arguments.box and (arguments.foreground or arguments.read_twice):
        raise InputError("--box learns no background, so it goes with neither --foreground nor --read-twice")
    if arguments.format == "csv" and isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    options = Options(**{field.name: getattr(arguments, field.name) for field in fields(Options)})
    errors = replay(options, _settings(arguments.config, arguments.set))
    return min((BAD_INPUT if isinstance(error, InputError) else FAILED for error in errors), default=0)


def _settings(config: Path | None, changes: list[dict[str, Any]]) -> "Settings":
    """With a config file, they are those of its sensor, including what was changed while that ran."""
    import logging

    from edgetrack.log import start_logging
    from edgetrack.settings.load import Layer, read_sources

    sources = read_sources(config)
    sources = sources._replace(overrides=[*sources.overrides, *(Layer("--set", change) for change in changes)])
    settings = sources.settings()
    start_logging(settings.log_level)
    if config:
        from edgetrack.journal.in_force import settings_in_force

        log = logging.getLogger(__name__)
        settings, stored, notes = settings_in_force(sources)
        for note in notes:
            log.warning("%s", note)
        if stored:
            log.info("using what was changed on the sensor while it ran: %s", ", ".join(stored))
    return settings


def _setting(text: str) -> dict[str, Any]:
    """The value is read as TOML if it can be, and is otherwise text."""
    import tomllib

    key, equals, written = (part.strip() for part in text.partition("="))
    if not (key and equals):
        raise argparse.ArgumentTypeError("give KEY=VALUE, such as detection.sensitivity=70")
    try:
        value = tomllib.loads(f"value = {written}")["value"]
    except (ValueError, RecursionError):
        value = written
    for name in reversed(key.split(".", KEY_DEPTH - 1)):
        value = {name: value}
    return value


def _jobs(text: str) -> int:
    if not re.fullmatch(r"[1-9]\d{0,8}", text) or int(text) > MAX_JOBS:
        raise argparse.ArgumentTypeError(f"give a whole number from 1 to {MAX_JOBS}, not {text!r}")
    return int(text)


def _box(text: str) -> Box:
    try:
        box = Box(*map(float, re.split(r"[,\s]+", text.strip("()[] "))))
    except (TypeError, ValueError):
        raise argparse.ArgumentTypeError(f"give four numbers of pixels as X,Y,W,H, not {text!r}") from None
    if not all(map(math.isfinite, box)) or box.w <= 0 or box.h <= 0:
        raise argparse.ArgumentTypeError(f"W and H must be above 0, and all four finite, not {text!r}")
    return box
