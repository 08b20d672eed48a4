"""Many objects at once. Sightings go in; objects, and the regions that the background must respect, come out."""

import math
from collections.abc import Sequence

from edgetrack.events import TrackedObject
from edgetrack.picture import Picture
from edgetrack.scene.observation import Observation, Regions
from edgetrack.scene.rules import PlaceRules
from edgetrack.scene.tracking.blob_update import BlobUpdate
from edgetrack.scene.tracking.detection_update import DetectionUpdate
from edgetrack.scene.tracking.lifecycle import Lifecycle
from edgetrack.scene.tracking.parking import find_departures, update_parked, without_parked
from edgetrack.scene.tracking.track import FILTER_ERROR_SIZES, Track, TrackState
from edgetrack.scene.view import Framing
from edgetrack.settings.detection import Detection
from edgetrack.sighting import Sighting

IN_PLACE_SIZES, IN_PLACE_S = 0.2, 2.0
TRAVELLER_SCORE = -2.0
CONFIDENCE_SCALE = 3.0  # the score for each factor of e in the odds that are shown as `confidence`


class MultiTracker:
    """Boxes in are in pixels of the view."""

    def __init__(self, settings: Detection, rules: PlaceRules) -> None:
        self.lifecycle = Lifecycle(settings, rules)

    def carry(self, picture: Picture, framing: Framing, t: float, *, give_up: bool = True) -> bool:
        """Move the objects by their own trackers. False if one that is alone cannot be; `give_up` stops at that."""
        carried = True
        for track in self.lifecycle.active:
            if not track.is_confirmed:
                continue
            track.predict(t)
            if track.is_still:
                track.seen_t = track.seen_t if track.placed_by == "predicted" else t
                continue
            # MOSSE and CamShift are easily fooled where objects meet.
            in_group = track.path.is_in_group
            stages = () if track.state is TrackState.OCCLUDED else ("kcf",) if in_group else None
            if estimate := track.appearance.cascade.locate(picture, framing, track.box, stages):
                track.move_to(estimate.box.centre, FILTER_ERROR_SIZES, estimate.tracker)
                track.path.step(track.box, t, framing)
                continue
            track.placed_by = "predicted"
            carried &= in_group or track.state is TrackState.OCCLUDED
            if give_up and not carried:
                break
        return carried

    def take_blobs(self, observation: Observation, blobs: Sequence[Sighting]) -> None:
        assert observation.subtraction
        BlobUpdate(self.lifecycle, observation, observation.subtraction).apply(blobs)
        update_parked(self.lifecycle, observation, (), ())  # at night, a vehicle drives off without the detector

    def take_detections(
        self, observation: Observation, sightings: Sequence[Sighting], examined: Sequence[Track]
    ) -> None:
        others = without_parked(self.lifecycle, sightings)
        DetectionUpdate(self.lifecycle, observation).apply(others, [t for t in examined if not t.is_parked])
        if observation.subtraction:
            update_parked(self.lifecycle, observation, sightings, examined)

    def conclude(self, framing: Framing, t: float) -> Regions:
        """Confirm and end tracks, once all of a frame's sightings are in."""
        absorbed = self.lifecycle.advance(t, framing)
        find_departures(self.lifecycle)
        active = self.lifecycle.active
        claimed = [track for track in active if track.is_confirmed or (track.score > 0 and track.seen_t == t)]
        return Regions(
            [track.box.joined(track.path.last_box) for track in claimed],
            [track.box for track in claimed if track.is_proven and not track.box.shared_area(track.path.origin)],
            [track.box.joined(track.path.last_box) for track in active if _is_not_noise(track, track in claimed)],
            [track.path.last_box for track in active if track.seen_t == t and _is_passing(track)],
            [track.box for track in absorbed],
        )

    def objects(self, framing: Framing) -> tuple[TrackedObject, ...]:
        return tuple(_describe(track, framing) for track in self.lifecycle.confirmed)


def _is_passing(track: Track) -> bool:
    return track.path.is_under_way and (track.is_confirmed or track.flow.travel > IN_PLACE_SIZES)


def _is_not_noise(track: Track, is_claimed: bool) -> bool:
    path = track.path
    if path.travel > IN_PLACE_SIZES and track.seen_t == track.t and track.score > TRAVELLER_SCORE:
        return True
    return is_claimed and (
        track.t - path.born_t < IN_PLACE_S or path.has_arrived or path.is_fidgeting or track.votes.label is not None
    )


def _describe(track: Track, framing: Framing) -> TrackedObject:
    (sx, sy), (columns, rows), votes = framing.scale, framing.size, track.votes
    vx, vy = (0.0, 0.0) if track.is_still else (track.kalman.vx * sx, track.kalman.vy * sy)
    box = track.box if framing.visible_share(track.box) else track.path.last_box
    return TrackedObject(
        track.id,
        framing.to_picture(box).clipped(columns * sx, rows * sy),
        1 / (1 + math.exp(-track.score / CONFIDENCE_SCALE)) / (1 + track.t - track.seen_t),
        vx,
        vy,
        track.is_still,
        track.placed_by,
        framing.to_picture(track.path.origin),
        votes.label,
        votes.score,
        votes.detail,
        track.is_parked,
    )
