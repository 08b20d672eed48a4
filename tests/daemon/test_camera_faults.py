import sys
from datetime import datetime
from pathlib import Path

import pytest

from tests.harness import assert_paired, wait_until
from tests.harness.picamera import fake_libcamera
from tests.harness.rtsp import RtspServer
from tests.harness.videos import H264, ffmpeg

PASSWORD = "p@ss#31337"
# edgetrack, with the stand-in's fault read from a file, so that the test can change it from outside.
WITH_FAULT_FILE = """if True:
    import pathlib, sys, libcamera
    from edgetrack.cli import main
    libcamera._fault = pathlib.Path("fault").read_text
    sys.exit(main())
"""
# libfaketime breaks the system call behind time.sleep.
WITH_PLAIN_SLEEP = """if True:
    import select, sys, time
    from edgetrack.cli import main
    time.sleep = lambda seconds: select.select([], [], [], seconds)
    sys.exit(main())
"""


def camera_states(daemon):
    return [event["state"] for event in daemon.events("camera")]


def assert_time_never_goes_back(daemon):
    for key in ("t", "frame"):
        values = [event[key] for event in daemon.events()]
        assert values == sorted(values)


def test_a_pi_camera_that_is_missing_then_busy_then_stalls(start_daemon, tmp_path):
    fault = tmp_path / "fault"
    fault.write_text("none")
    daemon = start_daemon(program=[sys.executable, "-c", WITH_FAULT_FILE], env={"PYTHONPATH": fake_libcamera()})
    daemon.wait_for_log("no Pi camera is connected")
    fault.write_text("busy")
    daemon.wait_for_log("is busy")
    fault.write_text("")
    wait_until(lambda: camera_states(daemon) == ["missing", "ok"])
    fault.write_text("stall")
    daemon.wait_for_log("has sent nothing")
    fault.write_text("")
    wait_until(lambda: camera_states(daemon) == ["missing", "ok"] * 2)
    fault.write_text("stall")
    daemon.stop()
    assert [daemon.log.count(cause) for cause in ("no Pi camera", "is busy", "has sent nothing")] == [1, 1, 1]
    assert len(daemon.log.splitlines()) <= 6, daemon.log
    assert_paired(daemon.events())
    assert_time_never_goes_back(daemon)


def test_a_usb_camera_that_is_not_plugged_in_is_waited_for(start_daemon):
    daemon = start_daemon(camera__source="/dev/v4l/by-id/usb-no-such-camera")
    wait_until(lambda: camera_states(daemon) == ["missing"])
    daemon.stop()
    assert "plug the camera in" in daemon.log
    assert False not in [event["occupied"] for event in daemon.events("occupancy")]


@pytest.mark.parametrize("fault", ["freezes", "is unplugged"])
def test_a_stream_that_fails_is_unavailable_never_clear_and_reopens(sensor, stage, heard, fault):
    stage.walk_to(0.4)
    heard.wait_for("occupancy", "ON")
    if fault == "freezes":
        stage.is_frozen = True
    else:
        stage.unplug()
    heard.wait_for("lost")
    assert (heard.last("camera"), heard.last("available"), heard.last("status")) == ("missing", "offline", "online")
    assert heard.events("lost")[0]["reason"] == "camera"
    assert not heard.command("track", "[10, 10, 40, 40]")["ok"]
    if fault == "freezes":
        stage.is_frozen = False
    else:
        stage.plug_in()
    heard.wait_for("camera", "ok")
    stage.walk_to(0.9)
    wait_until(lambda: len(heard.texts("found")) == 2)
    assert heard.texts("occupancy") == ["OFF", "ON"]
    sensor.stop()
    assert sensor.log.count("the camera is back") == 1


def test_tracking_goes_on_at_a_new_resolution(start_daemon, stage):
    daemon = start_daemon(camera__source=stage.url)
    wait_until(lambda: camera_states(daemon))
    stage.size = (480, 360)
    wait_until(lambda: daemon.events("camera")[-1]["width"] == 480)
    stage.walk_to(0.6)
    wait_until(lambda: any(box["h"] == pytest.approx(150, abs=15) for box in daemon.events("box")))
    daemon.stop()
    assert_paired(daemon.events())


def test_an_rtsp_server_that_goes_away_and_a_password_that_never_shows(start_daemon, visit, tmp_path):
    ffmpeg("-i", visit, *H264.split(), "-bf", 0, tmp_path / "visit.mp4")
    with RtspServer(tmp_path, tmp_path / "visit.mp4", ("admin", PASSWORD)) as server:
        daemon = start_daemon(camera__source=server.url, log_level="debug")
        wait_until(lambda: camera_states(daemon))
        server.kill()
        daemon.wait_for_log("refused")
        server.start()
        wait_until(lambda: camera_states(daemon)[-2:] == ["missing", "ok"])
        seen = len(daemon.events("box"))
        wait_until(lambda: len(daemon.events("box")) > seen)
        server.freeze()
        daemon.stop()
    assert daemon.log.count("refused") == 1
    assert "31337" not in daemon.log + daemon.output
    assert_paired(daemon.events())
    assert_time_never_goes_back(daemon)


def test_a_clock_that_jumps_from_1970_changes_no_duration(start_daemon, visit, tmp_path):
    library = next(Path("/usr/lib").glob("*/faketime/libfaketimeMT.so.1"), None)
    if not library:
        pytest.skip("needs libfaketime: apt install libfaketime")
    clock = tmp_path / "clock"
    clock.write_text("@1970-01-02 00:00:00")
    fake = {"FAKETIME_TIMESTAMP_FILE": clock, "FAKETIME_NO_CACHE": 1, "FAKETIME_DONT_FAKE_MONOTONIC": 1}
    program = [sys.executable, "-c", WITH_PLAIN_SLEEP]
    daemon = start_daemon(program=program, camera__source=visit, env={"LD_PRELOAD": library, **fake})
    wait_until(lambda: daemon.events("found"), lambda: daemon.log)
    (tmp_path / "later").write_text("@2030-01-01 00:00:00")
    (tmp_path / "later").replace(clock)
    assert daemon.wait() == 0
    found, lost = daemon.events("found", "lost")
    assert [datetime.fromisoformat(event["time"]).year for event in (found, lost)] == [1970, 2030]
    assert 1 < lost["duration"] < 5
    assert camera_states(daemon) == ["ok"]
