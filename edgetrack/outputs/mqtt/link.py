"""The lasting link to the broker: it reconnects, announces everything again and hands on what it hears."""

import contextlib
import logging
import math
import socket
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence

from paho.mqtt.client import MQTTMessage

from edgetrack.log import Trouble
from edgetrack.outputs.live import MAX_QUEUED_EVENTS
from edgetrack.outputs.mqtt.claim import Claim
from edgetrack.outputs.mqtt.connection import ANSWER_TIMEOUT, BrokerError, Connection, tls_context
from edgetrack.outputs.mqtt.outbox import Outbox
from edgetrack.outputs.mqtt.rights import find_denials, no_messages
from edgetrack.settings.schema import MqttSettings

log = logging.getLogger(__name__)

ONLINE, OFFLINE = "online", "offline"
FIRST_RETRY, LONGEST_RETRY = 0.25, 10.0  # seconds
BACKLOG_TICK = 0.05  # seconds between helpings of a backlog
CLOSING_TIME = 1.2  # seconds
_CORK = getattr(socket, "TCP_CORK", None)


class Link:
    """No method but `drain` and `close` waits for the network."""

    def __init__(self, settings: MqttSettings, name: str, run: str, outbox: Outbox) -> None:
        self._settings, self._tls = settings, tls_context(settings)
        self._name, self._root, self._run = name, f"edgetrack/{name}", run
        self._status_topic, self._hello_topic = f"{self._root}/status", f"{self._root}/hello"
        self._outbox, self._claim = outbox, Claim(run)
        self._connection: Connection | None = None
        self._lock = threading.Condition()  # guards the three above; notified after each exchange
        self._closed = threading.Event()
        self._wake_reader, self._wake_writer = socket.socketpair()
        self._wake_reader.setblocking(False)
        self._wake_writer.setblocking(False)
        self._outage, self._namesake, self._overflow = Trouble(log), Trouble(log), Trouble(log)
        self._unheard, self._undiscovered = Trouble(log), Trouble(log)
        self._echo_due = math.inf  # when our own hello should have come back

    def start(self, topics: Sequence[str] = (), hear: Callable[[MQTTMessage], None] = lambda message: None) -> None:
        """`hear` gets the messages of `topics`, on the link's thread. Retained ones come before anything is sent."""
        self._topics, self._hear = topics, hear
        threading.Thread(target=self._keep_connected, name="mqtt", daemon=True).start()

    @property
    def problem(self) -> str | None:
        """Why something is not being published, or None."""
        if self.is_publishing:
            return self._unheard.current or self._undiscovered.current
        return self._outage.current or self._namesake.current or "connecting"

    @property
    def is_settled(self) -> bool:
        """Whether the broker has everything."""
        return self.is_publishing and self._outbox.is_empty

    @property
    def is_publishing(self) -> bool:
        return self._connection is not None and self._claim.is_held

    @contextlib.contextmanager
    def sending(self, fleeting: Iterable[tuple[str, str]] = ()) -> Iterator[Outbox]:
        """What is put in the outbox is delivered in the end. `fleeting` messages follow it now, or never go."""
        with self._lock:
            yield self._outbox
            if self._claim.is_standing_by:  # the holder has told of the same time, and they would be stale
                self._outbox.discard_events()
            if self._outbox.dropped and self._outbox.undelivered_events >= MAX_QUEUED_EVENTS:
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

    def reconfigure(self, settings: MqttSettings) -> None:
        """Log in again with these. What waits in the outbox stays. Raises `InputError`, and changes nothing."""
        tls = tls_context(settings)
        with self._lock:
            self._settings, self._tls = settings, tls
            self._wake()

    def drain(self, timeout: float) -> bool:
        """Wait until the broker has everything."""
        with self._lock:
            self._wake()
            return self._lock.wait_for(lambda: self.is_settled, timeout)

    def close(self) -> int:
        """Returns the number of events that are left undelivered."""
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
            return self._outbox.undelivered_events

    def _wake(self) -> None:
        with contextlib.suppress(OSError):
            self._wake_writer.send(b".")

    def _keep_connected(self) -> None:
        delay = FIRST_RETRY
        while not self._closed.is_set():
            began, settings = time.monotonic(), self._settings
            try:
                self._check_rights(settings)
                will = (self._status_topic, OFFLINE)
                self._serve(Connection(settings, self._tls, f"edgetrack-{self._run}", will), settings)
            except BrokerError as error:
                self._outage.report(str(error))
            except Exception as error:  # whatever a broker sends, this thread must go on
                self._outage.report(f"the connection to the broker failed: {error!r}")
            is_new_fault = time.monotonic() - began > LONGEST_RETRY or settings is not self._settings
            delay = FIRST_RETRY if is_new_fault else min(delay * 1.5, LONGEST_RETRY)
            self._closed.wait(delay)
        self._wake_reader.close()
        self._wake_writer.close()

    def _check_rights(self, settings: MqttSettings) -> None:
        """Events that the broker would acknowledge and drop are kept, as in an outage."""
        denials = find_denials(settings, self._tls, self._name)
        if denials.own:
            raise BrokerError(denials.own)
        if denials.discovery:
            self._undiscovered.report(f"{denials.discovery} Then reload edgetrack.")
        else:
            self._undiscovered.clear()

    def _serve(self, connection: Connection, settings: MqttSettings) -> None:
        try:
            with self._lock:
                if self._closed.is_set():
                    return
                self._connection = connection
                self._greet(connection)
            while self._connection and connection.is_open and not self._outbox.is_stuck:
                connection.wait(self._time_to_sleep(), self._wake_reader)
                with contextlib.suppress(BlockingIOError):
                    self._wake_reader.recv(4096)
                if settings is not self._settings:
                    return
                self._exchange(connection)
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
        topics = [self._status_topic, self._hello_topic, *self._topics]
        topics += [f"{self._settings.discovery_prefix}/status"] if self._settings.discovery else []
        connection.client.subscribe([(topic, 1) for topic in topics])
        self._echo_due = time.monotonic() + ANSWER_TIMEOUT
        connection.client.publish(self._hello_topic, self._claim.hello)
        self._claim.settles_at = math.inf  # the wait starts at the echo, which follows all that is retained
        self._announce()
        self._wake()

    def _say_hello(self, connection: Connection) -> None:
        connection.client.publish(self._hello_topic, self._claim.hello)
        self._claim.ask(time.monotonic())

    def _announce(self) -> None:
        if self._overflow.clear():
            log.warning("%d events have been dropped since the start", self._outbox.dropped)
        self._outbox.retain(f"{self._root}/dropped", str(self._outbox.dropped))
        self._outbox.repeat_all(last=(self._status_topic, ONLINE))

    def _time_to_sleep(self) -> float:
        if self._claim.is_held and self._outbox.is_waiting:
            return BACKLOG_TICK
        return max(min(self._settings.keepalive / 4, min(self._claim.settles_at, self._echo_due) - time.monotonic()), 0)

    def _exchange(self, connection: Connection) -> None:
        with self._lock:
            if self._connection is None:
                return
            messages = [message for message in connection.exchange() if not self._overhear(connection, message)]
        for message in messages:  # outside the lock, because what hears it may send
            self._hear(message)
        with self._lock:
            now = time.monotonic()
            if now >= self._echo_due:
                self._unheard.report(no_messages(self._root))
                self._stop_awaiting_echo()
            if self._claim.settle(now):
                self._namesake.clear("the other daemon with this name has gone, so this one publishes")
                self._announce()
            self._outbox.note_acknowledgements()
            if self.is_publishing:
                self._outbox.send(connection.client)
            self._lock.notify_all()

    def _stop_awaiting_echo(self) -> None:
        if self._echo_due < math.inf:
            self._echo_due = math.inf
            self._claim.ask(time.monotonic())

    def _overhear(self, connection: Connection, message: MQTTMessage) -> bool:
        """Act on a message about who is there. False if it is something else."""
        birth_topic = f"{self._settings.discovery_prefix}/status"
        if self._closed.is_set() or message.topic not in (self._hello_topic, self._status_topic, birth_topic):
            return self._closed.is_set()
        text = message.payload[:100].decode(errors="replace")
        if message.retain:
            pass
        elif message.topic == self._hello_topic:
            self._unheard.clear()
            self._stop_awaiting_echo()
            if self._claim.hear(text):
                self._say_hello(connection)
                self._announce()
            elif self._claim.is_standing_by:
                self._outbox.discard_events()
                self._namesake.report(
                    f"another daemon publishes as {self._root}, so this one stands by. Give each its own name."
                )
        elif message.topic == birth_topic:
            if text == ONLINE:
                self._announce()
        elif text != ONLINE and self._claim.is_held:  # the will of an earlier connection, or of a namesake
            self._announce()
        elif text == OFFLINE:
            self._say_hello(connection)
        return True
