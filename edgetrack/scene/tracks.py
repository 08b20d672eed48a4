"""The life of tracks: from candidate to object to loss."""

import math
from collections.abc import Callable
from itertools import pairwise

from edgetrack.events import LossReason
from edgetrack.geometry import Box, Point, Size
from edgetrack.picture import Picture
from edgetrack.scene.appearance import blend, likeness, signature
from edgetrack.scene.association import Claim, associate, gaps
from edgetrack.scene.background import Background
from edgetrack.scene.blobs import Blob, fill, find_blobs
from edgetrack.scene.foreground import Foreground
from edgetrack.scene.track import CARRIED_SD, Track, share_blob
from edgetrack.settings.detection import Detection
from edgetrack.trackers.cascade import Cascade

CONFIRM_S = 0.19
MIN_TRAVEL_PX = 3.0
MIN_TRAVEL = 0.2
STRAIGHT = 0.75
CANDIDATE_MISS_S = 0.25
CANDIDATE_REST_S = 1.5
PREDICT_S = 1.2
UNSUPPORTED_S = 1.0
GHOST_NEWNESS = 0.7
DOUBT_S = 20.0
RETURN_S = 10.0
MERGE_S = 1.0
CROWD_S = 4.0


class Tracks:
    def __init__(self, settings: Detection, masked: Callable[[Box], bool]) -> None:
        self.settings, self._masked = settings, masked
        self.all: list[Track] = []
        self.losses: dict[int, LossReason] = {}
        self._last_id = 0
        self._gone: list[tuple[Track, LossReason]] = []
        self.bounds: Size = (0, 0)
        self.scale: Point = (1, 1)
        self.shift: Point = (0, 0)

    def new_id(self) -> int:
        self._last_id += 1
        return self._last_id

    @property
    def confirmed(self) -> list[Track]:
        return [track for track in self.all if track.id]

    def to_picture(self, box: Box) -> Box:
        return box.moved(*self.shift).scaled(*self.scale)

    def to_view(self, box: Box) -> Box:
        return box.scaled(1 / self.scale[0], 1 / self.scale[1]).moved(-self.shift[0], -self.shift[1])

    def carry(self, picture: Picture, t: float) -> None:
        for track in self.all:
            track.predict(t)
            if track.cascade is None:
                continue
            sighting = track.cascade.locate(picture, self.to_picture(track.box), track.crowded)
            box = self.to_view(sighting.box)
            track.confidence = sighting.confidence
            if sighting.sure and math.dist(box.centre, track.box.centre) < 0.5 * track.size:
                track.sure, track.placed_by = True, sighting.tracker
                track.expected = Box.around(*box.centre, track.box.w, track.box.h)

    def detect(self, picture: Picture, foreground: Foreground, background: Background, t: float) -> None:
        blobs, ghosts = [], []
        for blob in find_blobs(foreground):
            (ghosts if self._is_ghost(blob, foreground, background) else blobs).append(blob)
        for claim in associate(self.all, blobs, foreground):
            if not claim.tracks:
                if claim.box.area >= 0.5 * self.settings.min_size * self.bounds[0] * self.bounds[1]:
                    self.all.append(Track(claim.box, claim.area, t))
            elif len(claim.tracks) > 1:
                self._crowd(claim, t)
            else:
                ghosts += self._alone(claim, picture, foreground, background, t)
        for track in list(self.all):
            if track.seen_t < t:
                self._unseen(track, t)
        self._unify(t)
        if ghosts:
            background.absorb(foreground.view, fill(foreground.mask.shape, ghosts, 2))

    def _is_ghost(self, blob: Blob, foreground: Foreground, background: Background) -> bool:
        if blob.stirring > 0.03 * blob.area or blob.newness(foreground.edges, background.edges) > GHOST_NEWNESS:
            return False
        return not any(track.id and track.expected.shared_area(blob.box) > 0.5 * blob.box.area for track in self.all)

    def _crowd(self, claim: Claim, t: float) -> None:
        share_blob(claim.tracks, claim.box)
        for track in claim.tracks:
            track.crowded = True
            if not track.sure:
                track.placed_by = "detection"
            if claim.stirring > 0.02 * claim.area:
                track.stirred_t = t
        by_age = sorted(claim.tracks, key=lambda track: track.id)
        for track in by_age[1:]:
            for other in by_age:
                if other is track or other not in self.all or track not in self.all:
                    continue
                together = t - max(track.alone_t, other.alone_t)
                inside = track.box.shared_area(other.box) / min(track.box.area, other.box.area)
                strangers = other in track.known_others
                if inside > 0.6 and together > (CROWD_S if strangers else 0.3):
                    self._merge(track, other)

    def _merge(self, one: Track, other: Track) -> None:
        keep, drop = sorted((one, other), key=lambda track: track.id or math.inf)
        if drop.id and drop in keep.known_others:
            keep, drop = sorted((one, other), key=lambda track: -track.alone_t - track.sure)
        else:
            keep.box = keep.box.joined(drop.box)
            keep.area += drop.area
            keep.motion.x, keep.motion.y = keep.box.centre
            keep.cascade = None
            keep.arrived |= drop.arrived
        self.end(drop, "merged")

    def _alone(
        self, claim: Claim, picture: Picture, foreground: Foreground, background: Background, t: float
    ) -> list[Blob]:
        track = claim.tracks[0]
        box, before = claim.box, track.box
        side_by_side = len(claim.blobs) > 1 and box.w > 1.3 * max(blob.box.w for blob in claim.blobs)
        track.measure(box, claim.area, self.bounds, may_widen=not (side_by_side and track.id))
        track.crowded = False
        if claim.stirring > max(0.01 * claim.area, 2):
            track.stirred_t = t
        newness = claim.blobs[0].newness(foreground.edges, background.edges)
        if not track.id:
            if t - track.stirred_t > CANDIDATE_REST_S or t - track.born_t > 4 and self._travel(track) < 1:
                self.all.remove(track)
                return claim.blobs
            if not (newness > 0.9 and self._has_travelled(track) and self._confirm(track, foreground, t)):
                return []
        if not track.sure or track.expected.overlap(track.box) < 0.75:
            track.placed_by, track.confidence = "detection", max(track.confidence, before.overlap(box))
        if track.cascade is None or track.placed_by not in ("mosse", "kcf"):
            if track.cascade is None or not track.sure:
                track.cascade = Cascade(
                    picture, self.to_picture(track.box), self.settings.trackers, estimate_scale=False
                )
            else:
                track.cascade.learn(picture, self.to_picture(track.box))
        else:
            track.cascade.learn(picture, self.to_picture(track.box))
        track.signature = blend(track.signature, signature(foreground, track.box), 0.2)
        if math.dist(track.box.centre, track.resting_place.centre) > 0.3 * track.size:
            track.resting_place, track.travelled_t = track.box, t
        if (
            t - track.stirred_t > 0.5
            and newness < GHOST_NEWNESS - 0.1
            or t - track.stirred_t > self.settings.still_timeout
        ):
            self.end(track, "absorbed")
            return claim.blobs
        return []

    def _travel(self, track: Track) -> float:
        return math.dist(track.history[0][1].centre, track.box.centre)

    def _has_travelled(self, track: Track) -> bool:
        history = list(track.history)
        box = track.box
        for start in range(len(history) - 3, -1, -1):
            then, first = history[start]
            if track.t - then < CONFIRM_S:
                continue
            boxes = [box for _, box in history[start:]]
            areas = [box.area for box in boxes]
            if any(max(a / b, b / a) > 2.5 for a, b in pairwise(areas)):
                return False
            travel = math.dist(first.centre, box.centre)
            path = sum(math.dist(a.centre, b.centre) for a, b in pairwise(boxes))
            if (
                travel >= max(MIN_TRAVEL_PX, MIN_TRAVEL * min(box.w, box.h))
                and travel >= STRAIGHT * path
                and self._shifted(first, box) >= 2
            ):
                return True
        return False

    def _shifted(self, first: Box, last: Box) -> float:
        """How far it moved as a whole: the lesser of opposite edges, unless the picture's edge holds one."""
        most = 0.0
        for axis, limit in enumerate(self.bounds):
            near, far = last[axis] - first[axis], last[axis] + last[axis + 2] - first[axis] - first[axis + 2]
            if first[axis] < 1:
                most = max(most, far / 2)
            if first[axis] + first[axis + 2] > limit - 1:
                most = max(most, -near / 2)
            if near * far > 0:
                most = max(most, min(abs(near), abs(far)))
        return most

    def _confirm(self, track: Track, foreground: Foreground, t: float) -> bool:
        share = track.box.area / (self.bounds[0] * self.bounds[1])
        if not self.settings.min_size <= share <= self.settings.max_size or self._masked(self.to_picture(track.box)):
            return False
        for other in self.confirmed:
            if other.seen_t == t and self._one_body(track, other):
                self._merge(track, other)
                return False
        track.signature = signature(foreground, track.box)
        self._gone = [(old, reason) for old, reason in self._gone if t - old.seen_t < RETURN_S]
        best, best_score = None, 0.0
        hidden = [
            (old, "hidden") for old in self.confirmed if old.seen_t < track.born_t + 0.15 and old.seen_t < t - 0.2
        ]
        for old, reason in self._gone + hidden:
            if old.id in self.losses:
                continue
            last = old.history[-1][1]
            absent = track.born_t - old.seen_t
            distance = math.dist(last.centre, track.origin.centre) / max(old.size, track.size)
            like = likeness(old.signature, track.signature)
            if (
                distance < 1.5 + min(max(absent, 0), 2)
                and like > (0.9 if reason == "left" else 0.6)
                and like - 0.05 * distance > best_score
            ):
                best, best_score = old, like - 0.05 * distance
        if best is not None:
            self._gone = [entry for entry in self._gone if entry[0] is not best]
            if best in self.all:
                self.all.remove(best)
        track.id = best.id if best else self.new_id()
        return True

    def _one_body(self, one: Track, other: Track) -> bool:
        if other in one.known_others:
            return False
        across, down = gaps(one.box, other.box)
        size = max(one.size, other.size)
        drift = math.hypot(one.motion.vx - other.motion.vx, one.motion.vy - other.motion.vy)
        if one.box.shared_area(other.box) > 0.6 * min(one.box.area, other.box.area):
            return True
        return across < -0.5 * min(one.box.w, other.box.w) and down < 0.25 * size and drift < 1.0 * size

    def _unify(self, t: float) -> None:
        for index, track in enumerate(self.all):
            for other in self.all[:index]:
                if (
                    (track.id or other.id)
                    and other not in track.known_others
                    and max(gaps(track.box, other.box)) > 0.7 * min(track.size, other.size)
                    and track.id
                    and other.id
                ):
                    track.known_others.add(other)
                    other.known_others.add(track)

    def _unseen(self, track: Track, t: float) -> None:
        absent = t - track.seen_t
        if not track.id:
            if absent > CANDIDATE_MISS_S or len(track.history) < 2:
                self.all.remove(track)
            return
        last = track.history[-1][1]
        at_edge = min(last.x, last.y, self.bounds[0] - last.x - last.w, self.bounds[1] - last.y - last.h) < 2
        visible = track.box.clipped(*self.bounds).area / track.box.area
        if visible < 0.5 or at_edge and (visible < 0.95 or absent > 0.3):
            self.end(track, "left")
        elif absent > PREDICT_S:
            self.end(track, "hidden")
        elif track.sure and track.placed_by != "camshift":
            track.box = track.expected
            track.motion.correct(track.box.centre, CARRIED_SD * track.size)
        else:
            track.placed_by, track.confidence = "predicted", 0.0

    def end(self, track: Track, reason: LossReason) -> None:
        self.all.remove(track)
        for other in track.known_others:
            other.known_others.discard(track)
        if track.id:
            self.losses[track.id] = reason
            self._gone.append((track, reason))
