"""The method of `auto`: a filter, colours and motion place the target, and an alignment shapes and turns it."""

import math
from typing import NamedTuple

import numpy as np

from edgetrack.geometry import Box, Size
from edgetrack.picture import Array, Picture
from edgetrack.trackers.alignment import Alignment, View
from edgetrack.trackers.base import Estimate
from edgetrack.trackers.colours import box_mask, box_means
from edgetrack.trackers.confidence import SURE, Confidence
from edgetrack.trackers.correlation import CLEAR, REUSE_SHIFT
from edgetrack.trackers.features import CELL_PX
from edgetrack.trackers.joint import JointFilter
from edgetrack.trackers.motion import Motion
from edgetrack.trackers.pose import Pose
from edgetrack.trackers.silhouette import PIXELS_PER_CELL, Silhouette, squared_radii, widened
from edgetrack.trackers.spectra import find_peak, fourier

CELLS = 24  # across the window
CONTEXT = 2.15  # added to the target's sides to make the window, in roots of its area
SIGMA = 0.75  # of the wanted peak, in cells
TAPER = 0.5  # the power of the Hann window; a confined filter needs little
LIKELIHOOD_WEIGHT = 0.28  # as a channel of the filter
# Beside the filter's 1: the weights of a box's share of the target's colours, and of motion against the background.
COLOUR_WEIGHT, MOTION_WEIGHT = 0.95, 1.2

# The filter is confined to the box, and is weaker towards its rim and where the colours are not the target's.
OUTLINE_CELLS = 1.0
SHRINKAGE = 0.01  # the ridge weight
RIM_PENALTY = 0.6
OTHER_COLOUR_WEIGHT = 0.55
OWN_COLOUR = 0.7  # of the highest likelihood in the box

# The weights of a lesson: the lasting one, and a first one that falls as 1/n, for a target that changes at once.
FILTER_RATES = 0.046, 0.8
TEMPLATE_RATES = 0.02, 0.5
COLOUR_RATE = 0.12
SPIN_RATE = 0.3
DOUBT_POWER = 1.8  # a poorer match teaches far less, and moves the shape far less

USUAL_QUALITY, LEAST_USUAL_QUALITY, SURE_SHARE = 0.35, 0.21, 0.42

# To save time, in lessons:
COLOURS_EVERY = 5
FILTER_EVERY = 2
FILTER_FIRST = 8  # each of these counts
STEADY = 0.03  # after an alignment that changed less than this, the next frame goes without one, and without motion


class Placed(NamedTuple):
    """What `locate` leaves for `learn`."""

    pose: Pose
    quality: float
    window: Pose
    grey: Array  # of the window
    reusable: tuple[Array, float, float] | None = None  # the window's spectrum and the pose's shift in it, if small
    view: View | None = None


class Deformable:
    """A `Method` for a target that bends, turns or changes its shape."""

    _pose: Pose  # of the last lesson
    _spin: float  # radians a lesson
    _lessons: int
    _is_steady: bool
    _placed: Placed
    _motion: Motion
    _mask: Array
    _filter: JointFilter
    _alignment: Alignment

    def __init__(self, picture: Picture, box: Box) -> None:
        self._fourier = fourier(CELLS, PIXELS_PER_CELL)
        self._taper = self._fourier.hann**TAPER
        self.reanchor(picture, box)

    def locate(self, picture: Picture, expected: Box) -> Estimate:
        pose = self._pose.placed_at(expected)._replace(angle=self._pose.angle + self._spin)
        window = _window(pose)
        spectrum, likelihood, grey = self._look(picture, window)
        size = _size_in_window(pose)
        cues = COLOUR_WEIGHT * likelihood
        if not self._is_steady:
            cues += MOTION_WEIGHT * self._motion.against_background(grey, window, size)
        response = self._filter.respond(spectrum)
        peak = find_peak(response + box_means(cues, *size, 1))
        pose = pose.moved(peak.dx * window.w, peak.dy * window.h)
        quality = response.item(peak.row, peak.column)  # the other cues would be sure of anything alike
        confidence = self._confidence.of(quality)
        reusable = view = None
        if confidence >= SURE:
            if not (self._is_steady and confidence >= CLEAR):
                pose, view = self._alignment.fit(picture, pose, confidence**DOUBT_POWER)
            if max(abs(peak.dx), abs(peak.dy)) < REUSE_SHIFT:
                reusable = spectrum, peak.dx, peak.dy
        self._placed = Placed(pose, quality, window, grey, reusable, view)
        return Estimate(pose.box, confidence, confidence >= SURE, "auto")

    def learn(self, picture: Picture, box: Box) -> None:
        last = self._pose
        pose, quality, window, grey, reusable, view = self._placed
        self._motion.remember(grey, window)
        if box != pose.box:
            pose, reusable, view = last.placed_at(box), None, None
        self._pose, self._lessons = pose, self._lessons + 1
        turn = pose.angle - last.angle
        self._spin += SPIN_RATE * (turn - self._spin)
        self._is_steady = bool(view) and max(abs(pose.w / last.w - 1), abs(pose.h / last.h - 1), abs(turn)) < STEADY
        weight = self._confidence.share_of_usual(quality) ** DOUBT_POWER
        self._confidence.learn(quality)
        if self._lessons % FILTER_EVERY == 0 or self._lessons < FILTER_FIRST:
            spectrum = self._fourier.recentred(*reusable) if reusable else self._look(picture, _window(pose))[0]
            self._filter.learn(spectrum, weight * self._rate(*FILTER_RATES), self._mask)
        if view:
            self._alignment.learn(view, weight * self._rate(*TEMPLATE_RATES))
        if self._lessons % COLOURS_EVERY == 0:
            self._mask = _mask(self._silhouette.learn(*_colours(picture, pose), weight * COLOUR_RATE), pose)

    def reanchor(self, picture: Picture, box: Box) -> None:
        self._pose = pose = Pose(*box.centre, box.w, box.h)
        self._spin, self._lessons, self._is_steady = 0.0, 0, False
        self._confidence = Confidence(USUAL_QUALITY, LEAST_USUAL_QUALITY, SURE_SHARE)
        self._silhouette = Silhouette(*_colours(picture, pose))
        window = _window(pose)
        spectrum, likelihood, grey = self._look(picture, window)
        self._placed, self._motion = Placed(pose, USUAL_QUALITY, window, grey), Motion(grey, window)
        self._mask = _mask(likelihood, pose)
        self._filter = JointFilter(self._fourier, self._fourier.label(SIGMA), spectrum, self._mask)
        self._alignment = Alignment(picture, pose, self._silhouette)

    def _rate(self, lasting: float, first: float) -> float:
        return max(lasting, first / (self._lessons + 1))

    def _look(self, picture: Picture, window: Pose) -> tuple[Array, Array, Array]:
        """The window's spectrum, its map of likelihoods, and its grey at that map's size."""
        patch = window.patch(picture, CELLS * CELL_PX)
        channels, likelihood, grey = self._silhouette.features(patch, LIKELIHOOD_WEIGHT)
        channels *= self._taper
        return self._fourier.forward(channels), likelihood, grey.astype(np.float32)


def _window(pose: Pose) -> Pose:
    margin = CONTEXT * math.sqrt(pose.w * pose.h)
    return pose.resized(pose.w + margin, pose.h + margin)


def _size_in_window(pose: Pose) -> Size:
    """In pixels of the map of likelihoods, with at least two cells of target and two of surroundings."""
    side, least, window = CELLS * PIXELS_PER_CELL, 2 * PIXELS_PER_CELL, _window(pose)
    columns, rows = round(side * pose.w / window.w), round(side * pose.h / window.h)
    return min(max(columns, least), side - least), min(max(rows, least), side - least)


def _colours(picture: Picture, pose: Pose) -> tuple[Array, Size]:
    return _window(pose).patch(picture, CELLS * PIXELS_PER_CELL), _size_in_window(pose)


def _mask(likelihood: Array, pose: Pose) -> Array:
    w, h = (side / PIXELS_PER_CELL for side in _size_in_window(pose))
    box, near = box_mask(CELLS, w + OUTLINE_CELLS, h + OUTLINE_CELLS), widened(likelihood)
    own = np.minimum(near / (OWN_COLOUR * (near * box).max() + 1e-6), 1)
    colours = OTHER_COLOUR_WEIGHT + (1 - OTHER_COLOUR_WEIGHT) * own
    return box * colours / (1 + SHRINKAGE + RIM_PENALTY * squared_radii(CELLS, w, h) ** 2)
