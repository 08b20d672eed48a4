"""The daemon's journal. It is written on a thread of its own, and no fault in it stops the sensor."""

import logging
import math
import sqlite3
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any, TypeVar

from edgetrack.errors import EdgetrackError
from edgetrack.journal import files
from edgetrack.journal.database import FAILURES, Statement, cause, is_damage, log_path, open_for_writing, reading
from edgetrack.journal.delivery import read_closing_events, read_undelivered
from edgetrack.journal.flusher import Flusher
from edgetrack.journal.retention import delete_expired
from edgetrack.journal.stored import Origin, Stored, read_rows, read_version_1, version_1_path
from edgetrack.log import Trouble
from edgetrack.outputs.live import Undelivered

log = logging.getLogger(__name__)

RETRY_SECONDS, EXPIRY_SECONDS, CLOSING_SECONDS = 10.0, 3600.0, 1.0
LATE_SECONDS = 0.9  # a command is answered after a second, even if its write is still under way
MAX_PENDING_STATEMENTS = 10_000  # while the disk fails; past it the oldest are dropped
Found = TypeVar("Found")


class Journal:
    """Each write gets a ticket, which `written` and `flushed` reach once it has been tried, even if in vain."""

    def __init__(self, path: Path, origin: Origin | None, days: float) -> None:
        self.path, self.days = path, days
        self.on_progress: Callable[[], None] = lambda: None
        self.ticket = self.written = 0
        self._trouble = Trouble(log)
        self._lock_file: IO[bytes] | None = None
        self._may_write = True
        self._connection: sqlite3.Connection | None = None
        self._connection_lock = threading.Lock()
        self._pending: deque[Statement] = deque(maxlen=MAX_PENDING_STATEMENTS)
        self._changed = threading.Condition()  # guards what is pending, `stored` and `ticket`
        self._is_urgent = self._is_closing = self._expiry_is_due = False
        self._retry_at = self._expire_at = 0.0
        self._busy_since = math.inf
        with suppress(*FAILURES):  # the first write tries again, and reports it
            self._lock_out_others()
            files.take_over_former(path, origin)
        self._on_disk = self._read(read_rows, path)
        stored = self._on_disk or self._read(read_version_1, version_1_path(path)) or Stored()
        self.stored = stored.model_copy(update={"origin": origin})
        self.undelivered: list[Undelivered] = []
        self.closing_events: list[Undelivered] = []
        self.last_visit = 0
        if self._may_write:
            self._read(self._read_leftovers, path)
        self._flusher = Flusher(log_path(path), self._note_flush)
        self._thread = threading.Thread(target=self._run, name="journal", daemon=True)
        self._thread.start()

    @property
    def problem(self) -> str | None:
        """Why writing fails, or None."""
        return self._trouble.current

    @property
    def unsaved(self) -> str | None:
        """Why changes would not survive a restart, or None."""
        is_late = time.monotonic() - self._busy_since > LATE_SECONDS
        return self.problem or (f"the disk is slow to take {self.path}" if is_late else None)

    @property
    def flushed(self) -> int:
        return self.written if self.problem else self._flusher.flushed

    def write(self, statements: Iterable[Statement] = (), *, urgent: bool = False, **fields: Any) -> int:
        """One transaction, with `fields` of `stored`. What is `urgent` is tried and flushed without a pause."""
        with self._changed:
            self._pending.extend(statements)
            if fields:
                self.stored = self.stored.model_copy(update=fields)
            self._is_urgent |= urgent
            self.ticket += 1
            self._changed.notify()
            return self.ticket

    def keep_for(self, days: float) -> None:
        self.days, self._expiry_is_due = days, True
        self.write()

    @contextmanager
    def connection(self) -> Iterator[sqlite3.Connection]:
        """For work that its caller waits for. Raises `EdgetrackError`."""
        with self._connection_lock:
            if not self._may_write or self._is_closing:
                raise EdgetrackError(self.problem or "the sensor is stopping")
            try:
                yield self._connect()
            except FAILURES as error:
                raise EdgetrackError(f"cannot write {self.path}: {cause(error)}") from None

    def close(self) -> None:
        self._is_closing = True
        self.write(urgent=True)
        self._thread.join(CLOSING_SECONDS)

    def _read(self, read: Callable[[Path], Found], path: Path) -> Found | None:
        try:
            return read(path)
        except FAILURES as error:
            if is_damage(error) and self._may_write:
                with suppress(OSError):
                    files.set_aside(path)
                    self._on_disk = None
                    return None
            self._give_up(f"cannot read {path}: {cause(error)}")
        return None

    def _read_leftovers(self, path: Path) -> None:
        with reading(path) as connection:
            self.undelivered, self.closing_events = read_undelivered(connection), read_closing_events(connection)
            numbers = "SELECT max(number) AS number FROM visits UNION SELECT max(number) FROM open_visits"
            self.last_visit = connection.execute(f"SELECT max(number) FROM ({numbers})").fetchone()[0] or 0

    def _give_up(self, why: str) -> None:
        if self._may_write:
            self._may_write = False
            self._trouble.report(f"{why}. It is left as it is, and nothing of this run will be stored.")

    def _lock_out_others(self) -> None:
        try:
            self._lock_file = self._lock_file or files.lock(self.path)
        except BlockingIOError:
            self._give_up(f"another daemon with the same name is using {self.path}")
            raise

    def _run(self) -> None:
        is_last = False
        while not is_last:
            with self._changed:
                wake_at = self._retry_at if self.problem else self._expire_at
                timeout = wake_at - time.monotonic() if self._may_write else None
                self._changed.wait_for(lambda: self.ticket > self.written, timeout)
            is_last = self._is_closing
            self._write_pending()
            if not self.problem and (self._expiry_is_due or time.monotonic() >= self._expire_at):
                self._expiry_is_due = False
                has_more = self._attempt(delete_expired, self.days)
                self._expire_at = time.monotonic() + (0 if has_more else EXPIRY_SECONDS)
        self._flusher.close(CLOSING_SECONDS)
        with self._connection_lock:
            self._disconnect()
        if self._lock_file:
            self._lock_file.close()

    def _write_pending(self) -> None:
        with self._changed:
            ticket, stored, is_urgent, self._is_urgent = self.ticket, self.stored, self._is_urgent, False
            is_due = self._may_write and (is_urgent or self._is_closing or time.monotonic() >= self._retry_at)
            statements = list(self._pending) if is_due else []
            if is_due or not self._may_write:
                self._pending.clear()
        if is_due and not self._attempt(self._commit, stored, statements):
            with self._changed:
                self._pending = deque([*statements, *self._pending], MAX_PENDING_STATEMENTS)
        self.written = ticket
        self.on_progress()
        if not self.problem:
            self._flusher.request(ticket, urgent=is_urgent)

    def _attempt(self, work: Callable[..., bool], *arguments: object) -> bool:
        self._busy_since = time.monotonic()
        with self._connection_lock:
            try:
                return work(self._connect(), *arguments)
            except FAILURES as error:
                self._fail(error)
            finally:
                self._busy_since = math.inf
        return False

    def _commit(self, connection: sqlite3.Connection, stored: Stored, statements: list[Statement]) -> bool:
        if statements := [*stored.statements(self._on_disk), *statements]:
            connection.execute("BEGIN IMMEDIATE")
            for statement in statements:
                connection.execute(*statement)
            connection.execute("COMMIT")
        if self._on_disk is None and (old := version_1_path(self.path)).exists():
            connection.execute("PRAGMA wal_checkpoint")  # on the disk before its source goes
            old.rename(old.with_name(f"{old.name}.migrated"))
        self._on_disk, self._retry_at = stored, 0.0
        self._trouble.clear("the state is being stored again")
        return True

    def _connect(self) -> sqlite3.Connection:
        self._lock_out_others()
        self._connection = self._connection or open_for_writing(self.path)
        return self._connection

    def _disconnect(self) -> None:
        if self._connection:
            self._connection.close()
        self._connection = self._on_disk = None

    def _fail(self, error: Exception) -> None:
        self._disconnect()
        self._retry_at = time.monotonic() + RETRY_SECONDS
        if self._may_write:
            self._trouble.report(f"cannot store the state in {self.path}: {cause(error)}. Tracking goes on.")
        if is_damage(error):
            with suppress(OSError):
                files.set_aside(self.path)

    def _note_flush(self, failure: OSError | None) -> None:
        if failure:
            with self._connection_lock:
                if self._connection:  # or it is the echo of a fault that is known
                    self._fail(failure)
            self.write()
        self.on_progress()
