"""Parked vehicles. They are background, and have a track only to hold their id and place until they drive off.

The detector's silence alone never ends one, since it is silent all night: the vehicle's spot must have changed too.
"""

from collections.abc import Sequence

from edgetrack.geometry import Box
from edgetrack.scene.observation import Observation, Subtraction
from edgetrack.scene.tracking.lifecycle import PARK_S, Lifecycle
from edgetrack.scene.tracking.track import Track
from edgetrack.scene.view import View, cells
from edgetrack.sighting import Sighting

MIN_SCORE = 0.3
SAME_SHARE = 0.5  # of the smaller of two boxes
BEGAN_ON_SHARE = 0.3  # of a track's first box
SAME_SPOT_OVERLAP, SHIFTED_OVERLAP = 0.85, 0.3
SLIVER_GAP_SIZES, PART_SHARE = 0.15, 0.85
MIN_AREA_SHARE = 0.6  # a sighting that is smaller than this, beside a parked box, shows only a part of the vehicle
CHANGED_SHARE = 0.3  # of a spot, taken into the background
RECENT_S = 5.0  # since a spot changed, for something near it to have come from it
SETTLE_S = 1.0  # for a vehicle that has just parked to be taken into the background
# What drives off has at least this share of the vehicle's area, and has gone this many of its own sizes.
DEPARTING_AREA_SHARE, DEPARTING_SIZES = 0.35, 0.3
SHAPE_FACTOR = 1.8  # how far the aspect ratio of a nameless one may be from the vehicle's
# Looks in good light, in a row, at which a vehicle is not seen, before it is gone. Scans come about once a minute.
VACATED_MISSES = 2  # its spot has changed, and the rest of the picture has not
NEVER_SEEN_MISSES = 3  # it is known only from before a restart
DOUBTFUL_MISSES = 10  # the whole picture has changed, or it was seen over so short a time that it may be a shadow
UNCHANGED_MISSES = 1000
FLEETING_S = 30.0
DAYLIGHT_LUMA, DAYLIGHT_CHROMA_SD = 60, 1.0


def update_parked(
    lifecycle: Lifecycle, observation: Observation, sightings: Sequence[Sighting], examined: Sequence[Track]
) -> None:
    """Park each vehicle that stands in a parking area with no track on it, and end those that are gone."""
    assert observation.subtraction
    t, subtraction = observation.t, observation.subtraction
    vehicles = [sighting for sighting in sightings if sighting.label == "vehicle" and sighting.score >= MIN_SCORE]
    seen = {_take_standing(lifecycle, observation, subtraction, sighting) for sighting in vehicles}
    for parked in lifecycle.parked:
        if parked in seen:
            continue
        near = [track for track in lifecycle.active if max(track.path.origin.gaps(parked.box)) < parked.size]
        departing = [track for track in near if _is_driving_off(track, parked)]
        # By day, the detector must have had its say on the spot, unless the track began there.
        is_daylight, is_missed = _is_daylight(observation.view), parked in examined
        departing = [k for k in departing if is_missed or not is_daylight or k.path.origin.shared_area(parked.box)]
        if departing and _is_vacated(parked, observation, subtraction, t - RECENT_S):
            lifecycle.unpark(parked, max(departing, key=lambda track: track.box.area))
        elif is_missed and is_daylight and not any(_is_in_the_way(track, parked) for track in lifecycle.active):
            parked.votes.add(None, t)
            _end_if_gone(lifecycle, parked, observation, subtraction)


def without_parked(lifecycle: Lifecycle, sightings: Sequence[Sighting]) -> list[Sighting]:
    """Sightings of parked vehicles are kept from other tracks, or one that passes close by would jump onto them."""
    spots = [
        parked.box
        for parked in lifecycle.parked
        if not any(_began_on(track, parked, SAME_SHARE) for track in lifecycle.active)  # it may be driving off
    ]
    return [
        sighting
        for sighting in sightings
        if sighting.label != "vehicle"
        or not (
            any(spot.overlap(sighting.box) >= SHIFTED_OVERLAP for spot in spots)
            or any(_is_part(sighting.box, parked.box) for parked in lifecycle.parked)
        )
    ]


def find_departures(lifecycle: Lifecycle) -> None:
    """A track that began on a parked vehicle and is named one is that vehicle."""
    for parked in lifecycle.parked:
        for track in lifecycle.objects:
            is_large = track.box.area > DEPARTING_AREA_SHARE * parked.box.area
            if (
                track.votes.label == "vehicle"
                and is_large
                and (_began_on(track, parked, BEGAN_ON_SHARE) or _slid_off(track, parked))
            ):
                lifecycle.unpark(parked, track)
                break


def _take_standing(
    lifecycle: Lifecycle, observation: Observation, subtraction: Subtraction, sighting: Sighting
) -> Track | None:
    """The parked track that this sighting is of, which may be new. None if the vehicle is on the move."""
    box, t = sighting.box, observation.t
    is_background = subtraction.shows_background(box)
    if not is_background and subtraction.stirs(box):
        return None
    in_area = lifecycle.rules.is_parking(observation.framing.to_picture(box))
    same = [track for track in lifecycle.parked if _is_same(track.box, box)]
    parked = max(same, key=lambda track: track.box.overlap(box), default=None)
    if parked is None:
        is_tracked = any(_is_same(track.box, box) and track.votes.label == "vehicle" for track in lifecycle.objects)
        if is_tracked or not in_area or not is_background:
            return None
        parked = lifecycle.start(box, t, observation.framing)
        lifecycle.park(parked)
    elif in_area and parked.box.overlap(box) < SAME_SPOT_OVERLAP and box.area > MIN_AREA_SHARE * parked.box.area:
        parked.stop(box)  # it was moved up a little
    parked.votes.add(sighting, t)
    return parked


def _is_driving_off(track: Track, parked: Track) -> bool:
    """In the dark nothing names it, and it may be noticed only some way off."""
    box, spot = track.box, parked.box
    is_alike = 1 / SHAPE_FACTOR < box.w * spot.h / (box.h * spot.w) < SHAPE_FACTOR
    return (
        track.is_confirmed
        and (track.votes.label == "vehicle" or (track.votes.label is None and is_alike))
        and box.area > DEPARTING_AREA_SHARE * spot.area
        and track.path.born_t > parked.seen_t
        and track.path.travel > DEPARTING_SIZES
        and max(box.gaps(spot)) > max(track.path.origin.gaps(spot))
    )


def _is_in_the_way(track: Track, parked: Track) -> bool:
    """It hides the vehicle, or may yet turn out to be it."""
    return bool(track.box.shared_area(parked.box)) and (track.is_confirmed or track.t - track.path.born_t < RECENT_S)


def _end_if_gone(lifecycle: Lifecycle, parked: Track, observation: Observation, subtraction: Subtraction) -> None:
    votes, path = parked.votes, parked.path
    since_t = max(votes.named_t, path.moved_t + PARK_S + SETTLE_S if path.has_arrived else path.born_t)
    if votes.misses >= VACATED_MISSES and _is_vacated(parked, observation, subtraction, since_t):
        lifecycle.end(parked, "left")
        return
    is_doubtful = (
        votes.named_t - path.born_t < FLEETING_S or subtraction.share_absorbed(parked.box, since_t) > CHANGED_SHARE
    )
    allowed = NEVER_SEEN_MISSES if votes.detail is None else DOUBTFUL_MISSES if is_doubtful else UNCHANGED_MISSES
    if votes.misses >= allowed:
        lifecycle.end(parked, "absorbed")


def _is_vacated(parked: Track, observation: Observation, subtraction: Subtraction, since_t: float) -> bool:
    """Whether its spot differs from the background, or has been taken into it anew while the rest has not."""
    everywhere = subtraction.share_absorbed(Box(0, 0, *observation.framing.size), since_t)
    is_relearned = subtraction.share_absorbed(parked.box, since_t) > everywhere + CHANGED_SHARE
    return is_relearned or not subtraction.shows_background(parked.box)


def _began_on(track: Track, parked: Track, share: float) -> bool:
    origin = track.path.origin
    return origin.shared_area(parked.box) > share * origin.area


def _slid_off(track: Track, parked: Track) -> bool:
    """The first that shows of a vehicle that sets off is a sliver just ahead of its spot."""
    return max(track.path.origin.gaps(parked.box)) < SLIVER_GAP_SIZES * parked.size and _is_same(track.box, parked.box)


def _is_part(box: Box, spot: Box) -> bool:
    """What shows of a vehicle beside someone who stands in front of it."""
    return (
        box.area < MIN_AREA_SHARE * spot.area
        and box.shared_area(spot.grown(1 + SLIVER_GAP_SIZES)) > PART_SHARE * box.area
    )


def _is_same(one: Box, other: Box) -> bool:
    return one.shared_area(other) > SAME_SHARE * min(one.area, other.area)


def _is_daylight(view: View) -> bool:
    """Not dark, and not under infrared. Colour is judged on cells, in which the sensor's noise has evened out."""
    return bool(view.luma.mean() > DAYLIGHT_LUMA and cells(view.blue).std() > DAYLIGHT_CHROMA_SD)
