"""Which sighting is which track: one matrix of scores, for confirmed, tentative and lost tracks alike."""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cache

from edgetrack.geometry import Box
from edgetrack.picture import Array
from edgetrack.scene.observation import Observation
from edgetrack.scene.tracking.assignment import Pair, assign
from edgetrack.scene.tracking.colours import is_grey, likeness, signature
from edgetrack.scene.tracking.track import Track, TrackState, size_of
from edgetrack.sighting import Sighting

SIGHTING_SD_SIZES = 0.25
GROUP_SD_SIZES = 0.5  # for one in a group, whose place is a guess, and for one at rest, which may set off
COURSE_S, COURSE_WEIGHT = 3.0, 0.4  # how long its course before it joined a group counts, and for how much
COURSE_SD_SIZES, COURSE_SD_SIZES_PER_S = 0.6, 0.4
GATE_SDS = 2.5
MAX_SD_SIZES = 1.0
MIN_LEAP_AREA_SHARE = 0.3  # a sighting that does not touch the expected box must be of about its size
NEARNESS_WEIGHT, COVER_WEIGHT = 0.4, 0.2  # beside overlap, which weighs 1
COVERED_SHARE = 0.5
MIN_SCORE = 0.03
MIN_WHOLE_SCORE = 0.25  # for a sighting that is one whole object
CLOSE_CALL_SHARE = 0.3  # of its best score: a track with two such sightings asks its filter
COLOUR_FLOOR, FILTER_FLOOR = 0.05, 0.3
MOTIONLESS_SHARE = 0.2  # of its score, for a blob in which nothing stirs, as the match of a moving track
TENTATIVE_SHARE, LOST_SHARE = 0.02, 0.06  # of their scores: confirmed tracks choose first, then those that were
STALE_S, STALE_AREA_SHARE = 0.3, 0.15  # a tentative track that was missed waits only for its like, in its place
RETURN_LIKENESS = 0.87
HIDDEN_S, HIDDEN_SHARE = 1.5, 0.7
NAMED_SHARE, OTHER_LABEL_SHARE = 0.08, 0.4
SOLID_FILL = 0.3  # a blob that covers less of its box is more likely a rim or a remnant than a body
RETURN_SCORE = 0.5
RETURN_SD_SIZES, RETURN_SD_SIZES_PER_S, RETURN_SPREAD_S = 0.5, 0.2, 3.0


@dataclass(slots=True, eq=False)
class Match:
    """A sighting with its pieces, and the tracks that it shows: none for something new, several for a group."""

    sighting: Sighting
    box: Box
    area: float
    tracks: list[Track] = field(default_factory=list)
    returning: Track | None = None  # the lost track that it is
    is_broken: bool = False  # whether its pieces lie side by side with a gap between them

    @classmethod
    def of(cls, sighting: Sighting) -> "Match":
        return cls(sighting, sighting.box, sighting.area)

    def join(self, piece: "Match") -> None:
        self.box, self.area = self.box.joined(piece.box), self.area + piece.area


def associate(tracks: Sequence[Track], matches: Sequence[Match], observation: Observation) -> None:
    """Gives each match its track, and the lost track that it is the return of, where there are such."""
    scores: dict[Pair, float] = {}
    is_outlined = any(match.sighting.fill is None for match in matches)
    last_t = max((track.seen_t for track in tracks), default=0.0)
    for row, track in enumerate(tracks):
        # A detector's box is exact enough for one that was hidden a moment ago to be looked for as if it were not.
        if track.state is not TrackState.LOST or (is_outlined and observation.t - track.seen_t < HIDDEN_S):
            track.predict(observation.t)
            variance = _variance(track)
            reach = GATE_SDS * math.sqrt(variance)
            x, y, w, h = track.box
            stays = not track.path.is_under_way and any(_covers(match.box, track.box) for match in matches)
            for column, match in enumerate(matches):
                box = match.box
                if stays and not box.shared_area(track.box):
                    continue
                near = box.x - w - reach < x < box.x + box.w + reach and box.y - h - reach < y < box.y + box.h + reach
                if near and (score := _geometry(track, match, variance, last_t)):
                    scores[row, column] = score
                if track.path.is_in_group and (score := _nearness_to_course(track, box)) > MIN_SCORE:
                    scores[row, column] = score + scores.get((row, column), 0)
    colours = cache(lambda column: signature(observation, matches[column].box))
    _weigh_rivals(scores, tracks, matches, observation, colours)

    # Only what already looks real may be taken for a lost object, or noise would drag its id about.
    heirs = {column: tracks[row] for row, column in sorted(scores, key=scores.__getitem__) if _may_inherit(tracks[row])}
    origins = {column: match.box for column, match in enumerate(matches) if match.sighting.score > RETURN_SCORE}
    origins |= {column: heir.path.origin for column, heir in heirs.items()}
    for row, track in enumerate(tracks):
        if track.state is TrackState.LOST and _may_return(track, observation):
            for column, origin in origins.items():
                nearness = _nearness_of_return(track, origin, matches[column].box, observation.t)
                if nearness and (alike := likeness(track.appearance.colours, colours(column))) > RETURN_LIKENESS:
                    scores[row, column] = max(LOST_SHARE * (alike + nearness) / 2, scores.get((row, column), 0))

    pairs, placed = assign(scores), set()
    for row, column in sorted(pairs.items(), key=lambda pair: tracks[pair[0]].state is not TrackState.LOST):
        is_lost = tracks[row].state is TrackState.LOST
        matches[column].returning = tracks[row] if is_lost else None
        if (owner := heirs.get(column) if is_lost else tracks[row]) and owner not in placed:
            matches[column].tracks.append(owner)
            placed.add(owner)


def _covers(sighting: Box, box: Box) -> bool:
    """Something that was going nowhere, and still has this over it, has not leapt to a passer-by."""
    return sighting.shared_area(box) > COVERED_SHARE * box.area


def _variance(track: Track) -> float:
    """Of a sighting's centre about the expected one: the Kalman filter's, and the sighting's own."""
    size = track.size
    own = (SIGHTING_SD_SIZES**2 + (track.path.is_in_group or track.is_still) * GROUP_SD_SIZES**2) * size**2
    return min(track.kalman.position_var, (MAX_SD_SIZES * size) ** 2) + own


def _nearness_to_course(track: Track, box: Box) -> float:
    """In a group its trackers may have followed the wrong body, so where it was heading counts too."""
    seconds, expected = track.t - track.path.alone_t, track.box_on_course
    if seconds > COURSE_S:
        return 0.0
    sds = math.dist(expected.centre, box.centre) / (
        size_of(expected) * (COURSE_SD_SIZES + COURSE_SD_SIZES_PER_S * seconds)
    )
    return COURSE_WEIGHT * math.exp(-(sds**2) / 2) * min(box.area / expected.area, expected.area / box.area)


def _geometry(track: Track, match: Match, variance: float, last_t: float) -> float:
    expected, box = track.box, match.box
    dx, dy = box.x - expected.x + (box.w - expected.w) / 2, box.y - expected.y + (box.h - expected.h) / 2
    squared_sds, shared = (dx * dx + dy * dy) / variance, expected.shared_area(box)
    if not shared and squared_sds > GATE_SDS**2:
        return 0.0
    alike = min(box.area / expected.area, expected.area / box.area)
    if (
        track.state is TrackState.TENTATIVE
        and track.votes.label is None
        and track.t - track.seen_t > STALE_S
        and track.seen_t < last_t
        and (not shared or alike < STALE_AREA_SHARE)
    ):
        return 0.0
    if not shared and (alike < MIN_LEAP_AREA_SHARE or (track.is_still and not track.path.has_arrived)):
        return 0.0
    nearness = math.exp(-squared_sds / 4) * alike
    score = shared / (box.area + expected.area - shared) + NEARNESS_WEIGHT * nearness
    if match.sighting.fill is None:
        score *= (score > MIN_WHOLE_SCORE) * match.sighting.score
        score *= OTHER_LABEL_SHARE if len({track.votes.label, match.sighting.label} - {None}) > 1 else 1
    else:
        score += COVER_WEIGHT * shared / min(expected.area, box.area) * math.sqrt(alike)
        score *= min(match.area / box.area / SOLID_FILL, 1)
    if match.sighting.fill and track.votes.label and track.state is TrackState.TENTATIVE and shared > box.area / 2:
        return NAMED_SHARE  # whatever stirs in someone who has been named is theirs
    if score < MIN_SCORE or track.is_confirmed:
        return score * (score >= MIN_SCORE)
    if track.state is TrackState.LOST:
        return HIDDEN_SHARE * score
    # One that was there a moment ago, and has evidence for it, is the likelier.
    return TENTATIVE_SHARE * score * (1 + (track.score > 0)) / (1 + (track.t - track.seen_t) / STALE_S)


def _weigh_rivals(
    scores: dict[Pair, float],
    tracks: Sequence[Track],
    matches: Sequence[Match],
    observation: Observation,
    colours: Callable[[int], Array | None],
) -> None:
    """Appearance is worth its cost only where there is a choice."""
    pairs = [(row, column) for row, column in scores if tracks[row].state is not TrackState.TENTATIVE]
    best: dict[int, float] = {}
    for row, column in pairs:
        best[row] = max(best.get(row, 0), scores[row, column])
    close = Counter(row for row, column in pairs if scores[row, column] > CLOSE_CALL_SHARE * best[row])
    rows, columns = Counter(row for row, _ in pairs), Counter(column for _, column in pairs)
    for row, column in pairs:
        track, box = tracks[row], matches[column].box
        if rows[row] > 1 or columns[column] > 1:
            scores[row, column] *= COLOUR_FLOOR + likeness(track.appearance.colours, colours(column)) ** 2
        if close[row] > 1:
            place = Box.around(*box.centre, track.box.w, track.box.h)
            scores[row, column] *= FILTER_FLOOR + track.appearance.cascade.match(
                observation.picture, observation.framing, place
            )
        goes_on = rows[row] > 1 and track.path.is_under_way and not track.is_still
        if goes_on and observation.subtraction and not observation.subtraction.stirs(box):
            scores[row, column] *= MOTIONLESS_SHARE


def _may_inherit(track: Track) -> bool:
    return track.state is TrackState.TENTATIVE and not track.id and track.score > 0


def _may_return(lost: Track, observation: Observation) -> bool:
    """Without colours, whoever comes in where someone went out cannot be told from them."""
    return not (observation.framing.touches(lost.path.last_box) and is_grey(lost.appearance.colours))


def _nearness_of_return(lost: Track, origin: Box, box: Box, t: float) -> float:
    sd = max(lost.size, size_of(box)) * (
        RETURN_SD_SIZES + RETURN_SD_SIZES_PER_S * min(t - lost.seen_t, RETURN_SPREAD_S)
    )
    sds = min(math.dist(place.centre, origin.centre) for place in (lost.box, lost.path.alone_box)) / sd
    return math.exp(-(sds**2) / 2) if sds < GATE_SDS else 0.0
