"""Occupants who are part of the background, and are known only by their fidgeting."""

import math
from collections.abc import Callable

from edgetrack.geometry import Box
from edgetrack.scene.subtraction.look import Look
from edgetrack.scene.tracking.fidget import Fidgets, Spot, is_near
from edgetrack.scene.tracking.rest import LEFTOVER_S
from edgetrack.scene.tracking.track import Track
from edgetrack.scene.view import count, region

SEARCH_S = 60.0  # after a start or a gap; whoever comes later is seen walking in
CHANGES_NEEDED = 3
CHANGES_NEEDED_IF_EXPECTED = 2
MIN_SEAT_PX = 700  # of area; a smaller spot is a glint or a leaf
PATIENCE_PER_CHANGE_S = 60.0  # the more it has fidgeted, the longer it may keep still
DISTURBED_SHARE = 0.4  # this much of the seat has changed: they may have gone
WALKER_REACH = 1.5  # covers its shadow
BODY_SHARE = 0.5  # of the seat's area
GET_UP_SIZES = 0.4  # of the seat; a candidate that has moved less is only an arm


class Sitters:
    def __init__(self, *, expected: bool = False) -> None:
        """`expected`: the room was occupied when it was last seen."""
        self.tracks: list[Track] = []
        self.expected = expected
        self._fidgets: Fidgets | None = None
        self._search_until = math.inf
        self._changes: dict[Track, int] = {}
        self._disturbed: set[Track] = set()

    def update(self, look: Look, others: list[Track], allowed: Callable[[Box], bool]) -> list[Track]:
        """Note fidgeting that the `others` do not explain. Returns new sitters, who have no id yet."""
        if self._search_until == math.inf:
            self._search_until = look.t + SEARCH_S
        if look.t > self._search_until:
            self.expected = False
            if not self.tracks and not (self._fidgets and self._fidgets.spots):
                self._fidgets = None
                return []
        luma = look.foreground.view.luma
        fidgets = self._fidgets = self._fidgets or Fidgets(luma, look.t)
        walkers = [other for other in others if not other.box.shared_area(other.origin)]
        whole = [Box(0, 0, *look.framing.size)] if look.light_switched else []
        fidgets.observe(luma, look.background, whole + [walker.box.grown(WALKER_REACH) for walker in walkers], look.t)
        fidgets.spots = [
            spot for spot in fidgets.spots if not any(spot.box.shared_area(walker.origin) for walker in walkers)
        ]
        for track in self.tracks:
            track.t = look.t
            passed = any(other.box.shared_area(track.box) for other in others)
            if not passed and count(look.foreground.mask[region(track.box)]) > DISTURBED_SHARE * track.box.area:
                self._disturbed.add(track)
        new = []
        for spot in fidgets.spots:
            if sitter := self.at(spot.box):
                self._refresh(sitter, spot)
            elif look.t > self._search_until:
                spot.t = -math.inf
            elif (
                spot.changes >= (CHANGES_NEEDED_IF_EXPECTED if self.expected else CHANGES_NEEDED)
                and not any(is_near(spot.box, other.box) for other in others)
                and spot.box.area >= MIN_SEAT_PX
                and allowed(spot.box)
                and fidgets.is_lifelike(spot.box)
            ):
                new.append(self._seat(spot, look.t))
        return new

    @property
    def unsettled(self) -> bool:
        return self._fidgets is not None and self._fidgets.unsettled

    def explains(self, candidate: Track) -> bool:
        """Whether a candidate that has moved is only the arm or the head of someone who stays put."""
        if sitter := self.at(candidate.origin):
            return _stays(candidate, sitter.box)
        spot = self._lively_spot(candidate.origin)
        if spot is None or not _stays(candidate, spot.box):
            return False
        spot.changes, spot.box = CHANGES_NEEDED, spot.box.joined(candidate.box)
        return True

    def at(self, box: Box) -> Track | None:
        return next((track for track in self.tracks if is_near(track.box, box)), None)

    def take_over(self, track: Track, *, at_edge: bool) -> bool:
        """Keep a track that has run out of foreground, if it was only ever someone fidgeting."""
        box = track.history[-1][1]
        spot = self._lively_spot(box) if is_near(box, track.origin) else None
        if spot is None or self.at(spot.box) or (at_edge and track.origin.area > BODY_SHARE * spot.box.area):
            return False
        self._seat(spot, track.t).id = track.id
        return True

    def doubles(self) -> list[Track]:
        """Sitters that have grown into an earlier one: they were its hands or its head."""
        return [track for track in self.tracks if self.at(track.box) is not track]

    def overdue(self, t: float, still_timeout: float) -> list[Track]:
        def patience(track: Track) -> float:
            return LEFTOVER_S if track in self._disturbed else PATIENCE_PER_CHANGE_S * self._changes[track]

        return [track for track in self.tracks if t - track.seen_t > min(patience(track), still_timeout)]

    def remove(self, track: Track) -> None:
        self.tracks.remove(track)
        self._disturbed.discard(track)
        del self._changes[track]
        for spot in self._fidgets.spots if self._fidgets else ():
            if spot.box.shared_area(track.box):
                spot.changes = 0

    def _lively_spot(self, box: Box) -> Spot | None:
        if self._fidgets is None:
            return None
        near = (spot for spot in self._fidgets.spots if spot.box.area >= MIN_SEAT_PX and is_near(spot.box, box))
        return next((spot for spot in near if self._fidgets.is_lifelike(spot.box)), None)

    def _seat(self, spot: Spot, t: float) -> Track:
        track = Track(spot.box, spot.box.area, t)
        track.rest.since_t = -math.inf
        self.tracks.append(track)
        self._changes[track] = spot.changes
        return track

    def _refresh(self, track: Track, spot: Spot) -> None:
        if spot.t > track.seen_t:
            track.seen_t = spot.t
            track.box = spot.box if spot.box.area > track.box.area else track.box
            self._changes[track] += 1
            self._disturbed.discard(track)


def _stays(candidate: Track, seat: Box) -> bool:
    box = candidate.box
    stepped_out = box.area > BODY_SHARE * seat.area and box.shared_area(seat) < 0.5 * box.area
    return not stepped_out and math.dist(candidate.origin.centre, box.centre) < GET_UP_SIZES * math.sqrt(seat.area)
