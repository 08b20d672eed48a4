"""Pictures to send: the best view of each object so far, at the moments that someone may want to be told of."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import cv2

from edgetrack.errors import InputError
from edgetrack.events import Event, State, TrackedObject
from edgetrack.geometry import Box
from edgetrack.picture import Frame, Picture

LONGEST_SIDE = 640  # pixels
JPEG_QUALITY = 80
OUTLINE_BGR = (0, 220, 255)
REASONS = ("found", "enter", "identified")
EDGE_SHARE = 0.01  # of the picture's side; a box that is nearer to the edge is probably cut off by it
CUT_OFF_WORTH, DOUBTFUL_WORTH = 0.3, 0.01  # beside a whole view of the same size
BETTER_BY = 1.25  # so that an object is encoded a few times, and not on each frame
WHOLE_VIEW_WAIT_SECONDS = 1.5  # for an object that is still coming into the picture
SPACING_SECONDS = 0.5  # a subscriber that stores one picture needs a moment before the next takes its place
MAX_WAITING = 20  # objects; past this, the one that has waited longest gets no picture


class Snapshot(NamedTuple):
    jpeg: bytes
    info: dict[str, Any]


@dataclass(eq=False)
class _Subject:
    id: int | None  # None: the whole picture
    label: str | None = None
    inside: set[str] = field(default_factory=set)  # the zones that it is in
    jpeg: bytes = b""  # this and the next three are of its best view
    t: float = 0.0
    worth: float = 0.0
    is_whole: bool = False
    reasons: list[str] = field(default_factory=list)  # for which a picture is owed
    zones: set[str] = field(default_factory=set)  # that it was in at those moments
    due_t: float = math.inf  # when it is sent even if it is not whole


class Snapshots:
    """It reads no clock and sends nothing. Its caller keeps `see` and `request` from running at once."""

    def __init__(self) -> None:
        self._subjects: dict[int, _Subject] = {}
        self._waiting: list[_Subject] = []
        self._wants_whole_picture = False
        self._next_t = 0.0

    def request(self, object_id: int | None, state: State) -> None:
        """With the next frame: the best view of that object, or for None the picture as it is then."""
        if state.paused or state.camera == "missing":
            why = "the sensor is paused" if state.paused else "the camera is missing"
            raise InputError(f"there is no picture: {why}")
        if object_id is None:
            self._wants_whole_picture = True
        elif object_id in self._subjects:
            self._owe(self._subjects[object_id], "command", 0.0)
        else:
            raise InputError(f"no object has the id {object_id}; the ids now are {sorted(self._subjects)}")

    def see(self, events: Sequence[Event], state: State, frame: Frame | None) -> list[Snapshot]:
        """Take each step of the pipeline, and give what is to be sent now."""
        if frame:
            for seen in state.objects:
                self._look_at(seen, frame)
            if self._wants_whole_picture and not state.paused:
                jpeg = _jpeg(frame.picture, (seen.box for seen in state.objects))
                self._owe(_Subject(None, jpeg=jpeg, t=frame.t), "command", 0.0)
            self._wants_whole_picture = False
        for event in events:
            if subject := self._subjects.get(event.get("id", 0)):
                self._note(subject, event)
        if frame is None:  # no frame may follow, so what is owed for those who have gone cannot wait
            return [self._take(subject) for subject in self._waiting[:] if subject.id not in self._subjects]
        ready = next((subject for subject in self._waiting if subject.is_whole or frame.t >= subject.due_t), None)
        if ready is None or frame.t < self._next_t:
            return []
        self._next_t = frame.t + SPACING_SECONDS
        return [self._take(ready)]

    def _look_at(self, seen: TrackedObject, frame: Frame) -> None:
        subject = self._subjects.setdefault(seen.id, _Subject(seen.id))
        subject.label = seen.label
        worth = view_worth(seen, frame)
        if worth >= BETTER_BY * subject.worth:
            subject.jpeg, subject.t, subject.worth = _jpeg(frame.picture, [seen.box]), frame.t, worth
        subject.is_whole |= worth == seen.box.area

    def _note(self, subject: _Subject, event: Event) -> None:
        kind = event["type"]
        if kind == "enter":
            subject.inside.add(event["zone"])
        elif kind == "leave":
            subject.inside.discard(event["zone"])
        elif kind == "lost":
            subject.due_t = 0.0
            del self._subjects[event["id"]]
        if kind in REASONS:
            self._owe(subject, kind, event["t"] + WHOLE_VIEW_WAIT_SECONDS)

    def _owe(self, subject: _Subject, reason: str, due_t: float) -> None:
        if not subject.reasons:
            self._waiting.append(subject)
        if reason not in subject.reasons:
            subject.reasons.append(reason)
        subject.zones |= subject.inside
        subject.due_t = min(subject.due_t, due_t)
        if len(self._waiting) > MAX_WAITING:
            self._take(self._waiting[0])

    def _take(self, subject: _Subject) -> Snapshot:
        info = {"id": subject.id, "label": subject.label, "zones": sorted(subject.zones), "reasons": subject.reasons}
        self._waiting.remove(subject)
        subject.reasons, subject.zones, subject.due_t = [], set(), math.inf
        return Snapshot(subject.jpeg, info | {"t": round(subject.t, 3)})


def view_worth(seen: TrackedObject, frame: Frame) -> float:
    """How good a view of the object this frame is: its area, or less if it is cut off or in doubt."""
    if frame.damaged or seen.tracker == "predicted":
        return DOUBTFUL_WORTH * seen.box.area
    return seen.box.area if _is_whole(seen.box, frame.picture) else CUT_OFF_WORTH * seen.box.area


def _is_whole(box: Box, picture: Picture) -> bool:
    across = min(box.x, picture.width - box.x - box.w) / picture.width
    down = min(box.y, picture.height - box.y - box.h) / picture.height
    return min(across, down) > EDGE_SHARE


def _jpeg(picture: Picture, boxes: Iterable[Box]) -> bytes:
    width, height = picture.display_size(LONGEST_SIDE)
    image, scales = picture.bgr((width, height)), (width / picture.width, height / picture.height) * 2
    for box in boxes:
        cv2.rectangle(image, [round(side * scale) for side, scale in zip(box, scales, strict=True)], OUTLINE_BGR, 2)
    return cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY])[1].tobytes()
