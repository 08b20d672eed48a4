"""Parked vehicles. They are background, and have a track only to hold their id and place until they drive off."""

from collections.abc import Sequence

from edgetrack.scene.observation import Observation
from edgetrack.scene.tracking.lifecycle import Lifecycle
from edgetrack.scene.tracking.track import Track
from edgetrack.scene.view import View
from edgetrack.sighting import Sighting

MIN_SCORE = 0.3
SAME_SHARE = 0.5  # of the smaller of two boxes
DEPARTING_AREA_SHARE, DEPARTING_SIZES = 0.5, 0.3
GONE_MISSES, NEVER_SEEN_MISSES = 10, 3  # looks in good light; fewer for one that is known only from before a restart
DAYLIGHT_LUMA, DAYLIGHT_CHROMA_SD = 60, 1.0


def update_parked(
    lifecycle: Lifecycle, observation: Observation, sightings: Sequence[Sighting], examined: Sequence[Track]
) -> None:
    """Park each vehicle that stands in a parking area with no track on it, and forget those that are plainly gone."""
    t, framing, seen = observation.t, observation.framing, set()
    for sighting in sightings:
        box = sighting.box
        if sighting.label != "vehicle" or sighting.score < MIN_SCORE:
            continue
        known = [
            track
            for track in lifecycle.confirmed
            if track.box.shared_area(box) > SAME_SHARE * (min if track.is_parked else max)(box.area, track.box.area)
        ]
        if not known and lifecycle.rules.is_parking(framing.to_picture(box)):
            known = [lifecycle.start(box, t, framing)]
            lifecycle.park(known[0])
        for track in known:
            if track.is_parked:
                track.votes.add(sighting, t)
                seen.add(track)
    for track in examined:
        if track.is_parked and track not in seen and _is_daylight(observation.view):
            track.votes.add(None, t)
            if track.votes.misses >= (GONE_MISSES if track.votes.detail else NEVER_SEEN_MISSES):
                lifecycle.end(track, "absorbed")


def find_departures(lifecycle: Lifecycle) -> None:
    """A track that began on a parked vehicle, and is named one or is as large and under way, is that vehicle."""
    for parked in lifecycle.parked:
        for track in lifecycle.active:
            origin, label = track.path.origin, track.votes.label
            if track.is_confirmed and origin.shared_area(parked.box) > SAME_SHARE * origin.area:
                large = track.box.area > DEPARTING_AREA_SHARE * parked.box.area
                if label == "vehicle" or (label is None and large and track.path.travel > DEPARTING_SIZES):
                    lifecycle.unpark(parked, track)
                    break


def _is_daylight(view: View) -> bool:
    """In the dark and under infrared, the detector's silence means nothing."""
    return bool(view.luma.mean() > DAYLIGHT_LUMA and view.blue.std() > DAYLIGHT_CHROMA_SD)
