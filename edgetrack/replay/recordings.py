"""From the paths on the command line to a list of recordings, in a fixed order."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from edgetrack.cameras.images import natural_order
from edgetrack.cameras.source import is_recording, path_of, public_name
from edgetrack.errors import InputError

if TYPE_CHECKING:
    from av.container import InputContainer

VIDEO_SUFFIXES = {
    *(".mp4", ".m4v", ".mov", ".3gp", ".mkv", ".webm", ".avi", ".asf", ".wmv", ".flv", ".ogv", ".dav"),
    *(".ts", ".mts", ".m2ts", ".mpg", ".mpeg", ".h264", ".264", ".h265", ".265", ".hevc", ".mjpeg", ".mjpg", ".y4m"),
}
START_TAGS = ("com.apple.quicktime.creationdate", "creation_time")
EARLIEST_YEAR = 1971  # a clock that was never set starts in 1970 or before


class Recording(NamedTuple):
    path: Path
    stem: str  # what its own output files are called: no two recordings share one
    is_one_of_many: bool  # the command named several, or a folder of videos
    weight: int  # in the progress bar

    def file_in(self, folder: Path, ending: str) -> Path:
        """Where an output of this recording goes. The folders on the way are made."""
        path = folder / f"{self.stem}{ending}"
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(f"cannot make the folder {path.parent}: {error.strerror}") from None
        return path

    def open_container(self) -> "InputContainer":
        import av

        from edgetrack.cameras.packets import ANY_METADATA

        return av.open(f"file:{self.path}", "r", **ANY_METADATA)

    def started_at(self) -> datetime | None:
        """The time of day of its first frame, if the file records it. One without a zone is taken as local."""
        if not self.path.is_file():
            return None
        with self.open_container() as container:
            text = next((container.metadata[tag] for tag in START_TAGS if tag in container.metadata), "")
        try:
            start = datetime.fromisoformat(text).astimezone()
        except (ValueError, OverflowError):
            return None
        return start if start.year >= EARLIEST_YEAR else None


def find_recordings(names: Sequence[str], output_folders: Sequence[Path]) -> list[Recording]:
    """Paths stay in their given order, and a folder gives its videos by name. No `output_folders` are searched."""
    given = [_recording_path(name) for name in names]
    left_out = {os.path.realpath(folder) for folder in output_folders}
    # A file is itself, and so is a folder without videos: one recording, of images.
    found = [path for place in given for path in _videos_in(place, left_out) or [place]]
    paths = {Path(os.path.abspath(path)): path for path in found}  # noqa: PTH100  # a link keeps its own name
    root = os.path.commonpath([path.parent for path in paths])
    full = [str(path.relative_to(root)) for path in paths]
    short = [name.removesuffix(Path(name).suffix) for name in full]
    uses = Counter(name for both in zip(short, full, strict=True) for name in set(both))
    is_many = len(given) > 1 or found != given
    return [
        Recording(path, stem if uses[stem] == 1 else name, is_many, _bytes_in(path) or 1)
        for path, stem, name in zip(paths.values(), short, full, strict=True)
    ]


def _recording_path(name: str) -> Path:
    if not is_recording(name):
        raise InputError(f"{public_name(name)} is live, and replay needs a file or a folder; use `edgetrack run`")
    return path_of(name)


def _videos_in(folder: Path, left_out: set[str]) -> list[Path]:
    """By name, with each part of a path ordered as the stem of a file is."""
    return sorted(_walk(folder, left_out), key=lambda path: [natural_order(Path(f"{part}.x")) for part in path.parts])


def _walk(folder: Path, left_out: set[str]) -> Iterator[Path]:
    unreadable: list[OSError] = []
    for parent, folders, files in os.walk(folder, onerror=unreadable.append):
        if os.path.realpath(parent) in left_out:
            raise InputError(f"writing to {parent} could overwrite the input; choose a folder of its own")
        folders[:] = [
            name for name in folders if name[0] != "." and os.path.realpath(Path(parent, name)) not in left_out
        ]
        yield from (
            Path(parent, name) for name in files if name[0] != "." and Path(name).suffix.lower() in VIDEO_SUFFIXES
        )
    # Opening each of these fails in its turn, so it is reported as any bad file is.
    yield from (Path(error.filename) for error in unreadable if isinstance(error, PermissionError))


def _bytes_in(path: Path) -> int:
    try:
        return path.stat().st_size
    except OSError:
        return 0
