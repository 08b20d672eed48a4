"""What every destination of events looks like."""

from collections.abc import Sequence
from typing import Protocol

from edgetrack.events import Event, State
from edgetrack.picture import Frame


class Output(Protocol):
    def publish(self, events: Sequence[Event], state: State, frame: Frame | None) -> None:
        """Take the result of a frame, or of a command (`frame` is None). It must not wait for the network."""

    def close(self) -> None: ...
