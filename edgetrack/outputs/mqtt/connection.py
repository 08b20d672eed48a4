"""One connection to the broker, and why it could not be made."""

import contextlib
import select
import socket
import ssl
import time
from collections.abc import Callable
from typing import Any, cast

from paho.mqtt.client import Client, MQTTMessage
from paho.mqtt.enums import CallbackAPIVersion, MQTTProtocolVersion
from paho.mqtt.reasoncodes import ReasonCode

from edgetrack.errors import EdgetrackError, InputError
from edgetrack.settings.schema import MqttSettings

ANSWER_TIMEOUT = 5.0  # seconds
_BAD_LOGIN = ("Not authorized", "Bad user name or password")


class BrokerError(EdgetrackError):
    """The broker cannot be used just now."""


def tls_context(settings: MqttSettings) -> ssl.SSLContext | None:
    if not settings.uses_tls:
        return None
    key, path = "ca_file", settings.ca_file
    try:
        context = ssl.create_default_context(cafile=path)
        # Python 3.13's strict checks refuse the home-made authorities that most private brokers use.
        context.verify_flags &= ~ssl.VERIFY_X509_STRICT
        if settings.cert_file:
            key, path = "cert_file and mqtt.key_file", settings.cert_file
            context.load_cert_chain(settings.cert_file, settings.key_file, password="")
    except OSError as error:
        raise InputError(f"mqtt.{key}: cannot load {path}: {error.strerror}. Give an unencrypted PEM file.") from None
    return context


class Connection:
    """A logged-in paho client without a thread of its own.

    Its socket never blocks, so a publisher writes straight to it and wakes nobody. One thread at a time may use it,
    except for `wait`. paho's own reconnection is off: it would send its old queue first, before fresh states and before
    the name is known to be ours.
    """

    def __init__(
        self,
        settings: MqttSettings,
        tls: ssl.SSLContext | None,
        client_id: str,
        will: tuple[str, str] | None = None,
        protocol: MQTTProtocolVersion = MQTTProtocolVersion.MQTTv311,
    ) -> None:
        self._answer: ReasonCode | None = None
        self._received: list[MQTTMessage] = []
        self.client = client = Client(
            CallbackAPIVersion.VERSION2, client_id, protocol=protocol, reconnect_on_failure=False
        )
        client.on_connect, client.on_message = self._on_connect, self._on_message
        client.max_inflight_messages_set(0)  # the outbox has its own window
        if settings.username:
            client.username_pw_set(settings.username, settings.password.get_secret_value() or None)
        if tls:
            client.tls_set_context(tls)
        if will:
            client.will_set(*will, qos=1, retain=True)
        try:
            client.connect(*settings.address, keepalive=settings.keepalive)
            self._log_in()
        except (OSError, UnicodeError, BrokerError) as error:
            self.close()
            host, port = settings.address
            raise BrokerError(f"the broker at {host}:{port} {_explain(error)}") from None

    @property
    def is_open(self) -> bool:
        return self.client.socket() is not None

    def wait(self, timeout: float, *others: socket.socket) -> None:
        """Sleep until there is something to read or room to write, or until one of `others` is readable."""
        own = self.client.socket()
        if own is None or (isinstance(own, ssl.SSLSocket) and own.pending()):
            return
        with contextlib.suppress(OSError, ValueError):  # closed by a failed write meanwhile
            select.select([own, *others], [own] if self.client.want_write() else [], [], timeout)

    def exchange(self) -> list[MQTTMessage]:
        """Read, write and keep alive, without waiting. Returns the messages that came."""
        self.client.loop_read()
        self.client.loop_write()
        self.client.loop_misc()
        received, self._received = self._received, []
        return received

    def exchange_until(self, condition: Callable[[list[MQTTMessage]], object]) -> bool:
        """Wait a few seconds for `condition`, which is given each lot of messages."""
        deadline = time.monotonic() + ANSWER_TIMEOUT
        while self.is_open and (left := deadline - time.monotonic()) > 0:
            self.wait(left)
            if condition(self.exchange()):
                return True
        return False

    def set_option(self, option: int, on: bool) -> None:
        if own := self.client.socket():
            cast(socket.socket, own).setsockopt(socket.IPPROTO_TCP, option, on)

    def close(self) -> None:
        """Hang up. Unless `client.disconnect` came first, the broker publishes the will."""
        self.client.on_connect = self.client.on_message = None
        if own := self.client.socket():
            own.close()

    def _log_in(self) -> None:
        self.exchange_until(lambda _: self._answer is not None)
        if self._answer is None:
            raise TimeoutError if self.is_open else ConnectionResetError
        if str(self._answer) in _BAD_LOGIN:
            raise BrokerError("does not accept the user name and password. Check mqtt.username and mqtt.password.")
        if self._answer.is_failure:
            raise BrokerError(f"turned the login down: {self._answer}. Its own log may say why.")
        self.set_option(socket.TCP_NODELAY, True)

    def _on_connect(self, _client: Client, _data: Any, _flags: Any, answer: ReasonCode, _properties: Any) -> None:
        self._answer = answer

    def _on_message(self, _client: Client, _data: Any, message: MQTTMessage) -> None:
        self._received.append(message)


def _explain(error: Exception) -> str:
    match error:
        case BrokerError():
            return str(error)
        case ssl.SSLCertVerificationError():
            return (
                f"has a certificate that cannot be trusted: {error.verify_message.rstrip('.')}. "
                "Set mqtt.ca_file to its authority, use the host name that it was made for, and check the clock."
            )
        case ssl.SSLError() | ConnectionResetError() | BrokenPipeError():
            return "hung up before the login. Check that mqtt.port and mqtt.tls (and mqtt.cert_file) suit each other."
        case ConnectionRefusedError():
            return "refused the connection. Is it running, and listening on that port for other machines?"
        case socket.gaierror() | UnicodeError():
            return "has a name that cannot be looked up. Check mqtt.host and the network."
        case TimeoutError():
            return "does not answer. Check mqtt.host, mqtt.port and the network."
    return f"cannot be reached: {error}. Check the network."
