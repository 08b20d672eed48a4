"""Asking the journal about past visits, with or without a daemon that writes it."""

import json
import math
import sqlite3
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from edgetrack.errors import EdgetrackError
from edgetrack.journal.database import FAILURES, cause, erase_deleted, reading
from edgetrack.journal.files import damaged_copies
from edgetrack.journal.retention import delete_some
from edgetrack.settings.schema import HistorySettings

if TYPE_CHECKING:
    from edgetrack.journal.writer import Journal

PAGE_ROWS = 1000  # a long reading would keep the daemon from erasing what is deleted
TURN_SECONDS = 0.005  # between two helpings of a deletion, for events to be written
_VISITS = """
SELECT number, data, number IN (SELECT number FROM open_visits),
    number IN (SELECT number FROM pictures), clip IN (SELECT number FROM clips)
FROM visits NOT INDEXED
WHERE number > :after AND number < :before AND ended >= :since AND started < :until
    AND (:label IS NULL OR coalesce(json_extract(data, '$.label'), 'unknown') = :label)
    AND (:zone IS NULL OR :zone IN (SELECT value FROM json_each(data, '$.zones')))
    AND (:line IS NULL OR :line IN (SELECT json_extract(value, '$.line') FROM json_each(data, '$.crossings')))
ORDER BY number {order} LIMIT :limit
"""
_CROSSINGS = """
SELECT json_extract(value, '$.line'), json_extract(value, '$.direction'), started + json_extract(value, '$.after') AS at
FROM visits, json_each(data, '$.crossings') WHERE ended >= ?1 AND at >= ?1 AND at < ?2 ORDER BY at
"""


class VisitFilter(NamedTuple):
    since: float | None = None  # seconds since 1970; a visit that was going on then counts
    until: float | None = None
    label: str | None = None  # or "unknown"
    zone: str | None = None
    line: str | None = None


class HistoryReader:
    """Every method may be called from any thread, and raises `EdgetrackError` if the journal cannot be read."""

    def __init__(self, path: Path) -> None:
        self._path = path

    def visits(self, wanted: VisitFilter, before: int | None = None, limit: int = 100) -> list[dict[str, Any]]:
        """Newest first, from below the visit numbered `before`."""
        return self._page(wanted, "DESC", after=0, before=math.inf if before is None else before, limit=limit)

    def all_visits(self, wanted: VisitFilter) -> Iterator[dict[str, Any]]:
        """Oldest first."""
        after = 0
        while page := self._page(wanted, "ASC", after=after, before=math.inf, limit=PAGE_ROWS):
            yield from page
            after = page[-1]["number"]

    def hourly(self, since: float, until: float | None = None) -> dict[str, list[dict[str, Any]]]:
        """For each line, its crossings in each local hour that had any."""
        counts: defaultdict[str, defaultdict[str, Counter[str]]] = defaultdict(lambda: defaultdict(Counter))
        with self._reading() as connection:
            for line, direction, at in connection.execute(_CROSSINGS, (since, until or math.inf)):
                hour = datetime.fromtimestamp(at).astimezone().replace(minute=0, second=0, microsecond=0)
                counts[line][hour.isoformat()][direction] += 1
        return {
            line: [{"hour": hour, "in": ways["in"], "out": ways["out"]} for hour, ways in hours.items()]
            for line, hours in counts.items()
        }

    def picture(self, number: int) -> bytes | None:
        """A JPEG."""
        return self._data("SELECT data FROM pictures WHERE number = ?", (number,))

    def clip(self, number: int) -> bytes | None:
        """A ZIP file of the video and the settings that were in force."""
        return self._data("SELECT data FROM clips WHERE number = (SELECT clip FROM visits WHERE number = ?)", (number,))

    def _page(self, wanted: VisitFilter, order: str, **bounds: float) -> list[dict[str, Any]]:
        values = wanted._asdict() | bounds | {"since": wanted.since or -math.inf, "until": wanted.until or math.inf}
        with self._reading() as connection:
            return [_as_row(*row) for row in connection.execute(_VISITS.format(order=order), values)]

    def _data(self, query: str, values: Sequence[int]) -> bytes | None:
        with self._reading() as connection:
            return next((data for (data,) in connection.execute(query, values)), None)

    @contextmanager
    def _reading(self) -> Iterator[sqlite3.Connection]:
        try:
            with reading(self._path) as connection:
                yield connection
        except FAILURES as error:
            raise EdgetrackError(f"cannot read {self._path}: {cause(error)}") from None


class History(HistoryReader):
    """The running daemon's, which can also delete."""

    def __init__(self, journal: "Journal", settings: Callable[[], HistorySettings]) -> None:
        super().__init__(journal.path)
        self._journal, self._settings = journal, settings

    @property
    def settings(self) -> HistorySettings:
        return self._settings()

    def delete(self, number: int | None = None) -> None:
        """One visit, or all. They are overwritten by the time that it returns."""
        condition, value = ("started <= ?", math.inf) if number is None else ("number = ?", number)
        while True:
            with self._journal.connection() as connection:
                if not delete_some(connection, condition, value):
                    erase_deleted(connection)
                    for copy in damaged_copies(self._path) if number is None else ():
                        copy.unlink()
                    return
            time.sleep(TURN_SECONDS)


def _as_row(number: int, data: str, is_open: int, has_picture: int, has_clip: int | None) -> dict[str, Any]:
    row = {"number": number, **json.loads(data), "has_picture": bool(has_picture), "has_clip": bool(has_clip)}
    if not is_open and row["reason"] is None:  # its run was killed
        row["reason"] = "stopped"
    return row
