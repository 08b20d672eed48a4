"""Keeping a confirmed track on its object, and ending it for the right reason."""

from edgetrack.geometry import Box
from edgetrack.scene.subtraction.look import Look
from edgetrack.scene.tracking import crowds
from edgetrack.scene.tracking.appearance import blend, signature
from edgetrack.scene.tracking.pieces import Claim
from edgetrack.scene.tracking.rest import PAUSE_S
from edgetrack.scene.tracking.roster import Roster
from edgetrack.scene.tracking.track import CARRIED_SD, STILL_S, Track, nested
from edgetrack.scene.view import count, region
from edgetrack.settings.detection import Detection

SCRAP_SHARE, SOFT_SCRAP_SHARE = 0.2, 0.6  # of a moving track's area
SWAMPED_AREA = 2.5  # a blob this many times its track's box is mostly something else
SWAMPED_S = 0.6
PASSING_S = 2.0
AGREEING_OVERLAP = 0.75  # a tracker this close to the blob gets the credit for the box,
DRIFTED_OVERLAP = 0.5  # and one further off than this starts afresh
SIGNATURE_RATE = 0.3
SIGNATURE_INTERVAL_S = 0.35
SETTLED_S = 0.5  # how long a track must hold still before it is asked whether it is a ghost
LIGHT_VERDICTS = 4  # in a row, to end a track that is otherwise trusted
# Someone who is partly in the background owns about half of their outline, and so does the hole that they leave.
HOLLOW_OUTLINE_SHARE, GHOST_OUTLINE_SHARE = 0.62, 0.4
TRACE_OUTLINE_SHARE = 0.55  # dust has no more than this
PREDICT_S = 1.2
EDGE_PREDICT_S = 0.3
FADED_S = 20.0  # how long its trackers may hold a still object that dim light has hidden
VANISHING_SHARE = 0.02  # of its area: if this much stirs as it goes, it has not merely faded
MIN_VISIBLE_SHARE, LEAVING_VISIBLE_SHARE = 0.5, 0.95


class Upkeep:
    def __init__(self, roster: Roster, settings: Detection) -> None:
        self._roster, self._settings = roster, settings

    def follow(self, track: Track, claim: Claim, look: Look) -> None:
        """The track has these blobs to itself."""
        if _is_scrap(track, claim, look):
            return
        carried, stirs = track.box, look.stirs(claim.blobs)
        track.crowded = False
        if not claim.looks_like_two:
            track.whole_t = look.t
        self._fit(track, claim, look, stirs)
        if stirs:
            track.rest.stir(look.t)
        if look.light_switched:
            track.signature = None
        agreement = carried.overlap(track.box)
        if not track.sure or agreement < AGREEING_OVERLAP:
            track.placed_by, track.confidence = "detection", max(track.confidence, agreement)
        if track.rest.is_over(look.t, self._settings.still_timeout) or _is_insubstantial(track, claim, look):
            self._roster.end(track, "absorbed")
            look.absorb(claim.blobs)
        elif _is_trace(track, claim, look):
            self._roster.end(track, "left" if look.framing.touches(track.box) else "hidden")

    def follow_crowd(self, claim: Claim, look: Look) -> None:
        """Several tracks share these blobs. None of them learns anything."""
        roster = self._roster
        crowds.share_blob(claim)
        for track in claim.tracks:
            if not track.sure:
                track.placed_by = "detection"
            if look.stirs(claim.blobs):
                track.rest.stirred_t = look.t
            track.rest.move(track.box, track.area, look.framing, look.t)
        for keep, drop, one_body in list(crowds.surplus(claim)):
            if one_body:
                roster.unite(keep, drop)
            elif keep in roster.tracks and drop in roster.tracks:
                roster.end(drop, "merged")
        for track in claim.tracks:
            if track in roster.tracks and track.rest.is_over(look.t, self._settings.still_timeout):
                roster.end(track, "absorbed")

    def miss(self, track: Track, look: Look) -> None:
        """The track has no foreground."""
        absent_s, last = look.t - track.seen_t, track.history[-1][1]
        if not look.light_switched and count(look.foreground.stirring[region(last)]) > VANISHING_SHARE * track.area:
            track.rest.stirred_t = look.t
        faded = track.seen_t - track.rest.since_t > STILL_S and track.rest.stirred_t <= track.seen_t
        if faded and track.sure and track.box.overlap(last) > DRIFTED_OVERLAP and absent_s < FADED_S:
            track.trust_tracker()
            return
        visible = look.framing.visible_share(track.box)
        leaving = look.framing.touches(last) and (visible < LEAVING_VISIBLE_SHARE or absent_s > EDGE_PREDICT_S)
        if leaving or visible < MIN_VISIBLE_SHARE:
            self._roster.end(track, "left")
        elif absent_s > PREDICT_S:
            self._roster.end(track, "hidden")
        elif track.sure:
            track.trust_tracker()
        else:
            track.confidence = 0.0

    def _fit(self, track: Track, claim: Claim, look: Look, stirs: bool) -> None:
        carried = track.box
        swamped = claim.box.area > SWAMPED_AREA * carried.area
        if swamped and self._is_passing_something(track, claim, look):
            track.place(nested(carried, claim.box), CARRIED_SD)
            return
        swamped &= not track.is_young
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
            # Pieces with a gap between them may not stretch the box, so two objects that part soon outgrow it.
            sides = zip(claim.box[2:], carried[2:], claim.loose, strict=True)
            w, h = (min(seen, own) if loose else seen for seen, own, loose in sides)
            track.measure(Box.around(*claim.box.centre, w, h), claim.area, look.framing, afresh=claim.parted or swamped)
            self._learn(track, carried, look)

    def _is_passing_something(self, track: Track, claim: Claim, look: Look) -> bool:
        """Whether a traveller has run into a change that was there before it and is no object, such as a door."""
        came_in = track.rest.arrived or look.framing.touches(track.origin)
        if look.t >= track.passing_until and came_in and not look.framing.touches(claim.box):
            others = (other for other in self._roster.tracks if not other.id and other.born_t <= track.born_t)
            if any(other.box.shared_area(claim.box) > SWAMPED_AREA * track.box.area for other in others):
                track.passing_until = look.t + PASSING_S
        return track.sure and look.t < track.passing_until

    def _learn(self, track: Track, carried: Box, look: Look) -> None:
        if track.cascade is not None and track.sure and carried.overlap(track.box) > DRIFTED_OVERLAP:
            track.cascade.learn(look.picture, look.framing.to_picture(track.box))
        else:
            track.anchor(look, self._settings.trackers)
        stepped = track.rest.move(track.box, track.area, look.framing, look.t)
        due = stepped and look.t - track.signature_t >= SIGNATURE_INTERVAL_S
        if not (due or track.is_slow or track.is_young or track.signature is None):
            return
        if track.rest.is_settling(look.t):
            track.rest.weigh(look.contrast(track.box), track.area, look.t)
        colours = signature(look.foreground, track.box)
        # Colours are learned only on the move, so that they stay those of the traveller and not of a door beside it.
        if stepped or track.is_young or track.signature is None:
            track.signature, track.signature_t = blend(track.signature, colours, SIGNATURE_RATE), look.t
        track.rest.compare(track.area, colours, track.signature)


def _is_scrap(track: Track, claim: Claim, look: Look) -> bool:
    """Whether this is only the dust or the shadow of something that has gone out of sight."""
    share = claim.area / track.area
    if track.is_still or share >= SOFT_SCRAP_SHARE or look.framing.touches(claim.box):
        return False
    return share < SCRAP_SHARE or look.judge(claim.blobs[0]) == "light"


def _is_trace(track: Track, claim: Claim, look: Look) -> bool:
    """Whether a traveller has gone on unseen, and its track has stopped on the dust or glare behind it."""
    stopping = track.is_slow and track.rest.is_settling(look.t)
    if stopping and track.rest.is_speck and look.framing.touches(claim.box):
        return True
    return stopping and track.rest.is_trace and look.own_outline_share(claim.blobs[0]) < TRACE_OUTLINE_SHARE


def _is_insubstantial(track: Track, claim: Claim, look: Look) -> bool:
    """Whether a track has come to rest on a ghost or a patch of light."""
    quiet = look.t - track.rest.stirred_t > SETTLED_S
    if (quiet or track.is_still) and track.may_be_ghost:
        own_share = look.own_outline_share(claim.blobs[0])
        track.rest.is_hollow = own_share < HOLLOW_OUTLINE_SHARE
        if quiet and own_share < GHOST_OUTLINE_SHARE:
            return True
    if not quiet:
        return False
    substance = look.judge(claim.blobs[0])
    track.doubts = track.doubts + 1 if substance == "light" else 0
    # Someone plain in front of clutter can look like a ghost, so what was seen to arrive is never taken for one.
    return track.doubts >= LIGHT_VERDICTS if track.rest.is_trusted else substance in ("ghost", "light")
