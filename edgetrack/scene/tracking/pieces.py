"""Which blobs are pieces of one body, and which are two objects."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

from edgetrack.geometry import Box
from edgetrack.scene.subtraction.blobs import PAIR_WIDTHS, Blob
from edgetrack.scene.tracking.track import Track

MIN_PIECE_COVER = 0.5  # a blob this far inside a track's box, grown by the reach, may be a piece of it
PIECE_REACH = 1.2
SMALL_PIECE_SHARE = 0.25  # of the rest of the body
# Pieces with no more than a seam between them are one body, whatever size that makes.
SEAM, PIECE_SEAM, NEW_SEAM = 0.15, 0.3, 0.2  # of the size of the main piece, of the other, and of something new
MIN_SEAM_PX = 2
NEW_STACKED_SHARE = 0.3  # of their width: how far two large new pieces must lie one above the other
# Pieces are two objects when:
MAX_STRETCH = 1.15  # they have drifted this far apart,
LOOSE_S = 1.2  # they travel apart for this long, which is more than it takes to pass a post,
PAIR_S = 0.4  # or each has looked like a whole object for this long
POST_WIDTH = 0.5  # sizes
POST_REMAINDER = 0.9  # of its area
UPRIGHT_ASPECT, STACKED_ASPECT = 1.8, 2.2
ALIGNED_SHARE = 0.7  # of their height
TWIN_SHARE = 0.5
SOLID_FILL = 0.6


@dataclass(slots=True)
class Claim:
    """Blobs and the tracks that they are made of: none for something new, several for a crowd."""

    blobs: list[Blob]
    box: Box
    area: int
    tracks: list[Track] = field(default_factory=list)
    loose: list[bool] = field(default_factory=lambda: [False, False])  # a wide gap between pieces, across and down
    looks_like_two: bool = False
    parted: bool = False  # whether a second object has just come away from it

    def add(self, blob: Blob) -> None:
        self.blobs.append(blob)
        self.box, self.area = self.box.joined(blob.box), self.area + blob.area


def attach(blob: Blob, owned: Sequence[Claim], least_share: float) -> bool:
    """Give a spare blob to the body that it is a piece of, if any, and if it is `least_share` of that body."""
    best, most = None, MIN_PIECE_COVER * blob.box.area
    for claim in owned:
        for track in claim.tracks:
            shared = track.box.grown(PIECE_REACH).shared_area(blob.box)
            if shared > most:
                best, most = claim, shared
    if best is None:
        best = next((claim for claim in owned if _emerges(blob, claim)), None)
    if best is None or blob.area < least_share * best.area:
        return False
    if len(best.tracks) == 1 and not _emerges(blob, best) and not _holds_together(best, blob):
        best.parted |= blob.area > SMALL_PIECE_SHARE * best.area or best.looks_like_two
        return False
    best.add(blob)
    return True


def _emerges(blob: Blob, claim: Claim) -> bool:
    """Whether the blob is the front of a body that is going behind a post: ahead of it, and just what it has lost."""
    track = claim.tracks[0]
    across, down = claim.box.gaps(blob.box)
    ahead = (blob.box.centre[0] - claim.box.centre[0]) * track.motion.vx > 0
    return (
        ahead
        and len(claim.tracks) == 1
        and not track.is_still
        and 0 < across < POST_WIDTH * track.size
        and down < -ALIGNED_SHARE * blob.box.h
        and claim.area < POST_REMAINDER * track.area
        and claim.area + blob.area < MAX_STRETCH * track.area
        and blob.stirring > 0
    )


def _holds_together(claim: Claim, blob: Blob) -> bool:
    track, main, joined = claim.tracks[0], claim.blobs[0], claim.box.joined(blob.box)
    gaps = min((piece.box.gaps(blob.box) for piece in claim.blobs), key=max)
    if _side_by_side(main, blob) or (not track.is_still and _staggered(main, blob)):
        claim.looks_like_two = True
        if track.t - track.whole_t > PAIR_S:
            return False
    seam = max(min(SEAM * math.sqrt(main.area), PIECE_SEAM * math.sqrt(blob.area)), MIN_SEAM_PX)
    loose = [gaps[0] > (seam if blob.area < SMALL_PIECE_SHARE * claim.area else 0), gaps[1] > seam]
    if any(loose[axis] and joined[axis + 2] > MAX_STRETCH * track.box[axis + 2] for axis in (0, 1)):
        return False
    if any(loose) and not track.is_still:
        wide = max(gaps) > 2 * seam
        claim.looks_like_two |= wide
        if not blob.stirring or (wide and track.t - track.whole_t > LOOSE_S):
            return False
    claim.loose = [old or new for old, new in zip(claim.loose, loose, strict=True)]
    return True


def _side_by_side(main: Blob, other: Blob) -> bool:
    """Two upright bodies."""
    pair = main.box.joined(other.box)
    upright = all(box.h > max(UPRIGHT_ASPECT * box.w, ALIGNED_SHARE * pair.h) for box in (main.box, other.box))
    apart = main.box.gaps(other.box)[0] >= 0 and pair.w > PAIR_WIDTHS[0] * pair.h
    return upright and apart and other.area > TWIN_SHARE * main.area


def _staggered(main: Blob, other: Blob) -> bool:
    """Two solid things, such as cars, that are neither level like the ends of one nor stacked like a person."""
    pair = main.box.joined(other.box)
    solid = all(blob.area > SOLID_FILL * blob.box.area for blob in (main, other))
    level = -main.box.gaps(other.box)[1] > ALIGNED_SHARE * min(main.box.h, other.box.h)
    return solid and not level and pair.h < STACKED_ASPECT * pair.w and other.area > SMALL_PIECE_SHARE * main.area


def gather(claims: list[Claim], least_share: float) -> list[Claim]:
    """Join unclaimed pieces that lie close together. The largest come first."""
    groups: list[Claim] = []
    for claim in claims:
        box = claim.box
        for group in groups:
            if claim.area < least_share * group.area:
                continue
            across, down = group.box.gaps(box)
            seam = NEW_SEAM * math.sqrt(group.box.area)
            small = box.area < SMALL_PIECE_SHARE * group.box.area
            if across < (seam if small else -NEW_STACKED_SHARE * min(box.w, group.box.w)) and down < seam + 1:
                group.add(claim.blobs[0])
                break
        else:
            groups.append(claim)
    return groups
