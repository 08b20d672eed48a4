"""Background subtraction that allows for shake and light, and knows when the camera is at fault."""

import math
from typing import Literal

import cv2
import numpy as np

from edgetrack.geometry import Box, Point
from edgetrack.picture import Array, Picture
from edgetrack.scene.foreground.activity import ActivityMap
from edgetrack.scene.foreground.background import Background
from edgetrack.scene.foreground.flicker import without_bands
from edgetrack.scene.foreground.ghosts import GhostFinder
from edgetrack.scene.foreground.health import is_another_scene, is_blind, is_smeared
from edgetrack.scene.foreground.lighting import fit_patches, fit_relighting
from edgetrack.scene.foreground.segmentation import Foreground, find_foreground
from edgetrack.scene.foreground.shake import find_shift, slide
from edgetrack.scene.observation import Observation, Regions, Subtraction
from edgetrack.scene.view import Framing, View, above, cells, count, paint, tiles

WARM_UP_S = 1.5
LEARN_INTERVAL_S = 0.9
MEND_INTERVAL_S = 0.45  # between searches for ghosts
YOUNG_LEARN_SHARE = 0.06  # of the model's age, while that is sooner
RELIGHT_INTERVAL_S = 1.0  # slow changes of light are followed this often; quick ones at once
QUICK_LIGHT_LEVELS, QUICK_LIGHT_SHARE = 2, 0.2  # quick: this many grey levels in this share of the cells
MIN_GAIN_CHANGE, MIN_TINT = 0.015, 0.01
LIGHT_SWITCH_GAIN = 0.05  # past this, what changed since the last view says nothing about movement
OBJECT_MARGIN_PX = 3
RESTLESS_NOISE = 25  # grey levels; the pattern of water or leaves says nothing about the camera
BANDS_MEMORY_S = 3.0
SHAKE_MEMORY_S = 2.0
SHAKE_RETRY_S = 0.5
SETTLED_SHIFT_PX, SETTLED_SHIFT_S = 0.3, 2.0  # a shift that holds like this is the camera's new position
MOVED_SHIFT_SHARE = 0.03  # of the width; a smaller nudge is not worth telling
# Shares of the picture, outside objects, that differ from the background:
SHAKE_SHARE = 0.015  # enough to look for shake
UPSET_SHARE = 0.06  # to suspect the camera
RELIT_SHARE = 0.08  # and, added at a stroke, to mean new light
RELIT_CELL_SHARE = 0.55  # which, unlike traffic, leaves few cells as they were
STALE_S = 20.0  # for this long after new light, the background behind any object may be out of date
SETTLING_S = 2.0  # for the exposure, after that

EVERYWHERE_TILE_SHARE, CHANGED_TILE_LEVEL = 0.75, 8
MAX_HIDDEN_SHARE = 0.4  # with more of the picture behind objects, the rest cannot convict the camera
RETURN_GAIN = 3.0
FLICKER_GAIN = 1.4
_MARGIN = np.ones((2 * OBJECT_MARGIN_PX + 1,) * 2, np.uint8)

Fault = Literal["blind", "moved", "damaged"]


class Subtractor:
    def __init__(self, view: View, framing: Framing, t: float) -> None:
        self.background = Background(view)
        self.framing = framing
        self._ghosts = GhostFinder(view, t)
        self._activity = ActivityMap(view.luma)
        self._last, self._last_mask = view, np.zeros_like(view.luma)
        self._earlier_distances: tuple[Array, ...] = (np.zeros_like(view.luma),) * 3
        self._earlier_objects: list[Box] = []  # where they were, their leaving is no flicker
        self._started_t = self._learned_t = self._last_t = self._mended_t = t
        self._relit_t = self._shaken_t = self._no_shake_t = self._banded_t = -math.inf
        self._upset_t = t  # a camera that has just started is still setting its exposure
        self._held_shift: tuple[Point, float] = (0.0, 0.0), t
        self._changed_share = 0.0
        self._lit_cells = cells(view.luma)  # as they were when the light was last measured

    def is_warming_up(self, t: float) -> bool:
        return t - self._started_t < WARM_UP_S

    def subtract(self, picture: Picture, t: float, objects: list[Box], strictness: float) -> Observation | Fault:
        """`objects` are left out of every judgement of the light and the camera."""
        view, background = View.of(picture, self.framing.size), self.background
        hidden = paint(self.framing.size, objects, OBJECT_MARGIN_PX)
        shaken = t - self._shaken_t < SHAKE_MEMORY_S
        background.tune(strictness, shaken=shaken)
        if is_smeared(view.luma, background.luma):
            return "blind" if is_blind(view.luma, background.luma) else "damaged"
        steady = self._steadied(view, hidden, t) if shaken else view

        light_step = 0.0
        lit_share = self._share_lit_anew(steady)
        light_changed = lit_share > QUICK_LIGHT_SHARE
        if light_changed or t - self._relit_t >= RELIGHT_INTERVAL_S:
            if is_blind(view.luma, background.luma):
                return "blind"
            may_be_banded = light_changed or t - self._banded_t < BANDS_MEMORY_S
            if may_be_banded and (even := without_bands(steady, background.luma)):
                steady, self._banded_t = even, t
            light_step = self._relight(steady, hidden, t)
        foreground, share = self._compare(steady, hidden)

        sudden = share > 2 * self._changed_share
        may_shake = share > SHAKE_SHARE and not shaken and (sudden or t - self._no_shake_t > SHAKE_RETRY_S)
        if may_shake and (slid := self._steadied(steady, hidden, t)) is not steady:
            steady = slid
            background.tune(strictness, shaken=True)
            foreground, share = self._compare(steady, hidden)

        if share > UPSET_SHARE and not self.is_warming_up(t) and count(hidden) < MAX_HIDDEN_SHARE * hidden.size:
            restless = above(background.luma_noise, RESTLESS_NOISE * strictness)
            if is_another_scene(steady.luma, background.luma, cv2.bitwise_or(hidden, restless)):
                return "moved"
        nudged = self._has_settled_askew(t)
        if nudged and math.hypot(*self.framing.shift) > MOVED_SHIFT_SHARE * self.framing.size[0]:
            return "moved"
        if nudged:
            steady, self._shaken_t, self.framing = view, -math.inf, self.framing._replace(shift=(0.0, 0.0))
        if self._is_relit(foreground, share, lit_share, t) or nudged:
            # An object keeps only its own outline, or the new light in the rest of its box would pass for it.
            self._ghosts.absorb(foreground._replace(view=steady), ~(hidden & cv2.dilate(self._last_mask, _MARGIN)))
            self._last = steady
            foreground, share, light_step = *self._compare(steady, hidden), math.inf

        self._ghosts.count_time(foreground, t)
        subtraction = Subtraction(
            foreground, self._activity, self._ghosts.absorbed_t, t - self._started_t, t - self._last_t, light_step
        )
        self._last, self._last_mask, self._last_t, self._changed_share = steady, foreground.mask, t, share
        return Observation(picture, t, self.framing, steady, subtraction)

    def learn(self, subtraction: Subtraction, regions: Regions) -> None:
        """Take in the last view, but for what the tracker protects."""
        foreground, t, size = subtraction.foreground, self._last_t, self.framing.size
        claimed = paint(size, regions.claimed, OBJECT_MARGIN_PX)
        certain = paint(size, regions.certain, OBJECT_MARGIN_PX)
        if regions.absorb:
            self._ghosts.absorb(foreground, paint(size, regions.absorb, OBJECT_MARGIN_PX) & ~claimed)
        if subtraction.light_step < LIGHT_SWITCH_GAIN:
            passing = paint(size, regions.certain + regions.passing, OBJECT_MARGIN_PX)
            self._activity.learn(cv2.subtract(foreground.stirring, passing), subtraction.interval_s)
        self._follow_patches(foreground, claimed)
        if t - self._mended_t >= min(MEND_INTERVAL_S, YOUNG_LEARN_SHARE * subtraction.age_s):
            self._mended_t = t
            if (ghosts := self._ghosts.find(foreground, claimed, certain * (t - self._upset_t > STALE_S))) is not None:
                self._ghosts.absorb(foreground, ghosts)
        if t - self._learned_t >= min(LEARN_INTERVAL_S, YOUNG_LEARN_SHARE * subtraction.age_s):
            flicker = [_flicker(*pair) for pair in zip(self._earlier_distances, foreground.distances, strict=True)]
            seconds = min(t - self._learned_t, 2 * LEARN_INTERVAL_S)
            self.background.learn(foreground.view, foreground.changed, claimed, seconds)
            self.background.learn_noise(
                flicker, paint(size, regions.not_noise + self._earlier_objects, OBJECT_MARGIN_PX), seconds
            )
            self._learned_t = t
        self._earlier_distances, self._earlier_objects = foreground.distances, regions.not_noise

    def _compare(self, view: View, hidden: Array) -> tuple[Foreground, float]:
        foreground = find_foreground(view, self._last, self.background)
        return foreground, count(cv2.subtract(foreground.changed, hidden)) / hidden.size

    def _is_relit(self, foreground: Foreground, share: float, lit_share: float, t: float) -> bool:
        """Whether the light has changed all over in a way that no smooth field explains, as with a floodlight."""
        sudden = share - self._changed_share > RELIT_SHARE and lit_share > RELIT_CELL_SHARE
        settling = share > RELIT_SHARE / 2 and t - self._upset_t < SETTLING_S and lit_share > RELIT_CELL_SHARE
        if not sudden and not settling:
            return False
        touched = tiles(foreground.changed) > CHANGED_TILE_LEVEL
        if count(touched) < EVERYWHERE_TILE_SHARE * touched.size:
            return False
        self._upset_t = t if sudden else self._upset_t
        return True

    def _share_lit_anew(self, view: View) -> float:
        changed = above(cv2.absdiff(cells(view.luma), self._lit_cells), QUICK_LIGHT_LEVELS)
        return count(changed) / changed.size

    def _relight(self, view: View, hidden: Array, t: float) -> float:
        """Returns the mean change of gain."""
        self._relit_t, self._lit_cells = t, cells(view.luma)
        seen = View(*map(cells, view)).centred()
        change = fit_relighting(seen, self.background.light_reference, cells(hidden) == 0)
        if change is None:
            return 0.0
        steps = np.abs(change.gain - 1)
        if steps.max() > MIN_GAIN_CHANGE or np.abs(change.tint).max() > MIN_TINT:
            self.background.relight(change, view)
            if steps.max() > LIGHT_SWITCH_GAIN:  # so that only what moved differs from the last view
                last = self._last.centred()
                change.apply(last)
                self._last = View.of_centred(last)
        return float(steps.mean())

    def _follow_patches(self, foreground: Foreground, hidden: Array) -> None:
        # Even the faintest body has an outline, where light has none.
        outlined = hidden | foreground.mask | foreground.stirring | (foreground.sharp & foreground.changed)
        seen = cells(foreground.view.luma).astype(np.float32)
        if change := fit_patches(seen, self.background.light_reference[0], cells(outlined) == 0):
            self.background.relight(change, foreground.view)

    def _steadied(self, view: View, hidden: Array, t: float) -> View:
        shift = find_shift(view.luma, self.background.luma, cells(hidden) == 0)
        if shift is None:
            self._no_shake_t, self.framing = t, self.framing._replace(shift=(0.0, 0.0))
            return view
        self._shaken_t, self.framing = t, self.framing._replace(shift=shift)
        return View(
            *(slide(plane, shift, behind) for plane, behind in zip(view, self.background.as_view(), strict=True))
        )

    def _has_settled_askew(self, t: float) -> bool:
        shift, since = self._held_shift
        if math.dist(shift, self.framing.shift) > SETTLED_SHIFT_PX:
            self._held_shift = self.framing.shift, t
            return False
        return any(shift) and t - since > SETTLED_SHIFT_S


def _flicker(earlier: Array, now: Array) -> Array:
    """Noise is what goes away again. So something slow never deafens the pixels that it is moving into."""
    return cv2.min(
        cv2.convertScaleAbs(earlier, alpha=FLICKER_GAIN), cv2.addWeighted(earlier, RETURN_GAIN, now, -RETURN_GAIN, 0)
    )
