"""Random scenes to fit on, for what labelled footage has too little of: nuisances, and subjects at every size and pace.

Each is drawn over a still from a real camera, or over a drawn room.
"""

import math
from collections.abc import Iterator

import cv2
import numpy as np

from edgetrack import Box, Frame, Picture, Pipeline
from edgetrack.events import Step
from edgetrack.picture import Array

from .sprites import HEIGHT, WIDTH, Actor, between, film, glow, lit, mottle, person, place, room, sprite, warped

SECONDS = 13
FLOCK_SHARE, SHADOW_SHARE, WALL_SHARE = 0.025, 0.4, 0.3


def _colour(dice):
    return tuple((dice.uniform(30, 210) + dice.normal(0, dice.choice((4, 45)), 3)).clip(10, 245).astype(int).tolist())


def _between(dice, least, most):
    """Even on a log scale."""
    return math.exp(dice.uniform(math.log(least), math.log(most)))


def _sway(dice, reach):
    rates, phases = dice.uniform((0.8, 2), (3, 8)), dice.uniform(0, 6, 2)
    return lambda t: reach * float(np.sin(rates * t + phases) @ (1, 0.3))


def _spot(dice):
    return dice.integers((20, 20), (WIDTH - 60, HEIGHT - 60)).tolist()


def rain(dice):
    drops, slant, length, level = int(_between(dice, 1, 60)), *dice.integers((-8, 6, 150), (8, 45, 255)).tolist()

    def layer(image, t):
        now = np.random.default_rng(round(t * 1000))
        for x, y, width in now.integers((0, -length, 1), (WIDTH, HEIGHT, 4), (drops, 3)).tolist():
            cv2.line(image, (x, y), (x + slant, y + length), (level,) * 3, width)

    return layer


def insect(dice):
    rates, (long, short) = dice.uniform((2, 3, 11, 13), (6, 7, 20, 26)), dice.integers((4, 2), (22, 10)).tolist()

    def layer(image, t):
        slow_x, slow_y, quick_x, quick_y = np.sin(rates * t)
        centre = round(160 + 120 * slow_x + 45 * quick_x), round(120 + 85 * slow_y + 40 * quick_y)
        cv2.ellipse(image, centre, (long, short), t * 650, 0, 360, (245,) * 3, -1)

    return layer


def web(dice):
    sway, width = _sway(dice, dice.uniform(2, 12)), int(dice.integers(1, 4))
    threads = dice.integers((0, 0, 80), (WIDTH, WIDTH, HEIGHT), (dice.integers(1, 5), 3)).tolist()

    def layer(image, t):
        for top, bottom, length in threads:
            cv2.line(image, (top + round(sway(t)), 0), (bottom - round(sway(t)), length), (230,) * 3, width)

    return layer


def screen(dice):
    (x, y), width, cuts_per_s = _spot(dice), int(dice.integers(30, 120)), _between(dice, 0.25, 8)

    def layer(image, t):
        now = np.random.default_rng(int(t * cuts_per_s) + x)
        place(image, sprite(_colour(now), width, 2 * width // 3, int(now.integers(1000))), x, y)

    return layer


def fan(dice):
    centre, radius, colour, rate = _spot(dice), int(dice.integers(14, 55)), _colour(dice), dice.uniform(150, 900)
    blades, start = int(dice.integers(2, 6)), dice.choice((0, dice.uniform(2, 8)))

    def layer(image, t):
        for blade in range(blades):
            angle = max(t - start, 0) * rate + 360 * blade / blades
            cv2.ellipse(image, centre, (radius, radius), angle, 0, 130 / blades, colour, -1)

    return layer


def hanging(dice):
    """A curtain, a banner or balloons."""
    (x, y), start = _spot(dice), dice.choice((0, dice.uniform(2, 8)))
    figure = sprite(_colour(dice), *dice.integers((15, 25), (70, 150)).tolist())
    across, down = _sway(dice, dice.uniform(2, 9)), _sway(dice, dice.choice((0, 2)))
    return lambda image, t: place(image, figure, x + across(max(t - start, 0)), y / 2 + down(max(t - start, 0)))


def door(dice):
    (x, y), colour, start = _spot(dice), _colour(dice), dice.uniform(1, 8)
    width, height, seconds = *dice.integers((25, 70), (70, 170)).tolist(), dice.uniform(0.6, 2.5)

    def layer(image, t):
        image[y // 2 : y // 2 + height, x : x + round(np.interp(t - start, (0, seconds), (0, width)))] = colour

    return layer


def gate(dice):
    """A door from above, which swings open and shut."""
    hinge, colour, (length, width) = _spot(dice), _colour(dice), dice.integers((40, 3), (120, 12)).tolist()
    times, shut = dice.uniform((1, 0.5, 0.5, 0.5), (6, 1.5, 3, 2)).cumsum(), dice.uniform(0, 2 * math.pi)

    def layer(image, t):
        angle = shut + np.interp(t, times, (0, 1.5, 1.5, 0))
        tip = hinge[0] + round(length * math.sin(angle)), hinge[1] + round(length * math.cos(angle))
        cv2.line(image, hinge, tip, colour, width)

    return layer


def ripples(dice):
    """Water, or leaves that shimmer."""
    (x, y), (width, height) = dice.integers((0, 0), (160, 140)).tolist(), dice.integers((40, 40), (400, 200)).tolist()
    pattern = dice.uniform(0.08, 0.4) * mottle(x, WIDTH + 400, HEIGHT + 400, int(dice.integers(2, 9)))
    speeds, where = dice.uniform(3, 30, 2), np.s_[y : y + height, x * (x > 60) : x + width]

    def layer(image, t):
        across, down = (speeds * t).astype(int)
        image[where] *= 1 + (pattern[:HEIGHT, across:][:, :WIDTH] + pattern[down:][:HEIGHT, -WIDTH:])[where]

    return layer


def dapples(dice):
    pattern = mottle(int(dice.integers(999)), WIDTH + 80, HEIGHT, int(dice.integers(6, 24)))
    shade, sway = (
        1 - dice.uniform(0.2, 0.7) * np.clip(dice.uniform(2, 6) * pattern, 0, 1),
        _sway(dice, _between(dice, 1, 20)),
    )
    return lit(lambda t: shade[:, 40 + round(sway(t)) :][:, :WIDTH])


def beam(dice):
    """Headlights, a torch, or the shadow of a cloud."""
    y, radius, speed = dice.uniform(60, 200), dice.uniform(15, 80), _between(dice, 15, 160)
    base, gain = ((1, -dice.uniform(0.3, 0.6)), (dice.uniform(0.2, 0.6), dice.uniform(0.5, 1.5)))[dice.integers(2)]
    return lit(lambda t: base + gain * glow(speed * t % 640 - 160, y, radius))


def lamp(dice):
    light = glow(*_spot(dice), dice.uniform(18, 120)) * dice.uniform(0.4, 1.6) * np.float32(dice.uniform(0.6, 1, 3))
    base, period = dice.uniform(0.3, 0.8), dice.uniform(2, 7)
    return lit(lambda t: base + t // period % 2 * light)


def shake(dice):
    across, down = (_sway(dice, dice.uniform(0.5, 4)) for _ in range(2))
    return warped(lambda t: [[1, 0, across(4 * t)], [0, 1, down(4 * t)]])


def _figure(dice):
    size = _between(dice, 14, 150)
    if dice.random() < 0.6:
        return person(_colour(dice), round(1.5 * size))
    return sprite(_colour(dice), round(size * dice.uniform(0.6, 1.3)), round(size * dice.uniform(0.4, 0.9)))


def passer(dice):
    figure, start = _figure(dice), dice.uniform(1, 7)
    height, width = figure.shape[:2]
    ends = [(x, dice.uniform(-0.2 * height, HEIGHT - 0.8 * height)) for x in (-width, WIDTH)][:: dice.choice((-1, 1))]
    seconds = _between(dice, 0.4, 14) if width > 50 else _between(dice, 3, 30)
    return Actor(figure, [(start, *ends[0]), (start + seconds, *ends[1])])


def stayer(dice):
    figure, (x, y), start = _figure(dice), _spot(dice), dice.uniform(1, 4)
    return Actor(
        figure, [(start, dice.choice((-figure.shape[1], WIDTH)), y / 2), (start + dice.uniform(2, 5), x, y / 2)]
    )


def flock(dice):
    figure, start, speed = (
        sprite(_colour(dice), *dice.integers(10, 26, 2).tolist()),
        dice.uniform(1, 5),
        dice.normal(0, 20, 2),
    )
    places = dice.permutation(np.mgrid[0:WIDTH:38, 0:HEIGHT:46].reshape(2, -1).T)[: dice.integers(6, 50)]
    return [Actor(figure, [(start, *at), (start + 3, *(at + 3 * speed))]) for at in places]


def leaver(dice):
    """In view from the start, so that they leave a ghost."""
    figure, (x, y), start = _figure(dice), _spot(dice), dice.choice((0, dice.uniform(0, 6)))
    way_out = dice.choice((-figure.shape[1], WIDTH)), y / 2 + dice.normal(0, 20)
    return Actor(figure, [(0, x, y / 2), (start, x, y / 2), (start + dice.uniform(2, 9), *way_out)])


def _shadow(dice, actor):
    depth, blur, (across, down) = dice.uniform(0.15, 0.45), dice.uniform(0.7, 5), dice.uniform((-1.5, 0), (1.5, 0.2))

    def layer(image, t):
        x, y, w, h = actor.box(t)
        shade, reach = np.zeros((HEIGHT, WIDTH), np.float32), math.sqrt(w * h)
        centre = round(x + w / 2 + across * reach), round(y + h + down * reach)
        cv2.ellipse(
            shade, centre, (round(0.8 * reach), round(0.22 * reach)), 0, 0, 360, depth * (t >= actor.path[0][0]), -1
        )
        image *= 1 - cv2.GaussianBlur(shade, (0, 0), blur)[..., None]

    return layer


def _poses(dice, x, y, spread):
    """A path that shifts a little now and then."""
    path, t = [], 0.0
    while t < SECONDS:
        pose = dice.normal((x, y), (spread, spread / 2))
        path += [(t, *pose), (t := t + dice.uniform(0.8, 3.5), *pose)]
        t += dice.uniform(0.25, 0.8)
    return path


def nudged(dice):
    """Balloons or a plant, which move as one when the air does."""
    (x, y), size = _spot(dice), dice.integers((20, 20), (80, 110)).tolist()
    figure = sprite(_colour(dice), *size) * np.float32([[[1, 1, 1, 0]]]) * (1 + 0.3 * mottle(x, *size, 12))
    figure[..., 3] = 1
    return Actor(figure, _poses(dice, x, y / 2, dice.uniform(0.7, 3)))


def floodlight(dice):
    """A lamp that lights a part of the scene harshly, and casts shadows in it."""
    shadows = np.clip(4 * mottle(int(dice.integers(999)), WIDTH, HEIGHT, int(dice.integers(20, 60))) + 2, 0, 1)
    light, start = glow(*_spot(dice), dice.uniform(25, 80)) * shadows * dice.uniform(0.6, 2.5), dice.uniform(2, 8)
    return lit(lambda t: 0.6 + (t > start) * light)


class Sitter(Actor):
    """In view from the start. Their head and an arm move more than the rest."""

    def __init__(self, dice):
        height, (x, y) = int(dice.integers(70, 200)), _spot(dice)
        super().__init__(person(_colour(dice), height), _poses(dice, x, y / 2, height / 100))
        head, arm = self.figure[: height // 5].copy(), sprite(_colour(dice), height // 4, height // 10)
        self.figure[: height // 6] = 0
        self._parts = [
            Actor(head, _poses(dice, x, y / 2, height / 30)),
            Actor(arm, _poses(dice, x + height / 20, y / 2 + height / 3, height / 10)),
        ]

    def __call__(self, image, t):
        super().__call__(image, t)
        for part in self._parts:
            part(image, t)


NUISANCES = (rain, insect, web, screen, fan, hanging, nudged, door, dapples, beam, lamp, floodlight, shake)
NUISANCES += (
    ripples,
    ripples,
    ripples,
    beam,
    dapples,
    insect,
    door,
    gate,
    beam,
    rain,
    beam,
    screen,
    fan,
    hanging,
    nudged,
    door,
    dapples,
    floodlight,
)


class GeneratedScene:
    def __init__(self, seed: int, still: Array | None) -> None:
        dice = np.random.default_rng(seed)
        backdrop = (
            room(seed + 100) if still is None else cv2.resize(still, (WIDTH, HEIGHT), interpolation=cv2.INTER_AREA)
        )
        self._backdrop = backdrop.astype(np.float32)
        self._fps, self._noise = dice.choice((1, 5, 10, 15, 25), p=(0.08, 0.17, 0.3, 0.25, 0.2)), _between(dice, 0.7, 5)
        self._actors = [
            kind(dice)
            for kind in dice.choice((passer, passer, leaver, Sitter, stayer), dice.choice((0, 0, 0, 1, 1, 2)))
        ]
        self._actors = flock(dice) if dice.random() < FLOCK_SHARE else self._actors
        nuisances = [NUISANCES[seed % len(NUISANCES)](dice)] * bool(not self._actors or dice.random() < 0.6)
        if nuisances and NUISANCES[seed % len(NUISANCES)] in (rain, insect, web, screen):
            nuisances = [between(dice.choice((0, dice.uniform(2, 7))), SECONDS, nuisances[0])]
        gain = dice.choice((1, _between(dice, 0.3, 1)))
        shadows = [_shadow(dice, actor) for actor in self._actors[:2] if dice.random() < SHADOW_SHARE]
        self._layers = [*shadows, *self._actors, *self._walls(dice), lit(lambda t: gain), *nuisances]

    def _walls(self, dice):
        """Something in front, for subjects to come out from behind."""
        left, width = dice.integers((0, 20), (WIDTH - 40, 150)).tolist()
        where = np.s_[:, left : left + width]
        return [lambda image, t: np.copyto(image[where], self._backdrop[where])] * (dice.random() < WALL_SHARE)

    def boxes(self, frame: Frame) -> list[Box]:
        """In 0..1."""
        return [
            actor.box(frame.t).scaled(1 / WIDTH, 1 / HEIGHT) for actor in self._actors if frame.t >= actor.path[0][0]
        ]

    def seated(self) -> list[Box]:
        """Those of whom only a part will ever be foreground."""
        return [actor.box(0).scaled(1 / WIDTH, 1 / HEIGHT) for actor in self._actors if isinstance(actor, Sitter)]

    def play(self, pipeline: Pipeline) -> Iterator[tuple[Frame, Step]]:
        next_t = 0.0
        for index in range(SECONDS * self._fps):
            if (t := float(index / self._fps)) >= next_t:
                frame = Frame(Picture.from_array(film(self._backdrop, self._layers, t, self._noise)), index, t)
                step = pipeline.step(frame)
                next_t = step.next_t
                yield frame, step
