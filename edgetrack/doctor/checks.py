"""The doctor's checks. Each gives findings as it goes."""

import os
import statistics
import tempfile
import time
from collections.abc import Generator, Iterator
from contextlib import closing
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np

from edgetrack.cameras import open_camera
from edgetrack.cameras.base import CameraError
from edgetrack.cameras.live import LiveSource
from edgetrack.cameras.source import is_recording, kind_of, public_name
from edgetrack.detector import load_detector
from edgetrack.errors import EdgetrackError
from edgetrack.journal.database import FAILURES, cause, is_damage
from edgetrack.journal.in_force import USE_SUDO, find_journal
from edgetrack.journal.stored import Stored, read_stored
from edgetrack.outputs.mqtt.connection import Connection, tls_context
from edgetrack.outputs.mqtt.rights import find_denials, no_messages
from edgetrack.pipeline import Pipeline
from edgetrack.settings.load import Sources
from edgetrack.settings.schema import Settings

CAMERA_TRIAL = 2.0  # seconds of frames
SPEED_TRIAL = 12.0  # seconds of the demo scene, in which two people cross
CROP_SIDE, CROP_TRIALS = 160, 7  # pixels, and how many are timed
SLOWEST_GOOD_FPS = 5.0
LARGE_STREAM_PIXELS = 1280 * 720


class Finding(NamedTuple):
    verdict: Literal["ok", "note", "FAIL"]
    part: str
    text: str


def read_state(sources: Sources) -> tuple[Stored, list[Finding]]:
    path = find_journal(sources)
    try:
        stored = read_stored(path)
    except FAILURES as error:
        if is_damage(error):
            return Stored(), [Finding("note", "state", f"{path} is damaged; the next start will set it aside")]
        return Stored(), [Finding("FAIL", "state", f"cannot read {path}: {cause(error)}. {USE_SUDO}")]
    paused = Finding("note", "state", "the sensor is paused. Switch Pause off, or send OFF to command/pause.")
    return stored, [paused] if stored.paused else []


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
        tls = tls_context(mqtt)
        with closing(Connection(mqtt, tls, f"edgetrack-{os.urandom(4).hex()}")) as connection:
            connection.client.subscribe(f"{root}/doctor")
            connection.client.publish(f"{root}/doctor", "trial")
            echoed = connection.exchange_until(bool)
            connection.client.disconnect()
    except EdgetrackError as error:
        yield Finding("FAIL", "broker", str(error))
        return
    faults = [] if echoed else [no_messages(root)]
    faults += filter(None, [find_denials(mqtt, tls, settings.name).discovery])
    yield from (Finding("FAIL", "broker", fault) for fault in faults)
    if not faults:
        yield Finding("ok", "broker", "{}:{} takes the login and passes messages on".format(*mqtt.address))


def check_model(settings: Settings) -> Iterator[Finding]:
    try:
        detector = load_detector(settings)
    except EdgetrackError as error:
        yield Finding("FAIL", "model", str(error))
        return
    if detector is None:
        why = (
            "there is none. `edgetrack model` fetches it" if settings.detector.enabled else "detector.enabled is false"
        )
        yield Finding("note", "model", f"objects get no labels: {why}.")
        return
    width, height = detector.fixed_size or (CROP_SIDE, CROP_SIDE)
    crop, costs = np.zeros((height, width, 3), np.uint8), []
    for _ in range(CROP_TRIALS):
        before = time.thread_time()
        detector.detect(crop)
        costs.append(time.thread_time() - before)
    cost = f"a {width}x{height} crop takes {1000 * statistics.median(costs):.1f} ms of CPU on this machine"
    yield Finding("ok", "model", f"{detector.path} knows {', '.join(detector.labels)}; {cost}")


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
    with closing(LiveSource(settings.camera).open()) as camera:
        first = last = camera.read(0.0)
        if first is None or last is None:
            raise CameraError(f"{public_name(source)} holds no frames; check camera.source")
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
