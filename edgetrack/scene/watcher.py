"""Watching a scene from a fixed camera."""

import math
from collections.abc import Callable

import cv2
import numpy as np

from edgetrack.events import TrackedObject
from edgetrack.geometry import Box
from edgetrack.picture import Frame
from edgetrack.scene.background import Background, centred_cells, paint
from edgetrack.scene.foreground import Foreground, find_foreground
from edgetrack.scene.lighting import fit_relighting
from edgetrack.scene.report import Report
from edgetrack.scene.shake import find_shift, slide
from edgetrack.scene.tracks import Tracks
from edgetrack.scene.view import View, cells, count, view_size
from edgetrack.settings.detection import Detection

IDLE_INTERVAL_S = 0.24
BUSY_INTERVAL_S = 0.095
WARM_UP_S = 1.5
LEARN_INTERVAL_S = 0.45


class Watcher:
    def __init__(self, settings: Detection, masked: Callable[[Box], bool], *, was_occupied: bool) -> None:
        self.sensitivity = settings.sensitivity
        self._tracks = Tracks(settings, masked)
        self._background: Background | None = None
        self._foreground: Foreground | None = None
        self._shaken_t = -math.inf

    def new_id(self) -> int:
        return self._tracks.new_id()

    def interrupt(self) -> None:
        self._tracks.all.clear()

    def forget(self, *, doubt: bool) -> None:
        self.interrupt()
        self._background = None

    def drop(self, object_id: int) -> None:
        self._tracks.all = [track for track in self._tracks.all if track.id != object_id]

    def look(self, frame: Frame) -> Report:
        picture, t, tracks = frame.picture, frame.t, self._tracks
        size = view_size(picture.width, picture.height)
        view = View.of(picture, size)
        if self._background is None:
            self._background, self._last, self._started_t, self._learned_t = Background(view), view, t, t
            tracks.bounds, tracks.scale = size, (picture.width / size[0], picture.height / size[1])
            return Report("ok", t + BUSY_INTERVAL_S)
        background = self._background
        tracks.losses = {}
        kept = paint(view.luma.shape, (track.box for track in tracks.confirmed), 3)
        free = cells(kept) == 0
        shaken = t - self._shaken_t < 2
        background.tune(2 ** ((50 - self.sensitivity) / 40), shaken=shaken)
        tracks.shift = (0, 0)
        if shaken:
            view = self._steady(view, free, t)
        self._relight(view, free)
        foreground = find_foreground(view, self._last, background)
        if (
            not shaken
            and count(cv2.subtract(foreground.changed, kept)) > 0.015 * kept.size
            or t - self._started_t < 0.5
        ):
            steady = self._steady(view, free, t)
            if steady is not view:
                view = steady
                background.tune(2 ** ((50 - self.sensitivity) / 40), shaken=True)
                foreground = find_foreground(view, self._last, background)
        tracks.carry(picture, t)
        tracks.detect(picture, foreground, background, t)
        warming = t - self._started_t < WARM_UP_S
        if warming or t - self._learned_t >= LEARN_INTERVAL_S:
            kept = paint(view.luma.shape, (track.box for track in tracks.confirmed), 3)
            background.learn(view, foreground.flicker, foreground.changed, kept, t - self._learned_t)
            self._learned_t = t
        self._last, self._foreground = view, foreground
        busy = warming or any(not track.id or t - track.travelled_t < 1.5 for track in tracks.all)
        objects = tuple(
            TrackedObject(
                track.id,
                tracks.to_picture(track.box).clipped(picture.width, picture.height),
                track.confidence,
                track.motion.vx * tracks.scale[0],
                track.motion.vy * tracks.scale[1],
                t - track.travelled_t > 2,
                track.placed_by,
                tracks.to_picture(track.origin),
            )
            for track in tracks.confirmed
        )
        reported, self._reported = getattr(self, "_reported", set()), {seen.id for seen in objects}
        losses = {key: reason for key, reason in tracks.losses.items() if key in reported}
        return Report(
            "ok", t + (BUSY_INTERVAL_S if busy else IDLE_INTERVAL_S), objects, losses, foreground=foreground.mask
        )

    def _relight(self, view, free) -> None:
        change = fit_relighting(centred_cells(view), self._background.cells, free)
        if change is not None and (np.abs(change.gain - 1).max() > 0.015 or np.abs(change.tint).max() > 0.01):
            self._background.relight(change, view)

    def _steady(self, view, free, t):
        shift = find_shift(view.luma, self._background.luma, free)
        if shift is None or math.hypot(*shift) < 0.4:
            return view
        self._shaken_t, self._tracks.shift = t, shift
        return View(*(slide(plane, shift) for plane in view))
