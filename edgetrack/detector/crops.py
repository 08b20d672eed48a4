"""Which part of the picture the detector is shown, and when. Its work is budgeted in seconds of video."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import cv2
import numpy as np

from edgetrack.geometry import Box
from edgetrack.picture import Array, Picture
from edgetrack.scene.tracking.track import Track
from edgetrack.scene.view import Framing
from edgetrack.sighting import Sighting

if TYPE_CHECKING:
    from edgetrack.detector.network import Detector

CROP_PX = 192
CONTEXT = 1.6  # a crop's side, over the longer side of its object
MIN_WINDOW_SHARE = 0.15  # of the picture's longer side
RESIDENT_WINDOW_SHARE = 0.6  # round something that stirs in one place, and may be a hand or a head
MIN_OBJECT_PX = 40  # in the crop: the detector is unlikely to see anything shorter
CUT_PX = 2
PADDING = 114  # the grey that the models were trained to ignore
TURNED_SHARE, UPRIGHT_MISSES, MIN_TURNED_SCORE = 0.04, 1, 0.45
DARK_LEVEL, DARK_PERCENTILE, MAX_GAIN = 160, 99, 6.0  # a crop with no brighter highlights is stretched
# Crops a second, and how many may be saved up: for objects, and for what has not been confirmed as one.
OBJECT_BUDGET, TENTATIVE_BUDGET = (2.0, 24.0), (0.1, 8.0)
# Seconds between looks at a track that is:
NEW_S, BACKOFF, NAMELESS_S = 0.25, 1.25, 8.0  # not named yet: longer with each look, up to a limit
CROWDED_S = 0.2
MOVING_S = 1.5
STILL_S = 10.0
MIN_TENTATIVE_AGE_S = 0.15
PARKING_SCANS_S = (0.3, 1.0, 1.0, 5.0, 60.0)  # between scans of a parking area; the last repeats


class Crop(NamedTuple):
    window: Box  # a square, in pixels of the picture
    turns: int  # quarter turns anticlockwise


class Budget:
    """A token bucket."""

    def __init__(self, per_s: float, most: float) -> None:
        self._per_s, self._most = per_s, most
        self._empty_t = -math.inf  # when it was last empty, had it never been full

    def allows(self, t: float) -> bool:
        return (t - self._empty_t) * self._per_s >= 1

    def spend(self, t: float) -> None:
        self._empty_t = max(self._empty_t, t - self._most / self._per_s) + 1 / self._per_s


class CropScheduler:
    """At most one crop for each frame, so that a slow machine drops few frames at a time."""

    def __init__(self, detector: "Detector") -> None:
        self._detector = detector
        self._budgets = {True: Budget(*OBJECT_BUDGET), False: Budget(*TENTATIVE_BUDGET)}
        self._scans: dict[Box, tuple[int, float]] = {}  # of each parking area: how many so far, and the next's time

    def is_scan_due(self, areas: Sequence[Box], t: float) -> bool:
        self._scans = {area: self._scans.get(area, (0, t)) for area in areas}
        return any(due_t <= t for _, due_t in self._scans.values())

    def rescan(self) -> None:
        self._scans = {}

    def has_scanned(self, areas: Sequence[Box]) -> bool:
        return all(area in self._scans and self._scans[area][0] for area in areas)

    def is_due(self, tracks: Sequence[Track], t: float) -> bool:
        return bool(self._due(tracks, t))

    def choose(self, tracks: Sequence[Track], framing: Framing, t: float) -> Crop | None:
        if due := self._due(tracks, t):
            track = due[0]
            self._budgets[track.is_confirmed].spend(t)
            track.votes.asked_t = t
            # From straight above, someone close to the camera may be any way up.
            is_close = track.votes.label is None and framing.share(track.box) > TURNED_SHARE
            turns = max(track.votes.misses - UPRIGHT_MISSES + 1, 0) % 4 if is_close else 0
            return Crop(_window(track, [other for other in tracks if other.is_confirmed], framing), turns)
        for area, (scans, due_t) in self._scans.items():
            if due_t <= t:
                self._scans[area] = scans + 1, t + PARKING_SCANS_S[min(scans, len(PARKING_SCANS_S) - 1)]
                # In turn near and far, since a car may stand out over its zone's edge or be small in it.
                return Crop(_square(area, max(area.w, area.h) * (CONTEXT, 1.1)[scans % 2], framing), 0)
        return None

    def _due(self, tracks: Sequence[Track], t: float) -> list[Track]:
        """The most overdue first, and objects before tentative tracks."""
        overdue = {
            track: (t - track.votes.asked_t) / _interval_s(track)
            for track in tracks
            if self._budgets[track.is_confirmed].allows(t) and _is_worth_a_look(track, t)
        }
        return sorted((k for k in overdue if overdue[k] >= 1), key=lambda k: (not k.is_confirmed, -overdue[k]))

    def detect(self, picture: Picture, crop: Crop, framing: Framing) -> list[Sighting]:
        """With boxes in pixels of the view. What the window's edge cuts off is left out."""
        zoom, visible = CROP_PX / crop.window.w, crop.window.clipped(picture.width, picture.height)
        columns, rows = (min(max(round(side * zoom), 2), CROP_PX) for side in visible[2:])
        image = np.full((CROP_PX, CROP_PX, 3), PADDING, np.uint8)
        image[:rows, :columns] = _stretched(picture.excerpt(visible, (columns, rows)).bgr())
        margins = visible.x, visible.y, picture.width - visible.x - visible.w, picture.height - visible.y - visible.h
        sightings = []
        for seen in self._detector.detect(np.ascontiguousarray(np.rot90(image, crop.turns))):
            if crop.turns and (seen.label != "person" or seen.score < MIN_TURNED_SCORE):
                continue
            box = seen.box
            for _ in range(crop.turns):
                box = Box(CROP_PX - box.y - box.h, box.x, box.h, box.w)
            x, y, w, h = box = box.clipped(columns, rows)
            gaps = x, y, columns - x - w, rows - y - h
            if box.area and not any(gap < CUT_PX and margin >= 1 for gap, margin in zip(gaps, margins, strict=True)):
                box = framing.to_view(box.scaled(1 / zoom, 1 / zoom).moved(visible.x, visible.y))
                sightings.append(Sighting(box, seen.score, seen.label, seen.detail))
        return sightings


def shown_in(window: Box, tracks: Sequence[Track], framing: Framing) -> list[Track]:
    """Those that the detector had a fair chance to see."""
    boxes = {track: framing.to_picture(track.box.clipped(*framing.size)) for track in tracks}
    least = MIN_OBJECT_PX / 2 * window.w / CROP_PX
    return [track for track, box in boxes.items() if box.shared_area(window) > 0.95 * box.area and max(box[2:]) > least]


def _is_worth_a_look(track: Track, t: float) -> bool:
    if track.is_confirmed:
        return track.placed_by != "predicted"
    return track.path.stirred_t == t and t - track.path.born_t >= MIN_TENTATIVE_AGE_S


def _interval_s(track: Track) -> float:
    path, votes = track.path, track.votes
    if votes.label is None:
        return min(NEW_S * BACKOFF**votes.looks, NAMELESS_S)
    if track.is_still:
        return MOVING_S if path.has_arrived and not track.is_proven else STILL_S
    unclear = path.is_in_group or not path.has_arrived or track.is_misfit
    return min(CROWDED_S * BACKOFF**votes.misses, MOVING_S) if unclear else MOVING_S


def _window(track: Track, objects: Sequence[Track], framing: Framing) -> Box:
    """Round the track, and as many of its neighbours as leave each large enough to be seen."""
    bounds, longest = framing.to_picture(track.box), max(framing.picture_size)
    shortest = max(bounds[2:])
    # Every other time, a track that has gone nowhere and has no name is taken for a part of something larger.
    is_part = not track.path.has_arrived and track.votes.label is None and track.votes.misses % 2 == track.is_confirmed
    side = max(CONTEXT * shortest, longest * (RESIDENT_WINDOW_SHARE if is_part else MIN_WINDOW_SHARE))
    for other in sorted(objects, key=lambda other: math.dist(other.box.centre, track.box.centre)):
        box = framing.to_picture(other.box)
        joined, smaller = bounds.joined(box), min(shortest, max(box[2:]))
        wider = max(side, max(joined[2:]) + (CONTEXT - 1) * smaller)
        if smaller * CROP_PX / min(wider, longest) >= MIN_OBJECT_PX:
            bounds, shortest, side = joined, smaller, wider
    return _square(bounds, side, framing)


def _square(bounds: Box, side: float, framing: Framing) -> Box:
    """Centred on `bounds`, but moved to show as much of the picture as it can."""
    side = min(side, max(framing.picture_size))
    x, y = (
        max(min(centre - side / 2, length - side), 0)
        for centre, length in zip(bounds.centre, framing.picture_size, strict=True)
    )
    return Box(x, y, side, side)


def _stretched(image: Array) -> Array:
    brightest = float(np.percentile(image[::4, ::4], DARK_PERCENTILE))
    return (
        cv2.convertScaleAbs(image, alpha=min(DARK_LEVEL / (brightest + 1), MAX_GAIN))
        if brightest < DARK_LEVEL
        else image
    )
