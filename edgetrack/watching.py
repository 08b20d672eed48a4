"""`edgetrack.watch`: from a source to its events, in one call."""

import logging
import os
from collections.abc import Generator, Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

from edgetrack import commands
from edgetrack.cameras import open_camera
from edgetrack.cameras.base import Camera, CameraError
from edgetrack.cameras.live import LiveSource
from edgetrack.cameras.reopening import ReopeningCamera
from edgetrack.cameras.source import is_recording, redact
from edgetrack.detector import load_detector
from edgetrack.errors import InputError
from edgetrack.events import TypedEvent
from edgetrack.log import Trouble
from edgetrack.pipeline import Pipeline
from edgetrack.settings.load import Layer, read_sources
from edgetrack.settings.schema import CameraSettings

log = logging.getLogger(__name__)

DAEMON_SETTINGS = {"name", "state_dir", "log_level", "history", "mqtt", "web"}


def watch(
    source: str | os.PathLike[str], *, config: str | os.PathLike[str] | None = None, **settings: Any
) -> Generator[TypedEvent, None, None]:
    """Yield the events of a video file, a folder of images, a camera or a stream.

        for event in edgetrack.watch("porch.mp4", detection={"sensitivity": 60}):
            if event["type"] == "found":
                print(event["t"], event["label"])

    `source` is anything that `camera.source` may be. A recording is read as fast as it goes, and ends with a
    `lost` for whatever is still in view. A camera goes on until the loop is left, which closes it.

    The keywords are sections of the config file: `detection`, `zones`, `lines`, `masks`, `camera` and `detector`.
    They are laid over the file `config` and any EDGETRACK_* variables. Nothing is stored or published.

    Raises `ValueError` for bad settings or a bad recording, and `CameraError` for a camera that gives no first
    frame. One that fails later gives a `camera` event with the state "missing", and is opened again.
    """
    if unused := sorted(DAEMON_SETTINGS & settings.keys()):
        raise InputError(f"watch() stores and publishes nothing, so it takes no {unused[0]}; use `edgetrack run`")
    given = {"camera": {"source": os.fspath(source) if isinstance(source, os.PathLike) else source}}
    sources = read_sources(Path(config) if config else None)
    layers = [*sources.overrides, Layer("watch()", settings), Layer("watch()", given)]
    chosen = sources._replace(overrides=layers).settings()
    return _events(chosen.camera, Pipeline(chosen.detection, chosen.shapes, detector=load_detector(chosen)))


def _events(settings: CameraSettings, pipeline: Pipeline) -> Generator[TypedEvent, None, None]:
    if is_recording(settings.source):
        with closing(open_camera(live=False, **dict(settings))) as recording:
            yield from _play(recording, pipeline)
    else:
        with closing(ReopeningCamera(LiveSource(settings).open)) as camera:
            yield from _follow(camera, pipeline)


def _play(recording: Camera, pipeline: Pipeline) -> Iterator[TypedEvent]:
    next_t, damage = 0.0, None
    try:
        while frame := recording.read(next_t):
            events, _, next_t = pipeline.step(frame)
            yield from events
    except CameraError as error:
        damage = InputError(str(error))
    yield from pipeline.apply(commands.Stop()).events
    if damage:
        raise damage


def _follow(camera: ReopeningCamera, pipeline: Pipeline) -> Iterator[TypedEvent]:
    next_t, trouble = 0.0, Trouble(log)
    while True:
        try:
            frame = camera.read(next_t)
        except CameraError as error:
            if not camera.has_worked:
                raise
            trouble.report(redact(str(error)))
            yield from pipeline.apply(commands.CameraMissing()).events
            continue
        if frame is None:
            return
        trouble.clear("the camera is back")
        events, _, next_t = pipeline.step(frame)
        yield from events
