import json
import os
import pty
import shutil
import subprocess
import sys
import termios

import av
import pytest

from edgetrack import __version__
from tests.harness import assert_paired, free_port, wait_until
from tests.harness.daemon import EDGETRACK, environment


def events_of(result):
    return [json.loads(line) for line in result.stdout.splitlines()]


def kinds_of(result, *kinds):
    return [event["type"] for event in events_of(result) if event["type"] in kinds]


def test_help_and_version(cli):
    assert cli("--version").stdout == f"edgetrack {__version__}\n"
    assert all(command in cli("--help").stdout for command in ("run", "replay", "demo", "doctor"))


@pytest.mark.parametrize(
    ("arguments", "unused"),
    [(["--help"], ["numpy", "cv2", "pydantic"]), (["replay", "VISIT"], ["paho", "tqdm", "av", "edgetrack.web"])],
)
def test_a_command_imports_only_what_it_uses(cli, visit, arguments, unused):
    result = cli(*(visit if word == "VISIT" else word for word in arguments), env={"PYTHONPROFILEIMPORTTIME": 1})
    imported = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert "argparse" in imported
    assert not imported.intersection(unused)


def test_replay_tells_a_visit_the_same_way_each_time(cli, visit, tmp_path):
    (tmp_path / "c.toml").write_text(
        "[zones.'Küche']\npoints=[[0.4,0],[0.7,0],[0.7,1],[0.4,1]]\n[lines.gate]\npoints=[[0.55,0],[0.55,1]]"
    )
    first, second = (cli("replay", visit, "--config", "c.toml") for _ in range(2))
    assert (first.returncode, first.stdout) == (0, second.stdout)
    story = ["found", "enter", "cross", "leave", "lost"]
    assert kinds_of(first, *story) == story
    assert "Objects: 1." in first.stderr
    assert not (tmp_path / "state").exists()
    text = cli("replay", visit, "--config", "c.toml", "--format", "text").stdout
    assert "#1 into Küche" in text
    assert "#1 over gate, going in" in text


def test_replay_follows_a_box_on_every_frame(cli, visit):
    boxes = [
        e for e in events_of(cli("replay", visit, "--box", "-4,10,60,50", "--tracker", "kcf")) if e["type"] == "box"
    ]
    assert [box["frame"] for box in boxes] == list(range(90))
    assert boxes[-1]["tracker"] == "kcf"


def test_a_drawn_video_has_every_frame_and_changes_no_event(cli, visit, tmp_path):
    assert cli("replay", visit, "--output", "out.mp4").stdout == cli("replay", visit).stdout
    with av.open(str(tmp_path / "out.mp4")) as video:
        assert sum(1 for _ in video.decode(video=0)) == 90


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ([], "COMMAND"),
        (["replay", "nothing.mp4"], "nothing.mp4"),
        (["replay", "empty.mp4"], "empty"),
        (["replay", "notes.txt"], "notes.txt"),
        (["replay", "demo"], "needs a file"),
        (["replay", "v.y4m", "--box", "900,900,20,20"], "outside"),
        (["replay", "v.y4m", "--box", "1,2,3"], "X,Y,W,H"),
        (["replay", "v.y4m", "--box", "1,2,nan,4"], "finite"),
        (["replay", "v.y4m", "--box", "9,9,30,30", "--tracker", "best"], "mosse"),
        (["replay", "v.y4m", "--tracker", "kcf"], "needs --box"),
        (["replay", "v.y4m", "--fps", "0"], "above 0"),
        (["replay", "v.y4m", "--output", "link.mp4"], "overwrite the input"),
        (["replay", "v.y4m", "--output", "nowhere/out.mp4"], "nowhere"),
        (["replay", "v.y4m", "link.mp4", "--output", "."], "overwrite the input"),
        (["replay", "v.y4m", "link.mp4", "--output", "out.mp4"], "is a folder"),
        (["replay", ".", "--cut", "."], "a folder of its own"),
        (["replay", "v.y4m", "--results", "notes.txt"], "cannot make the folder"),
        (["replay", "v.y4m", "link.mp4", "--format", "mot"], "--results"),
        (["replay", "v.y4m", "--foreground"], "needs --output"),
        (["replay", "v.y4m", "--jobs", "0"], "from 1 to"),
        (["replay", "v.y4m", "--set", "sensitivity"], "KEY=VALUE"),
        (["replay", "v.y4m", "--set", "sensitivity=70"], "detection.sensitivity"),
        (["replay", "v.y4m", "--set", "detection.sensitivity=high"], "--set: detection.sensitivity"),
        (["replay", "v.y4m", "--set", "detector.model=nothing.onnx"], "nothing.onnx"),
        (["replay", "v.y4m", "--mqtt"], "needs a broker"),
        (["run", "--config", "nothing.toml"], "cannot read nothing.toml"),
        (["run", "--config", "file.toml"], "nothing.mp4"),
        (["run", "--config", "tls.toml"], "mqtt.ca_file"),
        (["history", "rtsp://me:31337@127.0.0.1/"], "unrecognized"),
    ],
    ids=lambda value: " ".join(value) if isinstance(value, list) else "",
)
def test_bad_input_gets_status_2_and_a_short_reason(cli, visit, tmp_path, arguments, expected):
    shutil.copy(visit, tmp_path / "v.y4m")
    (tmp_path / "link.mp4").symlink_to("v.y4m")
    (tmp_path / "empty.mp4").touch()
    (tmp_path / "notes.txt").write_text("not a video\n" * 500)
    (tmp_path / "file.toml").write_text("camera.source='nothing.mp4'")
    (tmp_path / "tls.toml").write_text("[mqtt]\nhost='127.0.0.1'\nca_file='notes.txt'")
    result = cli(*arguments)
    assert (result.returncode, result.stdout) == (2, "")
    assert expected in result.stderr
    assert "31337" not in result.stderr
    assert len(result.stderr.splitlines()) <= 2
    assert (tmp_path / "v.y4m").read_bytes() == visit.read_bytes()


@pytest.mark.parametrize("command", [["replay", "cut.y4m"], ["run"]], ids=["replay", "run"])
def test_a_video_that_breaks_off_closes_its_tracks_and_says_so(cli, visit, tmp_path, command):
    (tmp_path / "cut.y4m").write_bytes(visit.read_bytes()[: int(visit.stat().st_size * 0.605)])
    result = cli(*command, camera__source="cut.y4m")
    assert result.returncode == 2
    assert kinds_of(result, "found", "lost") == ["found", "lost"]
    assert "cut.y4m" in result.stderr.splitlines()[-1]


@pytest.mark.parametrize("command", [["replay", "VISIT"], ["demo"]], ids=["replay", "demo"])
def test_a_closed_pipe_ends_it_quietly(visit, tmp_path, command):
    arguments = [*EDGETRACK, *(visit if word == "VISIT" else word for word in command)]
    reading, writing = os.pipe()
    os.close(reading)
    variables = environment(tmp_path, log_level="warning")
    result = subprocess.run(arguments, env=variables, stdout=writing, stderr=subprocess.PIPE, timeout=120)
    os.close(writing)
    assert (result.returncode, result.stderr) == (0, b"")


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")
def test_a_full_disk_is_named(visit, tmp_path):
    result = subprocess.run(
        ["sh", "-c", '"$@" >/dev/full', "sh", *EDGETRACK, "replay", visit],
        env=environment(tmp_path),
        capture_output=True,
    )
    assert (result.returncode, result.stderr) == (1, b"edgetrack: cannot write the events: No space left on device\n")


def test_a_terminal_gets_a_progress_bar(visit, tmp_path):
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (24, 100))
    subprocess.run([*EDGETRACK, "replay", visit], env=environment(tmp_path), stdout=subprocess.DEVNULL, stderr=theirs)
    assert b"0%|" in os.read(ours, 4096)
    os.close(ours)
    os.close(theirs)


def test_the_demo_needs_nothing_and_ends_on_time(cli):
    result = cli("demo", "--seconds", 3)
    assert result.returncode == 0
    assert "found     #1" in result.stdout
    assert "lost      #1" in result.stdout


def test_the_demo_keeps_clear_of_a_configured_sensor(cli, broker, tmp_path):
    (tmp_path / "c.toml").write_text("name='hall'")
    assert cli("demo", "--seconds", 1, "--config", "c.toml", name=None, **broker.settings).returncode == 0
    assert {topic.split("/")[0] for topic in broker.retained("edgetrack")} == {"demo"}


def test_replay_publishes_under_a_name_of_its_own(cli, broker, visit):
    heard = broker.subscribe("edgetrack")
    assert cli("replay", visit, "--mqtt", **broker.settings).returncode == 0
    heard.wait_for("test-replay/status", "offline")
    assert all(message.topic.startswith("test-replay/") for message in heard.messages)
    assert len(heard.texts("test-replay/found")) == len(heard.texts("test-replay/lost")) == 1
    assert len(heard.texts("test-replay/box")) > 10
    assert not broker.retained("homeassistant")


def test_replay_says_when_it_cannot_publish(cli, visit):
    result = cli("replay", visit, "--mqtt", mqtt__host="127.0.0.1", mqtt__port=free_port())
    assert result.returncode == 1
    assert "refused" in result.stderr.splitlines()[-1]


def test_an_interrupted_replay_closes_its_tracks(start_daemon, shared):
    replay = start_daemon("replay", shared / "footage/scenes/pets09-s2l1/video.mp4", "--output", "drawn.mp4")
    wait_until(lambda: replay.events("found"))
    replay.process.terminate()
    assert replay.wait() == 130
    assert_paired(replay.events())
