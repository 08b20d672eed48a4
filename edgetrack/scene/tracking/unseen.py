"""Places whose background has not been seen, because someone stood before them when it was learned.

When they go, the place shows as a ghost. That changes shape as they leave it, and so can seem to have arrived.
"""

from edgetrack.geometry import Box
from edgetrack.scene.tracking.track import Track

FIRST_S = 0.35  # what stirs this soon after the start was in the first frame
COVERED_SHARE = 0.4  # of the smaller of a place and a track
MEMORY_S = 90.0


class UnseenPlaces:
    def __init__(self) -> None:
        self._places: list[tuple[float, Box]] = []

    def note_new_object(self, track: Track, *, is_alone: bool) -> None:
        """It may have been in the first frame if it stirred at once, or soon and on the spot."""
        if track.began_s < FIRST_S or (track.is_early and is_alone and not track.path.is_under_way):
            self._add(track.t, track.box.joined(track.path.origin))

    def note_new_light(self, objects: list[Track]) -> None:
        """Someone at rest is let off, since they are likely to stay."""
        for track in objects:
            if not track.is_still:
                self._add(track.t, track.box)

    def hold(self, track: Track) -> bool:
        box = track.box
        return any(
            track.t - t < MEMORY_S and box.shared_area(place) > COVERED_SHARE * min(box.area, place.area)
            for t, place in self._places
        )

    def _add(self, t: float, box: Box) -> None:
        self._places = [(then, place) for then, place in self._places if t - then < MEMORY_S] + [(t, box)]
