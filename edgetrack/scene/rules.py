"""What tracking needs to know of the user's zones and masks. Boxes are in pixels of the picture."""

from collections.abc import Sequence
from typing import Protocol

from edgetrack.geometry import Box
from edgetrack.sighting import Label


class PlaceRules(Protocol):
    def masked(self, box: Box) -> bool:
        """Whether a mask forbids a new object with this box."""

    def still_timeout(self, box: Box, label: Label | None) -> float | None:
        """The longest `still_timeout` of the zones that this object counts in; None if none of them sets one."""

    @property
    def parking_areas(self) -> Sequence[Box]:
        """The bounds of each zone that lists `vehicle` without `unknown`."""

    def is_parking(self, box: Box) -> bool:
        """Whether a vehicle with this box is in such a zone."""
