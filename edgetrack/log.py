"""The log: on standard error, without passwords, and quiet about what it has already said."""

import logging
import os
import sys
import time

from edgetrack.cameras.source import redact

REMINDER_INTERVAL = 3600.0  # seconds
QUIET_AFTER_RECOVERY = 60.0  # seconds; a fault that is back sooner is the same fault
MAX_REMEMBERED = 20  # messages
UNREDACTED = {"unredacted": True}  # as `extra`, for the one secret that the log is there to tell
_JOURNAL_PRIORITY = {logging.DEBUG: 7, logging.INFO: 6, logging.WARNING: 4}


class _Formatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        text = super().format(record)
        if not hasattr(record, "unredacted"):
            text = redact(text)
        if _goes_to_journal():  # which adds the time itself
            return f"<{_JOURNAL_PRIORITY.get(record.levelno, 3)}>{text}"
        level = f"{record.levelname.lower()}: " if record.levelno > logging.INFO else ""
        return f"{self.formatTime(record, '%Y-%m-%d %H:%M:%S')} {level}{text}"


def _goes_to_journal() -> bool:
    stream = os.fstat(sys.stderr.fileno())
    return os.environ.get("JOURNAL_STREAM") == f"{stream.st_dev}:{stream.st_ino}"


def start_logging(level: str) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_Formatter())
    logging.basicConfig(handlers=[handler], level=logging.WARNING)
    logging.getLogger("edgetrack").setLevel(level.upper())


class Trouble:
    """A fault that may last or keep coming back. Each cause is logged once, then counted."""

    def __init__(self, log: logging.Logger) -> None:
        self.current: str | None = None
        self._log = log
        self._logged_at: dict[str, float] = {}
        self._repeats = 0
        self._needs_all_clear = False
        self._cleared_at = 0.0

    def report(self, message: str) -> None:
        now = time.monotonic()
        # A fault that flickers stays quiet, but the log's last word must not be an all-clear that is long untrue.
        if not self._needs_all_clear and now - self._cleared_at > QUIET_AFTER_RECOVERY:
            self._logged_at.clear()
        self.current = message
        self._logged_at = {text: at for text, at in self._logged_at.items() if now - at < REMINDER_INTERVAL}
        if message in self._logged_at or len(self._logged_at) >= MAX_REMEMBERED:
            self._repeats += 1
            return
        self._logged_at[message], self._needs_all_clear = now, True
        self._log.warning("%s%s", message, self._take_count())

    def clear(self, message: str | None = None) -> bool:
        """The fault is over. False if there was none."""
        if self.current is None:
            return False
        if message and self._needs_all_clear:
            self._log.info("%s%s", message, self._take_count())
        self.current, self._needs_all_clear, self._cleared_at = None, False, time.monotonic()
        return True

    def _take_count(self) -> str:
        repeats, self._repeats = self._repeats, 0
        return f" (after {repeats} more of the same)" if repeats else ""
