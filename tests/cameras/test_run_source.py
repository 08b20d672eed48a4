"""`edgetrack run SOURCE`, and what the commands say of a source that does not work."""

import json

import pytest

from tests.harness import free_port


def test_run_takes_a_video(cli, visit):
    result = cli("run", visit, camera__source="picamera")
    assert result.returncode == 0
    assert "found" in [json.loads(line)["type"] for line in result.stdout.splitlines()]


def test_run_says_how_to_give_a_config_file(cli):
    result = cli("run", "hall.toml")
    assert (result.returncode, "edgetrack run --config hall.toml" in result.stderr) == (2, True)


@pytest.mark.parametrize(
    "form",
    ["rtsps://{}/hunter2?enableSrtp", "http://{}/v?pw=a hunter2", "rtsp://the boss:a&hunter2@{}/1", "admin:hunter2@{}"],
)
def test_no_command_shows_a_secret(cli, start_daemon, form):
    host = f"127.0.0.1:{free_port()}"
    source = form.format(host)
    daemon = start_daemon(camera__source=source, log_level="debug")
    daemon.wait_for_log(f"://{host} failed" if "://" in source else "looks like a URL")
    results = cli("doctor", camera__source=source), cli("replay", source, "--format", "csv")
    assert all(result.returncode for result in results)
    assert "hunter2" not in daemon.log + "".join(result.stdout + result.stderr for result in results)
