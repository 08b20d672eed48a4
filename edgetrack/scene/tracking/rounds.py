"""One round of tracking: carry every track, tie blobs to them, then start and end tracks."""

from collections.abc import Callable

from edgetrack.geometry import Box
from edgetrack.picture import Picture
from edgetrack.scene.subtraction.blobs import Blob, find_blobs
from edgetrack.scene.subtraction.look import Look
from edgetrack.scene.tracking import crowds
from edgetrack.scene.tracking.association import associate
from edgetrack.scene.tracking.candidates import SIZE_SHARE, Candidates
from edgetrack.scene.tracking.roster import Roster
from edgetrack.scene.tracking.track import Track
from edgetrack.scene.tracking.upkeep import Upkeep
from edgetrack.scene.tracking.vetting import Vetting
from edgetrack.scene.view import Framing
from edgetrack.settings.detection import Detection

CARRIED_VISIBLE_SHARE = 0.7  # with less of its box in the picture, an object may be about to leave
GHOST_STIRRING_SHARE = 0.03
PROVEN_AGE_S = 15.0  # a younger background may hold someone who stood at its edge
URGENT_S = 0.5  # a new candidate is looked at more often for this long, so that `found` comes quickly


class Tracking:
    def __init__(self, roster: Roster, settings: Detection, masked: Callable[[Box], bool]) -> None:
        self._roster, self._settings = roster, settings
        self._vetting = Vetting(settings, masked)
        self._upkeep = Upkeep(roster, settings)
        self.candidates = Candidates(roster, self._vetting, settings)

    def is_urgent(self, t: float) -> bool:
        return any(
            not track.id and t - track.born_t < URGENT_S and not track.rest.pusher_height
            for track in self._roster.tracks
        )

    def carry_alone(self, picture: Picture, framing: Framing, t: float) -> bool:
        """Follow the objects with their trackers. False if that is not enough, and `update` is needed."""
        objects = self._roster.confirmed
        if not objects or len(objects) < len(self._roster.tracks):  # a candidate has no tracker
            return False
        for track in objects:
            track.carry(picture, framing, t)
            if not track.sure or framing.visible_share(track.box) < CARRIED_VISIBLE_SHARE:
                return False
        for track in objects:
            track.trust_tracker()
        return True

    def update(self, look: Look) -> None:
        roster = self._roster
        for track in roster.tracks:
            track.carry(look.picture, look.framing, look.t)
        blobs = self._without_ghosts(look)
        roster.wake(blobs, look)
        self._share_out(blobs, look)
        for track in [track for track in roster.tracks if track.seen_t < look.t]:
            if track.id:
                self._upkeep.miss(track, look)
            else:
                self.candidates.miss(track, look.t)
        for keep, part in list(crowds.sort_out(roster.confirmed)):
            roster.unite(keep, part)
        self._update_sitters(look)

    def _without_ghosts(self, look: Look) -> list[Blob]:
        """Ghosts become background at once, before a track can mistake one for its object."""
        bodies = [track.box for track in self._roster.tracks if _is_beyond_doubt(track, look)]
        blobs: list[Blob] = []
        ghosts: list[Blob] = []
        for blob in find_blobs(look.foreground):
            suspect = (
                blob.stirring <= GHOST_STIRRING_SHARE * blob.area
                and look.framing.share(blob.box) > SIZE_SHARE * self._settings.min_size
                and not any(box.shared_area(blob.box) for box in bodies)
            )
            (ghosts if suspect and look.judge(blob) == "ghost" else blobs).append(blob)
        if ghosts:
            look.absorb(ghosts)
        return blobs

    def _share_out(self, blobs: list[Blob], look: Look) -> None:
        self.candidates.ignored = 0
        for claim in associate(self._roster.tracks, blobs, look.foreground):
            match claim.tracks:
                case []:
                    self.candidates.start(claim, look)
                case [track] if track.id:
                    self._upkeep.follow(track, claim, look)
                case [candidate]:
                    self.candidates.try_out(candidate, claim, look)
                case _:
                    self._upkeep.follow_crowd(claim, look)

    def _update_sitters(self, look: Look) -> None:
        roster, sitters = self._roster, self._roster.sitters
        for sitter in sitters.update(look, roster.confirmed, lambda box: self._vetting.allows(box, look.framing)):
            sitter.id = roster.identities.new()
        for sitter in sitters.doubles():
            roster.end(sitter, "merged")
        for sitter in sitters.overdue(look.t, self._settings.still_timeout):
            roster.end(sitter, "absorbed")
        if sitters.tracks:
            sitters.expected = False


def _is_beyond_doubt(track: Track, look: Look) -> bool:
    """Whether nothing in its box may be taken for a ghost, as a plain shirt in front of clutter would be."""
    came_in = bool(track.id) and look.framing.touches(track.origin) and look.background.age_s > PROVEN_AGE_S
    return came_in or track.is_still or (track.is_slow and track.rest.is_trusted and not track.may_be_ghost)
