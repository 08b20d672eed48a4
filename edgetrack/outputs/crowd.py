"""The log's word on objects that are left out."""

import logging
from collections.abc import Sequence

from edgetrack.events import Event, State
from edgetrack.picture import Frame

log = logging.getLogger(__name__)


class CrowdWarning:
    def __init__(self, max_objects: int) -> None:
        self.max_objects = max_objects
        self._has_warned = False

    def publish(self, events: Sequence[Event], state: State, frame: Frame | None) -> None:
        if state.ignored_objects and not self._has_warned:
            self._has_warned = True
            log.warning("over %d objects at once: keeping the largest (see detection.max_objects)", self.max_objects)

    def close(self) -> None:
        """It holds nothing."""
