"""What the blobs of one background subtraction do to the tracks."""

import math
from collections.abc import Sequence

from edgetrack.geometry import Box
from edgetrack.scene.observation import Observation, Subtraction
from edgetrack.scene.tracking import evidence
from edgetrack.scene.tracking.association import Match, associate
from edgetrack.scene.tracking.fragments import attach_pieces, gather_pieces
from edgetrack.scene.tracking.lifecycle import Lifecycle
from edgetrack.scene.tracking.occlusion import find_duplicates, form_groups, note_distinct, place_in_group
from edgetrack.scene.tracking.stationary import hold_by_filter, stays_put
from edgetrack.scene.tracking.track import FILTER_ERROR_SIZES, Track, nested
from edgetrack.sighting import Sighting

BLOB_ERROR_SIZES = 0.08
SPECK_SHARE = 0.5  # of `min_size`
MAX_DOUBTFUL_TRACKS = 12  # tentative ones with no evidence for them
MAX_NEW_TRACKS = 60  # at one look
SCRAP_SHARE = 0.4  # of a track's box
JOINED_AREA = 1.25  # of a still track's box: a larger blob may hold a passer-by
VACATED_SHARE = 0.5  # of its box: with more changed, someone seated has done more than move a limb
FITTING_AREAS, MISFIT_S = (0.55, 1.7), 2.0  # of a blob, over its track's; how long a filter may overrule another
MISFIT_SIZES = 0.3  # that it must have travelled, for its filter to have learned an object and not a ghost
SAME_SHAPE_LOG = 0.3
POSE_REACH = 2.0  # round which all must be calm
POSE_SHARE = 0.2  # of its box: what has been absorbed had come to rest, and did not just go away
TENTATIVE_COAST_S = 0.3
FEW_STEPS_SIZES = 0.7
COMPANY_S = 2.0
REWEIGH_S = 1.0  # how often a track that is beyond doubt has its cues measured
OUTLINED_S = 0.8  # how long the size that a detector gave outranks a blob's
OUTLINED_OVERLAP = 0.6
SPLIT_AREA_SHARE, SPLIT_SCORE = 0.3, 2.0  # a piece this large that comes away from an object starts with this


class BlobUpdate:
    def __init__(self, lifecycle: Lifecycle, observation: Observation, subtraction: Subtraction) -> None:
        self._lifecycle, self._observation, self._subtraction = lifecycle, observation, subtraction
        self._t, self._framing = observation.t, observation.framing
        self._clutter: list[float] = []  # the area of each blob that is no object
        self._has_company = any(
            track.id and track.path.has_arrived and self._t - track.path.moved_t < COMPANY_S
            for track in lifecycle.tracks
        )

    def apply(self, blobs: Sequence[Sighting]) -> None:
        lifecycle, tracks = self._lifecycle, self._lifecycle.active
        if math.isinf(self._subtraction.light_step):
            lifecycle.unseen_places.note_new_light(lifecycle.objects)
            for track in tracks:
                track.appearance.colours = None
        for track in tracks:
            track.predict(self._t)
        expected = [track.box for track in tracks if track.is_confirmed]
        matches = gather_pieces([Match.of(blob) for blob in blobs], expected)
        associate(tracks + lifecycle.lost, matches, self._observation)
        lifecycle.welcome_back(matches, self._t, self._framing)
        form_groups(tracks, matches)
        matches = attach_pieces(matches)
        self._clutter = [match.area for match in matches if not (match.tracks and match.tracks[0].is_confirmed)]
        unseen, alone = set(tracks), []
        for match in matches:
            if self._is_speck(match) and match.tracks and not match.tracks[0].path.is_fidgeting:
                continue
            unseen.difference_update(match.tracks)
            if len(match.tracks) == 1:
                self._update_alone(match.tracks[0], match)
                alone += match.tracks * match.tracks[0].is_confirmed
            elif match.tracks:
                self._update_group(match)
        note_distinct(alone)
        for track in tracks:
            if track in unseen:
                self._update_unseen(track)
        self._start_tracks([match for match in matches if not match.tracks], expected)

    def _update_alone(self, track: Track, match: Match) -> None:
        t, path = self._t, track.path
        seconds, stirred = t - path.measured_t, self._subtraction.stirs(match.box)
        due = t // REWEIGH_S != path.measured_t // REWEIGH_S
        is_own = self._place(track, match)
        track.course = track.kalman.vx, track.kalman.vy
        path.whole_t = path.whole_t if match.is_broken else t
        path.add(match.box if is_own else track.box, t, self._framing, stirred=stirred)
        if (due and not (path.is_under_way and track.is_proven)) or evidence.is_in_doubt(track):
            self._weigh(track, match.box, seconds)
        # Someone who was in view at the start may take only a few steps to a seat, and their flow vouches for those.
        path.has_arrived |= track.is_early and min(track.flow.travel, path.travel) > FEW_STEPS_SIZES
        if not is_own and not track.is_still:
            return
        if track.score > 0 and (stirred or track.appearance.colours is None):
            # At rest, what joins its blob is more often a door or a patch of light than a new side of it.
            slowly = path.has_arrived and (track.is_misfit or not path.is_under_way)
            track.appearance.learn_colours(self._observation, track.box, slowly=slowly)
        if track.score >= evidence.CONFIRM_SCORE / 2 and (stirred or due):
            track.appearance.cascade.learn(self._observation.picture, self._framing, track.box, t)

    def _place(self, track: Track, match: Match) -> bool:
        """Returns whether the blob was taken for the whole object and nothing more."""
        t, box, path = self._t, match.box, track.path
        ratio = box.area / track.box.area
        # Something at rest that is partly background shows only where it stirs.
        if ratio < SCRAP_SHARE and not track.is_confirmed and track.votes.label:
            track.stop(path.last_box)
            track.seen_t = t
            return False
        is_limb = ratio < 1 and path.is_fidgeting and track.box.shared_area(box) > box.area / 2
        has_shrunk = path.is_under_way and t - path.fitted_t > MISFIT_S
        is_scrap = is_limb or (ratio < SCRAP_SHARE and not has_shrunk)
        if is_scrap and track.is_confirmed and hold_by_filter(track, self._observation, self._subtraction):
            return False
        if is_limb and not (track.is_confirmed and self._subtraction.share_changed(track.box) > VACATED_SHARE):
            track.stop(track.box)
            track.seen_t = t
            return False
        if ratio > JOINED_AREA and stays_put(track, self._observation):
            return False
        same_shape = abs(math.log(box.w * track.box.h / (box.h * track.box.w))) < SAME_SHAPE_LOG  # nearer, or farther
        is_cut = path.is_entering or self._framing.touches(box)
        if FITTING_AREAS[0] < ratio < FITTING_AREAS[1] or same_shape or is_cut:
            path.fitted_t = t
        elif track.is_confirmed and path.travel > MISFIT_SIZES and not track.is_still and t - path.fitted_t < MISFIT_S:
            # It is passing something that hides it, or that has no track of its own.
            picture = self._observation.picture
            if estimate := track.appearance.cascade.locate(picture, self._framing, track.box, ["kcf"]):
                track.move_to(nested(estimate.box, box).centre, FILTER_ERROR_SIZES, estimate.tracker)
                return False
        outlined = t - track.votes.named_t < OUTLINED_S and box.overlap(track.box) < OUTLINED_OVERLAP
        stretched = match.is_broken and ratio > 1 and not is_cut
        track.fit_to(box, BLOB_ERROR_SIZES, self._framing, may_resize=not outlined and not stretched)
        return True

    def _update_group(self, group: Match) -> None:
        place_in_group(group, self._observation)
        for track in group.tracks:
            seconds, stirred = self._t - track.path.measured_t, self._subtraction.stirs(track.box)
            track.path.add(track.box, self._t, self._framing, stirred=stirred, alone=False)
            if not stirred:  # what moves in a group may be another's
                self._weigh(track, track.box, seconds)
        for kept, ended in find_duplicates(group, self._observation):
            self._lifecycle.merge(kept, ended)

    def _update_unseen(self, track: Track) -> None:
        subtraction, path = self._subtraction, track.path
        if not track.is_confirmed:
            evidence.fade(track, subtraction.interval_s)
            if self._t - track.seen_t > TENTATIVE_COAST_S:
                track.stop(path.last_box)
            absorbed = subtraction.share_absorbed(path.last_box, path.stirred_t - TENTATIVE_COAST_S) > POSE_SHARE
            if (disturbed := subtraction.stirs(path.last_box.grown(POSE_REACH))) or absorbed:
                path.note_rest(self._t, disturbed=disturbed)
        elif hold_by_filter(track, self._observation, self._subtraction):
            track.path.add(track.box, self._t, self._framing, stirred=self._subtraction.stirs(track.box))
        else:
            track.placed_by = "predicted"

    def _start_tracks(self, matches: list[Match], objects: list[Box]) -> None:
        lifecycle = self._lifecycle
        fresh = sorted((m for m in matches if not self._is_speck(m)), key=lambda match: -match.area)
        doubts = 0
        for match in fresh[:MAX_NEW_TRACKS]:
            track = lifecycle.start(match.box, self._t, self._framing)
            track.began_s = self._subtraction.age_s
            self._weigh(track, match.box, 0.0)
            if track.score > 0 and any(match.box.shared_area(box) > SPLIT_AREA_SHARE * box.area for box in objects):
                track.score += SPLIT_SCORE
            if (doubts := doubts + (track.score < 0)) >= MAX_DOUBTFUL_TRACKS // 2:
                break
        doubtful = [track for track in lifecycle.tracks if not track.id and track.score <= 0]
        doubtful.sort(key=lambda track: track.box.area / (TENTATIVE_COAST_S + self._t - track.seen_t), reverse=True)
        for track in doubtful[MAX_DOUBTFUL_TRACKS:]:
            lifecycle.end(track, "hidden")

    def _is_speck(self, match: Match) -> bool:
        return self._framing.share(match.box) < SPECK_SHARE * self._lifecycle.settings.min_size

    def _weigh(self, track: Track, box: Box, seconds: float) -> None:
        subtraction = self._subtraction
        if (cues := evidence.gather_cues(track, box, self._observation, subtraction, self._clutter)) is not None:
            log_odds = evidence.weigh_cues(cues, track, subtraction, has_company=self._has_company)
            evidence.add_evidence(track, log_odds, min(seconds, subtraction.interval_s))
