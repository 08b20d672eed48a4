"""What the pipeline tells the world: events, and a read-only view of its state."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from edgetrack.geometry import Box
from edgetrack.picture import Array
from edgetrack.sighting import Label

Event = dict[str, Any]  # one flat JSON object
Health = Literal["ok", "missing", "blind", "moved"]
LossReason = Literal["left", "hidden", "absorbed", "merged", "camera", "stopped"]


class Moment(NamedTuple):
    """The frame that events are about. It builds them."""

    frame: int
    t: float
    width: int
    height: int

    def event(self, kind: str, **fields: Any) -> Event:
        return {"type": kind, "frame": self.frame, "t": round(self.t, 3), **fields}

    def object_event(self, kind: str, object_id: int, box: Box, **fields: Any) -> Event:
        x, y, w, h = box
        left, top = min(round(x), self.width - 1), min(round(y), self.height - 1)
        return self.event(
            kind,
            id=object_id,
            x=left,
            y=top,
            w=max(round(x + w) - left, 1),
            h=max(round(y + h) - top, 1),
            cx=round((x + w / 2) / self.width, 4),
            cy=round((y + h / 2) / self.height, 4),
            **fields,
        )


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
    occupied: bool | None  # None: unknown
    count: int  # type: ignore[assignment]  # hides tuple.count


class LineTotals(NamedTuple):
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
    objects: tuple[TrackedObject, ...] = ()
    ignored_objects: int = 0  # how many are left out for being past `detection.max_objects`
    foreground: Array | None = None  # small uint8 mask of the whole picture; non-zero is foreground


class Step(NamedTuple):
    """The pipeline's answer to a frame or a command."""

    events: list[Event]
    state: State
    next_t: float  # frames before this time are not worth delivering
