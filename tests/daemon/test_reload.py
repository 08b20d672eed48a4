"""Applying a changed config file to a running daemon."""

import os
import pty
import signal
import subprocess

from tests.harness import PATIENCE, free_port, wait_until
from tests.harness.broker import Broker
from tests.harness.daemon import EDGETRACK, environment


def append(config, text):
    config.write_text(config.read_text("utf-8") + text, "utf-8")


def test_sighup_applies_new_settings_and_keeps_whoever_is_tracked(sensor, stage, heard, config):
    stage.walk_to(0.6)
    heard.wait_for("enter")
    append(config, "[zones.all]\npoints = [[0, 0], [1, 0], [1, 1], [0, 1]]\n[detection]\nsensitivity = 60\n")
    append(config, "occupancy_hold = 3\n[web]\nenabled = true\nport = 0\n[mqtt]\nsnapshots = true\n")
    sensor.process.send_signal(signal.SIGHUP)
    heard.wait_for("zone/all/occupancy", "ON")
    heard.wait_for("sensitivity", "60")
    assert "set-up page: http" in sensor.log
    assert heard.command("snapshot", heard.events("found")[0]["id"])["ok"]
    assert (len(heard.events("found")), heard.events("leave", "lost"), heard.texts("status")) == (1, [], ["online"])


def test_bad_settings_leave_the_old_ones_in_force(sensor, broker, heard, config):
    good, before = config.read_text("utf-8"), broker.retained()
    for bad, cause in [
        ("[detection\n", "TOML"),
        ("[detection]\nsensitivity = 101", "sensitivity"),
        ("[detection]\nlabels = ['person']", "never match"),
        (f"[detection]\nsensitivity = 9\n[web]\nenabled = true\nport = {broker.port}", "cannot listen"),
        ("[detection]\nsensitivity = 9\n[mqtt]\nca_file = 'nothing.crt'", "nothing.crt"),
    ]:
        config.write_text(good + bad, "utf-8")
        assert cause in heard.command("reload")["error"]
        assert cause in sensor.log
    assert broker.retained() == before
    config.write_text(good + "[detection]\nsensitivity = 9\n[detector]\nenabled = false", "utf-8")
    assert "a restart is needed to change detector" in heard.command("reload")["error"]
    assert heard.last("sensitivity") == "9"
    sensor.stop()


def test_another_camera_is_opened_and_a_bad_one_is_not_kept(start_daemon, stage, tmp_path):
    config = tmp_path / "camera.toml"
    config.write_text(f"camera.source = '{stage.url}'")
    daemon = start_daemon("run", "--config", config)
    daemon.wait_for_log("watching")
    for source, said in [("nothing.mp4", "nothing.mp4"), ("demo", "watching demo")]:
        config.write_text(f"camera.source = '{source}'")
        daemon.process.send_signal(signal.SIGHUP)
        daemon.wait_for_log(said)
    wait_until(lambda: daemon.events("found"))
    daemon.stop()
    assert [event["width"] for event in daemon.events("camera")] == [320, 640]


def test_another_broker_gets_what_the_first_did_not(start_daemon, stage, config, tmp_path):
    shapes = config.read_text("utf-8")
    append(config, f"[mqtt]\nhost = '127.0.0.1'\nport = {free_port()}")
    daemon = start_daemon("run", "--config", config, camera__source=stage.url)
    daemon.wait_for_log("refused")
    stage.walk_to(0.6)
    broker = Broker(tmp_path / "second").start()
    try:
        heard = broker.subscribe()
        config.write_text(f"{shapes}[mqtt]\nhost = '127.0.0.1'\nport = {broker.port}", "utf-8")
        daemon.process.send_signal(signal.SIGHUP)
        heard.wait_for("enter")
        assert [event["type"] for event in heard.events("found", "lost")] == ["found"]
    finally:
        broker.close()


def test_closing_its_terminal_ends_it(tmp_path):
    window, terminal = pty.openpty()
    variables = environment(tmp_path, camera__source="demo")
    with subprocess.Popen([*EDGETRACK, "run"], env=variables, stdout=subprocess.PIPE, stderr=terminal) as process:
        try:
            process.stdout.readline()
            os.close(window)
            process.send_signal(signal.SIGHUP)
            assert process.wait(PATIENCE) == 0
        finally:
            process.kill()
            os.close(terminal)
