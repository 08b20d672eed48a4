"""Put the daemon's parts together, watch over them and take them apart."""

import gc
import logging
import os
import queue
import signal
import threading
import time
from contextlib import ExitStack, closing
from functools import partial
from typing import TYPE_CHECKING

from edgetrack.cameras.source import redact
from edgetrack.daemon.capture import Capture
from edgetrack.daemon.sensor import PROMPTLY, Sensor
from edgetrack.daemon.store import Store, state_path
from edgetrack.daemon.systemd import Systemd
from edgetrack.log import start_logging
from edgetrack.outputs.crowd import CrowdWarning
from edgetrack.outputs.text import Printer
from edgetrack.settings.load import Sources

if TYPE_CHECKING:
    from edgetrack.outputs.mqtt.link import Link

log = logging.getLogger(__name__)

CHECK_INTERVAL = 3.0  # seconds between looks at the frame loop, and updates of the status line
HANG_TIME = 22.0  # seconds; longer than any camera waits before it raises its own error
CAMERA_CLOSING_TIME = 0.3  # seconds, on top of the time that the other parts took


def run(sources: Sources, *, readable: bool, always_print: bool = False, seconds: float | None = None) -> None:
    """Returns after a signal, after `seconds`, or at the end of a recording."""
    endings: queue.SimpleQueue[BaseException | None] = queue.SimpleQueue()  # safe in a signal handler
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: endings.put(None))
    settings = sources.settings()
    start_logging(settings.log_level)
    systemd, stop = Systemd(), threading.Event()

    def capture_frames() -> None:
        try:
            capture.run()
            endings.put(None)
        except BaseException as error:
            endings.put(error)

    frame_loop = threading.Thread(target=capture_frames, name="frames", daemon=True)
    with ExitStack() as stack:
        store = stack.enter_context(closing(Store(state_path(settings.state_dir, settings.name))))
        sensor = Sensor(sources, store)
        capture = Capture(sensor, systemd, stop, seconds)
        link = _add_mqtt(sensor, store) if settings.mqtt.host else None
        if always_print or not link:
            sensor.outputs.append(Printer(readable))
        sensor.outputs.append(CrowdWarning(settings.detection.max_objects))
        status = partial(_status, sensor, capture, link)
        if settings.web.enabled:
            from edgetrack.daemon.page import serve_page

            sensor.page = stack.enter_context(closing(serve_page(sensor, store, status)))
        for output in sensor.outputs:
            stack.callback(output.close)
        gc.freeze()  # what start-up made stays for good, so the collector need not walk it again
        frame_loop.start()
        while True:
            systemd.show_status("; ".join(f"{part}: {text}" for part, text in status().items()))
            try:
                failure = endings.get(timeout=CHECK_INTERVAL)
                break
            except queue.Empty:
                if time.monotonic() - capture.last_beat > HANG_TIME:
                    capture.report_missing("the camera hangs: it gives neither a frame nor an error")
        stop.set()
        systemd.stopping()
        sensor.stop()
    frame_loop.join(CAMERA_CLOSING_TIME)
    if failure:
        raise failure
    if frame_loop.is_alive():
        os._exit(0)  # Python's own shutdown could hang or crash on a thread that is stuck in a driver


def _add_mqtt(sensor: Sensor, store: Store) -> "Link":
    from edgetrack.daemon.remote import obey
    from edgetrack.outputs.mqtt.publisher import Publisher

    publisher = Publisher(
        sensor.settings.name,
        sensor.settings.mqtt,
        sensor.live.run,
        on_command=partial(obey, sensor),
        announced=store.stored.announced,
        remember=lambda topics: store.update("announced", PROMPTLY, announced=topics),
    )
    sensor.outputs.append(publisher)
    return publisher.link


def _status(sensor: Sensor, capture: Capture, link: "Link | None") -> dict[str, str]:
    state = sensor.state
    occupancy = {True: "occupied", False: "clear", None: "unknown"}[state.presence.occupied]
    return {
        "occupancy": "paused" if state.paused else occupancy,
        "camera": redact(capture.trouble.current or state.camera),
        "broker": (link.problem or "connected") if link else "not configured",
    }
