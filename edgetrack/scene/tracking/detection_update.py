"""What sightings of whole objects do to the tracks, whether they come from the detector or from a caller."""

from collections.abc import Sequence

from edgetrack.geometry import Box
from edgetrack.scene.observation import Observation
from edgetrack.scene.tracking import evidence
from edgetrack.scene.tracking.association import Match, associate
from edgetrack.scene.tracking.lifecycle import Lifecycle
from edgetrack.scene.tracking.occlusion import make_distinct
from edgetrack.scene.tracking.track import Track
from edgetrack.sighting import Sighting

ERROR_SIZES = 0.15
MIN_PLACING_SCORE, MIN_STARTING_SCORE = 0.3, 0.5
INSIDE_SHARE = 0.7
PART_AREA_SHARE = 0.85
RESIDENT_SCORE = 1.0
IN_PLACE_SIZES = 0.5
DISOWNED_MISSES = 3
CROWDED_SHARE = 0.2  # of its box that another covers; nothing is learned of its look then


class DetectionUpdate:
    def __init__(self, lifecycle: Lifecycle, observation: Observation) -> None:
        self._lifecycle, self._observation = lifecycle, observation
        self._t, self._framing = observation.t, observation.framing

    def apply(self, sightings: Sequence[Sighting], examined: Sequence[Track]) -> None:
        """`examined` are the tracks that would have been seen, had they been there."""
        lifecycle, tracks = self._lifecycle, self._lifecycle.active
        for track in tracks:
            track.predict(self._t)
        matches = [Match.of(sighting) for sighting in sightings if not self._is_background(sighting.box)]
        associate(tracks + lifecycle.lost, matches, self._observation)
        lifecycle.welcome_back(matches, self._t, self._framing)
        seen = {track: match.sighting for match in matches for track in match.tracks}
        for sighting in sightings:
            if sighting.score < MIN_STARTING_SCORE or sighting in seen.values():
                continue
            unseen = [track for track in tracks if track not in seen]
            if namesake := next((track for track in unseen if _is_namesake(track, sighting)), None):
                seen[namesake] = sighting
            elif resident := self._find_resident(sighting, unseen):
                seen[resident] = sighting
                resident.stop(sighting.box)
                resident.score = max(resident.score, RESIDENT_SCORE)  # what counted against it was said of a scrap
            elif any(match.sighting is sighting for match in matches):
                seen[lifecycle.start(sighting.box, self._t, self._framing)] = sighting
        for track, sighting in seen.items():
            self._update_seen(track, sighting, [other.box for other in seen.values() if other is not sighting])
        make_distinct([track for track, sighting in seen.items() if sighting.score >= MIN_STARTING_SCORE])
        for track in examined:
            if track not in seen:
                track.votes.add(None, self._t)
                if self._observation.subtraction is None:
                    track.placed_by = "predicted"
                if track.votes.misses >= DISOWNED_MISSES and _is_explained(track, seen):
                    lifecycle.end(track, "hidden" if track.votes.label else "merged")

    def _is_background(self, box: Box) -> bool:
        subtraction = self._observation.subtraction
        return subtraction is not None and subtraction.shows_background(box)

    def _find_resident(self, sighting: Sighting, tracks: list[Track]) -> Track | None:
        """Someone who was there from the start is background but for the part that stirs, which has a track."""
        if sighting.label not in ("person", "animal") or self._observation.subtraction is None:
            return None
        parts = [
            track
            for track in tracks
            if track.path.travel < IN_PLACE_SIZES
            and track.box.shared_area(sighting.box) > INSIDE_SHARE * track.box.area
        ]
        return max(parts, key=lambda track: (track.is_confirmed, track.score), default=None)

    def _is_partly_hidden(self, track: Track, box: Box) -> bool:
        """Whether `box` is only what shows of something at rest, beside someone who is passing in front."""
        is_part = not track.path.is_under_way and box.area < PART_AREA_SHARE * track.box.area
        return is_part and any(
            other is not track and other.path.is_under_way and other.box.shared_area(track.box)
            for other in self._lifecycle.objects
        )

    def _update_seen(self, track: Track, sighting: Sighting, others: list[Box]) -> None:
        observation, t, box = self._observation, self._t, sighting.box
        seconds = min(t - track.votes.asked_t, evidence.LOOK_S)
        track.votes.add(sighting, t)
        # A name is no sign of life: for something that is part of the background, only its stirring counts.
        if not self._is_background(box):
            evidence.add_detection(track, sighting.score, seconds)
        if sighting.score < MIN_PLACING_SCORE and observation.subtraction:
            return
        if observation.subtraction and self._is_partly_hidden(track, box):
            return
        track.fit_to_outline(box, ERROR_SIZES)
        stirred = observation.subtraction is None or observation.subtraction.stirs(box)
        track.path.add(track.box, t, self._framing, stirred=stirred)
        if sum(box.shared_area(other) for other in others) < CROWDED_SHARE * box.area:
            track.appearance.learn_colours(observation, box)
            track.appearance.cascade.learn(observation.picture, self._framing, box, t)


def _is_namesake(track: Track, sighting: Sighting) -> bool:
    """Whether the track has that name and lies on it, though blobs have pulled its box out of shape."""
    shared = track.box.shared_area(sighting.box) / min(track.box.area, sighting.box.area)
    return (
        track.is_confirmed
        and track.votes.label is not None
        and track.votes.label == sighting.label
        and shared > INSIDE_SHARE
    )


def _is_explained(track: Track, seen: dict[Track, Sighting]) -> bool:
    """Whether the track lies on what was seen to be another."""
    return any(track.box.shared_area(sighting.box) > INSIDE_SHARE * track.box.area for sighting in seen.values())
