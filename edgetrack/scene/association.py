"""Which blobs belong to which tracks."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache, reduce

from edgetrack.geometry import Box
from edgetrack.scene.appearance import likeness, signature
from edgetrack.scene.assignment import assign
from edgetrack.scene.blobs import Blob
from edgetrack.scene.foreground import Foreground
from edgetrack.scene.track import Track

MIN_SHARED_COVER = 0.35  # a track this far inside another's blob has run into it
MIN_FRAGMENT_COVER = 0.5  # a blob this far inside a track's box is a piece of it
FRAGMENT_REACH = 1.2
REACH_SIZES = 0.6  # how far from its expected place an object may turn up
NEW_REACH_SIZES = 1.8  # and one whose speed is not known yet
GAP_SHARE = 0.2  # of their size: pieces this close are one new object


@dataclass(slots=True)
class Claim:
    """Blobs and the tracks that they are made of: none for something new, several for a crowd."""

    blobs: list[Blob]
    tracks: list[Track] = field(default_factory=list)

    @property
    def box(self) -> Box:
        return reduce(Box.joined, (blob.box for blob in self.blobs))

    @property
    def area(self) -> int:
        return sum(blob.area for blob in self.blobs)

    @property
    def stirring(self) -> int:
        return sum(blob.stirring for blob in self.blobs)


def associate(tracks: Sequence[Track], blobs: Sequence[Blob], foreground: Foreground) -> list[Claim]:
    """Confirmed tracks choose first; candidates share what is left."""
    confirmed = [track for track in tracks if track.id]
    claims = [Claim([blob]) for blob in blobs]
    _pair(confirmed, claims, foreground)
    _join_crowds(confirmed, claims)
    owned = [claim for claim in claims if claim.tracks]
    free = _gather([claim for claim in claims if not claim.tracks and not _attach(claim.blobs[0], owned)])
    _pair([track for track in tracks if not track.id], free, foreground)
    return owned + free


def gaps(one: Box, other: Box) -> tuple[float, float]:
    """The space between two boxes across and down; negative where they overlap."""
    return (
        max(one.x - other.x - other.w, other.x - one.x - one.w),
        max(one.y - other.y - other.h, other.y - one.y - one.h),
    )


def _pair(tracks: Sequence[Track], claims: Sequence[Claim], foreground: Foreground) -> None:
    boxes = [claim.box for claim in claims]
    scores = {}
    for row, track in enumerate(tracks):
        expected, size = track.expected, track.size
        reach = size * (
            NEW_REACH_SIZES
            if len(track.history) == 1 and not track.id
            else REACH_SIZES + track.t - track.seen_t - track.elapsed
        )
        centre = expected.centre
        for column, box in enumerate(boxes):
            shared, distance = expected.shared_area(box), math.dist(centre, box.centre)
            if not shared and distance > reach:
                continue
            size_match = min(box.area / expected.area, expected.area / box.area)
            nearness = max(1 - distance / (2 * reach), 0.0) * size_match
            score = shared / (expected.area + box.area - shared) + 0.3 * nearness + 0.2 * shared / expected.area
            if score > 0.03:
                scores[row, column] = score
    rows, columns = [row for row, _ in scores], [column for _, column in scores]
    colours = cache(lambda column: signature(foreground, boxes[column]))
    for row, column in scores:
        if tracks[row].id and (rows.count(row) > 1 or columns.count(column) > 1):
            scores[row, column] *= 0.2 + likeness(tracks[row].signature, colours(column)) ** 2
    for row, column in assign(scores).items():
        claims[column].tracks.append(tracks[row])


def _join_crowds(tracks: Sequence[Track], claims: Sequence[Claim]) -> None:
    """A track with no blob of its own, or only a scrap, may be inside a blob that another has taken."""
    own = {track: claim for claim in claims for track in claim.tracks}
    for track in tracks:
        expected = track.expected
        best = max(own.values(), key=lambda claim: expected.shared_area(claim.blobs[0].box), default=None)
        if best is None or best is own.get(track) or not best.tracks:
            continue
        shared = expected.shared_area(best.blobs[0].box)
        if shared < MIN_SHARED_COVER * expected.area:
            continue
        if track in own:
            if own[track].area > 0.4 * track.area or len(own[track].tracks) > 1:
                continue
            own[track].tracks.remove(track)
        best.tracks.append(track)


def _attach(blob: Blob, owned: Sequence[Claim]) -> bool:
    best, most = None, MIN_FRAGMENT_COVER * blob.box.area
    for claim in owned:
        for track in claim.tracks:
            shared = track.expected.grown(FRAGMENT_REACH).shared_area(blob.box)
            if shared > most and not _parted(blob, claim):
                best, most = claim, shared
    if best is not None:
        best.blobs.append(blob)
    return best is not None


def _parted(blob: Blob, claim: Claim) -> bool:
    """Whether the blob is a second object that has come away from the first, rather than a piece of it."""
    if len(claim.tracks) > 1 or blob.area < 0.25 * claim.area:
        return False
    box, track = claim.box, claim.tracks[0]
    across, down = gaps(box, blob.box)
    if across > 0:
        return box.joined(blob.box).w > 1.15 * track.box.w or across > 0.3 * track.box.w
    return down > 0.35 * track.box.h


def _gather(claims: list[Claim]) -> list[Claim]:
    """Join unclaimed pieces that lie close together. The largest come first."""
    gathered: list[tuple[Claim, Box]] = []
    for claim in claims:
        box = claim.blobs[0].box
        for index, (group, extent) in enumerate(gathered):
            across, down = gaps(extent, box)
            size = math.sqrt(extent.area)
            small = box.area < 0.3 * extent.area
            if across < (GAP_SHARE * size if small else -0.3 * min(box.w, extent.w)) and down < GAP_SHARE * size + 1:
                group.blobs += claim.blobs
                gathered[index] = group, extent.joined(box)
                break
        else:
            gathered.append((claim, box))
    return [group for group, _ in gathered]
