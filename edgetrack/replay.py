"""`edgetrack replay`: the pipeline on a recording, as fast as it goes. It never touches stored state."""

import signal
import sys
import time
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing, redirect_stdout
from dataclasses import dataclass
from pathlib import Path
from typing import TextIO, cast

from edgetrack import commands
from edgetrack.cameras import open_camera
from edgetrack.cameras.base import Camera, CameraError
from edgetrack.cameras.pacing import ROUNDING_SECONDS
from edgetrack.cameras.source import is_recording
from edgetrack.errors import InputError
from edgetrack.events import Step
from edgetrack.geometry import Box
from edgetrack.log import start_logging
from edgetrack.outputs.base import Output
from edgetrack.outputs.crowd import CrowdWarning
from edgetrack.outputs.text import Printer
from edgetrack.picture import Frame
from edgetrack.pipeline import Pipeline
from edgetrack.settings.schema import Settings


@dataclass(frozen=True)
class Options:
    video: str
    fps: float | None
    box: Box | None
    tracker: str
    output: Path | None
    mqtt: bool
    readable: bool


def replay(options: Options, settings: Settings) -> None:
    start_logging(settings.log_level)
    if not is_recording(options.video):
        raise InputError(f"{options.video} is live, and replay needs a file or a folder; use `edgetrack run`")
    if options.output:
        _check_output(options.output, Path(options.video).expanduser())
    pipeline = Pipeline(settings.detection, settings.shapes)
    if options.box:
        pipeline.apply(commands.Track(options.box, options.tracker, persist=True))
    began = time.monotonic()
    with ExitStack() as stack:
        try:
            camera = open_camera(options.video, live=False, rotate=settings.camera.rotate, fps=options.fps)
            stack.callback(camera.close)
            outputs = [stack.enter_context(closing(output)) for output in _outputs(options, settings)]
            playback = _Playback(pipeline, outputs)
            if options.output:
                from edgetrack.outputs.video import DrawnVideo

                video = stack.enter_context(closing(DrawnVideo(options.output, settings.shapes, camera.fps)))
                playback.on_every_frame = lambda frame: video.add(frame, pipeline.state)
            playback.play(camera, _progress_bar(camera, stack))
        except CameraError as error:
            raise InputError(str(error)) from None
    print(playback.summary(time.monotonic() - began), file=sys.stderr)


class _Playback:
    def __init__(self, pipeline: Pipeline, outputs: Sequence[Output]) -> None:
        self.on_every_frame: Callable[[Frame], None] | None = None
        self._pipeline, self._outputs = pipeline, outputs
        self._counts: Counter[str] = Counter()
        self._ids: set[int] = set()
        self._seconds, self._looked_at = 0.0, 0
        self._is_interrupted = False

    def play(self, camera: Camera, show_progress: Callable[[int], object]) -> None:
        next_t = 0.0
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, self._interrupt)
        try:
            # A drawn video needs the frames that the pipeline skips; the events stay the same.
            while frame := camera.read(0.0 if self.on_every_frame else next_t):
                if not self.on_every_frame or frame.t + ROUNDING_SECONDS >= next_t:
                    next_t = self._tell(self._pipeline.step(frame), frame)
                    self._looked_at += 1
                if self.on_every_frame:
                    self.on_every_frame(frame)
                self._seconds = frame.t
                show_progress(frame.index + 1)
                if self._is_interrupted:
                    raise KeyboardInterrupt
        finally:
            if self._looked_at:
                self._tell(self._pipeline.apply(commands.Stop()), None)

    def summary(self, elapsed: float) -> str:
        counts = [f"{self._counts[kind]} {kind}" for kind in ("found", "lost", "enter", "leave", "cross")]
        return (
            f"{self._seconds:.1f} s of video in {elapsed:.1f} s, {self._looked_at} frames looked at. "
            f"Objects: {len(self._ids)}. Events: {', '.join(counts)}."
        )

    def _interrupt(self, number: int, _: object) -> None:
        """Stop between frames, so that tracks and the drawn video are closed. A second signal ends it at once."""
        self._is_interrupted = True
        signal.signal(number, signal.SIG_DFL)

    def _tell(self, step: Step, frame: Frame | None) -> float:
        self._counts.update(event["type"] for event in step.events)
        self._ids.update(event["id"] for event in step.events if event["type"] == "found")
        for output in self._outputs:
            output.publish(step.events, step.state, frame)
        return step.next_t


def _check_output(output: Path, video: Path) -> None:
    if output.exists() and video.exists() and (output.samefile(video) or output.parent.samefile(video)):
        raise InputError(f"--output {output} would overwrite the input; choose another name")


def _outputs(options: Options, settings: Settings) -> list[Output]:
    outputs: list[Output] = [Printer(options.readable), CrowdWarning(settings.detection.max_objects)]
    if options.mqtt:
        from edgetrack.outputs.mqtt.replayed import ReplayPublisher

        outputs.append(ReplayPublisher(settings))
    return outputs


def _progress_bar(camera: Camera, stack: ExitStack) -> Callable[[int], object]:
    if not sys.stderr.isatty():
        return lambda frames: None
    from tqdm import tqdm
    from tqdm.contrib import DummyTqdmFile

    bar = stack.enter_context(tqdm(total=camera.frame_count, unit=" frames", leave=False))
    if sys.stdout.isatty():  # print events above the bar
        stack.enter_context(redirect_stdout(cast(TextIO, DummyTqdmFile(sys.stdout))))
    return lambda frames: bar.update(frames - bar.n)
