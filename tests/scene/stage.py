"""Generated video for the presence tests: a room, people and things in it, and the tricks of light and cameras."""

from dataclasses import dataclass, field

import cv2
import numpy as np

from edgetrack import Box, Frame, Picture, Pipeline
from edgetrack.commands import Stop
from edgetrack.settings.detection import Detection
from edgetrack.settings.shapes import Shapes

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


@dataclass
class Stage:
    """`layers` are drawn in order; each is called with the float picture and the time."""

    layers: list
    noise: object = 2.0  # grey levels, or a function of the time
    backdrop: np.ndarray = field(default_factory=room)
    size: tuple = (WIDTH, HEIGHT)

    def image(self, t):
        image = self.backdrop.copy()
        for layer in self.layers:
            layer(image, t)
        x, y = np.random.default_rng(round(t * 1000)).integers(64, size=2)
        image += (self.noise(t) if callable(self.noise) else self.noise) * _NOISE[y : y + HEIGHT, x : x + WIDTH]
        return cv2.resize(image.clip(0, 255).astype(np.uint8), self.size)

    def play(
        self, seconds, fps=10, *, dropped=0.0, hurry=(0, 0), commands=(), shapes=None, was_occupied=False, **detection
    ):
        """`commands` are (t, command) pairs. Between the two times of `hurry`, frames come every 2 s."""
        pipeline = Pipeline(Detection(**detection), Shapes(**shapes or {}), was_occupied=was_occupied)
        run, next_t, waiting = Run(), 0.0, list(commands)
        for index in np.flatnonzero(np.random.default_rng(3).random(round(seconds * fps)) >= dropped).tolist():
            t = index / fps
            while waiting and waiting[0][0] <= t:
                run.events += pipeline.apply(waiting.pop(0)[1]).events
            if t >= next_t:
                events, run.state, next_t = pipeline.step(Frame(Picture.from_array(self.image(t)), index, t))
                run.events += events
                run.looks.append(t)
                next_t += 2 * (hurry[0] < t < hurry[1])
        run.closing = pipeline.apply(Stop()).events
        return run


class Run:
    def __init__(self):
        self.events, self.closing, self.looks, self.state = [], [], [], None

    def of(self, kind):
        return [event for event in self.events if event["type"] == kind]

    @property
    def story(self):
        """Such as "+1 +2 -1:left"."""
        words = {"found": "+{id}", "lost": "-{id}:{reason}"}
        return " ".join(words[event["type"]].format(**event) for event in self.events if event["type"] in words)

    @property
    def health(self):
        return [event["state"] for event in self.of("camera")]

    @property
    def occupancy(self):
        """(t, occupied) at each change."""
        changes = []
        for event in self.of("occupancy"):
            if event["zone"] is None and (not changes or changes[-1][1] != event["occupied"]):
                changes.append((event["t"], event["occupied"]))
        return changes

    @property
    def occupied(self):
        return [occupied for _, occupied in self.occupancy]

    def look_from(self, t):
        return round(next(look for look in self.looks if look >= t), 3)

    def boxes(self, t):
        """The boxes of the first look from `t` on, by id."""
        when = self.look_from(t)
        return {e["id"]: Box(e["x"], e["y"], e["w"], e["h"]) for e in self.of("box") if e["t"] == when}

    def id_of(self, actor, t, overlap=0.5):
        truth = actor.box(self.look_from(t))
        return next((key for key, box in self.boxes(t).items() if box.overlap(truth) > overlap), None)
