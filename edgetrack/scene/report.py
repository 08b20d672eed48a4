"""What one look at a frame found."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from edgetrack.events import Health, LossReason, TrackedObject
from edgetrack.picture import Array


@dataclass(frozen=True, slots=True)
class Report:
    health: Health
    next_t: float
    objects: tuple[TrackedObject, ...] = ()
    losses: Mapping[int, LossReason] = field(default_factory=dict)  # ids of the last report that are gone
    sure_of_empty: bool = True
    ignored_objects: int = 0
    foreground: Array | None = None
