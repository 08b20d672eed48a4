import shutil
import socket
import subprocess
import sys
import threading
import uuid

import pytest

from edgetrack.settings import load
from tests.harness import CHECKOUT, wait_until

UNITS = ["edgetrack.service", "edgetrack@.service"]
# edgetrack, with a camera whose driver never returns from its 20th read.
WITH_HANGING_CAMERA = """if True:
    import ctypes, itertools, sys
    from edgetrack.cameras.demo import DemoScene
    from edgetrack.cli import main
    from edgetrack.daemon import capture
    read, reads = DemoScene.read, itertools.count()
    DemoScene.read = lambda *args: read(*args) if next(reads) < 20 else ctypes.CDLL(None).sleep(1000)
    capture.HANG_TIME = 2
    sys.exit(main())
"""


class NotifySocket:
    def __init__(self):
        self.heard, name = [], f"edgetrack-test-{uuid.uuid4()}"
        self.variables = {"NOTIFY_SOCKET": f"@{name}", "WATCHDOG_USEC": 1_000_000}
        self._socket = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
        self._socket.bind(f"\0{name}")
        self._listener = threading.Thread(target=self._listen)
        self._listener.start()

    def _listen(self):
        while message := self._socket.recv(4096):
            self.heard.append(message.decode())

    def wait_for(self, text):
        wait_until(lambda: any(text in message for message in self.heard), lambda: f"{text} in {self.heard}")

    def close(self):
        self._socket.shutdown(socket.SHUT_RD)
        self._listener.join()
        self._socket.close()


@pytest.fixture
def systemd():
    listener = NotifySocket()
    yield listener
    listener.close()


def test_it_is_ready_and_feeds_the_watchdog_with_neither_camera_nor_broker(
    start_sensor, systemd, stage, stopped_broker
):
    stage.unplug()
    daemon = start_sensor(env=systemd.variables, camera__source=stage.url.replace("//", "//me:31337@"))
    systemd.wait_for("READY=1")
    systemd.wait_for("refused the connection")
    assert systemd.heard.count("WATCHDOG=1") >= 2
    stage.plug_in()
    stopped_broker.start()
    systemd.wait_for("STATUS=occupancy: clear; camera: ok; broker: connected")
    daemon.stop()
    systemd.wait_for("STOPPING=1")
    assert "31337" not in str(systemd.heard)


def test_a_hung_capture_starves_the_watchdog_is_unavailable_and_still_stops(start_daemon, systemd, broker, heard):
    program = [sys.executable, "-c", WITH_HANGING_CAMERA]
    daemon = start_daemon(program=program, env=systemd.variables, camera__source="demo", **broker.settings)
    systemd.wait_for("the camera hangs")
    heard.wait_for("camera", "missing")
    feeds = systemd.heard.count("WATCHDOG=1")
    assert heard.command("pause", "ON")["ok"]
    systemd.wait_for("paused")
    assert systemd.heard.count("WATCHDOG=1") == feeds > 0
    daemon.stop()
    heard.wait_for("status", "offline")


def test_the_password_and_the_state_folder_come_from_systemd(start_sensor, stopped_broker, tmp_path):
    heard = stopped_broker.start(login=("hall", "p@ss #1")).subscribe()
    (tmp_path / "mqtt-password").write_text("p@ss #1\n")
    handed = {"CREDENTIALS_DIRECTORY": tmp_path, "STATE_DIRECTORY": tmp_path / "lib"}
    daemon = start_sensor(env=handed, mqtt__username="hall", state_dir=None)
    heard.wait_for("status", "online")
    daemon.stop()
    assert (tmp_path / "lib/test.db").exists()


@pytest.mark.parametrize("setting", [{"camera__rotate": 45}, {"camera__source": "/dev/vidoe0"}])
def test_a_bad_config_ends_with_the_status_that_the_unit_does_not_restart(cli, systemd, setting):
    result = cli("run", env=systemd.variables, **setting)
    assert f"RestartPreventExitStatus={result.returncode}\n" in (CHECKOUT / "systemd/edgetrack.service").read_text()
    assert "READY=1" not in systemd.heard


def test_an_instance_is_named_after_its_config(tmp_path, monkeypatch):
    monkeypatch.setattr(load, "SERVICE_CONFIG", tmp_path / "edgetrack.toml")
    monkeypatch.delenv("EDGETRACK_NAME", raising=False)
    (tmp_path / "porch.toml").touch()
    assert load.read_sources(tmp_path / "porch.toml").settings().name == "porch"


def test_the_template_differs_only_by_its_instance():
    single, template = ((CHECKOUT / "systemd" / unit).read_text() for unit in UNITS)
    assert template.replace("%i.toml", "edgetrack.toml").replace("-%i", "").replace(" %i", "") == single


@pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="needs systemd-analyze")
@pytest.mark.parametrize("unit", UNITS)
def test_systemd_finds_the_unit_sound_and_well_guarded(tmp_path, unit):
    text = (CHECKOUT / "systemd" / unit).read_text()
    assert "DeviceAllow=char-video4linux rw" in text
    copy = tmp_path / unit.replace("@", "@porch")
    copy.write_text(text.replace("/opt/edgetrack/bin/edgetrack", sys.executable))
    verified = subprocess.run(["systemd-analyze", "verify", "--recursive-errors=no", copy], capture_output=True)
    assert (verified.returncode, verified.stderr) == (0, b"")
    subprocess.run(["systemd-analyze", "security", "--offline=true", "--threshold=20", copy], check=True)


def test_the_heartbeat_file_is_touched_while_frames_are_read(start_daemon, cli, tmp_path):
    daemon = start_daemon(camera__source="demo", heartbeat_file="beat")
    daemon.wait_for_log("watching")
    (tmp_path / "beat").unlink()
    wait_until((tmp_path / "beat").exists)
    result = cli("run", camera__source="demo", heartbeat_file="no folder/beat")
    assert (result.returncode, "heartbeat_file" in result.stderr) == (2, True)
