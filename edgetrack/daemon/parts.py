"""The daemon's parts: putting them together, giving them new settings, and taking them apart."""

import logging
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from edgetrack.cameras.source import redact
from edgetrack.daemon.capture import Capture
from edgetrack.daemon.configuration import Configuration
from edgetrack.daemon.inbox import Done, Inbox
from edgetrack.daemon.printing import QueuedPrinter
from edgetrack.daemon.sensor import Sensor
from edgetrack.daemon.systemd import Systemd
from edgetrack.detector import load_detector
from edgetrack.errors import EdgetrackError, InputError
from edgetrack.journal.files import journal_path, origin_of_sensor
from edgetrack.journal.writer import Journal
from edgetrack.log import start_logging
from edgetrack.outputs.crowd import CrowdWarning
from edgetrack.settings.load import Sources
from edgetrack.settings.schema import Settings, WebSettings

if TYPE_CHECKING:
    from edgetrack.outputs.mqtt.publisher import Publisher

log = logging.getLogger(__name__)


class Parts:
    def __init__(self, sources: Sources, inbox: Inbox, *, readable: bool, always_print: bool) -> None:
        self._inbox, self._systemd = inbox, Systemd()
        self._started_with = settings = sources.settings()
        self._reload_problem: str | None = None
        _touch(settings.heartbeat_file)
        detector = load_detector(settings)
        with ExitStack() as stack:
            origin = origin_of_sensor(sources, settings)
            self._journal = stack.enter_context(closing(Journal(journal_path(settings), origin, settings.history.days)))
            configuration = Configuration(sources, self._journal.stored.changes, detector.labels if detector else ())
            configuration.warn()
            self._sensor = sensor = Sensor(configuration, self._journal, detector)
            self.capture = Capture(sensor, inbox, self._systemd)
            self._publisher: Publisher | None = None
            if settings.mqtt.host:
                from edgetrack.daemon.remote import Remote

                self._publisher = Remote(sensor, self._journal, inbox, self.reload).publisher
            self.printer = QueuedPrinter(readable) if always_print or not self._publisher else None
            if self.printer:
                self.printer.publish([event for event, _ in self._journal.closing_events], sensor.state, None)
            self._crowd = CrowdWarning(settings.detection.max_objects)
            sensor.dispatcher.outputs += filter(None, [self._publisher, self.printer, self._crowd])
            self._serve(settings.web)
            stack.pop_all()

    @property
    def is_stuck(self) -> bool:
        """After `close`: whether a thread is left waiting for the camera or for standard output."""
        return self.capture.thread.is_alive() or bool(self.printer and self.printer.thread.is_alive())

    def check(self) -> None:
        if self.capture.check():
            with suppress(InputError):  # the health check fails, which says it
                _touch(self._sensor.configuration.settings.heartbeat_file)
        self._sensor.dispatcher.release()
        status = self._status() | {"journal": self._journal.unsaved, "reload": self._reload_problem}
        self._systemd.show_status("; ".join(f"{part}: {text}" for part, text in status.items() if text))

    def reload_on_signal(self) -> None:
        with suppress(InputError):  # it has been logged
            self.reload(lambda error: None)

    def reload(self, done: Done) -> None:
        """Read the settings again. If they are bad it raises `InputError`, and the old ones stay."""
        old = self._sensor.configuration
        try:
            new = Configuration(old.sources.reread(), old.changes, old.labels)
            self._reconfigure_servers(old.settings, new.settings)
        except EdgetrackError as error:
            self._reload_problem = redact(f"the settings stay as they were, because the new ones are bad: {error}")
            log.error("%s", self._reload_problem)
            raise InputError(self._reload_problem) from None
        settings = new.settings
        start_logging(settings.log_level)
        new.warn()
        self._crowd.max_objects = settings.detection.max_objects
        self._journal.keep_for(settings.history.days)
        self._journal.write(origin=origin_of_sensor(new.sources, settings))
        self.capture.use(settings.camera)
        waiting = _needing_restart(self._started_with, settings)
        self._reload_problem = f"a restart is needed to change {' and '.join(waiting)}" if waiting else None
        if self._reload_problem:
            log.warning("reloaded the settings, but %s", self._reload_problem)
        else:
            log.info("reloaded the settings")
        outcome = InputError(f"the rest is applied, but {self._reload_problem}") if waiting else None
        self._sensor.reconfigure(new, lambda _: done(outcome))

    def close(self) -> None:
        self.capture.stop()
        self._systemd.stopping()
        with closing(self._journal):
            self._sensor.stop()
        if self._publisher and (left := self._publisher.left_undelivered):
            fate = "are lost" if self._journal.unsaved else "wait in the journal for the next start"
            log.warning("%d events never reached the broker, and %s", left, fate)
        self._serve(WebSettings())
        self.capture.wait_for_end()

    def _reconfigure_servers(self, old: Settings, new: Settings) -> None:
        """Raises `EdgetrackError`, and leaves both as they were."""
        try:
            if new.web != old.web:
                self._serve(new.web)
            if self._publisher and new.mqtt.host:
                self._publisher.reconfigure(new.mqtt)
        except EdgetrackError:
            if new.web != old.web:
                self._serve(old.web)
            raise

    def _serve(self, web: WebSettings) -> None:
        page, self._sensor.page = self._sensor.page, None
        if page:
            page.close()
        if web.enabled:
            from edgetrack.daemon.page import serve_page

            self._sensor.page = serve_page(web, self._sensor, self._journal, self._inbox, self._status)

    def _status(self) -> dict[str, str]:
        state = self._sensor.state
        occupancy = {True: "occupied", False: "clear", None: "unknown"}[state.presence.occupied]
        return {
            "occupancy": "paused" if state.paused else occupancy,
            "camera": redact(self.capture.trouble.current or state.camera),
            "broker": (self._publisher.link.problem or "connected") if self._publisher else "not configured",
        }


def _touch(heartbeat_file: Path | None) -> None:
    try:
        if heartbeat_file:
            heartbeat_file.touch()
    except OSError as error:
        raise InputError(f"heartbeat_file: cannot write {heartbeat_file}: {error.strerror}") from None


def _needing_restart(old: Settings, new: Settings) -> list[str]:
    keys = [key for key in ("name", "state_dir", "detector") if getattr(old, key) != getattr(new, key)]
    return keys + ["whether there is a broker"] * (bool(old.mqtt.host) != bool(new.mqtt.host))
