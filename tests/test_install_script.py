"""The part of scripts/install that needs no root: changing the config file."""

import subprocess
import sys
import tomllib

import pytest

from tests.harness import CHECKOUT
from tests.harness.daemon import environment

EXAMPLE = (CHECKOUT / "config/edgetrack.toml").read_text()
OWN = '\ufeffname = "old"\r\n[mqtt] # mine\r\nhost="old"\r\n[zones.host]\r\npoints = [\r\n[0, 0], [1, 0], [1, 1]\r\n]'


def configure(path, settings):
    items = "".join(f"{key}={value}\0" for key, value in settings.items())
    command = [sys.executable, CHECKOUT / "scripts/lib/configure.py", path]
    variables = environment(path.parent, name=None)
    return subprocess.run(command, input=items, env=variables, capture_output=True, encoding="utf-8")


@pytest.mark.parametrize("original", [EXAMPLE, OWN, ""], ids=["example", "own", "empty"])
def test_it_changes_what_it_is_given_and_keeps_the_rest(tmp_path, original):
    path, source = tmp_path / "edgetrack.toml", 'rtsp://me:a"\\=$b@camera/1'
    path.write_bytes(original.encode())
    path.chmod(0o640)
    settings = {"name": "Küche", "mqtt.host": "new", "mqtt.port": 1884, "camera.source": source, "web.host": "0.0.0.0"}
    assert configure(path, settings).returncode == 0
    before = tomllib.loads(original.lstrip("\ufeff"))
    changed = {"mqtt": {"host": "new", "port": 1884}, "camera": {"source": source}, "web": {"host": "0.0.0.0"}}
    assert tomllib.loads(path.read_text()) == before | changed | {"name": "Küche"}
    assert all(line in path.read_text() for line in original.splitlines() if "#" in line and "=" not in line)
    assert path.stat().st_mode & 0o777 == 0o640


def test_a_bad_value_changes_nothing(tmp_path):
    path = tmp_path / "edgetrack.toml"
    path.write_text(EXAMPLE)
    result = configure(path, {"mqtt.host": "new", "mqtt.port": 99999})
    assert (result.returncode, path.read_text(), list(tmp_path.iterdir())) == (2, EXAMPLE, [path])
    assert "mqtt.port" in result.stderr
