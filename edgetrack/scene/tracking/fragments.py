"""Which blobs are pieces of one body."""

import math
from collections.abc import Sequence

from edgetrack.geometry import Box
from edgetrack.scene.tracking.association import Match

REACH = 1.25  # a piece lies at least half inside its track's box, grown by this
MAX_STRETCH = 1.15  # and, if there is a gap, does not make that box longer than this
SEAM_SIZES, MIN_SEAM_PX = 0.2, 2  # a gap no wider than this is none
SMALL_PIECE_SHARE = 0.25  # of the rest of the body
SPECK_SHARE = 0.08  # a piece this small must touch it
MIN_LIMB_SHARE, LIMB_UNDER_SHARE = 0.015, 0.7  # of the body; of its own width, in line with the body
STACKED_SHARE = 0.3  # of its width: how far a large piece must lie above or below another
STACKED_SEAMS = 1.3  # bodies break at the belt and the neck
MAX_BODY_ASPECT, MAX_LIMB_ASPECT = 3.8, 2.5  # anything thinner is a streak of rain
MAX_SPACE_PER_PIECE = 6
BODY_FILL, UPRIGHT_ASPECT, PAIR_ASPECT = 0.35, 1.6, 0.45
BROKEN_S = 1.2  # pieces that travel apart for longer than it takes to pass a post are two objects
APART_SIZES = 0.5  # and so are pieces on the move with a gap this wide
BLOCK_FILL, BLOCK_ASPECTS, MIN_BLOCK_PX = 0.65, (0.75, 2.0), 100
IN_LINE_WIDTHS = 1.2
INSIDE_SHARE, LEVEL_SHARE = 0.5, 0.7
POST_SIZES = 0.6  # the width of what a body may pass behind and stay one


def gather_pieces(matches: Sequence[Match], confirmed: Sequence[Box]) -> list[Match]:
    """Join pieces that lie close together, and away from every confirmed track. The largest come first."""
    near: list[Match] = []
    groups: list[Match] = []
    for match in matches:
        if any(match.box.shared_area(box) for box in confirmed):
            near.append(match)
        elif group := next((group for group in groups if _adjoins(group, match)), None):
            group.join(match)
        else:
            groups.append(match)
    return near + groups


def attach_pieces(matches: Sequence[Match]) -> list[Match]:
    """Give each match that shows no confirmed track to the body that it is a piece of, if any. Returns the rest."""
    bodies = [match for match in matches if match.tracks and match.tracks[0].is_confirmed]
    for limb in sorted(bodies, key=lambda match: match.area):
        if body := next((body for body in bodies if _is_tracked_limb(body, limb)), None):
            body.join(limb)
            body.tracks += limb.tracks
            bodies.remove(limb)
    others: list[Match] = []
    for piece in matches:
        if piece.tracks and piece.tracks[0].is_confirmed:
            continue
        if body := _find_body(piece, bodies):
            body.is_broken |= body.box.gaps(piece.box)[0] > MIN_SEAM_PX
            body.join(piece)
        elif not piece.tracks and (other := next((other for other in others if _belongs(other, piece)), None)):
            other.join(piece)
        else:
            others.append(piece)
    return bodies + others


def _find_body(piece: Match, bodies: Sequence[Match]) -> Match | None:
    bodies = [body for body in bodies if body.tracks[0].is_still or not _are_blocks(body, piece)]
    body = max(bodies, key=lambda body: _cover(body, piece), default=None)
    if body and _cover(body, piece) > INSIDE_SHARE and _holds_together(body, piece):
        return body
    return next((body for body in bodies if _emerges(body, piece) or _is_limb(body, piece)), None)


def _are_blocks(one: Match, other: Match) -> bool:
    """Two solid, squat shapes with a gap between them, as cars in a row are and the pieces of a walker are not."""
    boxes = one.sighting.box, other.box
    in_line = boxes[0].joined(boxes[1]).w < IN_LINE_WIDTHS * min(box.w for box in boxes)  # as above and below a belt
    return (
        max(boxes[0].gaps(boxes[1])) > 0
        and not in_line
        and all(
            (match.sighting.fill or 0) > BLOCK_FILL
            and BLOCK_ASPECTS[0] < box.w / box.h < BLOCK_ASPECTS[1]
            and box.area > MIN_BLOCK_PX
            for match, box in zip((one, other), boxes, strict=True)
        )
    )


def _is_limb(body: Match, piece: Match) -> bool:
    """A head or feet, just above or below."""
    stacked = (
        body.box.gaps(piece.box)[0] < -LIMB_UNDER_SHARE * piece.box.w
        and MIN_LIMB_SHARE < piece.area / body.area < SMALL_PIECE_SHARE
    )
    tall = body.box.joined(piece.box).h < MAX_BODY_ASPECT * body.box.w
    near = body.box.gaps(piece.box)[1] < STACKED_SEAMS * SEAM_SIZES * math.sqrt(body.box.area)
    return stacked and tall and near and piece.box.h < MAX_LIMB_ASPECT * piece.box.w


def _is_tracked_limb(body: Match, limb: Match) -> bool:
    return not body.tracks[0].is_distinct_from(limb.tracks[0]) and _is_limb(body, limb) and not _are_blocks(body, limb)


def _cover(body: Match, piece: Match) -> float:
    return max(track.box.grown(REACH).shared_area(piece.box) for track in body.tracks) / piece.box.area


def _belongs(other: Match, piece: Match) -> bool:
    return _adjoins(other, piece) or bool(
        other.tracks and _cover(other, piece) > INSIDE_SHARE and not _is_pair(other, piece)
    )


def _adjoins(body: Match, piece: Match) -> bool:
    across, down = body.box.gaps(piece.box)
    seam = max(SEAM_SIZES * math.sqrt(body.sighting.box.area), MIN_SEAM_PX)
    if down > STACKED_SEAMS * seam or across > seam or _is_sparse(body, piece):
        return False
    stacked = across < -STACKED_SHARE * min(piece.box.w, body.box.w)
    return stacked or (down <= seam and piece.area < SMALL_PIECE_SHARE * body.area)


def _is_sparse(body: Match, piece: Match) -> bool:
    """Whether the piece brings far more empty space than body, as a raindrop beside a walker does."""
    return body.box.joined(piece.box).area - body.box.area > MAX_SPACE_PER_PIECE * piece.area


def _holds_together(body: Match, piece: Match) -> bool:
    if len(body.tracks) > 1:
        return True
    if _is_pair(body, piece):
        return False
    expected, joined = body.tracks[0].box, body.box.joined(piece.box)
    seam = max(SEAM_SIZES * math.sqrt(min(body.area, 2 * piece.area)), MIN_SEAM_PX)
    gaps = body.box.gaps(piece.box)
    if piece.area < SPECK_SHARE * body.area and (max(gaps) > seam or _is_sparse(body, piece)):
        return False
    track = body.tracks[0]
    if gaps[0] > seam and not track.is_still and track.t - track.path.whole_t > BROKEN_S:
        return False
    if track.path.is_under_way and max(gaps) > APART_SIZES * math.sqrt(min(body.box.area, 4 * piece.box.area)):
        return False
    return all(gaps[axis] <= seam or joined[axis + 2] <= MAX_STRETCH * expected[axis + 2] for axis in (0, 1))


def _is_pair(one: Match, other: Match) -> bool:
    """Two solid, upright bodies side by side."""
    joined = one.box.joined(other.box)
    return (
        one.box.gaps(other.box)[0] >= 0
        and joined.w > PAIR_ASPECT * joined.h
        and min(one.area, other.area) > 2 * SMALL_PIECE_SHARE * max(one.area, other.area)
        and all(
            m.box.h > UPRIGHT_ASPECT * m.box.w > m.box.h / 3 and m.area > BODY_FILL * m.box.area for m in (one, other)
        )
    )


def _emerges(body: Match, piece: Match) -> bool:
    """Whether the piece is the front of a body that is going behind a post: ahead of it, and what it has lost."""
    track = body.tracks[0]
    across, down = body.box.gaps(piece.box)
    return (
        (piece.box.centre[0] - body.box.centre[0]) * track.kalman.vx > 0
        and 0 < across < POST_SIZES * track.size
        and down < -LEVEL_SHARE * piece.box.h
        and body.box.w + piece.box.w < MAX_STRETCH * track.box.w
    )
