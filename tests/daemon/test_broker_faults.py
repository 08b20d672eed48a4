import signal

import pytest

from edgetrack.journal.stored import read_stored
from edgetrack.outputs.live import MAX_QUEUED_EVENTS
from edgetrack.outputs.mqtt.link import Link
from edgetrack.outputs.mqtt.outbox import Outbox, Parcel
from edgetrack.settings.schema import MqttSettings
from tests.harness import PATIENCE, assert_paired, wait_until
from tests.harness.stage import OFF_RIGHT

STORY = ["found", "cross", "enter", "leave", "lost"]
LOGIN = ("hall", "p@ss#w:rd/ü")


def link_to(broker):
    return Link(MqttSettings(host="127.0.0.1", port=broker.port, keepalive=600), "test", "0", Outbox(lambda *_: None))


def first_tellings(events):
    """At least once allows repeats, which a consumer drops by `seq`."""
    return list({event["seq"]: event for event in events}.values())


def test_an_absent_broker_is_logged_once_and_gets_everything_when_it_comes(start_sensor, stopped_broker, stage):
    daemon = start_sensor()
    daemon.wait_for_log("refused the connection")
    stage.walk_to(OFF_RIGHT)
    with daemon.frozen():  # so that the subscriber is there first
        heard = stopped_broker.start().subscribe()
    heard.wait_for("lost")
    assert [event["type"] for event in heard.events(*STORY)] == STORY
    assert heard.last("line/gate/in") == "1"
    assert daemon.log.count("refused") == 1
    assert "more of the same" in daemon.log


def test_a_killed_broker_is_told_everything_again(sensor, broker, heard, stage):
    announced = broker.retained("homeassistant")
    broker.kill()
    stage.walk_to(0.6)
    with sensor.frozen():
        heard = broker.start().subscribe()
    heard.wait_for("enter")
    assert [event["type"] for event in heard.events(*STORY)] == STORY[:3]
    assert (heard.last("status"), heard.last("occupancy"), heard.last("sensitivity")) == ("online", "ON", "50")
    assert broker.retained("homeassistant") == announced
    assert heard.command("relearn")["ok"]


def test_a_frozen_broker_holds_up_neither_tracking_nor_stopping(start_sensor, broker, heard, stage):
    daemon = start_sensor(mqtt__keepalive=2)
    heard.wait_for("status", "online")
    broker.freeze()
    stage.walk_to(OFF_RIGHT)
    daemon.wait_for_log("lost the connection")
    broker.thaw()
    heard.wait_for("lost")
    heard.wait_for("status", "online")
    assert [event["type"] for event in first_tellings(heard.events(*STORY))] == STORY

    broker.freeze()
    stage.walk_to(0.6)
    daemon.stop()
    assert "never reached the broker" in daemon.log
    broker.thaw()
    heard.wait_for("status", "offline")


def test_a_refused_password_is_logged_once_and_works_once_the_broker_knows_it(start_sensor, stopped_broker):
    broker = stopped_broker.start(login=("hall", "another"))
    daemon = start_sensor(mqtt__username=LOGIN[0], mqtt__password=LOGIN[1], log_level="debug")
    wait_until(lambda: (broker.folder / "log").read_text().count("not authorised") >= 3)
    broker.kill()
    heard = broker.start(login=LOGIN).subscribe()
    heard.wait_for("status", "online")
    daemon.stop()
    assert daemon.log.count("does not accept the user name and password") == 1
    assert LOGIN[1] not in daemon.log + daemon.output + str([message.text for message in heard.messages])


def test_tls_with_a_client_certificate(start_sensor, stopped_broker, stage, certificates):
    heard = stopped_broker.start(config=certificates.listener + "require_certificate true").subscribe()
    ours = {"mqtt__cert_file": certificates.certificate, "mqtt__key_file": certificates.key}
    daemon = start_sensor(mqtt__ca_file=certificates.certificate, mqtt__snapshots=True, **ours)
    heard.wait_for("available", "online")
    stage.walk_to(0.4)
    heard.wait_for("snapshot")
    assert not heard.command("pause", "x" * 100_000)["ok"]
    daemon.stop()
    heard.wait_for("status", "offline")
    assert_paired(heard.events("found", "lost"))


def test_a_dead_daemon_is_offline_and_comes_back_with_fresh_states_first(sensor, start_sensor, heard, stage, journal):
    stage.walk_to(0.5)
    wait_until(lambda: read_stored(journal).occupied)
    sensor.kill()
    heard.wait_for("status", "offline")
    heard.messages.clear()
    start_sensor()
    heard.wait_for("status", "online")
    assert heard.texts("available") == ["offline"]  # not clear: the visitor may be sitting still
    stage.walk_to(0.9)
    heard.wait_for("available", "online")
    assert heard.texts("occupancy") == ["ON"]


def test_home_assistant_coming_online_is_told_everything_again(sensor, broker):
    discovery = broker.subscribe("homeassistant")
    discovery.publish("status", "online")
    topic = "binary_sensor/edgetrack_test/occupancy/config"
    wait_until(lambda: len(discovery.texts(topic)) == 2)


def test_the_second_daemon_with_a_name_stands_by_until_the_first_has_gone(sensor, start_sensor, heard, visit):
    second = start_sensor(camera__source="demo", detection__sensitivity=70)
    second.wait_for_log("stands by")
    second.kill()  # its will must not mark the first one as dead
    wait_until(lambda: "offline" in heard.texts("status"))
    heard.wait_for("status", "online")

    second = start_sensor(camera__source="demo", detection__sensitivity=70)
    second.wait_for_log("stands by")
    assert heard.command("relearn")["ok"]
    heard.sync()
    assert len(heard.texts("reply")) == 1
    assert set(heard.texts("sensitivity")) == {"50"}
    assert not heard.texts("found")
    sensor.stop()
    heard.wait_for("sensitivity", "70")
    heard.wait_for("status", "online")
    assert second.log.count("stands by") == 1
    assert "nothing of this run will be stored" in second.log


@pytest.mark.parametrize("extra", [0, 25])
def test_the_queue_keeps_its_limit_in_order_and_counts_the_rest(stopped_broker, caplog, monkeypatch, extra):
    monkeypatch.setattr("edgetrack.outputs.mqtt.outbox.EVENTS_A_SECOND", 100_000)
    link = link_to(stopped_broker)
    for number in range(MAX_QUEUED_EVENTS + extra):
        with link.sending([("edgetrack/test/box", "old")]) as outbox:
            outbox.add(Parcel("0", number, ("edgetrack/test/found", str(number))))
    heard = stopped_broker.start(config="max_queued_messages 0").subscribe()
    link.start()
    assert link.drain(PATIENCE)
    link.close()
    heard.wait_for("status", "offline")
    assert heard.texts("found") == [str(number) for number in range(extra, MAX_QUEUED_EVENTS + extra)]
    assert heard.last("dropped") == str(extra)
    assert not heard.texts("box")
    assert ("25 events have been dropped" in caplog.text) == bool(extra)


def test_boxes_do_not_pile_up_for_a_frozen_broker(broker, heard):
    link = link_to(broker)
    link.start()
    assert link.drain(PATIENCE)
    broker.freeze()
    for _ in range(2000):
        with link.sending([("edgetrack/test/box", bytes(50_000))]):
            pass
    with link.sending() as outbox:
        outbox.add(Parcel("0", 0, ("edgetrack/test/lost", "last")))
    broker.thaw()
    heard.wait_for("lost")
    link.close()
    assert 0 < len(heard.texts("box")) < 500  # what the sockets' own buffers hold


def test_an_acknowledgement_that_never_comes_ends_the_connection(broker, heard, caplog, monkeypatch):
    link = link_to(broker)
    link.start()
    assert link.drain(PATIENCE)
    broker.freeze()
    monkeypatch.setattr("edgetrack.outputs.mqtt.outbox.ACKNOWLEDGEMENT_SECONDS", 0.1)
    with link.sending() as outbox:
        outbox.add(Parcel("0", 0, ("edgetrack/test/lost", "last")))
    wait_until(lambda: link.drain(0.05) or "lost the connection" in caplog.text)
    monkeypatch.undo()
    broker.thaw()
    assert link.drain(PATIENCE)
    link.close()
    assert "lost the connection" in caplog.text
    heard.wait_for("lost", "last")


def test_a_daemon_that_stood_by_does_not_tell_what_it_saw_meanwhile(start_sensor, start_daemon, broker, heard, stage):
    first = start_daemon(camera__source="/dev/video99", state_dir="other", **broker.settings)
    heard.wait_for("status", "online")
    second = start_sensor()
    second.wait_for_log("stands by")
    stage.walk_to(0.5)
    stage.walk_to(OFF_RIGHT)
    first.stop()
    heard.wait_for("line/gate/in", "1")
    assert heard.command("relearn")["ok"]
    assert not heard.events("found", "cross", "enter")


def test_denied_discovery_is_logged_and_the_rest_is_published(start_sensor, stopped_broker, tmp_path):
    (tmp_path / "acl").write_text("topic readwrite edgetrack/#\n")
    heard = stopped_broker.start(config=f"acl_file {tmp_path / 'acl'}").subscribe()
    daemon = start_sensor()
    heard.wait_for("status", "online")
    assert daemon.log.count("denies homeassistant/#") == 1


def test_a_broker_that_denies_everything_gets_the_events_once_it_allows_them(
    start_sensor, stopped_broker, stage, tmp_path
):
    (tmp_path / "acl").write_text("topic read nothing\n")
    heard = stopped_broker.start(config=f"acl_file {tmp_path / 'acl'}").subscribe()
    daemon = start_sensor()
    daemon.wait_for_log("read and write edgetrack/test/#")
    stage.walk_to(OFF_RIGHT)
    documented = "topic readwrite edgetrack/test/#\ntopic write homeassistant/#\ntopic read homeassistant/status\n"
    (tmp_path / "acl").write_text(documented)
    stopped_broker.process.send_signal(signal.SIGHUP)
    heard.wait_for("lost")
    assert [event["type"] for event in heard.events(*STORY)] == STORY
    assert "denies" not in daemon.log
