"""The life of tracks: from candidate to object to loss."""

import math
from collections.abc import Callable

from edgetrack.events import LossReason
from edgetrack.geometry import Box
from edgetrack.picture import Picture
from edgetrack.scene import crowds
from edgetrack.scene.appearance import blend, likeness, signature
from edgetrack.scene.association import Claim, associate
from edgetrack.scene.blobs import Blob, find_blobs
from edgetrack.scene.identity import Identities
from edgetrack.scene.look import Look
from edgetrack.scene.rest import PAUSE_S
from edgetrack.scene.sitters import Sitters
from edgetrack.scene.track import CARRIED_SD, Track, nested
from edgetrack.scene.travel import glimpse
from edgetrack.scene.vetting import Vetting
from edgetrack.scene.view import Framing
from edgetrack.settings.detection import Detection
from edgetrack.trackers.cascade import Cascade

CANDIDATE_SIZE_SHARE = 0.5  # of `min_size`: things grow as they come into view
CANDIDATE_MISS_S = 0.25
CANDIDATE_REST_S = 1.5
GHOST_STIRRING_SHARE = 0.03
WAKE_S = 2.0  # after a gap, how long the objects from before it are looked for
SCRAP_SHARE, SOFT_SCRAP_SHARE = 0.2, 0.6  # of a moving track's area
HEIR_AREA_SHARE = 0.25
HEIR_LIKENESS_MARGIN = 0.15
PREDICT_S = 1.2
EDGE_PREDICT_S = 0.3
SETTLED_S = 0.5  # how long a track must hold still before it is asked whether it is a ghost
SWAMPED_AREA = 2.5  # a blob this many times its track's box is mostly something else
SWAMPED_S = 0.6
AGREEING_OVERLAP = 0.75  # a tracker this close to the blob gets the credit for the box
SIGNATURE_RATE = 0.3


class Tracks:
    def __init__(self, settings: Detection, masked: Callable[[Box], bool], *, was_occupied: bool) -> None:
        self.all: list[Track] = []
        self.identities = Identities()
        self.losses: dict[int, LossReason] = {}
        self.ignored = 0  # objects past the limit
        self._settings = settings
        self._sitters = Sitters(expected=was_occupied)
        self._dormant: list[Track] = []  # objects from before a gap in the frames
        self._wake_until = math.inf
        self._vetting = Vetting(settings, masked)

    @property
    def confirmed(self) -> list[Track]:
        return [track for track in self.all if track.id]

    @property
    def objects(self) -> list[Track]:
        return self.confirmed + self._sitters.tracks

    @property
    def occupied_boxes(self) -> list[Box]:
        """Where the background cannot be seen."""
        return [track.box for track in self.objects + self._dormant]

    @property
    def promising_boxes(self) -> list[Box]:
        return [track.box for track in self.all if not track.id and self._vetting.is_promising(track)]

    @property
    def is_searching(self) -> bool:
        """Whether someone who was here may still be, unseen."""
        return self._sitters.expected or bool(self._dormant)

    @property
    def needs_second_look(self) -> bool:
        return self.is_searching or self._sitters.unsettled

    def suspend(self, reason: LossReason) -> None:
        """End every track, but look for the same objects again when frames return."""
        self._dormant, self._wake_until = self._dormant + self.confirmed, math.inf
        expected = self._sitters.expected or bool(self._sitters.tracks)
        self.losses.update((track.id, reason) for track in self.objects)
        self.all, self._sitters = [], Sitters(expected=expected)

    def forget(self, *, doubt: bool) -> None:
        """After `suspend`, when the background goes too. With `doubt`, whoever was here is searched for."""
        self._sitters, self._dormant = Sitters(expected=doubt and self.is_searching), []

    def drop(self, object_id: int) -> None:
        self._remove(next(track for track in self.objects if track.id == object_id))

    def carry_alone(self, picture: Picture, framing: Framing, t: float) -> bool:
        """Follow every object with its trackers. False if that is not enough, and `update` is needed."""
        if not self.all or any(not track.id or track.crowded for track in self.all):
            return False
        for track in self.all:
            track.carry(picture, framing, t)
        if not all(track.sure for track in self.all):
            return False
        for track in self.all:
            track.trust_tracker()
        return True

    def update(self, look: Look) -> None:
        """Correct the carried tracks with the foreground; start and end tracks."""
        self.ignored = 0
        for track in self.all:
            if track.t < look.t:
                track.carry(look.picture, look.framing, look.t)
        blobs = self._without_ghosts(look)
        if self._dormant:
            self._wake(blobs, look)
        for claim in associate(self.all, blobs, look.foreground):
            if not claim.tracks:
                self._start(claim, look)
            elif len(claim.tracks) > 1:
                self._follow_crowd(claim, look)
            elif claim.tracks[0] not in self.all:
                continue
            elif claim.tracks[0].id:
                if not _is_scrap(claim, look):
                    self._follow(claim.tracks[0], claim, look)
            else:
                self._try_out(claim.tracks[0], claim, look)
        for track in [track for track in self.all if track.seen_t < look.t]:
            self._miss(track, look)
        crowds.note_strangers(self.confirmed)
        for sitter in self._sitters.update(look, self.confirmed, lambda box: self._vetting.allows(box, look.framing)):
            sitter.id = self.identities.new()
        for sitter in self._sitters.doubles():
            self.end(sitter, "merged")
        for sitter in self._sitters.overdue(look.t, self._settings.still_timeout):
            self.end(sitter, "absorbed")
        if self.objects and not self._dormant:
            self._sitters.expected = False

    def _wake(self, blobs: list[Blob], look: Look) -> None:
        self._wake_until = min(self._wake_until, look.t + WAKE_S)
        for track in list(self._dormant):
            there = [blob for blob in blobs if blob.box.shared_area(track.box) > 0.5 * blob.box.area]
            if sum(blob.area for blob in there) > 0.4 * track.area and look.judge(there[0]) in ("thing", "unclear"):
                self._dormant.remove(track)
                self.all.append(track)
                track.resume(look.t)
        if look.t >= self._wake_until:
            self._dormant = []

    def end(self, track: Track, reason: LossReason) -> None:
        was_moving = track in self.all
        self._remove(track)
        if reason in ("hidden", "absorbed") and was_moving and self._sitters.take_over(track):
            return
        if track.id:
            self.losses[track.id] = reason
            self.identities.remember(track, reason)

    def _remove(self, track: Track) -> None:
        (self.all if track in self.all else self._sitters).remove(track)
        for other in track.strangers:
            other.strangers.discard(track)
        track.strangers, track.cascade = set(), None

    def _without_ghosts(self, look: Look) -> list[Blob]:
        """Ghosts become background at once, before a track can mistake one for its object."""
        resting = [track.box for track in self.all if track.is_still]
        blobs: list[Blob] = []
        ghosts: list[Blob] = []
        for blob in find_blobs(look.foreground):
            suspect = (
                blob.stirring <= GHOST_STIRRING_SHARE * blob.area
                and look.framing.share(blob.box) > 0.5 * self._settings.min_size
                and not any(box.shared_area(blob.box) for box in resting)
            )
            (ghosts if suspect and look.judge(blob) == "ghost" else blobs).append(blob)
        if ghosts:
            look.absorb(ghosts)
        return blobs

    def _start(self, claim: Claim, look: Look) -> None:
        if look.framing.share(claim.box) < CANDIDATE_SIZE_SHARE * self._settings.min_size:
            return
        if len(self.all) < 2 * self._settings.max_objects + 20:
            track = Track(claim.box, claim.area, look.t)
            track.glimpses[look.t] = glimpse(track.box, look.foreground)
            for other in self.confirmed:
                if max(other.box.gaps(track.box)) < 0.25 * other.size:
                    track.rest.started_beside_another = True
                    if track.area > HEIR_AREA_SHARE * other.area:
                        track.parent = other, other.signature
                    if other.whole_t < look.t - 0.3 and other.box.gaps(track.box)[0] > -1:
                        crowds.make_strangers(track, other)
            self.all.append(track)

    def _try_out(self, track: Track, claim: Claim, look: Look) -> None:
        track.measure(claim.box, claim.area, look.framing)
        track.glimpses[look.t] = glimpse(track.box, look.foreground)
        track.stirring_share += 0.5 * (sum(blob.stirring for blob in claim.blobs) / claim.area - track.stirring_share)
        if look.stirs(claim.blobs):
            track.rest.stirred_t = look.t
        if look.t - track.rest.stirred_t > CANDIDATE_REST_S:
            self._remove(track)
            look.absorb(claim.blobs)
        elif self._vetting.passes(track, claim, self.confirmed, look):
            self._confirm(track, look)

    def _confirm(self, track: Track, look: Look) -> None:
        confirmed = self.confirmed
        for other in confirmed:
            if other.seen_t == look.t and crowds.is_one_body(track, other):
                self._unite(other, track)
                return
        if self._sitters.explains(track):
            return
        track.signature = signature(look.foreground, track.box)
        unseen = [old for old in confirmed if old.seen_t <= track.born_t + 0.15 and old.seen_t < look.t]
        sitter = self._sitters.at(track.origin.joined(track.box))
        old = sitter or self._outgrown_parent(track, look) or self.identities.recognise(track, unseen)
        if old and old in self.objects:
            self._remove(old)
        elif len(confirmed) >= self._settings.max_objects:
            self.ignored += 1
            smallest = min(confirmed, key=lambda other: other.area)
            if track.area < 1.5 * smallest.area:
                return
            self.end(smallest, "stopped")
        track.id = old.id if old else self.identities.new()
        self.losses.pop(track.id, None)
        track.placed_by, track.glimpses = "detection", {}
        track.rest.since_t = look.t
        track.rest.arrived = old is not None and old.rest.arrived
        self._anchor(track, look)

    def _outgrown_parent(self, track: Track, look: Look) -> Track | None:
        """The track that this one came away from, if that has stayed on the dust, the door or the bag."""
        (parent, colours), track.parent = track.parent or (None, None), None
        if parent is None or parent not in self.all or colours is None:
            return None
        remainder = signature(look.foreground, parent.box)
        return (
            parent if likeness(track.signature, colours) > likeness(remainder, colours) + HEIR_LIKENESS_MARGIN else None
        )

    def _anchor(self, track: Track, look: Look) -> None:
        if self._settings.trackers:
            box = look.framing.to_picture(track.box)
            track.cascade = Cascade(look.picture, box, self._settings.trackers, estimate_scale=False)

    def _follow(self, track: Track, claim: Claim, look: Look) -> None:
        carried, stirs = track.box, look.stirs(claim.blobs)
        track.crowded = False
        if not claim.looks_like_two:
            track.whole_t = look.t
        swamped = not track.is_young and claim.box.area > SWAMPED_AREA * carried.area
        if not swamped:
            track.fitted_t = look.t
        if swamped and (not stirs or (track.is_still and look.t - track.fitted_t < SWAMPED_S)):
            track.place(nested(carried, claim.box), CARRIED_SD)
            if not stirs and not look.light_switched:
                look.absorb(claim.blobs, sparing=track.box)
        elif track.is_still and not stirs and look.t - track.rest.stirred_t > PAUSE_S:
            track.place(track.history[-1][1], CARRIED_SD)  # only light can have changed its outline
            track.alone_t = look.t
        else:
            w, h = (
                min(claim.box[2 + axis], carried[2 + axis]) if claim.loose[axis] else claim.box[2 + axis]
                for axis in (0, 1)
            )
            track.measure(Box.around(*claim.box.centre, w, h), claim.area, look.framing, afresh=claim.parted or swamped)
            self._learn(track, carried, look)
        if stirs:
            track.rest.stir(look.t)
        if look.light_switched:
            track.signature = None
        if not track.sure or carried.overlap(track.box) < AGREEING_OVERLAP:
            track.placed_by, track.confidence = "detection", max(track.confidence, carried.overlap(track.box))
        settled = look.t - track.rest.stirred_t > SETTLED_S
        if track.rest.is_over(look.t, self._settings.still_timeout) or (
            settled and look.judge(claim.blobs[0]) in ("ghost", "light")
        ):
            self.end(track, "absorbed")
            look.absorb(claim.blobs)

    def _learn(self, track: Track, carried: Box, look: Look) -> None:
        if track.cascade is not None and track.sure and carried.overlap(track.box) > 0.5:
            track.cascade.learn(look.picture, look.framing.to_picture(track.box))
        else:
            self._anchor(track, look)
        colours = signature(look.foreground, track.box)
        # Colours are learned only on the move, so that they stay those of the traveller and not of a door beside it.
        if track.rest.move(track.box, track.area, look.t) or track.is_young or track.signature is None:
            track.signature = blend(track.signature, colours, SIGNATURE_RATE)
        track.rest.compare(track.area, colours, track.signature)

    def _follow_crowd(self, claim: Claim, look: Look) -> None:
        crowds.share_blob(claim)
        for track in claim.tracks:
            if not track.sure:
                track.placed_by = "detection"
            if look.stirs(claim.blobs):
                track.rest.stirred_t = look.t
            track.rest.move(track.box, track.area, look.t)
        for keep, drop, one_body in list(crowds.surplus(claim)):
            if keep in self.all and drop in self.all:
                if one_body:
                    self._unite(keep, drop)
                else:
                    self.end(drop, "merged")
        for track in claim.tracks:
            if track in self.all and track.rest.is_over(look.t, self._settings.still_timeout):
                self.end(track, "absorbed")

    def _unite(self, keep: Track, part: Track) -> None:
        keep.box, keep.area = keep.box.joined(part.box), keep.area + part.area
        keep.motion.x, keep.motion.y = keep.box.centre
        keep.rest.arrived |= part.rest.arrived
        keep.cascade = None
        self._remove(part)
        if part.id:
            self.losses[part.id] = "merged"

    def _miss(self, track: Track, look: Look) -> None:
        absent_s = look.t - track.seen_t
        if not track.id:
            if absent_s > CANDIDATE_MISS_S or len(track.history) < 2:
                self._vetting.note_failure(track)
                self._remove(track)
            return
        visible = track.box.clipped(*look.framing.size).area / track.box.area
        at_edge = look.framing.touches(track.history[-1][1])
        if visible < 0.5 or (at_edge and (visible < 0.95 or absent_s > EDGE_PREDICT_S)):
            self.end(track, "left")
        elif absent_s > PREDICT_S:
            self.end(track, "hidden")
        elif track.sure:
            track.trust_tracker()
        else:
            track.confidence = 0.0


def _is_scrap(claim: Claim, look: Look) -> bool:
    """Whether this is only the dust or the shadow of something that has gone out of sight."""
    track = claim.tracks[0]
    share = claim.area / track.area
    if track.is_still or track.is_young or share >= SOFT_SCRAP_SHARE or look.framing.touches(claim.box):
        return False
    return share < SCRAP_SHARE or look.judge(claim.blobs[0]) == "light"
