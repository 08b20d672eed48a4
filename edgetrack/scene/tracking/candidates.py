"""From an unclaimed blob to an object with an id."""

from edgetrack.geometry import Box
from edgetrack.scene.subtraction.look import Look
from edgetrack.scene.tracking import crowds
from edgetrack.scene.tracking.appearance import likeness, signature
from edgetrack.scene.tracking.pieces import PAIR_S, Claim
from edgetrack.scene.tracking.roster import Roster
from edgetrack.scene.tracking.track import Track
from edgetrack.scene.tracking.travel import glimpse
from edgetrack.scene.tracking.vetting import Vetting
from edgetrack.settings.detection import Detection

SIZE_SHARE = 0.5  # of `min_size`: things grow as they come into view
MAX_CANDIDATES = 100
MISS_S = 0.25
REST_S = 1.5  # a candidate that holds still this long is background
STIRRING_RATE = 0.5
TOUCHING_SIZES = 0.25
PUSHING_SIZES = 0.75
HEIR_AREA_SHARE = 0.25
HEIR_LIKENESS_MARGIN = 0.15
HANDOVER_S = 0.15  # an object and its return may both be seen for this long
DISPLACING_AREA = 1.5  # past the limit on objects, a new one must be this much larger than the smallest


class Candidates:
    def __init__(self, roster: Roster, vetting: Vetting, settings: Detection) -> None:
        self.ignored = 0  # objects past the limit
        self._roster, self._vetting, self._settings = roster, vetting, settings

    @property
    def promising_boxes(self) -> list[Box]:
        return [track.box for track in self._roster.tracks if not track.id and self._vetting.is_promising(track)]

    def start(self, claim: Claim, look: Look) -> None:
        if look.framing.share(claim.box) < SIZE_SHARE * self._settings.min_size:
            return
        objects = self._roster.confirmed
        if len(self._roster.tracks) - len(objects) >= MAX_CANDIDATES:
            return
        track = Track(claim.box, claim.area, look.t)
        track.glimpses[look.t] = glimpse(track.box, look.foreground)
        for other in objects:
            across, down = other.box.gaps(track.box)
            if max(across, down) < PUSHING_SIZES * other.size and not look.framing.touches(track.box):
                track.rest.pusher_height = max(track.rest.pusher_height, other.box.h)
            if max(across, down) < TOUCHING_SIZES * other.size:
                if track.area > HEIR_AREA_SHARE * other.area:
                    track.parent = other, other.signature
                if look.t - other.whole_t > PAIR_S and across > -1:
                    crowds.make_strangers(track, other)
        self._roster.tracks.append(track)

    def try_out(self, track: Track, claim: Claim, look: Look) -> None:
        track.measure(claim.box, claim.area, look.framing)
        track.glimpses[look.t] = glimpse(track.box, look.foreground)
        stirring_share = sum(blob.stirring for blob in claim.blobs) / claim.area
        track.stirring_share += STIRRING_RATE * (stirring_share - track.stirring_share)
        if look.stirs(claim.blobs):
            track.rest.stirred_t = look.t
        if look.t - track.rest.stirred_t > REST_S:
            self._roster.remove(track)
            look.absorb(claim.blobs)
        elif self._vetting.passes(track, claim, self._roster.confirmed, look):
            self._confirm(track, look)

    def miss(self, track: Track, t: float) -> None:
        if t - track.seen_t > MISS_S or len(track.history) < 2:
            self._vetting.note_failure(track)
            self._roster.remove(track)

    def _confirm(self, track: Track, look: Look) -> None:
        roster = self._roster
        for other in roster.confirmed:
            if other.seen_t == look.t and crowds.is_one_body(track, other):
                roster.unite(other, track)
                return
        if roster.sitters.explains(track):
            return
        track.signature = signature(look.foreground, track.box)
        old = self._earlier_self(track, look)
        if old and old in roster.objects:
            roster.remove(old)
        elif not self._make_room(track):
            return
        track.id = old.id if old else roster.identities.new()
        roster.losses.pop(track.id, None)
        track.placed_by, track.glimpses, track.parent, track.doubts = "detection", {}, None, 0
        track.rest.since_t = track.whole_t = look.t
        track.rest.arrived = old is not None and old.rest.arrived
        track.anchor(look, self._settings.trackers)

    def _earlier_self(self, track: Track, look: Look) -> Track | None:
        """A sitter who got up, a track that stayed behind on a door or a bag, or an object that hid."""
        if sitter := self._roster.sitters.at(track.origin.joined(track.box)):
            return sitter
        parent, colours = track.parent or (None, None)
        if parent is not None and parent in self._roster.tracks and colours is not None:
            remainder = signature(look.foreground, parent.box)
            if likeness(track.signature, colours) > likeness(remainder, colours) + HEIR_LIKENESS_MARGIN:
                return parent
        unseen = [old for old in self._roster.confirmed if old.seen_t < min(track.born_t + HANDOVER_S, look.t)]
        return self._roster.identities.recognise(track, unseen)

    def _make_room(self, track: Track) -> bool:
        objects = self._roster.confirmed
        if len(objects) < self._settings.max_objects:
            return True
        self.ignored += 1
        smallest = min(objects, key=lambda other: other.area)
        if track.area < DISPLACING_AREA * smallest.area:
            return False
        self._roster.end(smallest, "stopped")
        return True
