"""A short, small video of how each visit began."""

import io
import logging
import math
import threading
from collections import deque
from dataclasses import dataclass

from edgetrack.geometry import Box
from edgetrack.journal.database import Statement
from edgetrack.journal.retention import room_for_clip
from edgetrack.journal.writer import Journal
from edgetrack.outputs.rate import TokenBucket
from edgetrack.picture import Frame
from edgetrack.settings.changes import toml_for_replay
from edgetrack.settings.schema import Settings

log = logging.getLogger(__name__)

BEFORE_SECONDS, AFTER_SECONDS = 6.0, 8.0  # round the visit's start; a replay needs the first few to learn the scene
SHARED_SECONDS = 5.0  # a visit that starts this soon after another is in the same clip
FPS, LONGEST_SIDE = 10, 400
CLIPS_AN_HOUR = 30  # or a busy street would be recorded without end
MAX_ENCODING = 2  # at once
CLOSING_SECONDS = 1.0
ENCODING = {"preset": "veryfast", "crf": "20", "maxrate": "500k", "bufsize": "500k"}  # under 1 MB in all


@dataclass
class _Recording:
    t: float
    settings: str
    visits: list[int]
    frames: list[Frame]


class Clips:
    def __init__(self, journal: Journal) -> None:
        self._journal = journal
        self._recent: deque[Frame] = deque()
        self._recordings: deque[_Recording] = deque()
        self._encoders: list[threading.Thread] = []
        self._allowance = TokenBucket(CLIPS_AN_HOUR / 3600, CLIPS_AN_HOUR)
        self._next_t = 0.0

    def start(self, visit: int, t: float, settings: Settings) -> None:
        if self._recordings and t - self._recordings[-1].t <= SHARED_SECONDS:
            self._recordings[-1].visits.append(visit)
        elif self._allowance.take():
            self._recordings.append(_Recording(t, toml_for_replay(settings), [visit], list(self._recent)))

    def add(self, frame: Frame) -> float:
        """Returns the time of the next frame to add."""
        if frame.t >= self._next_t:
            self._next_t = (math.floor(frame.t * FPS) + 1) / FPS
            picture = frame.picture
            width, height = (max(side // 2 * 2, 2) for side in picture.display_size(LONGEST_SIDE))
            small = Frame(picture.excerpt(Box(0, 0, picture.width, picture.height), (width, height)), 0, frame.t)
            self._recent.append(small)
            while frame.t - self._recent[0].t > BEFORE_SECONDS:
                self._recent.popleft()
            for recording in self._recordings:
                recording.frames.append(small)
            while self._recordings and frame.t - self._recordings[0].t >= AFTER_SECONDS:
                self._finish(self._recordings.popleft())
        return self._next_t

    def interrupt(self) -> None:
        """No more frames follow on from these."""
        self._recent.clear()
        while self._recordings:
            self._finish(self._recordings.popleft())

    def close(self) -> None:
        self.interrupt()
        for encoder in self._encoders:
            encoder.join(CLOSING_SECONDS)

    def _finish(self, recording: _Recording) -> None:
        self._encoders = [encoder for encoder in self._encoders if encoder.is_alive()]
        if recording.frames and len(self._encoders) < MAX_ENCODING and not self._journal.problem:
            self._encoders.append(threading.Thread(target=self._store, args=[recording], name="clip", daemon=True))
            self._encoders[-1].start()

    def _store(self, recording: _Recording) -> None:
        try:
            self._journal.write(_statements(recording.visits, _as_zip(recording)))
        except Exception:
            log.exception("a visit's clip could not be made")


def _as_zip(recording: _Recording) -> bytes:
    import zipfile  # these are large, and most sensors never need them

    import av

    from edgetrack.outputs.video import Encoder

    video, archive, first = io.BytesIO(), io.BytesIO(), recording.frames[0]
    with av.open(video, "w", format="mp4") as container:
        encoder = Encoder(container, (first.picture.width, first.picture.height), FPS, **ENCODING)
        for frame in recording.frames:
            encoder.write(frame.picture.bgr(encoder.size), frame.t - first.t)
        encoder.finish()
    with zipfile.ZipFile(archive, "w") as files:
        files.writestr("edgetrack.toml", recording.settings)
        files.writestr("clip.mp4", video.getvalue())
    return archive.getvalue()


def _statements(visits: list[int], data: bytes) -> list[Statement]:
    """The clip takes its first visit's number, unless that has been deleted meanwhile."""
    return [
        room_for_clip(),
        ("REPLACE INTO clips SELECT number, ? FROM visits WHERE number = ?", (data, visits[0])),
        *(("UPDATE visits SET clip = ? WHERE number = ?", (visits[0], visit)) for visit in visits),
    ]
