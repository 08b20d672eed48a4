"""What the correlation filters share: the window, the peak, confidence, colour and size."""

import math
import weakref
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np

from edgetrack.geometry import Box, Size
from edgetrack.picture import Array, Picture
from edgetrack.trackers.base import Estimate
from edgetrack.trackers.colours import ColourModel, box_mask, colour_bins
from edgetrack.trackers.confidence import SURE, Confidence
from edgetrack.trackers.features import cell_features
from edgetrack.trackers.scale import ScaleSearch
from edgetrack.trackers.spectra import Peak, find_peak, fourier

# A window within this share of the last one searched is learned from that search's spectrum, at no further cost.
REUSE_SHIFT = 0.15
REUSE_ZOOM = 0.1
REVIEW_EVERY = 4  # lessons between updates of the colours and of the filter's target part
SUPPORT_LEVERAGE = 2.0  # a match is worth at most this many times what the target's own cells give it
COLOUR_RATE = 0.16
DOUBT_POWER = 2  # a target that is changing its look misleads the scale search, which is then believed less
FIRST_RATE = 0.3  # falls as 1/n, so that a young filter soon rests on more than one look
CLEAR = 0.7  # the confidence of a match that the next frames may lean on
AS_CLEAR = 0.8  # the share of its peak that they must reach


@dataclass(frozen=True, kw_only=True)
class Tuning:
    """What a filter spends, and how fast it learns."""

    side: int  # cells across the window, whatever the size of the target
    context: float  # added to the box's width and height to make the window, in roots of its area
    sigma: float  # of the wanted peak, in cells
    rate: float  # the weight of each lesson
    glances: int = 0  # frames after a clear match that, if they peak as high, are neither examined nor learned from
    sure_share: float = 0.5  # of the usual quality of a match
    colour_weight: float = 0.0  # of the colour response, beside the filter's 1
    scale_every: int = 0  # lessons between measurements of size; 0 is never


class Sample(NamedTuple):
    """A window, as a filter sees it."""

    window: Box
    spectrum: Array
    bins: Array | None  # each cell's colour


class Search(NamedTuple):
    """What the last `locate` leaves for `learn`."""

    picture: weakref.ref[Picture]  # weak, since a camera wants its buffer back
    box: Box
    spectrum: Array | None  # centred on the box
    quality: float | None  # None after a glance


class Clear(NamedTuple):
    """The last match examined, if it was a clear one."""

    height: float
    confidence: float


_UNCLEAR = Clear(math.inf, 0.0)


class CorrelationFilter(ABC):
    """A `Method` that correlates a window with a learned filter. A subclass says how that filter is solved for."""

    name: ClassVar[str]
    zoom: ClassVar[int] = 2  # points of the response for each cell
    usual_quality: ClassVar[float] = 0.4  # until the target's own is known
    least_usual_quality: ClassVar[float] = 0.2

    _lessons: int
    _glances: int  # since the last lesson
    _clear: Clear
    _searched: Search | None
    _sizer: ScaleSearch | None
    _colours: ColourModel
    _mean: Array  # the running mean of the spectra learned

    def __init__(self, picture: Picture, box: Box, tuning: Tuning) -> None:
        self._tuning = tuning
        self._fourier = fourier(tuning.side, self.zoom)
        self._label = self._fourier.label(tuning.sigma)
        self.reanchor(picture, box)

    def __getstate__(self) -> dict[str, object]:
        """A copy has no use for a search in the original's picture."""
        return vars(self) | {"_searched": None}

    def locate(self, picture: Picture, expected: Box) -> Estimate:
        view = self._view(picture, self._window(expected))
        response = self._fourier.response(self._correlate(view.spectrum))
        if view.bins is not None:
            colours = self._colours.response(view.bins, *self._cells(expected), self.zoom)
            response += self._tuning.colour_weight * colours
        peak = find_peak(response)
        box = expected.moved(peak.dx * view.window.w, peak.dy * view.window.h)
        if self._glances < self._tuning.glances and peak.height > AS_CLEAR * self._clear.height:
            self._searched = Search(weakref.ref(picture), box, None, None)
            return Estimate(box, self._clear.confidence, True, self.name)
        return self._examine(picture, box, view.spectrum, response, peak)

    def _examine(self, picture: Picture, box: Box, spectrum: Array, response: Array, peak: Peak) -> Estimate:
        """Judge a match in full, and measure the size of a sure one."""
        centred = self._fourier.recentred(spectrum, peak.dx, peak.dy)
        # A still background keeps the peak up after the target has gone, so the target's own cells must agree.
        support = max(float(np.vdot(self._target_part, centred).real), 0.0)
        quality = min(self._quality(response, peak), SUPPORT_LEVERAGE * support)
        reusable = max(abs(peak.dx), abs(peak.dy)) < REUSE_SHIFT
        self._searched = Search(weakref.ref(picture), box, centred if reusable else None, quality)
        confidence = self._confidence.of(quality)
        self._clear = Clear(peak.height, confidence) if confidence >= CLEAR else _UNCLEAR
        sizer = self._sizer
        if sizer and confidence >= SURE and (sizer.changing or self._lessons % self._tuning.scale_every == 0):
            box = sizer.measure(picture, box, confidence**DOUBT_POWER)
        return Estimate(box, confidence, confidence >= SURE, self.name)

    def learn(self, picture: Picture, box: Box) -> None:
        search, self._searched = self._searched, None
        spectrum = None
        if search and search.picture() is picture:
            if search.quality is None:
                self._glances += 1
                return
            self._confidence.learn(search.quality)
            if self._sizer:
                self._sizer.learn()
            spectrum = self._reused(search, box)
        if spectrum is None:
            spectrum = self._view(picture, self._window(box)).spectrum
        self._lessons += 1
        self._glances = 0
        self._train(spectrum, max(self._tuning.rate, FIRST_RATE / (self._lessons + 1)))
        if self._lessons % REVIEW_EVERY == 0:
            self._learn_colours(picture, box, COLOUR_RATE)
            self._isolate_target(box)

    def reanchor(self, picture: Picture, box: Box) -> None:
        tuning = self._tuning
        self._lessons = self._glances = 0
        self._clear = _UNCLEAR
        self._searched = None
        self._confidence = Confidence(self.usual_quality, self.least_usual_quality, tuning.sure_share)
        self._sizer = ScaleSearch(picture, box) if tuning.scale_every else None
        if tuning.colour_weight:
            self._colours = ColourModel()
        self._learn_colours(picture, box, 1.0)
        self._start(picture, self._window(box))
        self._isolate_target(box)

    @abstractmethod
    def _start(self, picture: Picture, window: Box) -> None:
        """Solve for the first filter."""

    @abstractmethod
    def _train(self, spectrum: Array, rate: float) -> None:
        """Blend a window that is centred on the target into the filter."""

    @abstractmethod
    def _correlate(self, spectrum: Array) -> Array:
        """The spectrum of the filter's response to a window."""

    @abstractmethod
    def _template(self) -> Array:
        """The spectrum of the pattern that the filter looks for."""

    def _quality(self, response: Array, peak: Peak) -> float:
        return peak.height

    def _view(self, picture: Picture, window: Box) -> Sample:
        channels, colour = cell_features(picture, window, (self._tuning.side, self._tuning.side))
        channels *= self._fourier.hann
        bins = colour_bins(colour) if self._tuning.colour_weight else None
        return Sample(window, self._fourier.forward(channels), bins)

    def _learn_colours(self, picture: Picture, box: Box, rate: float) -> None:
        if self._tuning.colour_weight:
            bins = colour_bins(picture.colour(self._window(box), (self._tuning.side, self._tuning.side)))
            self._colours.learn(bins, *self._cells(box), rate)
            self._colours_learned(bins, self._cells(box))

    def _colours_learned(self, bins: Array, cells: Size) -> None:  # noqa: B027
        """For a subclass that makes more of the target's colours."""

    def _window(self, box: Box) -> Box:
        x, y, w, h = box
        margin = self._tuning.context * math.sqrt(w * h)
        return Box(x - margin / 2, y - margin / 2, w + margin, h + margin)

    def _cells(self, box: Box) -> Size:
        """The size of a box in the cells of its window."""
        side, window = self._tuning.side, self._window(box)
        columns, rows = round(side * box.w / window.w), round(side * box.h / window.h)
        return min(max(columns, 2), side - 2), min(max(rows, 2), side - 2)

    def _isolate_target(self, box: Box) -> None:
        """Cut the filter down to the target's cells, scaled so that the learned look scores 1."""
        side, (w, h) = self._tuning.side, self._cells(box)
        part = self._fourier.forward(self._fourier.inverse(self._template()) * box_mask(side, w, h))
        part *= self._fourier.column_weights
        self._target_part = part * (1 / (abs(np.vdot(part, self._mean)) + 1e-6))

    def _reused(self, search: Search, box: Box) -> Array | None:
        """The spectrum of the window around `box`, from the last search's, if that was near enough."""
        x, y, w, h = search.box
        dx, dy = box.x - x + (box.w - w) / 2, box.y - y + (box.h - h) / 2
        if search.spectrum is None or max(abs(box.w / w - 1), abs(box.h / h - 1)) > REUSE_ZOOM:
            return None
        if abs(dx) + abs(dy) < 0.01:
            return search.spectrum
        window = self._window(box)
        dx, dy = dx / window.w, dy / window.h
        return self._fourier.recentred(search.spectrum, dx, dy) if max(abs(dx), abs(dy)) < REUSE_SHIFT else None
