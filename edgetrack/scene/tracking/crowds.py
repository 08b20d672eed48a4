"""Objects that share a blob, and tracks that turn out to be one body."""

import math
from collections.abc import Iterator, Sequence
from itertools import combinations

from edgetrack.geometry import Box
from edgetrack.scene.tracking.pieces import Claim
from edgetrack.scene.tracking.track import Track, nested

EDGE_REACH = 0.5  # of its own length: how far the outermost object is pulled to the blob's edge
SURE_SD, UNSURE_SD = 0.2, 0.4  # errors of position in a crowd, in sizes: large, so that each keeps its own velocity
CROWDED_SHARE = 0.15
SHRINK_RATE = 0.3
APART_SIZES = 0.7  # a gap this wide between two tracks shows that they are two objects
APART_LARGER_SIZES = 0.4
LASTING_S, LASTING_GAP_SHARE = 2.0, 0.3  # two that have been separate this long need only this share of that gap
LIMB_AREA_SHARE = 0.25
UPRIGHT_ASPECT = 1.3
INSIDE_SHARE = 0.6
STACKED_GAP_SIZES = 0.15
SAME_VELOCITY_SIZES_PER_S = 1.0
ONE_BODY_S = 0.3
SWALLOWED_S = 4.0  # a stranger that no tracker has made out for this long is no longer there
UNEXPLAINED_AREA = 1.9  # a blob this much larger than its tracks is one body, of which they were parts


def share_blob(claim: Claim) -> None:
    """Place each object where its tracker has it, but inside the blob, and the outermost at its edges."""
    blob, tracks = claim.box, claim.tracks
    boxes = []
    for track in tracks:
        w, h = (own - SHRINK_RATE * max(own - room, 0) for own, room in zip(track.box[2:], blob[2:], strict=True))
        boxes.append(list(nested(Box.around(*track.box.centre, w, h), blob)))
    for axis in (0, 1):
        starts = [track.box[axis] for track in tracks]
        ends = [track.box[axis] + track.box[axis + 2] for track in tracks]
        first, last = boxes[starts.index(min(starts))], boxes[ends.index(max(ends))]
        if first is not last:
            for box, start in ((first, blob[axis]), (last, blob[axis] + blob[axis + 2] - last[axis + 2])):
                if abs(start - box[axis]) < EDGE_REACH * box[axis + 2]:
                    box[axis] = start
    for track, box in zip(tracks, boxes, strict=True):
        track.place(Box(*box), SURE_SD if track.sure else UNSURE_SD)
        track.whole_t = track.fitted_t = track.t
    for track in tracks:
        shared = sum(track.box.shared_area(other.box) for other in tracks if other is not track)
        track.crowded = shared > CROWDED_SHARE * track.box.area


def sort_out(tracks: Sequence[Track]) -> Iterator[tuple[Track, Track]]:
    """Note which tracks are strangers. Yields the older and the newer of two that are a body and its head or feet."""
    for older, newer in combinations(sorted(tracks, key=lambda track: track.born_t), 2):
        if newer in older.strangers:
            continue
        small, large = sorted((older.size, newer.size))
        nearer = LASTING_GAP_SHARE if newer.t - newer.born_t > LASTING_S else 1.0
        if max(older.box.gaps(newer.box)) > nearer * max(APART_SIZES * small, APART_LARGER_SIZES * large):
            make_strangers(older, newer)
        elif _is_limb(older.box, newer.box) and older.seen_t == newer.seen_t == older.t and is_one_body(older, newer):
            yield older, newer


def _is_limb(one: Box, other: Box) -> bool:
    small, large = sorted((one, other), key=lambda box: box.area)
    return small.area < LIMB_AREA_SHARE * large.area and large.h > UPRIGHT_ASPECT * large.w


def make_strangers(one: Track, other: Track) -> None:
    one.strangers.add(other)
    other.strangers.add(one)


def is_one_body(one: Track, other: Track) -> bool:
    """One inside the other, or one on top of the other and moving with it."""
    if other in one.strangers:
        return False
    across, down = one.box.gaps(other.box)
    size = max(one.size, other.size)
    drift = math.hypot(one.motion.vx - other.motion.vx, one.motion.vy - other.motion.vy)
    stacked = across < -0.5 * min(one.box.w, other.box.w) and down < STACKED_GAP_SIZES * size
    return _inside(one, other) or (stacked and drift < SAME_VELOCITY_SIZES_PER_S * size)


def surplus(claim: Claim) -> Iterator[tuple[Track, Track, bool]]:
    """A track of a crowd to keep, one to end, and whether they were parts of one body."""
    unexplained = claim.area > UNEXPLAINED_AREA * sum(track.area for track in claim.tracks)
    for older, newer in combinations(sorted(claim.tracks, key=lambda track: track.born_t), 2):
        together_s = older.t - max(older.alone_t, newer.alone_t)
        if together_s > ONE_BODY_S and (unexplained or is_one_body(older, newer)):
            yield older, newer, True
        elif together_s > SWALLOWED_S and _inside(older, newer):
            weaker, stronger = sorted((older, newer), key=lambda track: track.confidence)
            if not weaker.sure or older.box.overlap(newer.box) > INSIDE_SHARE:
                yield stronger, weaker, False


def _inside(one: Track, other: Track) -> bool:
    return one.box.shared_area(other.box) > INSIDE_SHARE * min(one.box.area, other.box.area)
