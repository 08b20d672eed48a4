"""How much history is kept."""

import sqlite3
import time

from edgetrack.journal.database import Statement, erase_deleted

MAX_VISITS, MAX_PICTURES, MAX_CLIPS = 50_000, 5000, 200
MAX_BYTES = 300_000_000  # of the whole journal
VISITS_AT_ONCE = 50  # each may have a clip to overwrite, and events wait meanwhile
DAY_SECONDS = 86_400


def room_for_visit(number: int) -> list[Statement]:
    return [
        ("DELETE FROM visits WHERE number <= ?", (number - MAX_VISITS,)),
        ("DELETE FROM pictures WHERE number <= ?", (number - MAX_PICTURES,)),
    ]


def room_for_clip() -> Statement:
    newest = "SELECT number FROM clips ORDER BY number DESC LIMIT ?"
    return f"DELETE FROM clips WHERE number NOT IN ({newest})", (MAX_CLIPS - 1,)


def delete_expired(connection: sqlite3.Connection, days: float) -> bool:
    """Delete some of what is too old or too much. True if there may be more."""
    (size,) = connection.execute("SELECT page_count * page_size FROM pragma_page_count, pragma_page_size").fetchone()
    keep_from = time.time() - days * DAY_SECONDS if days and size <= MAX_BYTES else float("inf")
    return delete_some(connection, "ended < ?", keep_from)


def delete_some(connection: sqlite3.Connection, condition: str, value: float) -> bool:
    """The oldest few visits that meet `condition`, beyond recovery. True if there were any."""
    oldest = f"SELECT number FROM visits WHERE {condition} ORDER BY ended LIMIT {VISITS_AT_ONCE}"
    if not connection.execute(f"DELETE FROM visits WHERE number IN ({oldest})", (value,)).rowcount:
        return False
    erase_deleted(connection)
    return True
