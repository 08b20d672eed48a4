"""Which blobs belong to which tracks."""

import math
from collections import Counter
from collections.abc import Sequence
from functools import cache

from edgetrack.scene.subtraction.blobs import Blob
from edgetrack.scene.subtraction.foreground import Foreground
from edgetrack.scene.tracking.appearance import likeness, signature
from edgetrack.scene.tracking.assignment import Pair, assign
from edgetrack.scene.tracking.pieces import SMALL_PIECE_SHARE, Claim, attach, gather
from edgetrack.scene.tracking.track import Track

# In object sizes:
REACH = 0.6  # how far from its expected place an object may turn up,
NEW_REACH = 1.8  # and one whose speed is not known yet
HIDDEN_REACH_PER_S = 1.0
ONE_LOOK_S = 0.15
MOVING_SHARE = 0.15  # of its pixels; a blob that stirs less cannot have leapt there
MIN_SCORE = 0.03
NEARNESS_WEIGHT, COVER_WEIGHT = 0.3, 0.2  # beside overlap, which weighs 1
COLOUR_FLOOR = 0.2
MIN_CROWD_COVER = 0.35  # a track this far inside another's blob has run into it
# Among this many spare blobs, as in rain, a small one beside a body is probably no piece of it.
CLUTTER_BLOBS, CLUTTER_BLOBS_EACH = 22, 3  # and for each object
CLUTTERED_PIECE_SHARE = 0.15  # of the body
SCRAP_SHARE = 0.4  # of a track's area


def associate(tracks: Sequence[Track], blobs: Sequence[Blob], foreground: Foreground) -> list[Claim]:
    """Confirmed tracks choose first; candidates share what is left."""
    confirmed = [track for track in tracks if track.id]
    claims = [Claim([blob], blob.box, blob.area) for blob in blobs]
    _pair(confirmed, claims, foreground)
    _join_crowds(confirmed, claims)
    owned = [claim for claim in claims if claim.tracks]
    spare = [claim for claim in claims if not claim.tracks]
    least = CLUTTERED_PIECE_SHARE if len(spare) > CLUTTER_BLOBS + CLUTTER_BLOBS_EACH * len(owned) else 0.0
    free = gather([claim for claim in spare if not attach(claim.blobs[0], owned, least)], least)
    _pair([track for track in tracks if not track.id], free, foreground)
    return owned + free


def _pair(tracks: Sequence[Track], claims: Sequence[Claim], foreground: Foreground) -> None:
    scores: dict[Pair, float] = {}
    for row, track in enumerate(tracks):
        expected, centre = track.box, track.box.centre
        reach = NEW_REACH if len(track.history) == 1 and not track.id else REACH
        reach = track.size * (reach + HIDDEN_REACH_PER_S * max(track.t - track.seen_t - ONE_LOOK_S, 0))
        for column, claim in enumerate(claims):
            box = claim.box
            shared, distance = expected.shared_area(box), math.dist(centre, box.centre)
            if shared or (distance < reach and claim.area > SMALL_PIECE_SHARE * track.area and _on_the_move(claim)):
                nearness = max(1 - distance / (2 * reach), 0) * min(box.area / expected.area, expected.area / box.area)
                score = expected.overlap(box) + NEARNESS_WEIGHT * nearness + COVER_WEIGHT * shared / expected.area
                if score > MIN_SCORE:
                    scores[row, column] = score
    # Colours are worth their cost only where there is a choice.
    rows, columns = Counter(row for row, _ in scores), Counter(column for _, column in scores)
    colours = cache(lambda column: signature(foreground, claims[column].box))
    for row, column in scores:
        if tracks[row].id and (rows[row] > 1 or columns[column] > 1):
            scores[row, column] *= COLOUR_FLOOR + likeness(tracks[row].signature, colours(column)) ** 2
    for row, column in assign(scores).items():
        claims[column].tracks.append(tracks[row])


def _on_the_move(claim: Claim) -> bool:
    return claim.blobs[0].stirring > MOVING_SHARE * claim.blobs[0].area


def _join_crowds(tracks: Sequence[Track], claims: Sequence[Claim]) -> None:
    """A track with no blob of its own, or only a scrap, may be inside a blob that another has taken."""
    own = {track: claim for claim in claims for track in claim.tracks}
    for track in tracks:
        mine = own.get(track)
        if mine is not None and (mine.area > SCRAP_SHARE * track.area or len(mine.tracks) > 1):
            continue
        others = [claim for claim in own.values() if claim is not mine and claim.tracks]
        best = max(others, key=lambda claim: track.box.shared_area(claim.box), default=None)
        if best is not None and track.box.shared_area(best.box) >= MIN_CROWD_COVER * track.box.area:
            best.tracks.append(track)
            if mine is not None:
                mine.tracks.clear()
