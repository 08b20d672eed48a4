"""What the pipeline tells the world: events, and a read-only view of its state."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, TypedDict, cast

from edgetrack.geometry import Box
from edgetrack.picture import Array
from edgetrack.sighting import Label

Health = Literal["ok", "missing", "blind", "moved"]
LossReason = Literal["left", "hidden", "absorbed", "merged", "camera", "stopped"]
Direction = Literal["in", "out"]


class _FrameFields(TypedDict):
    frame: int  # the source's index, from 0
    t: float  # seconds of video


class _ObjectFields(_FrameFields):
    id: int
    x: int  # pixels of the upright picture, from its top left
    y: int
    w: int
    h: int
    cx: float  # the centre, in 0..1
    cy: float
    label: Label | None


class FoundEvent(_ObjectFields):
    """An object is confirmed, or comes back under its old id."""

    type: Literal["found"]


class IdentifiedEvent(_ObjectFields):
    """An object gets or changes its label. `detail` is the detector's own class, such as "dog"."""

    type: Literal["identified"]
    score: float
    detail: str | None


class BoxEvent(_ObjectFields):
    """Where an object is now. Speed is in pixels a second, and `tracker` is what placed the box."""

    type: Literal["box"]
    confidence: float
    vx: float
    vy: float
    still: bool
    tracker: str


class LostEvent(_ObjectFields):
    """Comes once after each `found`, `duration` seconds later."""

    type: Literal["lost"]
    duration: float
    reason: LossReason


class EnterEvent(_ObjectFields):
    """An object starts to count in a zone. With `parked`, it is a vehicle that was already standing there."""

    type: Literal["enter"]
    zone: str
    parked: bool


class LeaveEvent(_ObjectFields):
    """Comes once after each `enter`. `dwell` is the seconds in the zone, and `reason` is `left` if it went out."""

    type: Literal["leave"]
    zone: str
    dwell: float
    reason: LossReason


class CrossEvent(_ObjectFields):
    """An object has crossed a line."""

    type: Literal["cross"]
    line: str
    direction: Direction


class OccupancyEvent(_FrameFields):
    """A zone's occupancy or count changes. `zone` is None for the whole picture, and `occupied` when unknown."""

    type: Literal["occupancy"]
    zone: str | None
    occupied: bool | None
    count: int


class CameraEvent(_FrameFields):
    """Comes first, and when the picture's size or health changes."""

    type: Literal["camera"]
    width: int
    height: int
    state: Health


ObjectEvent = FoundEvent | IdentifiedEvent | BoxEvent | LostEvent | EnterEvent | LeaveEvent | CrossEvent
TypedEvent = ObjectEvent | OccupancyEvent | CameraEvent  # a type checker tells them apart by `event["type"]`
Event = Mapping[str, Any]  # any of them, read by key, with whatever an output has added


class Moment(NamedTuple):
    """The frame that events are about. It builds them."""

    frame: int
    t: float
    width: int
    height: int

    def event(self, kind: str, **fields: object) -> TypedEvent:
        return cast(TypedEvent, {"type": kind, "frame": self.frame, "t": round(self.t, 3), **fields})

    def object_event(self, kind: str, seen: "TrackedObject", **fields: object) -> ObjectEvent:
        x, y, w, h = map(float, seen.box)
        left, top = min(round(x), self.width - 1), min(round(y), self.height - 1)
        event = self.event(
            kind,
            id=seen.id,
            x=left,
            y=top,
            w=max(round(x + w) - left, 1),
            h=max(round(y + h) - top, 1),
            cx=round((x + w / 2) / self.width, 4),
            cy=round((y + h / 2) / self.height, 4),
            label=seen.label,
            **fields,
        )
        return cast(ObjectEvent, event)


class TrackedObject(NamedTuple):
    """An object between its `found` and its `lost`, in pixels of the picture."""

    id: int
    box: Box
    confidence: float
    vx: float  # pixels a second
    vy: float
    still: bool
    tracker: str  # a tracker's name, "detection" or "predicted"
    origin: Box  # where it was first seen on this visit, before it was confirmed
    label: Label | None = None
    label_score: float = 0.0
    detail: str | None = None  # the detector's own class, such as "dog"
    parked: bool = False  # a vehicle that counts only in the zones that are kept for vehicles


class Presence(NamedTuple):
    """Whether a place is occupied, and by how many."""

    occupied: bool | None  # None: unknown
    count: int  # type: ignore[assignment]  # hides tuple.count


class LineTotals(NamedTuple):
    """How often a line was crossed each way."""

    entered: int = 0
    exited: int = 0
    inside: int = 0  # their difference, with the user's corrections


@dataclass(frozen=True, slots=True)
class State:
    """A snapshot that never changes, so any thread may read it."""

    width: int = 0
    height: int = 0
    camera: Health = "missing"
    paused: bool = False
    sensitivity: float = 0.0
    presence: Presence = field(default=Presence(None, 0))
    zones: Mapping[str, Presence] = field(default_factory=dict)
    lines: Mapping[str, LineTotals] = field(default_factory=dict)
    labels: Mapping[Label, Presence] = field(default_factory=dict)  # in the whole picture; empty without a detector
    objects: tuple[TrackedObject, ...] = ()
    parked: tuple[Box, ...] = ()  # in 0..1 of the picture; kept through a pause or a stop, for the next `Pipeline`
    ignored_objects: int = 0  # how many are left out for being past `detection.max_objects`
    foreground: Array | None = None  # small uint8 mask of the whole picture; non-zero is foreground


class Step(NamedTuple):
    """The pipeline's answer to a frame or a command."""

    events: list[TypedEvent]
    state: State
    next_t: float  # frames before this time are not worth delivering
