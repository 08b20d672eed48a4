import json
import pydoc
import threading

import pytest

import edgetrack
from tests.harness import assert_paired, free_port, wait_until

GATE = {"gate": {"points": [[0.55, 0], [0.55, 1]]}}


@pytest.fixture(autouse=True)
def no_stored_model(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))


def test_a_recording_gives_the_events_of_replay(cli, visit, tmp_path):
    (tmp_path / "c.toml").write_text(f"[lines.gate]\npoints={GATE['gate']['points']}\n[camera]\nsource='demo'")
    replayed = [json.loads(line) for line in cli("replay", visit, "--config", "c.toml").stdout.splitlines()]
    assert "cross" in {event["type"] for event in replayed}
    assert list(edgetrack.watch(visit, lines=GATE)) == replayed
    assert list(edgetrack.watch(str(visit), config=tmp_path / "c.toml")) == replayed


def test_a_recording_that_breaks_off_closes_its_tracks_and_then_raises(visit, tmp_path):
    (tmp_path / "cut.y4m").write_bytes(visit.read_bytes()[: int(visit.stat().st_size * 0.705)])
    events = []
    with pytest.raises(ValueError, match="cut short"):
        events.extend(edgetrack.watch(tmp_path / "cut.y4m"))
    assert "found" in {event["type"] for event in events}
    assert_paired(events)


@pytest.mark.parametrize(
    ("source", "settings", "cause"),
    [
        ("absent.mp4", {}, "absent.mp4"),
        (0, {}, "camera.source"),
        ("demo", {"sensitivity": 60}, "Did you mean detection.sensitivity"),
        ("demo", {"mqtt": {"host": "127.0.0.1"}}, "publishes nothing"),
        ("demo", {"detection": {"labels": ["person"]}}, "no model"),
    ],
)
def test_bad_input_names_its_cause(source, settings, cause):
    with pytest.raises(ValueError, match=cause):
        next(edgetrack.watch(source, **settings))


def test_a_camera_that_is_not_there_raises_without_its_password():
    with pytest.raises(edgetrack.CameraError) as raised:
        next(edgetrack.watch(f"http://me:31337a@127.0.0.1:{free_port()}/video"))
    assert "31337a" not in str(raised.value)


def test_a_camera_is_opened_again_after_a_failure_and_closed_with_the_loop(stage):
    threads, events = set(threading.enumerate()), []
    script = {1: stage.unplug, 2: stage.plug_in}
    for event in edgetrack.watch(stage.url):
        if event["type"] == "camera":
            events.append(event)
            if len(events) not in script:
                break
            script[len(events)]()
    assert [event["state"] for event in events] == ["ok", "missing", "ok"]
    assert events[2]["t"] > events[1]["t"]
    assert events[2]["frame"] > events[1]["frame"]
    # The camera's own thread for this client ends too, once the client hangs up.
    wait_until(lambda: len(set(threading.enumerate()) - threads) == 1, "all but the camera's server to end")


def test_help_shows_every_name_with_its_use():
    page = pydoc.render_doc(edgetrack, renderer=pydoc.plaintext)
    assert all(name in page for name in edgetrack.__all__)
    assert all(getattr(edgetrack, name).__doc__ for name in edgetrack.__all__)
    assert "for event in edgetrack.watch(" in page
