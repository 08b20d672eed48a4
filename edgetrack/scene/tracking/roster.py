"""Every track there is: candidates, objects, sitters, and those waiting out a gap in the frames."""

import math

from edgetrack.events import LossReason
from edgetrack.geometry import Box
from edgetrack.scene.subtraction.blobs import Blob
from edgetrack.scene.subtraction.look import Look
from edgetrack.scene.tracking.identity import Identities
from edgetrack.scene.tracking.sitters import Sitters
from edgetrack.scene.tracking.track import Track

WAKE_S = 2.0  # after a gap, how long the objects from before it are looked for
WAKE_AREA_SHARE = 0.4


class Roster:
    def __init__(self, *, was_occupied: bool) -> None:
        self.tracks: list[Track] = []  # candidates and the objects that have foreground
        self.sitters = Sitters(expected=was_occupied)
        self.identities = Identities()
        self.losses: dict[int, LossReason] = {}
        self._dormant: list[Track] = []
        self._wake_until = math.inf

    @property
    def confirmed(self) -> list[Track]:
        return [track for track in self.tracks if track.id]

    @property
    def objects(self) -> list[Track]:
        return self.confirmed + self.sitters.tracks

    @property
    def occupied_boxes(self) -> list[Box]:
        """Where the background cannot be seen."""
        return [track.box for track in self.objects + self._dormant]

    @property
    def is_searching(self) -> bool:
        """Whether someone who was here may still be, unseen."""
        return self.sitters.expected or bool(self._dormant)

    def remove(self, track: Track) -> None:
        """Without a `lost`."""
        (self.tracks if track in self.tracks else self.sitters).remove(track)
        for other in track.strangers:
            other.strangers.discard(track)
        track.strangers, track.cascade, track.parent = set(), None, None

    def end(self, track: Track, reason: LossReason) -> None:
        ran_out_of_foreground = reason in ("hidden", "absorbed", "left") and track in self.tracks
        self.remove(track)
        if not (ran_out_of_foreground and self.sitters.take_over(track, at_edge=reason == "left")):
            self.losses[track.id] = reason
            self.identities.remember(track, reason)

    def unite(self, keep: Track, part: Track) -> None:
        """Two tracks turn out to be one body."""
        if keep not in self.tracks or part not in self.tracks:
            return  # one of them has just been united with a third
        keep.box, keep.area = keep.box.joined(part.box), keep.area + part.area
        keep.motion.x, keep.motion.y = keep.box.centre
        keep.rest.arrived |= part.rest.arrived
        keep.cascade = None
        self.remove(part)
        if part.id:
            self.losses[part.id] = "merged"

    def suspend(self, reason: LossReason) -> None:
        """End every track, but look for the same objects again when frames return."""
        self._dormant, self._wake_until = self._dormant + self.confirmed, math.inf
        self.losses.update((track.id, reason) for track in self.objects)
        for track in list(self.tracks):
            self.remove(track)
        self.sitters = Sitters(expected=self.sitters.expected or bool(self.sitters.tracks))

    def forget(self, *, doubt: bool) -> None:
        """After `suspend`, when the background goes too. With `doubt`, whoever was here is searched for."""
        self.sitters, self._dormant = Sitters(expected=doubt and self.is_searching), []

    def wake(self, blobs: list[Blob], look: Look) -> None:
        """Resume the objects from before a gap that are still where they were."""
        for track in list(self._dormant):
            there = [blob for blob in blobs if blob.box.shared_area(track.box) > blob.box.area / 2]
            enough = sum(blob.area for blob in there) > WAKE_AREA_SHARE * track.area
            if enough and look.judge(there[0]) not in ("ghost", "light"):
                self._dormant.remove(track)
                self.tracks.append(track)
                track.resume(look.t)
        self._wake_until = min(self._wake_until, look.t + WAKE_S)
        if look.t >= self._wake_until:
            self._dormant = []
