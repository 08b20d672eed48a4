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
from edgetrack.scene.tracking.stationary import hold_by_filter
from edgetrack.scene.tracking.track import Track
from edgetrack.sighting import Sighting

BLOB_ERROR_SIZES = 0.08
MIN_NEW_BOX_SHARE = 0.4  # of `min_size`
MAX_DOUBTFUL_TRACKS = 12  # tentative ones with no evidence for them
MAX_NEW_TRACKS = 60  # at one look
SCRAP_SHARE = 0.4  # of a track's box
TENTATIVE_COAST_S = 0.3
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
        for track in tracks:
            track.predict(self._t)
            if math.isinf(self._subtraction.light_step):
                track.appearance.colours = None
        expected = [track.box for track in tracks if track.is_confirmed]
        matches = gather_pieces([Match.of(blob) for blob in blobs], expected)
        for heir, lost in associate(tracks + lifecycle.lost, matches, self._observation).items():
            lifecycle.hand_over(lost, heir)
        form_groups(tracks, matches)
        matches = attach_pieces(matches)
        self._clutter = [match.area for match in matches if not (match.tracks and match.tracks[0].is_confirmed)]
        unseen, alone = set(tracks), []
        for match in matches:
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
        t, box, path = self._t, match.box, track.path
        seconds, stirred = t - path.measured_t, self._subtraction.stirs(box)
        is_scrap = box.area < SCRAP_SHARE * track.box.area
        # Something at rest that is partly background shows only where it stirs.
        if is_scrap and not track.is_confirmed and track.votes.label:
            track.stop(path.last_box)
            box, track.seen_t = track.box, t
        elif is_scrap and track.is_confirmed and hold_by_filter(track, self._observation, self._subtraction):
            box = track.box
        else:
            outlined = t - track.votes.named_t < OUTLINED_S and box.overlap(track.box) < OUTLINED_OVERLAP
            stretched = match.is_broken and box.area > track.box.area
            track.fit_to(box, BLOB_ERROR_SIZES, self._framing, may_resize=not outlined and not stretched)
        path.whole_t = path.whole_t if match.is_broken else t
        due = t // REWEIGH_S != path.measured_t // REWEIGH_S
        path.add(box, t, self._framing, stirred=stirred)
        if due or evidence.is_in_doubt(track):
            self._weigh(track, match.box, seconds)
        if track.score > 0 and (stirred or track.appearance.colours is None):
            track.appearance.learn_colours(
                self._observation, track.box, only_compare=track.is_misfit and path.has_arrived
            )
        if track.score >= evidence.CONFIRM_SCORE / 2 and (stirred or due):
            track.appearance.cascade.learn(self._observation.picture, self._framing, track.box, t)

    def _update_group(self, group: Match) -> None:
        place_in_group(group, self._observation)
        for track in group.tracks:
            track.path.add(track.box, self._t, self._framing, stirred=self._subtraction.stirs(track.box), alone=False)
        for kept, ended in find_duplicates(group):
            self._lifecycle.merge(kept, ended)

    def _update_unseen(self, track: Track) -> None:
        if not track.is_confirmed:
            evidence.fade(track, self._subtraction.interval_s)
            if self._t - track.seen_t > TENTATIVE_COAST_S:
                track.stop(track.path.last_box)
        elif hold_by_filter(track, self._observation, self._subtraction):
            track.path.add(track.box, self._t, self._framing, stirred=self._subtraction.stirs(track.box))
        else:
            track.placed_by = "predicted"

    def _start_tracks(self, matches: list[Match], objects: list[Box]) -> None:
        lifecycle = self._lifecycle
        least = MIN_NEW_BOX_SHARE * lifecycle.settings.min_size
        fresh = sorted((m for m in matches if self._framing.share(m.box) >= least), key=lambda match: -match.area)
        doubts = 0
        for match in fresh[:MAX_NEW_TRACKS]:
            track = lifecycle.start(match.box, self._t, self._framing)
            self._weigh(track, match.box, 0.0)
            if track.score > 0 and any(match.box.shared_area(box) > SPLIT_AREA_SHARE * box.area for box in objects):
                track.score += SPLIT_SCORE
            if (doubts := doubts + (track.score < 0)) >= MAX_DOUBTFUL_TRACKS // 2:
                break
        doubtful = [track for track in lifecycle.tracks if not track.id and track.score <= 0]
        doubtful.sort(key=lambda track: track.box.area / (TENTATIVE_COAST_S + self._t - track.seen_t), reverse=True)
        for track in doubtful[MAX_DOUBTFUL_TRACKS:]:
            lifecycle.end(track, "hidden")

    def _weigh(self, track: Track, box: Box, seconds: float) -> None:
        subtraction = self._subtraction
        if (cues := evidence.gather_cues(track, box, self._observation, subtraction, self._clutter)) is not None:
            log_odds = evidence.weigh_cues(cues, track, subtraction.age_s, has_company=self._has_company)
            evidence.add_evidence(track, log_odds, min(seconds, subtraction.interval_s))
