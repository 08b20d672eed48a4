"""Stored visits: asking for them, their limits, and deleting them."""

import csv
import io
import json
import time
from datetime import datetime, timedelta

import pytest

from edgetrack.journal.history import History, VisitFilter
from edgetrack.journal.recorder import VisitRecorder
from edgetrack.outputs.live import LiveEvents
from tests.harness import wait_until

HOUR = 3600
EVERY = VisitFilter()


def event(kind, label=None, **fields):
    place = {"frame": 0, "t": 0.0, "id": 1, "x": 0, "y": 0, "w": 1, "h": 1, "cx": 0.5, "cy": 0.5}
    return {"type": kind, "label": label, **place, **fields}


@pytest.fixture
def journal(open_journal):
    """`journal.visit(...)` stores one, and `journal.history` reads them."""
    journal = open_journal()
    recorder = VisitRecorder(0, LiveEvents(0).stamp)

    def record(*events):
        journal.write(recorder.record(events, with_history=True))
        journal.settle()

    def visit(label=None, zone="porch", direction="in", hours_ago=0):
        crossing = event("cross", line="gate", direction=direction)
        record(event("found", label), event("enter", zone=zone), *[crossing] * bool(direction))
        record(event("lost", reason="left"))
        newest = "number = (SELECT max(number) FROM visits)"
        shift = f"UPDATE visits SET started = started - ?1, ended = ended - ?1 WHERE {newest}"
        journal.write([(shift, (hours_ago * HOUR,))])
        journal.settle()

    journal.record, journal.visit, journal.history = record, visit, History(journal, lambda: None)
    return journal


def numbers(journal, wanted=EVERY, **paging):
    return [visit["number"] for visit in journal.history.visits(wanted, **paging)]


def test_filters_paging_and_hourly_counts(journal):
    journal.visit("animal", hours_ago=5)
    journal.visit("person", zone="it's", direction=None, hours_ago=2)
    journal.visit(direction="out")
    now = time.time()
    assert numbers(journal) == [3, 2, 1]
    assert numbers(journal, before=3, limit=1) == [2]
    assert numbers(journal, VisitFilter(since=now - 3 * HOUR, until=now - HOUR)) == [2]
    assert numbers(journal, VisitFilter(label="unknown")) == [3]
    assert numbers(journal, VisitFilter(zone="it's")) == [2]
    assert numbers(journal, VisitFilter(line="gate")) == [3, 1]
    hours = journal.history.hourly(now - 6 * HOUR)["gate"]
    assert [(hour["in"], hour["out"]) for hour in hours] == [(1, 0), (0, 1)]
    assert 0 <= now - datetime.fromisoformat(hours[1]["hour"]).timestamp() < 2 * HOUR
    assert len(journal.history.hourly(now - HOUR)["gate"]) == 1


def test_history_is_bounded_by_count_age_and_size(journal, monkeypatch):
    monkeypatch.setattr("edgetrack.journal.retention.MAX_VISITS", 3)
    for hours_ago in (50, 49, 2, 1):
        journal.visit(hours_ago=hours_ago)
    assert numbers(journal) == [4, 3, 2]
    journal.keep_for(days=1)
    wait_until(lambda: numbers(journal) == [4, 3])
    monkeypatch.setattr("edgetrack.journal.retention.MAX_BYTES", 100_000)
    monkeypatch.setattr("edgetrack.journal.retention.VISITS_AT_ONCE", 1)
    journal.write([("INSERT INTO pictures VALUES (3, ?)", (bytes(200_000),))])
    journal.keep_for(days=1)
    wait_until(lambda: numbers(journal) == [4] and journal.path.stat().st_size < 100_000)


def test_what_is_deleted_is_gone_from_the_disk(journal, tmp_path):
    def on_disk(word):
        return any(word in path.read_bytes() for path in tmp_path.iterdir() if not path.name.endswith("shm"))

    journal.visit(zone="first-secret")
    journal.visit(zone="second-secret")
    journal.write([("INSERT INTO pictures VALUES (1, ?)", (b"picture-secret" * 500,))])
    journal.record(event("found", "vehicle"))
    assert on_disk(b"first-secret") and on_disk(b"picture-secret")
    journal.history.delete(1)
    assert numbers(journal) == [3, 2]
    assert not on_disk(b"first-secret") and not on_disk(b"picture-secret")

    (tmp_path / "test.db.damaged-1").write_text("old-secret")
    journal.history.delete()
    journal.record(event("lost", reason="left"))  # of the visit that was going on
    assert numbers(journal) == []
    assert not on_disk(b"secret")


def test_the_command_prints_each_format_beside_a_running_daemon(journal, cli, tmp_path):
    journal.visit("animal", hours_ago=50)
    journal.visit("person", zone="=Küche")

    def history(*arguments):
        return cli("history", *arguments, state_dir=tmp_path)

    heading, _, second = (line.split() for line in history().stdout.splitlines())
    assert (heading[0], second[3:]) == ("time", ["person", "left", "=Küche", "gate", "in"])
    text = history("--format", "csv", "--since", "yesterday").stdout
    (row,) = csv.DictReader(io.StringIO(text.removeprefix("\ufeff")))
    assert (text[0], row["zones"], row["label"]) == ("\ufeff", "'=Küche", "person")
    an_hour_ago = (datetime.now() - timedelta(hours=1)).strftime("%H:%M")
    assert json.loads(history("--format", "json", "--since", "7d", "--until", an_hour_ago).stdout)["label"] == "animal"
    assert "no such visits" in history("--since", "2100-01-01").stderr
    refused = history("--since", "25:00")
    assert (refused.returncode, "yesterday" in refused.stderr) == (2, True)


def test_the_command_says_when_there_is_no_journal_or_a_damaged_one(cli, tmp_path):
    result = cli("history")
    assert (result.returncode, result.stdout, "--config" in result.stderr) == (0, "", True)
    assert not (tmp_path / "state").exists()
    (tmp_path / "test.db").write_bytes(b"x" * 2000)
    result = cli("history", state_dir=tmp_path)
    assert (result.returncode, "cannot read" in result.stderr) == (1, True)
