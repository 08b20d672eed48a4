"""What a subscriber sees of a daemon when nothing is wrong."""

import sqlite3
import subprocess
from collections import Counter
from contextlib import closing
from datetime import datetime

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edgetrack.journal.stored import read_stored
from edgetrack.outputs.live import BoxThinner
from tests.harness import assert_paired, wait_until
from tests.harness.stage import HEIGHT, OFF_RIGHT, WIDTH

STORY = ("found", "cross", "enter", "leave", "lost")
ZONE = "zone/Küche _ diner"


def test_a_visit_reaches_every_topic_and_only_states_are_retained(sensor, stage, broker, heard):
    stage.walk_to(OFF_RIGHT)
    heard.wait_for("lost")
    heard.wait_for("occupancy", "OFF")
    heard.wait_for("line/gate/in", "1")
    heard.wait_for(f"{ZONE}/occupancy", "OFF")
    events = heard.events(*STORY)
    assert tuple(event["type"] for event in events) == STORY
    assert events[2]["zone"] == "Küche / diner"
    assert [event["event_type"] for event in heard.events("event")] == list(STORY)
    assert heard.texts("occupancy") == heard.texts(f"{ZONE}/occupancy") == ["OFF", "ON", "OFF"]
    assert heard.texts("count") == ["0", "1", "0"]
    assert {m.topic: m.qos for m in heard.messages if m.topic in ("box", *STORY)} == {"box": 0} | dict.fromkeys(
        STORY, 1
    )

    live = heard.events("box", *STORY)
    assert len({event["run"] for event in live}) == 1
    assert len({event["seq"] for event in live}) == len(live)
    assert all(datetime.fromisoformat(event["time"]).tzinfo for event in live)

    sensor.stop()
    assert broker.retained() == {
        "status": "offline",
        "available": "offline",
        "camera": "ok",
        "occupancy": "OFF",
        "count": "0",
        "pause": "OFF",
        "sensitivity": "50",
        "dropped": "0",
        f"{ZONE}/available": "offline",
        f"{ZONE}/occupancy": "OFF",
        f"{ZONE}/count": "0",
        "line/gate/in": "1",
        "line/gate/out": "0",
        "line/gate/inside": "1",
    }


def test_an_empty_room_sends_writes_and_logs_nothing(start_daemon, broker, heard, visit, journal, tmp_path):
    header, first, *_ = visit.read_bytes().split(b"FRAME\n", 2)
    (tmp_path / "empty.y4m").write_bytes(header + (b"FRAME\n" + first) * 120)
    daemon = start_daemon(camera__source="empty.y4m", **broker.settings)
    heard.wait_for("status", "online")
    heard.wait_for("occupancy", "OFF")
    wait_until(lambda: read_stored(journal).announced)
    with closing(sqlite3.connect(journal)) as watcher:
        version = watcher.execute("PRAGMA data_version").fetchone()
        assert daemon.wait() == 0
        assert watcher.execute("PRAGMA data_version").fetchone() == version
    heard.wait_for("status", "offline")
    assert set(Counter(m.topic for m in heard.messages if m.topic not in ("status", "available")).values()) == {1}
    assert len(daemon.log.splitlines()) == 2


def test_real_footage_reaches_mosquitto_sub_and_sigterm_ends_every_track(start_daemon, broker, heard, shared):
    command = ["mosquitto_sub", "-h", "127.0.0.1", "-p", str(broker.open_port), "-t", "edgetrack/+/box", "-C", "30"]
    daemon = start_daemon(camera__source=shared / "footage/scenes/pets09-s2l1/video.mp4", **broker.settings)
    assert subprocess.run([*command, "-W", "60"], capture_output=True).stdout.count(b'"type":"box"') == 30
    daemon.stop()
    heard.wait_for("status", "offline")
    assert_paired(heard.events("found", "lost"))
    assert heard.events("lost")[-1]["reason"] == "stopped"
    assert heard.last("occupancy") == "ON"  # a stop is no reason to say that the room is clear


def test_without_a_broker_it_prints_and_ends_with_the_file(start_daemon, visit):
    daemon = start_daemon(camera__source=visit)
    assert daemon.wait() == 0
    (found, lost), boxes = daemon.events("found", "lost"), daemon.events("box")
    assert 1 < len(boxes) <= 5 * (lost["t"] - found["t"]) + 2
    assert [event["seq"] for event in daemon.events()] == list(range(len(daemon.events())))


def test_snapshots_are_off_by_default_and_removed_when_switched_off(start_sensor, stage, broker, heard):
    daemon = start_sensor(mqtt__snapshots=True)
    heard.wait_for("available", "online")
    stage.walk_to(0.5)
    heard.wait_for("snapshot/info")
    assert heard.command("snapshot", "PRESS")["ok"]
    wait_until(lambda: heard.events("snapshot/info")[-1]["reasons"] == ["command"])
    assert not heard.command("snapshot", "77")["ok"]
    jpeg = next(message.payload for message in heard.messages if message.topic == "snapshot")
    assert cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_COLOR).shape == (HEIGHT, WIDTH, 3)
    daemon.stop()
    heard.wait_for("status", "offline")
    start_sensor()
    heard.wait_for("status", "online")
    assert not [topic for topic in {**broker.retained(), **broker.retained("homeassistant")} if "snapshot" in topic]
    assert "mqtt.snapshots" in heard.command("snapshot")["error"]


def test_discovery_can_be_switched_off_again(sensor, start_sensor, broker, heard):
    assert broker.retained("homeassistant")
    sensor.stop()
    heard.wait_for("status", "offline")
    start_sensor(mqtt__discovery=False)
    heard.wait_for("status", "online")
    assert not broker.retained("homeassistant")


def boxes(fps, seconds, still):
    return [{"type": "box", "id": 1, "t": round(i / fps, 3), "still": still(i / fps)} for i in range(fps * seconds)]


@given(st.integers(1, 60), st.sampled_from([0, 1, 5, 10, 1000]))
def test_boxes_come_at_the_rate_asked_for(fps, rate):
    assert len(BoxThinner(rate)(boxes(fps, 10, lambda t: False))) == pytest.approx(10 * min(fps, rate), abs=1)


def test_a_still_object_gets_a_box_as_it_settles_every_ten_seconds_and_as_it_moves():
    sent = [box["t"] for box in BoxThinner(5)(boxes(10, 27, lambda t: 1 <= t < 26.5))]
    assert sent[5:] == [1, 11, 21, 26.5, 26.6, 26.8]
