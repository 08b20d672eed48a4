"""Every block of docs/recipes.md, run as it is written."""

import json
import re
import subprocess
import sys
import textwrap
import threading

import pytest

from tests.harness import CHECKOUT, wait_until
from tests.harness.stage import CAR, OFF_RIGHT

FIELD_OF_VIEW = 60  # degrees


def blocks(language):
    return re.findall(rf"```{language}\n(.*?)```", (CHECKOUT / "docs/recipes.md").read_text("utf-8"), re.DOTALL)


def furnish(broker):
    """A lamp, a bell and a door contact, each with a topic that is both its command and its state."""
    discovery = broker.subscribe("homeassistant")
    for component, name in (("light", "hall"), ("switch", "bell"), ("binary_sensor", "hall_door")):
        thing = {"name": name, "state_topic": f"house/{name}", "command_topic": f"house/{name}"}
        discovery.publish(f"{component}/{name}/config", json.dumps(thing), retain=True)
    return broker.subscribe("house")


def test_the_automations(start_home_assistant, start_sensor, stage, broker, config):
    house = furnish(broker)
    config.write_text("\n".join(blocks("toml")))
    home = start_home_assistant("automation:\n" + "".join("-\n" + textwrap.indent(b, "  ") for b in blocks("yaml")))
    daemon = start_sensor(name="hall")
    home.wait_for({"binary_sensor.hall_occupancy": "off", "automation.hall_light": "on"})

    stage.walk_to(0.7)
    home.wait_for({"light.hall": "on", "sensor.hall_door_in": "1", "number.hall_door_inside": "1"})
    home.call("automation.trigger", "automation.empty_at_night")
    home.wait_for({"number.hall_door_inside": "0"})
    stage.walk_to(OFF_RIGHT)
    home.wait_for({"light.hall": "off"})
    assert not house.texts("bell")

    stage.body = CAR
    stage.walk_to(0.65)
    house.wait_for("bell", "ON")
    daemon.kill()
    home.wait_for({"event.hall_event": "unavailable"})
    stage.is_covered = True
    start_sensor(name="hall")
    home.wait_for({"sensor.hall_camera": "blind", "light.hall": "on"})
    assert house.texts("bell") == ["ON"]

    home.call("light.turn_off", "light.hall")
    home.wait_for({"light.hall": "off"})
    house.publish("hall_door", "ON")
    home.wait_for({"light.hall": "on"})
    assert home.report()["problems"] == []


def test_the_pan_tilt_head_keeps_its_target_in_the_middle(start_sensor, stage, broker):
    heard = broker.subscribe("edgetrack/hall")
    start_sensor(name="hall", mqtt__box_rate=15)
    command = [sys.executable, "-c", *blocks("python"), "127.0.0.1", str(broker.open_port)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as head:

        def turn():
            for line in head.stdout:
                stage.pan = float(line.split()[0]) / FIELD_OF_VIEW

        threading.Thread(target=turn, daemon=True).start()
        try:
            heard.wait_for("available", "online")
            stage.walk_to(0.8)
            wait_until(lambda: stage.pan == pytest.approx(0.3, abs=0.08), lambda: heard.events("box", "lost")[-3:])
        finally:
            head.kill()
    assert heard.events("reply")[0] == {"command": "track", "ok": True, "error": None}
    assert len(heard.events("found")) == 1
