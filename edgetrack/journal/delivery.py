"""The events that the broker has yet to acknowledge, and those that end the visits of a run that was killed."""

import json
import sqlite3
import time
from collections.abc import Sequence
from datetime import datetime

from edgetrack.events import Event
from edgetrack.journal.database import Statement
from edgetrack.outputs.live import DELIVERED_TYPES, MAX_QUEUED_EVENTS, Undelivered
from edgetrack.outputs.text import as_json

SEQ_GAP = 10_000_000  # boxes use up serial numbers and are not stored; this is more than can have gone out


def queued(events: Sequence[Event]) -> list[Statement]:
    now = time.monotonic()
    statements: list[Statement] = [
        ("INSERT INTO undelivered VALUES (?, ?, ?, ?)", (event["run"], event["seq"], now, as_json(event)))
        for event in events
        if event["type"] in DELIVERED_TYPES
    ]
    trim = "DELETE FROM undelivered WHERE rowid <= (SELECT max(rowid) FROM undelivered) - ?", (MAX_QUEUED_EVENTS,)
    return [*statements, trim] if statements else []


def delivered(run: str, seq: int) -> Statement:
    """Events are delivered in order, so the earlier ones go too."""
    return "DELETE FROM undelivered WHERE rowid <= (SELECT rowid FROM undelivered WHERE run = ? AND seq = ?)", (
        run,
        seq,
    )


def read_undelivered(connection: sqlite3.Connection) -> list[Undelivered]:
    rows = connection.execute("SELECT uptime, event FROM undelivered ORDER BY rowid")
    return [_with_age(json.loads(text), uptime) for uptime, text in rows]


def read_closing_events(connection: sqlite3.Connection) -> list[Undelivered]:
    """The same at every reading, so a consumer can tell a repeat by its `run` and `seq`."""
    rows = connection.execute("SELECT uptime, closing_events FROM open_visits ORDER BY uptime, number")
    events = [(event, uptime) for uptime, text in rows for event in json.loads(text)]
    first = max((event["seq"] for event, _ in events), default=0) + SEQ_GAP
    return [_with_age(event | {"seq": seq}, uptime) for seq, (event, uptime) in enumerate(events, first)]


def _with_age(event: Event, uptime: float) -> Undelivered:
    """A Pi's clock carries on from where the power failed, but its uptime starts again. So both must agree."""
    by_clock = time.time() - datetime.fromisoformat(event["time"]).timestamp()
    return Undelivered(event, max(abs(by_clock), abs(time.monotonic() - uptime)))
