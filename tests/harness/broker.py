"""A real mosquitto, and a subscriber to it."""

import json
import shutil
import signal
import socket
import subprocess
import threading
import time
from typing import NamedTuple

from paho.mqtt.client import CallbackAPIVersion, Client

from tests.harness import PATIENCE, free_port, wait_until

MOSQUITTO = shutil.which("mosquitto") or shutil.which("mosquitto", path="/usr/sbin:/usr/local/sbin")


class Broker:
    """`open_port` always lets anyone in, for the test's own clients; `port` is the one for the daemon."""

    def __init__(self, folder):
        self.folder = folder
        folder.mkdir(parents=True, exist_ok=True)
        self.port, self.open_port = free_port(), free_port()
        self.process = None
        self._subscribers = []

    def start(self, *, login=None, config=""):
        """`login` is a user name and a password; `config` is more lines for the daemon's listener."""
        access = "allow_anonymous true"
        if login:
            passwords = self.folder / "passwords"
            subprocess.run(["mosquitto_passwd", "-b", "-c", passwords, *login], check=True, capture_output=True)
            access = f"password_file {passwords}"
        (self.folder / "mosquitto.conf").write_text(
            "per_listener_settings true\nuser root\nset_tcp_nodelay true\n"
            f"listener {self.port} 127.0.0.1\n{access}\n{config}\n"
            f"listener {self.open_port} 127.0.0.1\nallow_anonymous true\n"
        )
        with (self.folder / "log").open("ab") as log:
            self.process = subprocess.Popen([MOSQUITTO, "-c", self.folder / "mosquitto.conf"], stdout=log, stderr=log)
        wait_until(self._is_listening, "mosquitto")
        return self

    def kill(self):
        if self.process:
            self.process.kill()
            self.process.wait()

    def freeze(self):
        self.process.send_signal(signal.SIGSTOP)

    def thaw(self):
        self.process.send_signal(signal.SIGCONT)

    def subscribe(self, root="edgetrack/test"):
        self._subscribers.append(Subscriber(self.open_port, root))
        return self._subscribers[-1]

    def retained(self, root="edgetrack/test"):
        """What a new subscriber is given at once."""
        subscriber = Subscriber(self.open_port, root)
        subscriber.sync()
        subscriber.close()
        return {message.topic: message.text for message in subscriber.messages if message.retained}

    @property
    def settings(self):
        return {"mqtt__host": "127.0.0.1", "mqtt__port": self.port}

    def close(self):
        for subscriber in self._subscribers:
            subscriber.close()
        self.kill()

    def _is_listening(self):
        assert self.process.poll() is None, (self.folder / "log").read_text()
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.open_port)) == 0


class Message(NamedTuple):
    topic: str  # below the subscriber's root
    payload: bytes
    retained: bool
    qos: int
    arrival: float

    @property
    def text(self):
        return self.payload.decode(errors="replace")


class Subscriber:
    """Collects everything under `root`, and comes back by itself after the broker does."""

    def __init__(self, port, root):
        self.root, self.messages = root, []
        self.subscribed = threading.Event()
        self.client = Client(CallbackAPIVersion.VERSION2)
        self.client.reconnect_delay_set(0.05, 0.2)
        self.client.on_connect = lambda client, *_: client.subscribe(f"{root}/#", qos=1)
        self.client.on_subscribe = lambda *_: self.subscribed.set()
        self.client.on_message = lambda _client, _data, m: self.messages.append(
            Message(m.topic.removeprefix(f"{root}/"), m.payload, m.retain, m.qos, time.time())
        )
        self.client.connect("127.0.0.1", port)
        self.client.loop_start()
        assert self.subscribed.wait(PATIENCE)

    def texts(self, topic):
        return [message.text for message in self.messages if message.topic == topic]

    def last(self, topic):
        return next((message.text for message in reversed(self.messages) if message.topic == topic), None)

    def events(self, *topics):
        return [json.loads(message.payload) for message in self.messages if message.topic in topics]

    def wait_for(self, topic, text=None):
        """Until the topic's newest message is `text`, or until it has any."""
        wait_until(
            lambda: self.last(topic) == text if text is not None else self.texts(topic),
            lambda: f"{topic} = {text}; it has had {self.texts(topic)[-5:]}",
        )
        return self.last(topic)

    def publish(self, topic, payload, *, retain=False):
        self.client.publish(f"{self.root}/{topic}", payload, qos=1, retain=retain).wait_for_publish(PATIENCE)

    def command(self, verb, payload=""):
        """Send a command and return its reply."""
        before = len(self.texts("reply"))
        self.publish(f"command/{verb}", payload)
        return json.loads(wait_until(lambda: self.texts("reply")[before:], f"the reply to {verb}")[0])

    def sync(self):
        """Wait for whatever the broker has already taken in."""
        mark = str(time.monotonic_ns())
        self.publish("sync", mark)
        wait_until(lambda: mark in self.texts("sync"), "our own message")

    def close(self):
        self.client.disconnect()
        self.client.loop_stop()
