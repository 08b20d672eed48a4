"""The reference pages say what the code does."""

import json
import re

from edgetrack.daemon import remote
from edgetrack.outputs import live
from edgetrack.outputs.mqtt import outbox
from edgetrack.settings.keys import known_keys, leaves
from edgetrack.settings.schema import Settings
from edgetrack.settings.shapes import Shapes
from tests.harness import CHECKOUT
from tests.harness.stage import OFF_RIGHT

SHAPES = "[zones.sofa]\npoints=[[0.4,0],[0.8,0],[0.8,1],[0.4,1]]\n[lines.door]\npoints=[[0.3,0],[0.3,1]]"
BOX = {"x", "y", "w", "h", "cx", "cy"}


def page(name):
    return (CHECKOUT / "docs" / name).read_text("utf-8")


def table(name, first_heading):
    """Each name in the first column of that table, with the row's other cells."""
    rows = re.search(rf"(?m)^\| {first_heading} \|.*\n.*\n((?:\|.*\n)+)", page(name))[1].splitlines()
    cells = [[cell.strip() for cell in row.split("|")[1:-1]] for row in rows]
    return {word: others for first, *others in cells for word in quoted(first)}


def quoted(text):
    return re.findall(r"`([^`]+)`", text)


def test_every_setting_is_listed_with_its_default():
    listed = table("settings.md", "Key")
    defaults = {".".join(key): value for key, value in leaves(Settings().model_dump(mode="json"))}
    assert listed.keys() == defaults.keys()
    for key in defaults.keys() - {"name", "state_dir"}:  # those two depend on the machine
        shown = listed[key][0]
        assert (None if shown == "unset" else json.loads(shown.strip("`"))) == defaults[key], key
    assert table("zones.md", "Key").keys() == {key[-1] for key in known_keys() if key[0] in Shapes.model_fields}


def test_every_event_is_listed_with_its_fields(cli, visit, tmp_path):
    (tmp_path / "c.toml").write_text(SHAPES)
    events = map(json.loads, cli("replay", visit, "--config", "c.toml").stdout.splitlines())
    listed = {
        kind: {"type", "frame", "t", *quoted(fields), *(BOX if ", box" in fields else ())}
        for kind, (fields, _) in table("mqtt.md", "Type").items()
        if kind != "identified"  # it needs a model
    }
    assert {event["type"]: set(event) for event in events} == listed


def test_every_topic_and_command_is_listed(start_daemon, stage, broker, tmp_path):
    (tmp_path / "c.toml").write_text(SHAPES)
    heard = broker.subscribe()
    start_daemon("run", "--config", "c.toml", camera__source=stage.url, mqtt__snapshots=True, **broker.settings)
    heard.wait_for("available", "online")
    stage.walk_to(OFF_RIGHT)
    heard.wait_for("lost")
    heard.wait_for("snapshot/info")
    verbs = table("mqtt.md", "Verb")
    assert tuple(verbs) == remote.VERBS
    for verb in verbs:
        assert "unknown" not in str(heard.command(verb.replace("<line>", "door"), "?")["error"])

    def general(topics):
        return {topic.replace("sofa", "<zone>").replace("door", "<line>") for topic in topics}

    need_a_model = ("identified", "label/")
    listed = {topic: row for topic, row in table("mqtt.md", "Topic").items() if not topic.startswith(need_a_model)}
    del listed["fps"]  # not sent in the first minute
    sent = general(message.topic for message in heard.messages if not message.topic.startswith("command/"))
    assert sent - {"fps"} == listed.keys()
    assert general(broker.retained()) - {"fps"} == {topic for topic, (kept, _) in listed.items() if kept == "yes"}


def test_the_stated_limits_are_the_real_ones():
    text = " ".join(page("mqtt.md").split())
    assert f"Up to {live.MAX_QUEUED_EVENTS} wait" in text
    assert f"at {outbox.EVENTS_A_SECOND} a second" in text
    assert f"over {remote.MAX_PAYLOAD_BYTES} bytes" in text
