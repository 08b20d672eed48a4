"""A drawn room, figures to move about in it, and tricks of light. Each layer changes a float picture in place."""

from dataclasses import dataclass

import cv2
import numpy as np

from edgetrack import Box

WIDTH, HEIGHT = 320, 240
RED, BLUE, GREEN, BROWN = (50, 50, 190), (170, 80, 30), (60, 150, 50), (30, 60, 100)
_NOISE = np.random.default_rng(0).normal(size=(HEIGHT + 64, WIDTH + 64, 3)).astype(np.float32)


def mottle(seed, width, height, grain):
    """Smooth noise of unit spread."""
    coarse = np.random.default_rng(seed).normal(size=(height // grain + 2, width // grain + 2)).astype(np.float32)
    return cv2.resize(coarse, (width, height), interpolation=cv2.INTER_CUBIC)[..., None]


def room(seed=1):
    rng = np.random.default_rng(seed)
    image = np.full((HEIGHT, WIDTH, 3), (150, 160, 165), np.float32)
    image[150:] = (105, 120, 135)
    for _ in range(16):
        x, y, w, h = rng.integers((0, 0, 12, 12), (WIDTH, 130, 50, 50))
        image[y : y + h, x : x + w] = rng.integers(90, 190) + rng.integers(-12, 12, 3)
    return image * (1 + 0.05 * mottle(seed, WIDTH, HEIGHT, 5))


def sprite(colour, width, height, seed=0):
    """Float BGRA."""
    image = np.ones((height, width, 4), np.float32)
    image[..., :3] = np.array(colour) * (1 + 0.18 * mottle(seed + sum(colour), width, height, 5))
    return image


def person(colour, height=90):
    width = height // 3
    image = sprite(colour, width, height)
    image[height * 5 // 9 :, :, :3] = sprite((60, 45, 40), width, height)[height * 5 // 9 :, :, :3]
    image[: height // 6] = 0
    cv2.circle(image, (width // 2, height // 11), height // 11, (50, 70, 110, 1), -1)
    return image


def place(image, figure, x, y):
    """Draw a sprite with its top left corner at x, y."""
    to_image = np.array([[1, 0, x], [0, 1, y]], float)
    layer = cv2.warpAffine(figure, to_image, (WIDTH, HEIGHT))
    image[:] = image * (1 - layer[..., 3:]) + layer[..., :3]


@dataclass
class Actor:
    """A sprite that moves in straight lines through `path`, a list of (t, x, y)."""

    figure: np.ndarray
    path: list

    def box(self, t):
        times, xs, ys = zip(*self.path, strict=True)
        return Box(np.interp(t, times, xs), np.interp(t, times, ys), *self.figure.shape[1::-1])

    def __call__(self, image, t):
        if t >= self.path[0][0]:
            place(image, self.figure, *self.box(t)[:2])


def between(start, end, effect):
    return lambda image, t: effect(image, t) if start <= t < end else None


def lit(gain):
    """`gain(t)` multiplies the picture: a number, three of them, or an array."""

    def effect(image, t):
        image *= np.asarray(gain(t), np.float32)

    return effect


def glow(x, y, radius):
    """A soft spot, 1 at its centre."""
    rows, columns = np.ogrid[:HEIGHT, :WIDTH]
    return np.exp(-((columns - x) ** 2 + (rows - y) ** 2) / (2 * radius**2)).astype(np.float32)[..., None]


def warped(matrix):
    def effect(image, t):
        image[:] = cv2.warpAffine(image, np.array(matrix(t), float), (WIDTH, HEIGHT), borderMode=cv2.BORDER_REFLECT)

    return effect


def infrared(image, _):
    image[:] = (image @ np.float32([0.1, 0.2, 0.7]))[..., None] ** 0.8 * 2.2 * (0.4 + 0.9 * glow(160, 150, 110))


def film(backdrop, layers, t, noise):
    """The uint8 picture at `t`, with this many grey levels of noise."""
    image = backdrop.copy()
    for layer in layers:
        layer(image, t)
    x, y = np.random.default_rng(round(t * 1000)).integers(64, size=2)
    image += noise * _NOISE[y : y + HEIGHT, x : x + WIDTH]
    return image.clip(0, 255).astype(np.uint8)
