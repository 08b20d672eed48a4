"""What `replay` was asked to do."""

from dataclasses import dataclass
from pathlib import Path

from edgetrack.geometry import Box


@dataclass(frozen=True, kw_only=True)
class Options:
    """The command's options, under their own names. docs/replay.md explains each."""

    videos: list[str]
    format: str
    every_frame: bool
    results: Path | None
    output: Path | None
    foreground: bool
    cut: Path | None
    mqtt: bool
    read_twice: bool
    fps: float | None
    box: Box | None
    tracker: str | None
    jobs: int | None
