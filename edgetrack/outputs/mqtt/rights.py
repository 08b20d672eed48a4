"""What the broker's access list denies. Under MQTT 3.1.1 it drops such messages without a word; under 5 it says so."""

import os
import ssl
from contextlib import closing, suppress
from typing import NamedTuple

from paho.mqtt.enums import MQTTProtocolVersion

from edgetrack.outputs.mqtt.connection import BrokerError, Connection
from edgetrack.outputs.mqtt.discovery import node_id
from edgetrack.settings.schema import MqttSettings


class Denials(NamedTuple):
    """For each kind of topic that may not be written, a sentence."""

    own: str | None = None
    discovery: str | None = None


def no_messages(root: str) -> str:
    return f"the broker takes the login but passes no messages on. Let this user read and write {root}/#."


def find_denials(settings: MqttSettings, tls: ssl.SSLContext | None, name: str) -> Denials:
    """Tries an empty message that nobody listens for. It finds none if the broker is away, or has no MQTT 5."""
    root, prefix = f"edgetrack/{name}", settings.discovery_prefix
    topics = [f"{root}/probe"] + [f"{prefix}/sensor/{node_id(name)}/probe/config"] * settings.discovery
    answers: dict[int, str] = {}
    denied = []
    client_id = f"edgetrack-{os.urandom(4).hex()}"
    with suppress(BrokerError), closing(Connection(settings, tls, client_id, None, MQTTProtocolVersion.MQTTv5)) as link:
        link.client.on_publish = lambda _client, _data, mid, answer, _properties: answers.update({mid: str(answer)})
        sent = {link.client.publish(topic, qos=1).mid: topic for topic in topics}
        link.exchange_until(lambda _: len(answers) == len(sent))
        link.client.disconnect()
        denied = [topic for mid, topic in sent.items() if answers.get(mid) == "Not authorized"]
    unseen = f"the broker denies {prefix}/#, so Home Assistant cannot find this sensor. Let this user write there."
    return Denials(no_messages(root) if topics[0] in denied else None, unseen if set(denied) - {topics[0]} else None)
