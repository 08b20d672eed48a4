"""One recording through the pipeline, as fast as it goes."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from edgetrack import commands
from edgetrack.cameras import open_camera
from edgetrack.cameras.base import Camera, CameraError
from edgetrack.cameras.pacing import ROUNDING_SECONDS
from edgetrack.errors import EdgetrackError, InputError
from edgetrack.events import Event, Step
from edgetrack.outputs.base import Output
from edgetrack.outputs.crowd import CrowdWarning
from edgetrack.picture import Frame, Picture
from edgetrack.pipeline import Pipeline
from edgetrack.replay.activity import Activity
from edgetrack.replay.console import Console
from edgetrack.replay.formats import FORMATS, Format
from edgetrack.replay.interpolation import Interpolator
from edgetrack.replay.options import Options
from edgetrack.replay.recordings import Recording
from edgetrack.settings.schema import Settings

if TYPE_CHECKING:
    from edgetrack.detector.network import Detector
    from edgetrack.outputs.video import DrawnVideo

BACKGROUND_PICTURES = 15
BACKGROUND_SPAN_S = 120.0  # later pictures would bring in other light than that of the start
PROGRESS_STEP = 0.001  # of a recording


@dataclass
class Outcome:
    seconds: float = 0.0  # of video
    looks: int = 0
    objects: int = 0
    parts_cut: int = 0
    events: Counter[str] = field(default_factory=Counter)
    error: EdgetrackError | None = None


@dataclass(frozen=True)
class Player:
    """What every recording of one command is played with."""

    options: Options
    settings: Settings
    detector: "Detector | None"
    decoding_threads: int

    def play(self, recording: Recording, console: Console) -> Outcome:
        """What goes wrong with this recording is in the outcome, so that the others can go on."""
        playback = _Playback(self, recording, console)
        try:
            playback.play()
        except EdgetrackError as error:
            kind = InputError if isinstance(error, InputError | CameraError) else EdgetrackError
            is_nameless = recording.is_one_of_many and str(recording.path) not in str(error)
            playback.outcome.error = kind(f"{recording.path}: {error}" if is_nameless else str(error))
        playback.show_progress(1.0)
        return playback.outcome

    def open(self, recording: Recording) -> "closing[Camera]":
        path = recording.path
        source = str(path if path.suffix else path.absolute())  # a folder may be called `demo`
        camera, fps, threads = self.settings.camera, self.options.fps, self.decoding_threads
        return closing(
            open_camera(source, live=False, rotate=camera.rotate, aspect=camera.aspect, fps=fps, threads=threads)
        )

    def pipeline(self, recording: Recording) -> Pipeline:
        pipeline = Pipeline(self.settings.detection, self.settings.shapes, detector=self.detector)
        if self.options.box:
            pipeline.apply(commands.Track(self.options.box, self.options.tracker or "auto", persist=True))
        elif self.options.read_twice:
            pipeline.prime(self._background_pictures(recording))
        return pipeline

    def _background_pictures(self, recording: Recording) -> Iterator[Picture]:
        with self.open(recording) as camera:
            if camera.frame_count:
                span = min(camera.frame_count / camera.fps, BACKGROUND_SPAN_S)
            else:
                span = max((frame.t for frame in _sample(camera, range(int(BACKGROUND_SPAN_S)))), default=0) + 1
        with self.open(recording) as camera:
            times = (span * number / BACKGROUND_PICTURES for number in range(BACKGROUND_PICTURES))
            yield from (frame.picture for frame in _sample(camera, times))


def _sample(camera: Camera, times: Iterable[float]) -> Iterator[Frame]:
    with suppress(CameraError):  # playing it reports the damage, once the good part is done
        for t in times:
            if (frame := camera.read(t)) is None:
                return
            yield frame


class _Playback:
    _pipeline: Pipeline
    _format: Format
    _outputs: list[Output]

    def __init__(self, player: Player, recording: Recording, console: Console) -> None:
        self.outcome = Outcome()
        self._player, self._options, self._recording, self._console = player, player.options, recording, console
        self._write: Callable[[str], object] = console.write
        self._drawn: DrawnVideo | None = None
        self._interpolator = Interpolator() if self._options.every_frame or self._options.format == "mot" else None
        self._activity = Activity()
        self._ids: set[int] = set()
        self._share_done = 0.0

    def play(self) -> None:
        with ExitStack() as stack:
            camera = stack.enter_context(self._player.open(self._recording))
            self._pipeline = self._player.pipeline(self._recording)
            self._open_outputs(camera, stack)
            is_whole = False
            try:
                self._watch(camera)
                is_whole = not self._console.should_stop()
            finally:
                self._finish(camera, is_whole)

    def show_progress(self, share: float) -> None:
        if share - self._share_done >= PROGRESS_STEP or share == 1:
            weight = self._recording.weight
            self._console.advance(int(share * weight) - int(self._share_done * weight))
            self._share_done = share

    def _open_outputs(self, camera: Camera, stack: ExitStack) -> None:
        options, settings, recording = self._options, self._player.settings, self._recording
        self._format = FORMATS[options.format](recording)
        self._outputs = [CrowdWarning(settings.detection.max_objects)]
        if options.mqtt:
            from edgetrack.outputs.mqtt.replayed import ReplayPublisher

            self._outputs.append(stack.enter_context(closing(ReplayPublisher(settings))))
        if options.output:
            from edgetrack.outputs.video import DrawnVideo

            path = recording.file_in(options.output, ".mp4") if recording.is_one_of_many else options.output
            drawn = DrawnVideo(path, settings.shapes, camera.fps, foreground=options.foreground)
            self._drawn = stack.enter_context(closing(drawn))
        if options.results:
            path = recording.file_in(options.results, self._format.suffix)
            self._write = stack.enter_context(_writing_to(path))
            self._write(self._format.header)

    def _watch(self, camera: Camera) -> None:
        """Frames that the pipeline skips are read only for those who need them, and change no event."""
        needs_all = self._drawn or self._interpolator
        next_t, skipped = 0.0, None
        while not self._console.should_stop() and (frame := camera.read(0.0 if needs_all else next_t)):
            if skipped and self._interpolator:
                self._interpolator.skip(skipped.index, skipped.t)
            skipped = frame if needs_all and frame.t + ROUNDING_SECONDS < next_t else None
            if not skipped:
                next_t = self._look(frame)
            if self._drawn:
                self._drawn.add(frame, self._pipeline.state)
            self.outcome.seconds = frame.t
            self.show_progress(min(frame.index / (camera.frame_count or math.inf), 1 - PROGRESS_STEP))
        if skipped and self._interpolator:  # or the last few frames would have no boxes
            self._look(skipped)

    def _look(self, frame: Frame) -> float:
        step = self._pipeline.step(frame)
        self.outcome.looks += 1
        self._tell(step, frame)
        return step.next_t

    def _finish(self, camera: Camera, is_whole: bool) -> None:
        if self.outcome.looks:
            self._tell(self._pipeline.apply(commands.Stop()), None)
        self._write(self._format.ending(is_whole=is_whole))
        self.outcome.objects = len(self._ids)
        if self._options.cut and self._activity.spans:
            from edgetrack.replay.cutting import cut

            self.outcome.parts_cut = cut(self._recording, self._activity.spans, camera.fps, self._options.cut)

    def _tell(self, step: Step, frame: Frame | None) -> None:
        events: Sequence[Event] = step.events
        if self._interpolator:
            events = self._interpolator.fill(events)
        self.outcome.events.update(event["type"] for event in events)
        self._ids.update(event["id"] for event in events if event["type"] == "found")
        self._activity.add(events)
        self._write(self._format.lines(events))
        for output in self._outputs:
            output.publish(step.events, step.state, frame)


@contextmanager
def _writing_to(path: Path) -> Iterator[Callable[[str], object]]:
    try:
        with path.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file:
            yield file.write
    except OSError as error:
        raise EdgetrackError(f"cannot write {path}: {error.strerror}") from None
