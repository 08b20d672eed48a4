"""The state file: what outlives a restart and a power cut. It is written atomically, rarely and off the frame loop."""

import contextlib
import fcntl
import itertools
import logging
import math
import os
import threading
import time
from pathlib import Path
from typing import IO, Any, Literal

from pydantic import BaseModel, Field, NonNegativeInt, ValidationError

from edgetrack.log import Trouble

log = logging.getLogger(__name__)

RETRY_INTERVAL = 10.0  # seconds
CLOSING_TIME = 0.7  # seconds


class Stored(BaseModel):
    """Version 1 of the file. A later release must go on reading it."""

    version: Literal[1]
    paused: bool = False
    occupied: bool = False
    changes: dict[str, dict[str, Any]] = Field(default_factory=dict)
    totals: dict[str, tuple[NonNegativeInt, NonNegativeInt, int]] = Field(default_factory=dict)  # in, out, inside
    announced: list[str] = Field(default_factory=list)  # retained topics to remove once they are out of use
    web_token: str = ""
    web_link: str = ""  # as last served, for `doctor` and the installer to show


def state_path(folder: Path, name: str) -> Path:
    return folder / f"{name}.json"


def read_stored(path: Path) -> Stored:
    """Raises `OSError` or `ValidationError`."""
    try:
        return Stored.model_validate_json(path.read_text(encoding="utf-8-sig", errors="replace"))
    except (FileNotFoundError, NotADirectoryError):
        return Stored(version=1)


class Store:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._lock_file: IO[bytes] | None = None
        self._may_write = True
        self._trouble = Trouble(log)
        with contextlib.suppress(OSError):  # the first write tries again, and reports it
            self._lock_out_others()
        self.stored = self._written = self._load()
        self._changed = threading.Condition()
        self._due = math.inf
        self._last_write: dict[str, float] = {}  # for each reason
        self._is_closing = False
        self._writer = threading.Thread(target=self._write_when_due, name="state", daemon=True)
        self._writer.start()

    def update(self, reason: str, spacing: float, **fields: Any) -> None:
        """Write soon, but for one `reason` no more often than every `spacing` seconds.

        Without `fields`, it hurries whatever is waiting to be written.
        """
        with self._changed:
            if fields and all(getattr(self.stored, name) == value for name, value in fields.items()):
                return
            self.stored = self.stored.model_copy(update=fields)
            now, last = time.monotonic(), self._last_write.get(reason, -math.inf)
            self._last_write[reason] = last if last > now else max(now, last + spacing)
            self._due = min(self._due, self._last_write[reason])
            self._changed.notify()

    def close(self) -> None:
        with self._changed:
            self._is_closing = True
            self._changed.notify()
        self._writer.join(CLOSING_TIME)
        if self._lock_file:
            self._lock_file.close()

    def set_aside(self, why: str) -> None:
        """Keep the file under another name, as it cannot be used."""
        if not self._may_write:
            return
        names = (self.path.with_name(f"{self.path.name}.damaged-{number}") for number in itertools.count(1))
        try:
            kept = self.path.rename(next(name for name in names if not name.exists()))
        except OSError as error:
            self._give_up(f"{self.path} {why}, and cannot be set aside ({error.strerror})")
        else:
            log.warning("%s %s; it is set aside as %s", self.path, why, kept.name)
            self._written = Stored(version=1)

    def _load(self) -> Stored:
        try:
            return read_stored(self.path)
        except ValidationError:
            self.set_aside("is damaged, or from a later release")
        except OSError as error:
            self._give_up(f"cannot read {self.path}: {error.strerror}")
        return Stored(version=1)

    def _give_up(self, why: str) -> None:
        self._may_write = False
        log.warning("%s. It is left as it is, and nothing of this run will be stored.", why)

    def _lock_out_others(self) -> None:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        self._lock_file = self.path.with_suffix(".lock").open("ab")
        try:
            fcntl.flock(self._lock_file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            self._give_up(f"another daemon with the same name is using {self.path}")

    def _write_when_due(self) -> None:
        is_last = False
        while not is_last:
            with self._changed:
                while not self._is_closing and (left := self._due - time.monotonic()) > 0:
                    self._changed.wait(min(left, threading.TIMEOUT_MAX))
                stored, is_last, self._due = self.stored, self._is_closing, math.inf
            try:
                self._write(stored)
                self._trouble.clear("the state is being stored again")
            except OSError as error:
                self._trouble.report(f"cannot store the state in {self.path}: {error.strerror}. Tracking goes on.")
                with self._changed:
                    self._due = time.monotonic() + RETRY_INTERVAL

    def _write(self, stored: Stored) -> None:
        if stored == self._written:
            return
        if self._lock_file is None:
            self._lock_out_others()
        if not self._may_write:
            return
        draft = self.path.with_suffix(".new")
        with open(draft, "w", encoding="utf-8", opener=lambda path, flags: os.open(path, flags, 0o600)) as file:
            file.write(stored.model_dump_json(indent=1))
            file.flush()
            os.fsync(file.fileno())
        draft.replace(self.path)
        folder = os.open(self.path.parent, os.O_RDONLY)
        try:
            os.fsync(folder)  # or a power cut could undo the renaming
        finally:
            os.close(folder)
        self._written = stored
