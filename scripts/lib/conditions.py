"""Harder conditions to lay over real video. Each changes a float BGR picture of any size in place, given the time."""

from collections.abc import Callable
from functools import cache

import cv2
import numpy as np

from edgetrack.picture import Array

Condition = Callable[[Array, float], None]

SWITCH_S = 3.5
NIGHT_GAIN, NIGHT_NOISE_LEVELS, HUNTING_SHARE, HUNTING_RADIANS_PER_S = 0.33, 4.0, 0.12, 1.3
SHAKE_WIDTHS = 0.006
CLOUD_WIDTHS_PER_S = 0.06
CLOUDS_ACROSS, CLOUD_STRIP_WIDTHS = 3, 20


def grey(image: Array, _: float) -> None:
    image[:] = cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)[..., None]


def lights(image: Array, t: float) -> None:
    """In turn: full light, a dim room, and one warm lamp at the side."""
    across = np.linspace(1.0, 0.45, image.shape[1], dtype=np.float32)[:, None]
    image *= (1.0, 0.45, across * np.float32((0.7, 0.9, 1.05)))[int(t / SWITCH_S) % 3]


def night(image: Array, t: float) -> None:
    """Grey, dim and noisy, with the exposure hunting."""
    grey(image, t)
    image *= NIGHT_GAIN * (1 + HUNTING_SHARE * np.sin(HUNTING_RADIANS_PER_S * t))
    image += NIGHT_NOISE_LEVELS * _dice(t).standard_normal((*image.shape[:2], 1), np.float32)


def shake(image: Array, t: float) -> None:
    rows, columns = image.shape[:2]
    dx, dy = SHAKE_WIDTHS * columns * (np.sin((7 * t, 5 * t + 1)) + _dice(t).normal(0, 0.5, 2))
    image[:] = cv2.warpAffine(image, np.array(((1, 0, dx), (0, 1, dy))), (columns, rows), borderMode=cv2.BORDER_REFLECT)


def clouds(image: Array, t: float) -> None:
    """Quick, patchy shade that takes up to half of the light."""
    rows, columns = image.shape[:2]
    left = round(CLOUD_WIDTHS_PER_S * columns * t) % ((CLOUD_STRIP_WIDTHS - 1) * columns)
    image *= _cloud_strip(rows, columns)[:, left : left + columns, None]


@cache
def _cloud_strip(rows: int, columns: int) -> Array:
    coarse = _dice(2).standard_normal((CLOUDS_ACROSS + 1, CLOUDS_ACROSS * CLOUD_STRIP_WIDTHS), np.float32)
    smooth = cv2.resize(coarse, (CLOUD_STRIP_WIDTHS * columns, rows), interpolation=cv2.INTER_CUBIC)
    return 0.78 + 0.28 * np.tanh(1.5 * smooth)


def _dice(t: float) -> np.random.Generator:
    return np.random.default_rng(round(t * 1000))


CONDITIONS: dict[str, Condition] = {change.__name__: change for change in (grey, lights, night, shake, clouds)}
