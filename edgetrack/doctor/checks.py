"""The doctor's checks. Each gives findings as it goes."""

import os
import tempfile
import time
from collections.abc import Generator, Iterator
from contextlib import closing
from pathlib import Path
from typing import Literal, NamedTuple

from pydantic import ValidationError

from edgetrack.cameras import open_camera
from edgetrack.cameras.base import CameraError
from edgetrack.cameras.source import is_recording, kind_of
from edgetrack.daemon.capture import open_live
from edgetrack.daemon.store import Stored, read_stored, state_path
from edgetrack.errors import EdgetrackError
from edgetrack.outputs.mqtt.connection import ANSWER_TIMEOUT, Connection, tls_context
from edgetrack.pipeline import Pipeline
from edgetrack.settings.schema import Settings

CAMERA_TRIAL = 2.0  # seconds of frames
SPEED_TRIAL = 12.0  # seconds of the demo scene, in which two people cross
SLOWEST_GOOD_FPS = 5.0
LARGE_STREAM_PIXELS = 1280 * 720


class Finding(NamedTuple):
    verdict: Literal["ok", "note", "FAIL"]
    part: str
    text: str


def read_state(settings: Settings) -> tuple[Stored, list[Finding]]:
    path = state_path(settings.state_dir, settings.name)
    try:
        stored = read_stored(path)
    except ValidationError:
        finding = Finding("note", "state", f"{path} is damaged; the next start will set it aside")
    except OSError as error:
        finding = Finding("FAIL", "state", f"cannot read {path}: {error.strerror}. For a service, use sudo.")
    else:
        paused = Finding("note", "state", "the sensor is paused. Switch Pause off, or send OFF to command/pause.")
        return stored, [paused] if stored.paused else []
    return Stored(version=1), [finding]


def check_state(settings: Settings) -> Iterator[Finding]:
    folder = settings.state_dir.absolute()
    try:
        with tempfile.TemporaryFile(dir=next(filter(Path.exists, (folder, *folder.parents))), buffering=0) as trial:
            trial.write(b"trial")
    except OSError as error:
        remedy = "Make room there, or set state_dir to a folder that this user can write."
        yield Finding("FAIL", "state", f"cannot write in {folder}: {error.strerror}. {remedy}")
    else:
        yield Finding("ok", "state", f"{folder} can be written")


def check_broker(settings: Settings) -> Iterator[Finding]:
    mqtt, root = settings.mqtt, f"edgetrack/{settings.name}"
    if not mqtt.host:
        yield Finding("note", "broker", "none is set, so events are printed. Set mqtt.host to publish them.")
        return
    try:
        with closing(Connection(mqtt, tls_context(mqtt), f"edgetrack-{os.urandom(4).hex()}")) as connection:
            echoed = _echoes(connection, f"{root}/doctor")
            connection.client.disconnect()
    except EdgetrackError as error:
        yield Finding("FAIL", "broker", str(error))
        return
    if echoed:
        yield Finding("ok", "broker", "{}:{} takes the login and passes messages on".format(*mqtt.address))
    else:
        yield Finding("FAIL", "broker", f"it takes the login but no messages. Let this user read and write {root}/#.")


def _echoes(connection: Connection, topic: str) -> bool:
    connection.client.subscribe(topic)
    connection.client.publish(topic, "trial")
    deadline = time.monotonic() + ANSWER_TIMEOUT
    while connection.is_open and (left := deadline - time.monotonic()) > 0:
        connection.wait(left)
        if connection.exchange():
            return True
    return False


def check_page(settings: Settings, stored: Stored) -> Iterator[Finding]:
    if settings.web.enabled and stored.web_link:
        yield Finding("ok", "page", stored.web_link)


def check_camera(settings: Settings) -> Iterator[Finding]:
    """The camera, and then the speed, which includes the cost of its frames."""
    frame_cost = 0.0
    try:
        frame_cost = yield from _try_camera(settings)
    except EdgetrackError as error:
        is_device = isinstance(error, CameraError) and kind_of(settings.camera.source) in ("picamera", "usb")
        yield Finding("FAIL", "camera", f"{error}" + ". If edgetrack is running, it holds the camera." * is_device)
    rate = 1 / (_tracking_cost() + frame_cost)
    text = f"one core of this machine holds about {rate:.0f} frames a second with two people in view"
    if rate >= SLOWEST_GOOD_FPS:
        yield Finding("ok", "speed", text)
    else:
        yield Finding("FAIL", "speed", f"{text}; tracking needs {SLOWEST_GOOD_FPS:g}. Use a smaller picture.")


def _try_camera(settings: Settings) -> Generator[Finding, None, float]:
    """Returns the CPU seconds that reading a frame takes."""
    source, pipeline = settings.camera.source, Pipeline(settings.detection)
    with closing(open_live(settings.camera)) as camera:
        first = last = camera.read(0.0)
        if first is None or last is None:
            raise CameraError(f"{source} holds no frames; check camera.source")
        frames, tracking, began = 0, 0.0, time.process_time()
        while last.t - first.t < CAMERA_TRIAL and (frame := camera.read(0.0)):
            before = time.thread_time()
            pipeline.step(frame)
            frames, last, tracking = frames + 1, frame, tracking + time.thread_time() - before
        frame_cost = (time.process_time() - began - tracking) / max(frames, 1)
    width, height = first.picture.width, first.picture.height
    rate = (last.index - first.index) / (last.t - first.t) if last.t > first.t else camera.fps
    cost = f"reading them all takes {100 * frame_cost * rate:.1f}% of a core"
    yield Finding("ok", "camera", f"{width}x{height} at {rate:.0f} frames a second; {cost}")
    if pipeline.state.camera == "blind":
        yield Finding("FAIL", "camera", "it sees nothing. Uncover the lens, or light the room.")
    if round(rate) < SLOWEST_GOOD_FPS:
        yield Finding("note", "camera", f"tracking is best from {SLOWEST_GOOD_FPS:g} frames a second. Raise its rate.")
    if kind_of(source) == "stream" and width * height >= LARGE_STREAM_PIXELS:
        remedy = "Use the camera's substream: about 640x360 tracks as well."
        yield Finding("note", "camera", f"a stream this large costs far more to decode than to track. {remedy}")
    if is_recording(source):
        yield Finding("note", "camera", "the source is a recording, so the daemon stops at its end")
    return frame_cost


def _tracking_cost() -> float:
    """CPU seconds for a frame of the demo scene's busy stretch."""
    pipeline, costs = Pipeline(), []
    with closing(open_camera("demo", live=False)) as scene:
        while (frame := scene.read(0.0)) and frame.t < SPEED_TRIAL:
            before = time.thread_time()
            objects = pipeline.step(frame).state.objects
            costs.append((len(objects), time.thread_time() - before))
    busy = [cost for count, cost in costs if count >= min(max(costs)[0], 2)]
    return sum(busy) / len(busy)
