"""Getting commits onto the disk, on a thread of its own: a slow SD card then holds up no event."""

import os
import threading
from collections.abc import Callable
from pathlib import Path

SPACING_SECONDS = 0.8  # with the flush itself, the most that a power cut can cost


class Flusher:
    def __init__(self, path: Path, on_flushed: Callable[[OSError | None], None]) -> None:
        self.flushed = 0  # the newest ticket that a power cut cannot undo
        self._path, self._on_flushed = path, on_flushed
        self._wanted = 0
        self._is_closing = False
        self._has_work, self._is_urgent = threading.Event(), threading.Event()
        self._thread = threading.Thread(target=self._run, name="flush", daemon=True)
        self._thread.start()

    def request(self, ticket: int, *, urgent: bool) -> None:
        self._wanted = ticket
        self._has_work.set()
        if urgent:
            self._is_urgent.set()

    def close(self, timeout: float) -> None:
        self._is_closing = True
        self.request(self._wanted, urgent=True)
        self._thread.join(timeout)

    def _run(self) -> None:
        is_last = False
        while not is_last:
            self._has_work.wait()
            self._is_urgent.clear()
            self._has_work.clear()
            is_last, ticket = self._is_closing, self._wanted
            if ticket > self.flushed:
                failure = self._flush()
                self.flushed = ticket
                self._on_flushed(failure)
            if not is_last:
                self._is_urgent.wait(SPACING_SECONDS)

    def _flush(self) -> OSError | None:
        try:
            with self._path.open("rb") as file:
                os.fsync(file.fileno())
        except OSError as error:
            return error
        return None
