"""The parts of scripts/install that need no root, with stand-ins for the programs that would change the system."""

import os
import shutil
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


def run_step(folder, step, **programs):
    """Each keyword is a program, with `-` written `_`, and its shell script."""
    (folder / "bin").mkdir()
    for name, script in ({"sudo": 'shift; exec "$@"', "apt_get": "exit 1"} | programs).items():
        program = folder / "bin" / name.replace("_", "-")
        program.write_text(f"#!/bin/sh\n{script}\n")
        program.chmod(0o755)
    command = ["bash", "-c", f'source "$1"; PROGRAM=$PWD MODELS=$PWD; {step}', "-", CHECKOUT / "scripts/install"]
    variables = os.environ | {"PATH": f"{folder}/bin:{os.environ['PATH']}", "XDG_DATA_HOME": "elsewhere"}
    return subprocess.run(command, cwd=folder, env=variables, capture_output=True, text=True)


@pytest.mark.parametrize(("machine", "status"), [("armv6l", 1), ("armv7l", 0), ("aarch64", 0)])
def test_armv6_is_refused_with_the_reason(tmp_path, machine, status):
    result = run_step(tmp_path, "refuse_armv6", uname=f"echo {machine}")
    assert (result.returncode, "PyAV" in result.stderr) == (status, bool(status))


@pytest.mark.skipif(not shutil.which("dpkg"), reason="needs dpkg")
@pytest.mark.parametrize(
    ("installed", "offered", "result", "warns"),
    [
        ("0.3.9-1", "0.3.31-1", "0.3.31-1", False),
        ("0.3.20-1", "0.3.31-1", "0.3.20-1", False),
        ("0.3.12", "0.3.19", "0.3.19", True),
    ],
)
def test_an_old_picamera2_is_upgraded(tmp_path, installed, offered, result, warns):
    (version := tmp_path / "version").write_text(installed)
    query = 'case "$*" in *Version*) cat version ;; *) echo installed ;; esac'
    done = run_step(tmp_path, "install_picamera2", dpkg_query=query, apt_get=f"printf {offered} >version")
    assert (done.returncode, version.read_text(), "full-upgrade" in done.stderr) == (0, result, warns)


@pytest.mark.parametrize(
    ("answer", "download", "has_model"),
    [("", 'touch "${XDG_DATA_HOME:-.}/a.onnx"', True), ("", "exit 1", False), ("n", "touch a.onnx", False)],
    ids=["fetched", "failed", "declined"],
)
def test_the_model_is_offered_and_it_goes_on_without(tmp_path, answer, download, has_model):
    done = run_step(tmp_path, f"ask_about_model <<<'{answer}'; fetch_model; echo next", edgetrack=download)
    assert (done.stdout, (tmp_path / "a.onnx").exists()) == ("next\n", has_model)
    assert ("sudo edgetrack model" in done.stderr) != has_model
