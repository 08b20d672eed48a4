"""When a track is confirmed, comes to rest and ends. Nothing else changes a track's state."""

from collections.abc import Iterable

from edgetrack.events import LossReason
from edgetrack.geometry import Box
from edgetrack.scene.rules import PlaceRules
from edgetrack.scene.tracking.appearance import Appearance
from edgetrack.scene.tracking.association import Match
from edgetrack.scene.tracking.evidence import CONFIRM_SCORE, END_SCORE, MAX_SCORE
from edgetrack.scene.tracking.stationary import longest_rest_s
from edgetrack.scene.tracking.track import Track, TrackState, size_of
from edgetrack.scene.tracking.unseen import UnseenPlaces
from edgetrack.scene.view import Framing
from edgetrack.settings.detection import Detection

REST_S = 1.0  # without moving, to be stationary
PARK_S = 15.0  # and for a vehicle in a parking area to be parked
OCCLUDED_S = 1.2  # unseen, to be lost
SURE_SCORE, LEAST_OCCLUDED_SHARE = 7.0, 0.4  # a track with a lower score is given less of that time
MEMORY_S = 10.0  # lost, to be forgotten
TENTATIVE_UNSEEN_S = 3.5
MIN_VISIBLE_SHARE = 0.4  # of an unseen track's box
PART_SHARE = 0.6  # a tentative track this far inside a confirmed one is a part of it
LIMB_AREA_SHARE, LIMB_REACH_SIZES = 0.1, 0.3  # and one this small need only be this near
EVICTING_AREA = 2.0  # past `max_objects`, a new object must be this many times the smallest to take its place


class Lifecycle:
    def __init__(self, settings: Detection, rules: PlaceRules) -> None:
        self.settings, self.rules = settings, rules
        self.tracks: list[Track] = []  # lost ones too, for as long as they are remembered
        self.suspended: list[Track] = []  # those that were there when the frames stopped
        self.losses: dict[int, LossReason] = {}  # since the owner last emptied it
        self.ignored = 0  # objects past `max_objects`
        self.unseen_places = UnseenPlaces()
        self._last_id = 0

    @property
    def confirmed(self) -> list[Track]:
        return [track for track in self.tracks if track.is_confirmed]

    @property
    def objects(self) -> list[Track]:
        """The confirmed tracks but for the parked ones, which are background."""
        return [track for track in self.tracks if track.is_confirmed and not track.is_parked]

    @property
    def active(self) -> list[Track]:
        """`objects`, and the tentative tracks."""
        return [track for track in self.tracks if track.state is not TrackState.LOST and not track.is_parked]

    @property
    def parked(self) -> list[Track]:
        return [track for track in self.tracks if track.is_parked]

    @property
    def lost(self) -> list[Track]:
        return [track for track in self.tracks if track.state is TrackState.LOST]

    def new_id(self) -> int:
        self._last_id += 1
        return self._last_id

    def start(self, box: Box, t: float, framing: Framing) -> Track:
        self.tracks.append(Track.start(box, t, framing, Appearance(self.settings.trackers)))
        return self.tracks[-1]

    def advance(self, t: float, framing: Framing) -> list[Track]:
        """Move every track to the state that it now has. Returns those that have become background."""
        absorbed, self.ignored = [], 0
        for track in self.lost:
            if t - track.seen_t > MEMORY_S:
                self.tracks.remove(track)
        for track in self.parked:
            if not self.rules.is_parking(framing.to_picture(track.box)):
                self.end(track, "absorbed")
        for track in self.objects:
            track.may_be_ghost = self.unseen_places.hold(track)
            if self._is_parking(track, t, framing):
                self.park(track)
                absorbed.append(track)
            elif reason := self._reason_to_end(track, t, framing):
                self.end(track, reason)
                absorbed += [track] * (reason == "absorbed")
            elif t - track.path.moved_t >= REST_S and track.state is not TrackState.OCCLUDED:
                track.state = TrackState.STATIONARY
            else:
                track.state = TrackState.MOVING if track.seen_t == t else TrackState.OCCLUDED
        for track in self.active:
            if track.state is TrackState.TENTATIVE:
                self._advance_tentative(track, t, framing)
        return absorbed

    def end(self, track: Track, reason: LossReason) -> None:
        if track.is_confirmed:
            self.losses[track.id] = reason
        if track.id and reason in ("left", "hidden", "merged"):
            track.state = TrackState.LOST
        else:
            self.tracks.remove(track)

    def merge(self, kept: Track, ended: Track) -> None:
        if kept.is_confirmed and ended.is_confirmed:
            kept.score = max(kept.score, ended.score)
            kept.path.has_arrived |= ended.path.has_arrived and ended.box.overlap(kept.box) > PART_SHARE
            if kept.box.area < PART_SHARE * ended.box.area and not kept.is_distinct_from(ended):
                kept.put(ended.box)
                kept.appearance = ended.appearance
            self.end(ended, "merged")

    def welcome_back(self, matches: Iterable[Match], t: float, framing: Framing) -> None:
        """A lost object that has come back goes on as a tentative track with its id, until it is confirmed again."""
        for match in matches:
            if lost := match.returning:
                match.tracks = match.tracks or [self.start(match.box, t, framing)]
                [heir] = match.tracks
                heir.id, heir.key, heir.votes, heir.distinct_from = lost.id, lost.key, lost.votes, lost.distinct_from
                heir.appearance.colours = lost.appearance.colours
                self.tracks.remove(lost)

    def park(self, track: Track) -> None:
        track.state, track.id, track.score = TrackState.PARKED, track.id or self.new_id(), MAX_SCORE
        track.votes.label = "vehicle"

    def unpark(self, parked: Track, departing: Track) -> None:
        """`departing` is the parked vehicle, and goes on under its id."""
        self.losses[departing.id] = "merged"
        departing.id, departing.votes = parked.id, parked.votes
        self.tracks.remove(parked)

    def suspend(self) -> None:
        """The frames stop: every object is lost, but remembered."""
        self.losses |= dict.fromkeys((track.id for track in self.confirmed), "camera")
        self.suspended += [track for track in self.active + self.parked if track.id]
        self.tracks = []

    def forget_suspended(self) -> bool:
        """Returns whether there was anyone."""
        forgotten, self.suspended, self.unseen_places = self.suspended, [], UnseenPlaces()
        return any(not track.is_parked for track in forgotten)

    def resume(self, t: float, missed_s: float = 0.0) -> None:
        """Frames are back, after `missed_s` of damaged ones. The suspended are confirmed at the first sign."""
        for track in self.tracks if missed_s else ():
            track.seen_t = min(track.seen_t + missed_s, t)
        for track in self.suspended:
            track.stop(track.path.last_box)
            track.path.resume(t)
            track.t = track.seen_t = t
            if not track.is_parked:
                track.state, track.score = TrackState.TENTATIVE, CONFIRM_SCORE
                track.seen_t -= REST_S
        self.tracks += self.suspended
        self.suspended = []

    def _advance_tentative(self, track: Track, t: float, framing: Framing) -> None:
        if t - track.seen_t > TENTATIVE_UNSEEN_S or not framing.visible_share(track.box):
            self.end(track, "hidden")
        elif track.score >= CONFIRM_SCORE and track.seen_t == t and self._may_confirm(track, framing):
            if len(objects := self.objects) >= self.settings.max_objects:
                self.ignored += 1
                smallest = min(objects, key=lambda other: other.box.area)
                if track.box.area < EVICTING_AREA * smallest.box.area:
                    return
                self.end(smallest, "stopped")
            track.state, track.id = TrackState.MOVING, track.id or self.new_id()
            self.unseen_places.note_new_object(track, is_alone=not objects)

    def _may_confirm(self, track: Track, framing: Framing) -> bool:
        """The user's limits on new objects. The size of one that the border cuts is not known yet."""
        box, limits = track.box, self.settings
        growing = limits.max_size < 1 and framing.touches(box) and track.t - track.path.moved_t < REST_S
        if growing or not limits.min_size <= min(framing.share(box), 1) <= limits.max_size:
            return False
        if not track.id and self.rules.masked(framing.to_picture(box)):
            return False
        return not any(_is_part(box, other.box) and not _is_another(track, other) for other in self.objects)

    def _is_parking(self, track: Track, t: float, framing: Framing) -> bool:
        rests = track.is_still and t - track.path.moved_t > PARK_S
        return rests and track.votes.label == "vehicle" and self.rules.is_parking(framing.to_picture(track.box))

    def _reason_to_end(self, track: Track, t: float, framing: Framing) -> LossReason | None:
        unseen_s = t - track.seen_t
        if unseen_s and framing.visible_share(track.box) < MIN_VISIBLE_SHARE:
            return "left"
        if unseen_s > OCCLUDED_S * min(max(track.score / SURE_SCORE, LEAST_OCCLUDED_SHARE), 1):
            return "left" if framing.touches(track.path.last_box) else "hidden"
        if track.score <= END_SCORE:
            return "absorbed"
        if not track.is_still:
            return None
        of_zones = self.rules.still_timeout(framing.to_picture(track.box), track.votes.label)
        rest_s = longest_rest_s(track, max(of_zones or 0, self.settings.still_timeout))
        return "absorbed" if t - track.path.stirred_t > rest_s else None


def _is_another(part: Track, whole: Track) -> bool:
    """The detector names the part of a car that shows beside a passer-by as well as the whole of it."""
    return part.is_distinct_from(whole) and not (whole.is_still and part.votes.label in (None, whole.votes.label))


def _is_part(box: Box, whole: Box) -> bool:
    margin = 2 * LIMB_REACH_SIZES * size_of(whole) * (box.area < LIMB_AREA_SHARE * whole.area)
    reach = Box.around(*whole.centre, whole.w + margin, whole.h + margin)
    return box.shared_area(reach) > PART_SHARE * box.area
