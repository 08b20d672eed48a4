"""Measuring a target's size, shape and angle, by aligning its features to a template (after Lucas and Kanade 1981)."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from edgetrack.picture import Array, Picture
from edgetrack.trackers.features import CELL_PX
from edgetrack.trackers.pose import Pose
from edgetrack.trackers.silhouette import Features, Silhouette, widened
from edgetrack.trackers.spectra import blend

CELLS = 12  # across the template
CONTEXT = 1.8  # the template's sides, over the target's
LIKELIHOOD_WEIGHT = 0.85  # as a channel of the template
FIRST_SHARE = 0.32  # of the template, kept from the first frame against drift
DAMPING = 0.03  # Marquardt's lambda
OUTLIER_DISCOUNT = 0.5  # a cell counts less by this for each mean error that it is off, as when it is covered
# The shares that are believed of a measured shift, zoom, stretch and turn. Blurry gradients understate a turn.
SHIFT_GAIN, ZOOM_GAIN, STRETCH_GAIN, TURN_GAIN = 0.85, 0.6, 0.33, 1.25
MAX_STEP = 0.15  # for one frame, in radians or in the log of a side
# The shares by which the shape and the angle go back to the first ones on each frame.
STRETCH_DECAY, TURN_DECAY = 0.047, 0.055

_OFFSETS = np.arange(CELLS, dtype=np.float32) - (CELLS - 1) / 2
_SLOPE = np.array(np.gradient(np.eye(CELLS), axis=0), np.float32)
_TAPER = np.sqrt(np.outer(*[np.hanning(CELLS + 2)[1:-1]] * 2)).astype(np.float32)


class View(NamedTuple):
    """The target and its surroundings, in the template's cells."""

    channels: Array
    likelihood: Array


class Alignment:
    def __init__(self, picture: Picture, pose: Pose, silhouette: Silhouette) -> None:
        self._silhouette = silhouette
        channels, likelihood, _ = self._features(picture, pose)
        self._template = self._first = channels
        self._likelihood = widened(likelihood)
        self._first_aspect = pose.w / pose.h

    def fit(self, picture: Picture, pose: Pose, trust: float) -> tuple[Pose, View]:
        """A better pose than this nearly right one, and the view from it. `trust` is 0 to 1."""
        channels, likelihood, _ = self._features(picture, pose)
        aspect = pose.w / pose.h
        template = blend(self._template, self._first, FIRST_SHARE)
        changes = _changes((template + channels) * 0.5, aspect)
        step = self._solve(changes, template, channels)
        step[:2] *= SHIFT_GAIN
        step[2:] = (step[2:] * (ZOOM_GAIN, STRETCH_GAIN, TURN_GAIN)).clip(-MAX_STEP, MAX_STEP) * trust
        view = View(channels + (step @ changes).reshape(channels.shape), widened(likelihood))
        across, down, zoom, stretch, turn = step.tolist()
        stretch -= STRETCH_DECAY * math.log(aspect / self._first_aspect) / 2
        turn -= TURN_DECAY * math.sin(pose.angle)
        x, y, w, h, angle = pose.moved(across * CONTEXT * pose.w, down * CONTEXT * pose.h)
        return Pose(x, y, w * math.exp(zoom + stretch), h * math.exp(zoom - stretch), angle + turn), view

    def learn(self, view: View, rate: float) -> None:
        self._template = blend(self._template, view.channels, rate)
        self._likelihood = blend(self._likelihood, view.likelihood, rate)

    def _features(self, picture: Picture, pose: Pose) -> Features:
        patch = pose.resized(CONTEXT * pose.w, CONTEXT * pose.h).patch(picture, CELLS * CELL_PX)
        return self._silhouette.features(patch, LIKELIHOOD_WEIGHT)

    def _solve(self, changes: Array, template: Array, channels: Array) -> Array:
        """A Gauss-Newton step over the cells of the target's colours. A last unknown takes up changes of contrast."""
        residual = template - channels
        errors = np.add.reduce(residual * residual)
        weights = _TAPER * self._likelihood / (1 + errors * (OUTLIER_DISCOUNT / (cv2.mean(errors)[0] + 1e-9)))
        jacobian = np.concatenate([changes, template.reshape(1, -1)])
        weighted = (jacobian.reshape(-1, CELLS**2) * weights.ravel()).reshape(jacobian.shape)
        hessian = weighted @ jacobian.T
        hessian.flat[:: len(hessian) + 1] = hessian.diagonal() * (1 + DAMPING) + 1e-4
        return cv2.solve(hessian, weighted @ residual.reshape(-1, 1))[1][:-1, 0]


def _changes(channels: Array, aspect: float) -> Array:
    """How the features change as the view shifts across and down by its own size, zooms, stretches and turns."""
    across, down = (channels.reshape(-1, CELLS) @ _SLOPE.T).reshape(channels.shape), _SLOPE @ channels
    x, y = _OFFSETS, _OFFSETS[:, None]
    wider, taller = across * x, down * y
    turned = down * (x * aspect) - across * (y / aspect)
    return np.array([across * CELLS, down * CELLS, wider + taller, wider - taller, turned]).reshape(5, -1)
