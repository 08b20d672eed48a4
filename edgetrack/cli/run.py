"""`edgetrack run` and `edgetrack demo`."""

import argparse
from typing import Any

from edgetrack.cli.arguments import Subcommands, add_command, positive
from edgetrack.errors import InputError


def register(commands: Subcommands) -> None:
    run = add_command(commands, "run", _run, "watch the camera and publish events; with no broker, print them")
    demo = add_command(commands, "demo", _demo, "run on a generated scene; needs no camera and no broker")
    for live, default_format in ((run, "json"), (demo, "text")):
        about = "print events as JSON Lines or as readable text (default: %(default)s)"
        live.add_argument("--format", choices=("json", "text"), default=default_format, help=about)
        live.add_argument("--web", action="store_true", help="serve the set-up page, and print its link")
    about = "a camera, a URL or a video, in place of camera.source; `replay` plays a video faster"
    run.add_argument("source", nargs="?", metavar="SOURCE", help=about)
    demo.add_argument("--seconds", type=positive, metavar="N", help="stop after this long")


def _run(arguments: argparse.Namespace) -> None:
    from edgetrack.daemon import run
    from edgetrack.settings.load import read_sources

    flags = _flags(arguments)
    if arguments.source is not None:
        if arguments.source.endswith(".toml"):
            raise InputError(f"give settings with --config: edgetrack run --config {arguments.source}")
        flags["camera"] = {"source": arguments.source}
    run(read_sources(arguments.config, flags), readable=arguments.format == "text")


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


def _flags(arguments: argparse.Namespace) -> dict[str, Any]:
    return {"web": {"enabled": True}} if arguments.web else {}
