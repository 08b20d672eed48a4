"""Which file in the state folder is a sensor's journal, and who may write it."""

import contextlib
import fcntl
import glob
import itertools
import logging
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import IO

from edgetrack.journal.database import FAILURES, erase_deleted, log_path, open_for_writing
from edgetrack.journal.stored import Origin, read_rows, version_1_path
from edgetrack.settings.load import ENVIRONMENT, Sources, origin_of
from edgetrack.settings.schema import Settings

log = logging.getLogger(__name__)

DEMO_NAME = "demo"


def journal_path(settings: Settings) -> Path:
    return settings.state_dir / f"{settings.name}.db"


def origin_of_sensor(sources: Sources, settings: Settings) -> Origin | None:
    if settings.name == DEMO_NAME:  # it borrows a real sensor's config file
        return None
    config = str(sources.config.resolve()) if sources.config else ""
    shares_config = origin_of(("name",), sources.layers()) == ENVIRONMENT
    return Origin(config, zlib.crc32(ascii(settings.camera.source).encode()), shares_config)


def former_journals(path: Path, origin: Origin | None) -> Iterator[Path]:
    """For a sensor with no journal: those that it had under another name."""
    with contextlib.suppress(OSError):
        if origin is None or path.exists() or version_1_path(path).exists():
            return
        for other in sorted(path.parent.glob("*.db")):
            with contextlib.suppress(*FAILURES):
                if (stored := read_rows(other)) and stored.origin and origin.is_same_as(stored.origin):
                    yield other


def take_over_former(path: Path, origin: Origin | None) -> None:
    """Give a renamed sensor its journal. One that a running daemon holds is another sensor's."""
    for former in former_journals(path, origin):
        with contextlib.suppress(BlockingIOError), lock(former):
            with contextlib.closing(open_for_writing(former)) as connection:
                erase_deleted(connection)  # so that the one file has everything
            former.rename(path)
            former.with_suffix(".lock").unlink()
            log.info("this sensor was named %s, and keeps its state and history", former.stem)
            return


def lock(path: Path) -> IO[bytes]:
    """Held until it is closed. Raises `BlockingIOError` if another daemon has it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    file = path.with_suffix(".lock").open("ab")
    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError:
        file.close()
        raise
    return file


def set_aside(path: Path) -> None:
    """Keep a damaged file under another name."""
    names = (path.with_name(f"{path.name}.damaged-{number}") for number in itertools.count(1))
    kept = path.rename(next(name for name in names if not name.exists()))
    with contextlib.suppress(FileNotFoundError):
        log_path(path).rename(log_path(kept))
    path.with_name(f"{path.name}-shm").unlink(missing_ok=True)
    log.warning("%s is damaged, or from a later release; it is set aside as %s", path, kept.name)


def damaged_copies(path: Path) -> list[Path]:
    return list(path.parent.glob(f"{glob.escape(path.name)}.damaged-*"))
