"""The sensor as the real Home Assistant sees it."""

import json

from edgetrack.events import LineTotals, Presence, State
from edgetrack.outputs.mqtt.discovery import EXPIRE_SECONDS, REPEAT_SECONDS, discovery_configs
from edgetrack.outputs.mqtt.publisher import Publisher
from edgetrack.settings.schema import MqttSettings
from tests.harness import PATIENCE, wait_until
from tests.harness.stage import OFF_RIGHT

OCCUPANCY, IN_ZONE = "binary_sensor.test_occupancy", "binary_sensor.test_kuche_diner_occupancy"
AT_REST = {
    OCCUPANCY: "off",
    IN_ZONE: "off",
    "sensor.test_count": "0",
    "sensor.test_kuche_diner_count": "0",
    "sensor.test_gate_in": "0",
    "sensor.test_gate_out": "0",
    "number.test_gate_inside": "0",
    "event.test_event": "unknown",
    "sensor.test_camera": "ok",
    "switch.test_pause": "off",
    "number.test_sensitivity": "50",
    "button.test_relearn": "unknown",
    "camera.test_snapshot": "idle",
    "button.test_take_snapshot": "unknown",
}


def test_entities_follow_a_visit_and_obey(start_home_assistant, start_sensor, stage, heard, config):
    config.write_text(config.read_text("utf-8") + "[zones.'{{ 1/0 }} \"門\"']\npoints=[[0,0],[0.1,0],[0,0.1]]", "utf-8")
    home = start_home_assistant()
    daemon = start_sensor(mqtt__snapshots=True)
    home.wait_for(AT_REST)
    report = home.report()
    assert [device["name"] for device in report["devices"]] == ["test"]
    assert {about["device"] for about in report["entities"].values()} == {"test"}
    names = {about["attributes"]["friendly_name"] for about in report["entities"].values()}
    assert {"test Frame rate", 'test {{ 1/0 }} "門" occupancy'} < names
    assert len(names) == len(AT_REST) + 3

    stage.walk_to(0.65)
    home.wait_for({OCCUPANCY: "on", IN_ZONE: "on", "sensor.test_count": "1", "number.test_gate_inside": "1"})
    heard.wait_for("snapshot/info")
    entities = home.report()["entities"]
    assert entities["event.test_event"]["attributes"]["zone"] == "Küche / diner"
    assert entities["camera.test_snapshot"]["picture_bytes"] > 1000
    stage.walk_to(OFF_RIGHT)
    home.wait_for({OCCUPANCY: "off", IN_ZONE: "off", "sensor.test_gate_in": "1"})

    home.call("number.set_value", "number.test_sensitivity", value=62)
    home.call("number.set_value", "number.test_gate_inside", value=4)
    home.call("button.press", "button.test_relearn")
    home.call("switch.turn_on", "switch.test_pause")
    home.wait_for({"number.test_sensitivity": "62", "number.test_gate_inside": "4", "switch.test_pause": "on"})
    home.wait_for({OCCUPANCY: "unavailable", IN_ZONE: "unavailable"})
    wait_until(lambda: [reply["ok"] for reply in heard.events("reply")] == [True] * 4)
    home.call("switch.turn_off", "switch.test_pause")
    home.wait_for({OCCUPANCY: "off"})

    stage.is_covered = True
    home.wait_for({"sensor.test_camera": "blind", OCCUPANCY: "unavailable", "sensor.test_count": "unavailable"})
    daemon.stop()
    home.wait_for({"switch.test_pause": "unavailable"})
    assert home.report()["problems"] == []


def test_it_comes_back_right_after_each_restart(start_home_assistant, start_sensor, stage, broker, heard, config):
    home, daemon = start_home_assistant(), start_sensor()
    home.wait_for({OCCUPANCY: "off"})
    stage.walk_to(0.65)
    home.wait_for({OCCUPANCY: "on", IN_ZONE: "on"})

    broker.kill()
    broker.start()
    wait_until(lambda: home.history(OCCUPANCY)[-2:] == ["unavailable", "on"])
    # Home Assistant's own complaints of the lost broker are the only ones allowed.
    lost_broker = home.report()["problems"]
    assert all(problem["logger"].endswith("mqtt.client") for problem in lost_broker)

    daemon.kill()
    home.wait_for({OCCUPANCY: "unavailable"})
    config.write_text("[lines.gate]\npoints = [[0.22, 0], [0.22, 1]]")
    start_sensor()
    wait_until(lambda: IN_ZONE not in home.states())
    for x in (0.3, 0.9, 0.4):  # on a busy machine, the first steps are over before it has a frame
        stage.walk_to(x)
    home.wait_for({OCCUPANCY: "on"})
    history = home.history(OCCUPANCY)
    assert "off" not in history[history.index("on") :]
    assert home.report()["problems"] == lost_broker
    home.close()

    home = start_home_assistant()
    home.wait_for({OCCUPANCY: "on"})
    assert IN_ZONE not in home.states()


def test_sensors_with_like_names_share_no_id():
    names = ["hall", "Hall", "Küche", "Kuche", "a b", "a_b", "門", "hall_zone_a"]
    configs = [discovery_configs(name, f"edgetrack/{name}", MqttSettings(), ["a", "a count"], ["a"]) for name in names]
    ids = [json.loads(config)["unique_id"] for device in configs for config in device.values()]
    assert len(set(ids)) == len({topic for device in configs for topic in device}) == len(names) * 15


def test_a_broker_s_old_memory_of_a_sensor_becomes_unavailable(start_home_assistant, broker, heard, monkeypatch):
    monkeypatch.setattr("edgetrack.outputs.mqtt.discovery.EXPIRE_SECONDS", 1)
    discovery = broker.subscribe("homeassistant")
    for topic, config in discovery_configs("test", "edgetrack/test", MqttSettings(), [], []).items():
        discovery.publish(topic.removeprefix("homeassistant/"), config, retain=True)
    for topic, payload in [("status", "online"), ("available", "online"), ("occupancy", "ON")]:
        heard.publish(topic, payload, retain=True)
    home = start_home_assistant()
    wait_until(lambda: home.history(OCCUPANCY)[-2:] == ["on", "unavailable"], lambda: home.history(OCCUPANCY))


def test_whatever_expires_is_repeated_in_good_time(broker, heard, monkeypatch):
    assert 2 * REPEAT_SECONDS < EXPIRE_SECONDS < 15 * 60
    monkeypatch.setattr("edgetrack.outputs.mqtt.publisher.REPEAT_SECONDS", 0)
    publisher = Publisher("test", MqttSettings(host="127.0.0.1", port=broker.port), "run")
    one = Presence(True, 1)
    state = State(presence=one, zones={"sofa": one}, labels={"person": one}, lines={"gate": LineTotals()})
    for _ in range(2):
        publisher.publish([], state, None)
        assert publisher.link.drain(PATIENCE)
    publisher.close()
    heard.wait_for("status", "offline")
    configs = list(map(json.loads, broker.retained("homeassistant").values()))
    expiring = {config["state_topic"].removeprefix("edgetrack/test/") for config in configs if "expire_after" in config}
    assert expiring == {m.topic for m in heard.messages if len(heard.texts(m.topic)) == 2} - {"status"}
    last_availability = {config["availability"][-1]["topic"] for config in configs if "availability" in config}
    assert last_availability == {"edgetrack/test/status"}  # all that Domoticz reads
