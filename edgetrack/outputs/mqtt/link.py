"""The lasting link to the broker: it reconnects, announces everything again and hands commands on."""

import contextlib
import logging
import socket
import threading
import time
from collections.abc import Callable, Iterable, Sequence

from paho.mqtt.client import MQTTMessage

from edgetrack.log import Trouble
from edgetrack.outputs.mqtt.claim import Claim
from edgetrack.outputs.mqtt.connection import BrokerError, Connection, tls_context
from edgetrack.outputs.mqtt.outbox import MAX_QUEUED_EVENTS, Message, Outbox, Parcel
from edgetrack.settings.schema import MqttSettings

log = logging.getLogger(__name__)

CommandHandler = Callable[[str, bytes], str]  # verb and payload in, reply out

ONLINE, OFFLINE = "online", "offline"
FIRST_RETRY, LONGEST_RETRY = 0.25, 10.0  # seconds
BACKLOG_TICK = 0.05  # seconds between helpings of a backlog
CLOSING_TIME = 1.2  # seconds
_CORK = getattr(socket, "TCP_CORK", None)


class Link:
    """No method but `drain` and `close` waits for the network."""

    def __init__(self, settings: MqttSettings, root: str, run: str) -> None:
        self._settings, self._root, self._run = settings, root, run
        self._tls = tls_context(settings)
        self._status_topic, self._hello_topic = f"{root}/status", f"{root}/hello"
        self._birth_topic = f"{settings.discovery_prefix}/status"
        self._outbox, self._claim = Outbox(), Claim(run)
        self._connection: Connection | None = None
        self._lock = threading.Condition()  # guards the three above; notified after each exchange
        self._closed = threading.Event()
        self._wake_reader, self._wake_writer = socket.socketpair()
        self._wake_reader.setblocking(False)
        self._wake_writer.setblocking(False)
        self._outage, self._namesake, self._overflow = Trouble(log), Trouble(log), Trouble(log)
        self._on_command: CommandHandler | None = None

    def start(self, on_command: CommandHandler | None) -> None:
        self._on_command = on_command
        threading.Thread(target=self._keep_connected, name="mqtt", daemon=True).start()

    @property
    def problem(self) -> str | None:
        """Why nothing is being published, or None."""
        if self._is_publishing:
            return None
        return self._outage.current or self._namesake.current or "connecting"

    @property
    def is_settled(self) -> bool:
        """Whether the broker has everything."""
        return self._is_publishing and self._outbox.is_empty

    @property
    def _is_publishing(self) -> bool:
        return self._connection is not None and self._claim.is_held

    def send(
        self, retained: Iterable[Message] = (), events: Iterable[Parcel] = (), fleeting: Sequence[Message] = ()
    ) -> None:
        """Retained values and events are delivered in the end; `fleeting` messages go now or never."""
        with self._lock:
            for topic, payload in retained:
                self._outbox.retain(topic, payload)
            for parcel in events:
                self._outbox.add(parcel)
            if self._outbox.undelivered_events >= MAX_QUEUED_EVENTS and self._outbox.dropped:
                self._overflow.report(f"over {MAX_QUEUED_EVENTS} events wait for the broker; dropping the oldest")
            connection = self._connection
            if connection is None or not self._claim.is_held:
                return
            client = connection.client
            if _CORK:  # one packet costs far less than several
                connection.set_option(_CORK, True)
            self._outbox.send(client)
            if not self._outbox.is_waiting and not client.want_write():
                for topic, payload in fleeting:
                    client.publish(topic, payload)
            if _CORK:
                connection.set_option(_CORK, False)
            if client.want_write() or not connection.is_open:
                self._wake()

    def drain(self, timeout: float) -> bool:
        """Wait until the broker has everything."""
        with self._lock:
            self._wake()
            return self._lock.wait_for(lambda: self.is_settled, timeout)

    def close(self) -> None:
        delivered = self.drain(0 if self._outage.current or self._claim.is_standing_by else CLOSING_TIME)
        with self._lock:
            self._closed.set()
            if connection := self._connection:
                if delivered:
                    receipt = connection.client.publish(self._status_topic, OFFLINE, qos=1, retain=True)
                    self._lock.wait_for(lambda: receipt.rc or receipt.is_published(), CLOSING_TIME / 4)
                if delivered or not self._claim.is_held:
                    connection.client.disconnect()
                connection.close()
            self._connection = None
            self._wake()
            if undelivered := self._outbox.undelivered_events:
                log.warning("%d events never reached the broker", undelivered + self._outbox.dropped)

    def _wake(self) -> None:
        with contextlib.suppress(OSError):
            self._wake_writer.send(b".")

    def _keep_connected(self) -> None:
        delay = FIRST_RETRY
        while not self._closed.is_set():
            began = time.monotonic()
            try:
                will = (self._status_topic, OFFLINE)
                self._serve(Connection(self._settings, self._tls, f"edgetrack-{self._run}", will))
            except BrokerError as error:
                self._outage.report(str(error))
            except Exception as error:  # whatever a broker sends, this thread must go on
                self._outage.report(f"the connection to the broker failed: {error!r}")
            delay = FIRST_RETRY if time.monotonic() - began > LONGEST_RETRY else min(delay * 1.5, LONGEST_RETRY)
            self._closed.wait(delay)
        self._wake_reader.close()
        self._wake_writer.close()

    def _serve(self, connection: Connection) -> None:
        try:
            with self._lock:
                if self._closed.is_set():
                    return
                self._connection = connection
                self._greet(connection)
            while self._connection and connection.is_open:
                connection.wait(self._time_to_sleep(), self._wake_reader)
                with contextlib.suppress(BlockingIOError):
                    self._wake_reader.recv(4096)
                for command in self._exchange(connection):
                    self._answer(connection, command)
        finally:
            with self._lock:
                self._connection = None
                self._outbox.take_back()
                connection.close()
        if not self._closed.is_set():
            raise BrokerError("lost the connection to the broker. Tracking goes on, and events are kept for it.")

    def _greet(self, connection: Connection) -> None:
        if not self._outage.clear("connected to the broker"):
            log.info("connected to the broker at %s:%d, as %s", *self._settings.address, self._root)
        topics = [self._status_topic, self._hello_topic]
        topics += [f"{self._root}/command/#"] if self._on_command else []
        topics += [self._birth_topic] if self._settings.discovery else []
        connection.client.subscribe([(topic, 1) for topic in topics])
        self._say_hello(connection)
        self._announce()
        self._wake()

    def _say_hello(self, connection: Connection) -> None:
        connection.client.publish(self._hello_topic, self._claim.hello)
        self._claim.ask(time.monotonic())

    def _announce(self) -> None:
        if self._overflow.clear():
            log.warning("%d events have been dropped since the start", self._outbox.dropped)
        self._outbox.retain(f"{self._root}/dropped", str(self._outbox.dropped))
        self._outbox.repeat_retained(last=(self._status_topic, ONLINE))

    def _time_to_sleep(self) -> float:
        if self._claim.is_held and self._outbox.is_waiting:
            return BACKLOG_TICK
        return max(min(self._settings.keepalive / 4, self._claim.settles_at - time.monotonic()), 0)

    def _exchange(self, connection: Connection) -> list[MQTTMessage]:
        """Do the link's own business, and return the commands that came."""
        with self._lock:
            if self._connection is None:
                return []
            news = [message for message in connection.exchange() if not (message.retain or self._closed.is_set())]
            commands = [message for message in news if not self._overhear(connection, message)]
            if self._claim.settle(time.monotonic()):
                self._namesake.clear("the other daemon with this name has gone, so this one publishes")
                self._announce()
            if self._claim.is_held:
                self._outbox.send(connection.client)
            self._lock.notify_all()
            return commands if self._claim.is_held else []

    def _overhear(self, connection: Connection, message: MQTTMessage) -> bool:
        """Act on a message about who is there. False if it is something else."""
        text = message.payload[:100].decode(errors="replace")
        if message.topic == self._hello_topic:
            if self._claim.hear(text):
                self._say_hello(connection)
                self._announce()
            elif self._claim.is_standing_by:
                self._namesake.report(
                    f"another daemon publishes as {self._root}, so this one stands by. Give each its own name."
                )
        elif message.topic == self._status_topic:
            if text == OFFLINE and self._claim.is_held:  # the will of an earlier connection, or of a namesake
                self._announce()
            elif text == OFFLINE:
                self._say_hello(connection)
        elif message.topic == self._birth_topic:
            if text == ONLINE:
                self._announce()
        else:
            return False
        return True

    def _answer(self, connection: Connection, command: MQTTMessage) -> None:
        """Runs outside the lock, because a command publishes its effects."""
        if self._on_command:
            verb = command.topic.removeprefix(f"{self._root}/command").lstrip("/")
            reply = self._on_command(verb, bytes(command.payload))
            with self._lock:
                connection.client.publish(f"{self._root}/reply", reply, qos=1)
