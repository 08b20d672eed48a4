"""Objects that share one blob, and tracks that turn out to be on one object."""

import math
from collections.abc import Iterator, Sequence
from itertools import combinations

from edgetrack.geometry import Box
from edgetrack.scene.observation import Observation
from edgetrack.scene.tracking.association import Match
from edgetrack.scene.tracking.colours import likeness, share_out, signature
from edgetrack.scene.tracking.stationary import stays_put
from edgetrack.scene.tracking.track import Track, TrackState, nested

MIN_GROUP_COVER = 0.35  # a track this far inside another's blob has run into it
SCRAP_SHARE = 0.3  # of a track's box: a blob this small is no proof that the rest is not in another
EDGE_REACH = 1.0  # of its own length: how far the outermost object is pulled to the blob's edge
FILTER_ERROR_SIZES, GUESS_ERROR_SIZES = 0.12, 0.2
FILTER_SHARE = 0.7  # of the say in where an object is, when its filter is sure; its colours have the rest
SHRINK_SHARE = 0.3
APART_SIZES, APART_S = 0.5, 1.5  # two tracks are two objects after a gap this wide, or any gap for this long
OVERLAP_SIZES, UPRIGHT_ASPECT = 0.15, 1.5  # two upright bodies side by side are two at once
INSIDE_SHARE = 0.8
MAX_DISTINCT = 1000
ONE_OBJECT_S, PASSING_S = 0.3, 2.0  # in one blob, for two that move alike and two that do not
IN_STEP_SIZES_PER_S = 0.6
ENGULFED_S, ONE_BLOB_AREAS = 3.5, 1.3  # for this long in a blob with room for only one of them


def form_groups(tracks: Sequence[Track], matches: Sequence[Match]) -> None:
    """A confirmed track with no blob of its own, or only a scrap, may be inside a blob that another has taken."""
    own = {track: match for match in matches for track in match.tracks if track.is_confirmed}
    for track in tracks:
        mine = own.get(track)
        if not track.is_confirmed or (mine and (mine.box.area > SCRAP_SHARE * track.box.area or len(mine.tracks) > 1)):
            continue
        others = [match for match in own.values() if match is not mine and match.tracks]
        best = max(others, key=lambda match: _cover(track, match.box), default=None)
        if best and _cover(track, best.box) >= MIN_GROUP_COVER:
            best.tracks.append(track)
            if mine:
                mine.tracks.clear()


def _cover(track: Track, blob: Box) -> float:
    """Where it was last placed counts too, since people who meet often stop."""
    last = track.path.last_box if track.state is TrackState.MOVING else track.box
    return max(box.shared_area(blob) / box.area for box in (track.box, last))


def place_in_group(group: Match, observation: Observation) -> None:
    """KCF finds each object's pattern, and CamShift's mean shift shares out the blob by their colours."""
    blob, tracks, boxes, estimates = group.box, group.tracks, [], []
    for track in tracks:
        estimate = track.appearance.cascade.locate(observation.picture, observation.framing, track.box, ["kcf"])
        w, h = (own - SHRINK_SHARE * max(own - room, 0) for own, room in zip(track.box[2:], blob[2:], strict=True))
        boxes.append(nested(Box.around(*(estimate.box if estimate else track.box).centre, w, h), blob))
        estimates.append(estimate)
    fallback = "detection"
    if tracks[0].appearance.cascade.has("camshift"):
        fallback = "camshift"
        shifted = share_out(observation, blob, boxes, [track.appearance.colours for track in tracks])
        shares = [1 - FILTER_SHARE if estimate else 1 for estimate in estimates]
        boxes = [
            nested(box.moved(share * (other.x - box.x), share * (other.y - box.y)), blob)
            for box, other, share in zip(boxes, shifted, shares, strict=True)
        ]
    boxes = _pulled_to_edges(boxes, blob)
    for track, box, estimate in zip(tracks, boxes, estimates, strict=True):
        if stays_put(track, observation):
            continue
        if (
            track.is_still
            and not estimate
            and not (observation.subtraction and observation.subtraction.stirs(track.box) and track.path.has_arrived)
        ):
            track.seen_t = track.t  # it is behind the others, where it was
            continue
        error, placed_by = (FILTER_ERROR_SIZES, estimate.tracker) if estimate else (GUESS_ERROR_SIZES, fallback)
        track.move_to(box.centre, error, placed_by)
        track.put(box)


def _pulled_to_edges(boxes: list[Box], blob: Box) -> list[Box]:
    """The outermost objects make the blob's edges, so they cannot all end up on the one in front."""
    places = [list(box) for box in boxes]
    for axis in (0, 1):
        starts, ends = [box[axis] for box in boxes], [box[axis] + box[axis + 2] for box in boxes]
        first, last = places[starts.index(min(starts))], places[ends.index(max(ends))]
        if first is not last:
            for place, start in ((first, blob[axis]), (last, blob[axis] + blob[axis + 2] - last[axis + 2])):
                if abs(start - place[axis]) < EDGE_REACH * place[axis + 2]:
                    place[axis] = start
    return [Box(*place) for place in places]


def note_distinct(tracks: Sequence[Track]) -> None:
    """`tracks` are those that have just been seen in blobs of their own."""
    for one, other in combinations(tracks, 2):
        if not one.is_distinct_from(other):
            across, down = one.box.gaps(other.box)
            lasting = one.t - max(one.path.born_t, other.path.born_t) > APART_S
            small, large = sorted((one.size, other.size))
            upright = all(box.h > UPRIGHT_ASPECT * box.w for box in (one.box, other.box))
            beside = across > -OVERLAP_SIZES * small and small > large / 2 and (lasting or upright)
            if beside or max(across, down) > APART_SIZES * large:
                make_distinct([one, other])


def make_distinct(tracks: Sequence[Track]) -> None:
    keys = {track.key for track in tracks}
    for track in tracks:
        # Something that stays for a day meets thousands of others; those near it are soon noted again.
        track.distinct_from = keys | track.distinct_from if len(track.distinct_from) < MAX_DISTINCT else set(keys)


def find_duplicates(group: Match, observation: Observation) -> Iterator[tuple[Track, Track]]:
    """A track to keep and one to end: they were pieces of one object, or one has long been lost in the other."""
    for older, newer in combinations(sorted(group.tracks, key=lambda track: track.path.born_t), 2):
        together_s = older.t - max(older.path.alone_t, newer.path.alone_t)
        drift = math.hypot(older.kalman.vx - newer.kalman.vx, older.kalman.vy - newer.kalman.vy)
        in_step = drift < IN_STEP_SIZES_PER_S * max(older.size, newer.size)
        is_one = not older.is_distinct_from(newer) and together_s > (ONE_OBJECT_S if in_step else PASSING_S)
        if is_one:
            yield older, newer
        elif together_s > ENGULFED_S and _holds_one(group.box, older, newer):
            colours = signature(observation, group.box)
            ended, kept = sorted((newer, older), key=lambda track: likeness(track.appearance.colours, colours))
            yield kept, ended


def _holds_one(blob: Box, one: Track, other: Track) -> bool:
    small, large = sorted((one.box, other.box), key=lambda box: box.area)
    return small.shared_area(large) > INSIDE_SHARE * small.area and blob.area < ONE_BLOB_AREAS * large.area
