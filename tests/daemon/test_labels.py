"""A daemon with a detector, and labels on their way to the broker."""

import json

import pytest

from edgetrack.events import Presence, State
from edgetrack.journal.stored import read_stored
from edgetrack.outputs.live import LiveEvents
from edgetrack.outputs.mqtt.publisher import Publisher
from edgetrack.settings.schema import MqttSettings
from tests.detector.networks import write_yolox
from tests.harness import wait_until

EMPTY, ONE = Presence(False, 0), Presence(True, 1)


@pytest.fixture
def model(tmp_path):
    write_yolox(tmp_path / "model.onnx")
    return tmp_path / "model.onnx"


@pytest.fixture
def publisher(broker):
    publisher = Publisher("test", MqttSettings(host="127.0.0.1", port=broker.port), "run")
    yield publisher
    publisher.close()


def test_labels_have_topics_while_there_is_a_model(start_sensor, broker, heard, model):
    daemon = start_sensor(detector__model=model)
    heard.wait_for("label/person/occupancy", "OFF")
    heard.sync()
    assert broker.retained()["label/vehicle/count"] == "0"
    daemon.stop()
    heard.wait_for("status", "offline")
    start_sensor()
    heard.wait_for("status", "online")
    assert not [topic for topic in {**broker.retained(), **broker.retained("homeassistant")} if "label" in topic]


def test_parked_vehicles_are_kept_through_a_run_that_cannot_see(start_sensor, heard, model, config, journal):
    config.write_text("[zones.drive]\npoints = [[0, 0], [1, 0], [1, 1], [0, 1]]\nlabels = ['vehicle']")
    journal.with_suffix(".json").write_text('{"version": 1, "parked": [[0.25, 0.5, 0.5, 0.25]]}')
    daemon = start_sensor(detector__model=model, camera__source="/dev/video99")
    heard.wait_for("status", "online")
    daemon.stop()
    assert read_stored(journal).parked == [(0.25, 0.5, 0.5, 0.25)]


def test_without_the_model_a_drawn_filter_costs_its_shape_and_a_written_one_the_start(start_daemon, cli, journal):
    zone = {"points": [[0, 0], [1, 0], [1, 1]], "labels": ["person"]}
    journal.with_suffix(".json").write_text(json.dumps({"version": 1, "changes": {"zones": {"sofa": zone}}}))
    daemon = start_daemon(camera__source="demo")
    daemon.wait_for_log("watching")
    assert "zones.sofa was set at run time, and is left out" in daemon.log
    result = cli("run", camera__source="demo", detection__labels='["person"]')
    assert (result.returncode, "never match" in result.stderr) == (2, True)


def test_home_assistant_sees_labels(start_home_assistant, publisher, heard):
    home = start_home_assistant()
    state = State(presence=ONE, labels={"person": ONE, "animal": EMPTY, "vehicle": EMPTY})
    named = {"type": "identified", "id": 1, "label": "person"}
    publisher.publish([], state, None)
    home.wait_for({"binary_sensor.test_person_occupancy": "on", "sensor.test_animal_count": "0"})
    publisher.publish(LiveEvents(0)([named]), state, None)
    wait_until(lambda: home.report()["entities"]["event.test_event"]["attributes"].get("label") == "person")
    assert heard.events("identified")[0]["label"] == "person"
