"""What a sensor keeps over restarts, renamings and faults of its disk."""

import json
import os
import resource
import sys

import pytest

from edgetrack.journal.history import HistoryReader, VisitFilter
from edgetrack.journal.stored import read_stored
from tests.harness import wait_until
from tests.harness.daemon import EDGETRACK
from tests.harness.stage import OFF_RIGHT

# As release 0.1 wrote it. Every later release must pass with this text unchanged.
VERSION_1 = """{"version": 1, "paused": true, "occupied": true, "totals": {"gate": [12, 9, 3]},
"changes": {"detection": {"sensitivity": 70.0}, "lines": {"old": null}, "zones": {"porch":
  {"points": [[0.0, 0.0], [1.0, 0.0], [1.0, 1.0]], "anchor": "foot", "min_size": 0.0, "max_size": 1.0}}},
"announced": ["edgetrack/test/zone/gone/count"], "web_token": "kept", "web_link": ""}"""
UNDER_A_HOST_NAME = """if True:
    import os, socket, sys
    from edgetrack.cli import main
    socket.gethostname = lambda: os.environ["HOST"]
    sys.exit(main())
"""


@pytest.fixture
def old_file(journal):
    journal.with_suffix(".json").write_text(VERSION_1)
    return journal.with_suffix(".json")


def test_version_1_opens_whole_and_is_kept(start_sensor, heard, old_file):
    for _ in ("from the old file", "from the journal"):
        daemon = start_sensor(web__enabled=True, web__port=0)
        heard.wait_for("status", "online")
        topics = ("pause", "sensitivity", "line/gate/in", "line/gate/out", "zone/porch/available", "zone/gone/count")
        assert [heard.last(topic) for topic in topics] == ["ON", "70", "12", "9", "offline", ""]
        assert "token=kept" in daemon.log
        daemon.stop()
        heard.wait_for("status", "offline")
        assert old_file.with_name("test.json.migrated").read_text() == VERSION_1
        assert not old_file.exists()


def test_a_drawn_shape_that_clashes_with_the_config_costs_only_itself(start_sensor, heard, config, old_file):
    written = config.read_text("utf-8")
    config.write_text(written + "[zones.Porch]\npoints=[[0,0],[1,0],[0,1]]", "utf-8")
    old_file.write_text(VERSION_1.replace('"zones": {', '"zones": {"sofa": {"points": [[0,0],[1,0],[0,1]]}, '))
    daemon = start_sensor()
    heard.wait_for("status", "online")
    topics = ("sensitivity", "line/gate/in", "zone/sofa/available", "zone/Porch/available", "zone/porch/available")
    assert [heard.last(topic) for topic in topics] == ["70", "12", "offline", "offline", None]
    assert daemon.log.count("zones.porch was set at run time, and is left out") == 1
    assert heard.command("sensitivity", 60)["ok"]
    config.write_text(written, "utf-8")
    assert heard.command("reload")["ok"]
    assert heard.last("zone/porch/available") == "offline"


def test_totals_follow_a_line_that_is_respelt_renamed_removed_and_put_back(start_sensor, heard, config, old_file):
    start_sensor()
    heard.wait_for("status", "online")
    for name, x in [("Gate", 0.3), ("door", 0.3), (None, 0), ("door", 0.4), ("gate", 0.22)]:
        config.write_text(f"[lines.{name}]\npoints = [[{x}, 0], [{x}, 1]]" if name else "")
        assert heard.command("reload")["ok"]
        assert not name or [heard.last(f"line/{name}/{leaf}") for leaf in ("in", "out", "inside")] == ["12", "9", "3"]
    assert {m.text for m in heard.messages if m.topic.endswith("/in")} == {"12", ""}


@pytest.mark.parametrize("renaming", ["name", "host name and camera"])
def test_a_renamed_sensor_keeps_its_state_and_leaves_nothing_retained(start_sensor, broker, heard, stage, renaming):
    def start(name):
        if renaming == "name":
            return start_sensor(name=name)
        program = [sys.executable, "-c", UNDER_A_HOST_NAME]
        return start_sensor(name=None, program=program, env={"HOST": name}, camera__source=f"{stage.url}?{name}")

    daemon = start("test")
    heard.wait_for("available", "online")
    stage.walk_to(0.6)
    heard.wait_for("line/gate/in", "1")
    assert heard.command("pause", "ON")["ok"]
    daemon.kill()
    heard.wait_for("status", "offline")
    renamed = broker.subscribe("edgetrack/hall")
    start("hall")
    renamed.wait_for("status", "online")
    assert (renamed.last("pause"), renamed.last("line/gate/in")) == ("ON", "1")
    assert broker.retained() == {}
    assert {topic.split("/")[1] for topic in broker.retained("homeassistant")} == {"edgetrack_hall"}


def test_another_sensor_takes_neither_the_state_nor_the_topics(sensor, start_sensor, broker, heard, journal, tmp_path):
    assert heard.command("pause", "ON")["ok"]
    sensor.stop()
    heard.wait_for("status", "offline")
    other = broker.subscribe("edgetrack/other")
    start_sensor(name="other", camera__source="demo")
    assert other.wait_for("pause") == "OFF"

    (tmp_path / "copied card").mkdir()
    (tmp_path / "copied card/test.db").write_bytes(journal.read_bytes())
    start_sensor()
    heard.wait_for("status", "online")
    copy = broker.subscribe("edgetrack/copy")
    start_sensor(name="copy", state_dir="copied card")
    copy.wait_for("status", "online")
    assert "" not in [message.text for message in heard.messages if message.topic != "probe"]


def test_a_full_disk_stops_nothing_is_logged_once_and_loses_nothing_once_there_is_room(sensor, heard, stage, journal):
    wait_until(lambda: read_stored(journal).announced)
    resource.prlimit(sensor.process.pid, resource.RLIMIT_FSIZE, (2000, resource.RLIM_INFINITY))
    stage.walk_to(OFF_RIGHT)
    heard.wait_for("lost")
    heard.wait_for("line/gate/in", "1")
    assert heard.command("pause", "ON")["ok"]
    assert not read_stored(journal).paused
    resource.prlimit(sensor.process.pid, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
    sensor.stop()
    assert sensor.log.count("cannot store the state") == 1
    assert (read_stored(journal).paused, read_stored(journal).totals) == (True, {"gate": (1, 0, 1)})
    assert [visit["zones"] for visit in HistoryReader(journal).visits(VisitFilter())] == [["Küche / diner"]]


def test_a_damaged_journal_is_kept_and_the_totals_still_do_not_fall(start_sensor, heard, journal, old_file):
    daemon = start_sensor()
    heard.wait_for("line/gate/in", "12")
    daemon.stop()
    heard.wait_for("status", "offline")
    journal.write_bytes(damaged := journal.read_bytes()[:3000])
    daemon = start_sensor()
    heard.wait_for("available", "online")
    wait_until(lambda: read_stored(journal).totals.get("gate", ())[:2] == (12, 9))
    assert set(heard.texts("line/gate/in")) == {"12"}
    assert journal.with_name("test.db.damaged-1").read_bytes() == damaged
    assert "set aside" in daemon.log


def test_a_read_only_folder_is_still_read_and_tracking_goes_on(start_daemon, cli, journal, old_file, visit):
    old_file.write_text(json.dumps(json.loads(VERSION_1) | {"paused": False, "occupied": False}))
    assert cli("demo", "--seconds", 0.1).returncode == 0
    stored = journal.read_bytes()
    for path in (*journal.parent.iterdir(), journal.parent):
        path.chmod(0o500)
    without_root_s_powers = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
    daemon = start_daemon(camera__source=visit, program=[*without_root_s_powers, *EDGETRACK])
    assert daemon.wait() == 0
    journal.parent.chmod(0o700)
    assert "porch" in {event["zone"] for event in daemon.events("occupancy")}
    assert len(daemon.events("found", "lost")) == 2
    assert daemon.log.count("cannot store the state") == 1
    assert journal.read_bytes() == stored
