"""The state file."""

import json
import os
import subprocess
import sys
import time

import pytest

from edgetrack.daemon.store import Store, read_stored
from tests.harness import CHECKOUT, wait_until
from tests.harness.daemon import EDGETRACK

# As release 0.1 wrote it. Every later release must pass with this text unchanged.
VERSION_1 = """{"version": 1, "paused": true, "occupied": true, "totals": {"gate": [12, 9, 3]},
"changes": {"detection": {"sensitivity": 70.0}, "lines": {"old": null}, "zones": {"porch":
  {"points": [[0.0, 0.0], [1.0, 0.0], [1.0, 1.0]], "anchor": "foot", "min_size": 0.0, "max_size": 1.0}}},
"announced": ["edgetrack/test/zone/gone/count"], "web_token": "kept", "web_link": ""}"""


@pytest.fixture
def state(tmp_path):
    (tmp_path / "state").mkdir()
    return tmp_path / "state/test.json"


def test_version_1_opens_whole(start_sensor, heard, state):
    state.write_text(VERSION_1)
    daemon = start_sensor(web__enabled=True, web__port=0)
    heard.wait_for("status", "online")
    topics = ("pause", "sensitivity", "line/gate/in", "line/gate/out", "zone/porch/available", "zone/gone/count")
    assert [heard.last(topic) for topic in topics] == ["ON", "70", "12", "9", "offline", ""]
    assert "token=kept" in daemon.log


@pytest.mark.parametrize(
    "damaged", [b"", b"\0" * 400, VERSION_1[:90].encode(), b"[]", b'{"version": 2}', b'{"version": 1, "totals": 3}']
)
def test_a_damaged_file_is_set_aside_beside_earlier_ones(state, caplog, damaged):
    for number in (1, 2):
        state.write_bytes(damaged)
        store = Store(state)
        store.update("test", 0, paused=True)
        store.close()
        assert state.with_name(f"test.json.damaged-{number}").read_bytes() == damaged
        assert read_stored(state).paused
    assert "set aside" in caplog.text
    assert state.stat().st_mode & 0o077 == 0  # it holds the page's token


def test_changes_that_no_longer_fit_are_set_aside_and_the_totals_go_on(start_sensor, heard, config, state):
    state.write_text(VERSION_1)
    config.write_text(config.read_text("utf-8") + "[zones.Porch]\npoints=[[0,0],[1,0],[0,1]]", "utf-8")
    daemon = start_sensor()
    heard.wait_for("line/gate/in", "12")
    daemon.stop()
    assert state.with_name("test.json.damaged-1").read_text() == VERSION_1
    assert read_stored(state).totals == {"gate": (12, 9, 3)}


def test_a_busy_doorway_is_written_rarely_and_once_more_at_the_end(state):
    store = Store(state)
    store.update("totals", 600, totals={"gate": (1, 0, 1)})
    wait_until(state.exists)
    for count in range(2, 100):
        store.update("totals", 600, totals={"gate": (count, 0, count)})
        time.sleep(0.002)
    assert read_stored(state).totals["gate"][0] == 1
    store.close()
    wait_until(lambda: read_stored(state).totals["gate"][0] == 99)


def test_sigkill_in_the_middle_of_a_write_leaves_a_whole_file(state):
    writer = """if True:
        import itertools, pathlib, sys, time
        from edgetrack.daemon.store import Store
        store = Store(pathlib.Path(sys.argv[1]))
        for n in itertools.count():
            store.update("test", 0, announced=[str(n)] * 50_000)
            time.sleep(0.001)
    """
    draft, interrupted = state.with_suffix(".new"), 0
    for _ in range(30):
        draft.unlink(missing_ok=True)
        with subprocess.Popen([sys.executable, "-c", writer, state], cwd=CHECKOUT) as process:
            wait_until(lambda: state.exists() and draft.exists())
            process.kill()
        assert len(read_stored(state).announced) == 50_000
        if (interrupted := interrupted + draft.exists()) == 2:
            break
    assert interrupted
    store = Store(state)  # the half-written draft is no obstacle
    store.update("test", 0, paused=True)
    wait_until(lambda: read_stored(state).paused)
    store.close()


def test_a_full_disk_is_logged_once_and_the_state_is_stored_when_there_is_room(start_sensor, heard, state):
    state.with_suffix(".new").symlink_to("/dev/full")
    daemon = start_sensor()
    heard.wait_for("status", "online")
    assert heard.command("sensitivity", "60")["ok"]
    daemon.wait_for_log("No space left on device")
    assert heard.command("pause", "ON")["ok"]
    state.with_suffix(".new").unlink()
    daemon.stop()
    assert daemon.log.count("No space") == 1
    assert json.loads(state.read_text())["paused"]


def test_a_read_only_folder_is_still_read_and_tracking_goes_on(start_daemon, state, visit):
    state.write_text(
        stored := VERSION_1.replace('"paused": true', '"paused": false').replace('occupied": true', 'occupied": false')
    )
    state.parent.chmod(0o500)
    without_root_s_powers = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
    daemon = start_daemon(camera__source=visit, program=[*without_root_s_powers, *EDGETRACK])
    assert daemon.wait() == 0
    state.parent.chmod(0o700)
    assert "porch" in {event["zone"] for event in daemon.events("occupancy")}
    assert len(daemon.events("found", "lost")) == 2
    assert daemon.log.count("cannot store the state") == 1
    assert state.read_text() == stored
