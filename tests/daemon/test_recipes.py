"""Every block of docs/recipes.md, run as it is written."""

import json
import re
import subprocess
import sys
import textwrap
import threading

import pytest

from tests.detector.networks import write_yolox
from tests.harness import CHECKOUT, wait_until
from tests.harness.stage import CAR, OFF_LEFT, OFF_RIGHT, PERSON

FIELD_OF_VIEW = 60  # degrees
PET, PET_ZONE = (54, 36), '[zones.rug]\npoints = [[0, 0], [1, 0], [1, 1], [0, 1]]\nlabels = ["animal"]'
NEED_A_MODEL = ("Only people", "A notification with a picture", "A driveway")
# edgetrack, with each object that is wholly in view named by its shape: no model knows the stage's drawn bodies.
WITH_LABELS = """if True:
    import dataclasses, sys
    from edgetrack.cli import main
    from edgetrack.scene.watcher import Watcher
    look, names = Watcher.look, {}
    def named(seen, width):
        x, _, w, h = seen.box
        if 0.19 * width < x < 0.9 * width - w:
            names.setdefault(seen.id, "person" if h > w else "vehicle" if w > 90 else "animal")
        return seen._replace(label=names[seen.id], label_score=0.9) if seen.id in names else seen
    def look_and_name(watcher, frame, *rest):
        report = look(watcher, frame, *rest)
        for gone in report.losses:
            names.pop(gone, None)
        return dataclasses.replace(report, objects=tuple(named(seen, frame.picture.width) for seen in report.objects))
    Watcher.look = look_and_name
    sys.exit(main())
"""


def blocks(language, *, with_model=False):
    sections = (CHECKOUT / "docs/recipes.md").read_text("utf-8").split("\n## ")
    text = "".join(section for section in sections if section.startswith(NEED_A_MODEL) == with_model)
    return re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL)


def automations(written):
    return "automation:\n" + "".join("-\n" + textwrap.indent(block, "  ") for block in written)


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
    home = start_home_assistant(automations(blocks("yaml")))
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


def test_the_recipes_that_need_a_model(start_home_assistant, start_sensor, stage, broker, config, tmp_path):
    house, heard = furnish(broker), broker.subscribe("edgetrack/hall")
    config.write_text("\n".join([*blocks("toml", with_model=True), PET_ZONE]))
    media = f"    media: {tmp_path / 'media'}\n"
    written = [block + media * ("notification.yaml" in block) for block in blocks("yaml", with_model=True)]
    home = start_home_assistant(automations(written))
    blind_model = write_yolox(tmp_path / "model.onnx", gain=0)
    start_sensor(name="hall", detector__model=blind_model, program=[sys.executable, "-c", WITH_LABELS])
    home.wait_for({"binary_sensor.hall_person_occupancy": "off", "automation.someone_in_the_hall": "on"})

    stage.body = PET
    stage.walk_to(0.3)
    home.wait_for({"binary_sensor.hall_rug_occupancy": "on"})
    stage.walk_to(OFF_LEFT)
    home.wait_for({"binary_sensor.hall_rug_occupancy": "off"})
    stage.body = CAR
    stage.walk_to(0.65)
    home.wait_for({"binary_sensor.hall_driveway_occupancy": "on"})
    stage.walk_to(OFF_LEFT)
    wait_until(lambda: len(home.notifications()) >= 2, home.notifications)
    assert [sent["message"] for sent in home.notifications()] == ["A car has arrived", "A car has left"]
    assert not house.texts("hall")

    stage.body = PERSON
    stage.walk_to(0.5)
    home.wait_for({"light.hall": "on"})
    (sent,) = wait_until(lambda: home.notifications()[2:])
    info = heard.events("snapshot/info")[-1]
    assert (sent["message"], sent["data"]["tag"]) == ("Person seen at hall", f"camera.hall_snapshot-{info['id']}")
    assert info.keys() == json.loads(*blocks("json", with_model=True)).keys()
    picture = (tmp_path / sent["data"]["image"].replace("/media/local/", "media/")).read_bytes()
    before_info = [message.payload for message in heard.messages if message.topic.startswith("snapshot")]
    assert json.loads(before_info[before_info.index(picture) + 1])["label"] == "person"
    stage.walk_to(OFF_RIGHT)
    home.wait_for({"light.hall": "off"})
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
