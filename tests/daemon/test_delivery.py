"""Events outlive the daemon, and the daemon outlives a slow disk, a slow frame and a reader who stops."""

import contextlib
import os
import sqlite3
import subprocess
import sys

import pytest

from edgetrack.journal.database import reading
from edgetrack.journal.history import HistoryReader, VisitFilter
from tests.harness import PATIENCE, assert_paired, wait_until
from tests.harness.daemon import EDGETRACK, environment

STORY = ["found", "cross", "enter", "leave", "lost"]


def patched(patch):
    """edgetrack, with something below it made to misbehave."""
    return [sys.executable, "-c", f"import os, sys, time\n{patch}\nfrom edgetrack.cli import main\nsys.exit(main())"]


def is_all_delivered(journal):
    with reading(journal) as connection:
        return not connection.execute("SELECT 1 FROM undelivered UNION SELECT 1 FROM open_visits").fetchall()


def wait_for_visit_in_zone(journal):
    return wait_until(lambda: HistoryReader(journal).visits(VisitFilter(zone="Küche / diner")))[0]


@pytest.mark.parametrize(("ending", "minutes_ago"), [("kill", 0), ("stop", 2)])
def test_the_next_run_delivers_what_the_last_could_not(
    start_sensor, stopped_broker, stage, journal, ending, minutes_ago
):
    daemon = start_sensor()
    daemon.wait_for_log("watching")
    stage.walk_to(0.6)
    visit = wait_for_visit_in_zone(journal)
    getattr(daemon, ending)()
    with contextlib.closing(sqlite3.connect(journal)) as connection, connection:
        connection.execute("UPDATE undelivered SET uptime = uptime - ?", (60 * minutes_ago,))
    heard = stopped_broker.start().subscribe()
    for _ in ("which sends them", "which has nothing to send"):
        daemon = start_sensor(camera__source="/dev/video99")
        heard.wait_for("status", "online")
        wait_until(lambda: is_all_delivered(journal))
        daemon.stop()
        heard.wait_for("status", "offline")
    events = heard.events(*STORY)
    assert [(event["type"], event["run"]) for event in events] == [(kind, visit["run"]) for kind in STORY]
    assert [event["seq"] for event in events] == sorted({event["seq"] for event in events})
    assert [event["reason"] for event in events[-2:]] == ["stopped", "stopped"]
    assert [event["event_type"] for event in heard.events("event")] == ([] if minutes_ago else STORY)
    assert set(heard.texts("line/gate/in")) == {"1"}
    assert HistoryReader(journal).visits(VisitFilter())[0]["reason"] == "stopped"


def test_a_lost_after_a_kill_has_a_serial_number_that_no_box_had(sensor, start_sensor, stage, heard):
    stage.walk_to(0.4)
    heard.wait_for("box")
    sensor.kill()
    start_sensor(camera__source="/dev/video99")
    heard.wait_for("lost")
    assert_paired({event["seq"]: event for event in heard.events("found", "lost")}.values())
    assert heard.events("lost")[0]["seq"] > max(box["seq"] for box in heard.events("box"))


def test_without_a_broker_the_next_run_prints_the_lost(start_daemon, stage):
    killed = start_daemon(camera__source=stage.url)
    killed.wait_for_log("watching")
    stage.walk_to(0.4)
    wait_until(lambda: killed.events("found"))
    killed.kill()
    daemon = start_daemon(camera__source="/dev/video99")
    wait_until(lambda: daemon.events("lost"))
    assert_paired(killed.events() + daemon.events())


def test_a_total_waits_for_the_disk_and_an_event_does_not(start_sensor, stage, heard, tmp_path):
    slow_flush = """
import edgetrack.daemon.dispatch
edgetrack.daemon.dispatch.FLUSH_PATIENCE_SECONDS = 1000
def fsync(file):
    while not os.path.exists("flushed"): time.sleep(0.02)
os.fsync = fsync"""
    start_sensor(program=patched(slow_flush))
    heard.wait_for("available", "online")
    stage.walk_to(0.6)
    heard.wait_for("enter")
    assert (len(heard.events("cross")), heard.last("line/gate/in")) == (1, "0")
    (tmp_path / "flushed").touch()
    heard.wait_for("line/gate/in", "1")


def test_a_disk_that_hangs_does_not_silence_the_sensor(start_sensor, stage, heard):
    hanging_disk = "from edgetrack.journal import writer\nwriter.open_for_writing = lambda path: time.sleep(1000)"
    daemon = start_sensor(program=patched(hanging_disk))
    heard.wait_for("available", "online")
    stage.walk_to(0.6)
    heard.wait_for("line/gate/in", "1")
    daemon.stop()
    heard.wait_for("lost")


def test_a_slow_frame_at_the_end_skips_no_lost(start_sensor, stage, heard):
    slow_frame = """
from edgetrack.pipeline import Pipeline
step = Pipeline.step
def slowly(self, frame):
    if self.state.objects:
        print("slow", file=sys.stderr, flush=True)
        time.sleep(1.5)
    return step(self, frame)
Pipeline.step = slowly"""
    daemon = start_sensor(program=patched(slow_frame))
    heard.wait_for("available", "online")
    stage.walk_to(0.4, wait=False)
    daemon.wait_for_log("slow")
    daemon.stop()
    heard.wait_for("status", "offline")
    assert [event["type"] for event in heard.events("found", "lost")] == ["found", "lost"]


def test_a_full_pipe_stops_neither_tracking_nor_sigterm(tmp_path, journal):
    reader, writer = os.pipe()
    os.set_blocking(writer, False)
    with contextlib.suppress(BlockingIOError):
        while True:
            os.write(writer, b"\n" * 4096)
    os.set_blocking(writer, True)
    variables = environment(tmp_path, camera__source="demo")
    with subprocess.Popen([*EDGETRACK, "run"], env=variables, stdout=writer, stderr=subprocess.DEVNULL) as process:
        try:
            wait_until(lambda: HistoryReader(journal).visits(VisitFilter()))
            process.terminate()
            assert process.wait(PATIENCE) == 0
        finally:
            process.kill()
            os.close(reader)
            os.close(writer)
