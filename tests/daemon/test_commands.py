"""Commands over MQTT, and what of them is stored."""

import json
import re
import subprocess
import urllib.request

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from edgetrack.journal.stored import read_stored
from tests.harness import assert_paired, wait_until

BAD_COMMANDS = [
    ("pause", "maybe"),
    ("pause", ""),
    ("sensitivity", "101"),
    ("sensitivity", "NaN"),
    ("sensitivity", "true"),
    ("sensitivity", "1e999"),
    ("sensitivity", b"\xff\xfe"),
    ("sensitivity", "5" + " " * 2_000_000),
    ("track", "[" * 900),
    ("track", '{"x": 1, "y": 2}'),
    ("track", "[9000, 9000, 20, 20]"),
    ("track", "[10, 10, -20, 20]"),
    ("track", "[0, 0, 1e300, 1e300]"),
    ("track", "77"),
    ("drop", "77"),
    ("drop", "1.5"),
    ("relearn", "OFF"),
    ("reset", ""),
    ("line/gate/inside", "-1"),
    ("line/door/inside", "1"),
    ("line/gate/in", "1"),
    ("reload", "OFF"),
    ("snapshot", "OFF"),
    ("dance", ""),
    ("", ""),
]


def test_a_bad_command_gets_an_error_and_changes_nothing(sensor, broker, heard):
    before = broker.retained()
    for verb, payload in BAD_COMMANDS:
        reply = heard.command(verb, payload)
        assert (reply["command"], reply["ok"]) == (verb, False), (verb, payload[:30])
        assert 0 < len(reply["error"]) < 300
    assert len(heard.texts("reply")) == len(BAD_COMMANDS)
    assert broker.retained() == before
    sensor.stop()


def test_stored_commands_are_ignored(start_sensor, heard):
    heard.publish("command/pause", "ON", retain=True)
    start_sensor()
    heard.wait_for("status", "online")
    assert heard.command("relearn", "PRESS") == {"command": "relearn", "ok": True, "error": None}
    assert len(heard.texts("reply")) == 1
    assert heard.texts("pause") == ["OFF"]


def test_pause_ends_the_tracks_and_is_unavailable_not_clear(sensor, stage, heard):
    stage.walk_to(0.5)
    heard.wait_for("occupancy", "ON")
    assert heard.command("pause", "on\n")["ok"]
    assert (heard.last("pause"), heard.last("available"), heard.last("occupancy")) == ("ON", "offline", "ON")
    assert_paired(heard.events("found", "lost"))
    assert heard.command("pause", "OFF")["ok"]
    stage.walk_to(0.9)
    heard.wait_for("available", "online")


def test_track_follows_a_box_or_an_id_until_it_is_dropped(sensor, stage, heard):
    assert heard.command("track", '{"x": 200, "y": 20, "w": 60, "h": 50}')["ok"]
    heard.wait_for("box")
    box = heard.events("box")[0]
    assert (box["x"], box["y"]) == (pytest.approx(200, abs=3), pytest.approx(20, abs=3))
    assert heard.command("drop", box["id"])["ok"]
    assert heard.events("lost")[0]["id"] == box["id"]

    stage.walk_to(0.4)
    walker = wait_until(lambda: heard.events("found")[1:])[0]["id"]
    assert heard.command("track", walker)["ok"]
    stage.walk_to(0.8)
    wait_until(lambda: heard.events("box")[-1]["cx"] > 0.7, lambda: heard.texts("box")[-5:] + heard.texts("lost"))
    assert heard.events("box")[-1]["id"] == walker


def test_changes_survive_a_power_cut_and_the_log_says_what_they_hide(start_sensor, stage, heard, config, journal):
    config.write_text(config.read_text("utf-8") + "[detection]\nsensitivity = 45\n", "utf-8")
    daemon = start_sensor()
    heard.wait_for("available", "online")
    stage.walk_to(0.6)
    heard.wait_for("line/gate/in", "1")
    for verb, payload in [("sensitivity", "62.5"), ("pause", "ON"), ("line/gate/inside", "7.0")]:
        assert heard.command(verb, payload)["ok"]
    daemon.kill()
    heard.wait_for("status", "offline")
    heard.messages.clear()

    daemon = start_sensor()
    heard.wait_for("status", "online")
    topics = ("sensitivity", "pause", "line/gate/in", "line/gate/inside")
    assert [heard.last(topic) for topic in topics] == ["62.5", "ON", "1", "7"]
    assert f"detection.sensitivity in {config} is hidden" in daemon.log
    assert heard.command("reset", "PRESS")["ok"]
    assert heard.last("sensitivity") == "45"
    daemon.stop()
    assert read_stored(journal).changes == {}


def test_shapes_from_the_page_are_announced_and_kept_like_its_link(start_sensor, broker, heard):
    def link_of(daemon):
        daemon.wait_for_log("set-up page: ")
        return re.search(r"(http://127\.0\.0\.1:\d+)/(\?token=[\w-]{20,})", daemon.log).groups()

    def call(request):
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as answer:
            return json.load(answer)

    daemon = start_sensor(web__enabled=True, web__port=0)
    site, token = link_of(daemon)
    heard.wait_for("status", "online")
    shapes = {"zones": {"porch": {"points": [[0, 0], [1, 0], [1, 1]]}}}
    body = json.dumps({"shapes": shapes, "version": call(f"{site}/api/shapes{token}")["version"]}).encode()
    call(urllib.request.Request(f"{site}/api/shapes{token}", body, {"Content-Type": "application/json"}, method="PUT"))
    heard.wait_for("zone/porch/count", "0")
    left = {**broker.retained(), **broker.retained("homeassistant")}
    assert "binary_sensor/edgetrack_test/zone_porch_occupancy/config" in left
    assert not [topic for topic in left if "diner" in topic or "gate" in topic]
    daemon.stop()

    site, same_token = link_of(start_sensor(web__enabled=True, web__port=0))
    assert same_token == token
    assert list(call(f"{site}/api/shapes{token}")["shapes"]["zones"]) == ["porch"]
    heard.wait_for("status", "online")
    assert heard.command("reset", "PRESS")["ok"]
    assert list(call(f"{site}/api/shapes{token}")["shapes"]["zones"]) == ["Küche / diner"]


VALUES = st.recursive(
    st.none() | st.integers(-5, 400) | st.floats() | st.text(max_size=4),
    lambda inner: st.lists(inner, min_size=4, max_size=4) | st.dictionaries(st.sampled_from([*"xywh", "id"]), inner),
    max_leaves=6,
)
PAYLOADS = st.binary(max_size=8) | st.sampled_from([b"ON", b"OFF", b"PRESS"]) | VALUES.map(json.dumps).map(str.encode)
VERBS = st.sampled_from(["pause", "sensitivity", "relearn", "track", "track", "drop", "line/gate/inside", "reset"])


def test_no_run_of_commands_breaks_the_sensor(start_sensor, heard):
    daemon = start_sensor(camera__source="demo")
    heard.wait_for("available", "online")

    @settings(max_examples=25)
    @given(st.lists(st.tuples(VERBS, PAYLOADS), max_size=6))
    def send(orders):
        for verb, payload in orders:
            assert "the log" not in (heard.command(verb, payload)["error"] or "")

    send()
    daemon.stop()
    heard.wait_for("status", "offline")
    assert_paired(heard.events("found", "lost"))


def test_a_flood_of_commands_is_refused_and_publishing_goes_on(sensor, broker, heard, stage):
    flood = ["mosquitto_pub", "-h", "127.0.0.1", "-p", str(broker.open_port), "-l"]
    subprocess.run([*flood, "-t", "edgetrack/test/command/drop"], input=b"7\n" * 3000, check=True)
    wait_until(lambda: "commands a second" in str(heard.texts("reply")))
    stage.walk_to(0.5)
    heard.wait_for("found")
    assert len(heard.texts("reply")) < 3000
    assert sensor.log.count("commands a second") == 1
    wait_until(lambda: heard.command("pause", "ON")["ok"])
