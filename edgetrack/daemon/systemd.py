"""Readiness, the status line and the watchdog. Outside systemd it does nothing."""

import contextlib
import math
import os
import socket

FEEDS_PER_TIMEOUT = 6  # a feed can be late by a camera's longest wait


class Systemd:
    def __init__(self) -> None:
        address = os.environ.get("NOTIFY_SOCKET", "")
        self._address = "\0" + address[1:] if address.startswith("@") else address
        microseconds = os.environ.get("WATCHDOG_USEC", "")
        self._feed_interval = int(microseconds) / 1e6 / FEEDS_PER_TIMEOUT if microseconds.isdecimal() else math.inf
        self._fed_at = 0.0
        self._status = ""
        self._is_ready = False

    def ready(self) -> None:
        if not self._is_ready:
            self._is_ready = True
            self._send("READY=1")

    def stopping(self) -> None:
        self._send("STOPPING=1")

    def show_status(self, status: str) -> None:
        if status != self._status:
            self._status = status
            self._send("STATUS=" + status.replace("\n", " "))

    def feed_watchdog(self, now: float) -> None:
        if now - self._fed_at >= self._feed_interval:
            self._fed_at = now
            self._send("WATCHDOG=1")

    def _send(self, message: str) -> None:
        if self._address:
            with contextlib.suppress(OSError), socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as channel:
                channel.sendto(message.encode(errors="replace"), socket.MSG_DONTWAIT, self._address)
