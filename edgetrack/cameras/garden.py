"""The artwork of the generated scene. Colours are blue, green, red."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from edgetrack.geometry import Point
from edgetrack.picture import Array

Colour = tuple[int, int, int]

WIDTH, HEIGHT = 640, 360
LAWN_TOP = 196
SKIN, SHOE, WHITE = (140, 172, 226), (30, 30, 34), (236, 242, 244)
SUBPIXEL_BITS = 4


class Outfit(NamedTuple):
    top: Colour
    stripe: Colour
    trousers: Colour
    hair: Colour


class Brush:
    """Draws smooth shapes, in coordinates that start at `origin` and are stretched by `scale`."""

    def __init__(self, image: Array, origin: Point = (0, 0), scale: Point = (1, 1)) -> None:
        self._image, self._origin, self._scale = image, origin, scale

    def fill(self, colour: Colour, *corners: Point) -> None:
        cv2.fillPoly(self._image, [self._fixed(corners)], colour, cv2.LINE_AA, SUBPIXEL_BITS)

    def block(self, colour: Colour, x: float, y: float, w: float, h: float) -> None:
        self.fill(colour, (x, y), (x + w, y), (x + w, y + h), (x, y + h))

    def stroke(self, colour: Colour, width: float, *points: Point) -> None:
        thickness = max(round(width * self._scale[1]), 1)
        cv2.polylines(self._image, [self._fixed(points)], False, colour, thickness, cv2.LINE_AA, SUBPIXEL_BITS)

    def disc(self, colour: Colour, centre: Point, radius: float) -> None:
        fixed_radius = round(radius * self._scale[1] * 2**SUBPIXEL_BITS)
        cv2.circle(self._image, self._fixed([centre])[0].tolist(), fixed_radius, colour, -1, cv2.LINE_AA, SUBPIXEL_BITS)

    def _fixed(self, points: Sequence[Point]) -> Array:
        (left, top), (wide, high), unit = self._origin, self._scale, 2**SUBPIXEL_BITS
        return np.array([((left + x * wide) * unit, (top + y * high) * unit) for x, y in points], np.int32)


def paint(random: np.random.Generator) -> tuple[Array, Array]:
    """The empty garden, and a mask of what stands in front of those who visit it."""
    sky = np.linspace((232, 196, 142), (250, 250, 246), HEIGHT).astype(np.uint8)
    image = np.repeat(sky[:, None], WIDTH, axis=1)
    brush = Brush(image)
    for x, y, radius in ((372, 52, 14), (392, 44, 20), (416, 52, 14), (588, 84, 11), (604, 78, 15), (622, 85, 10)):
        brush.disc((252, 250, 248), (x, y), radius)
    for x in range(310, WIDTH + 30, 22):
        brush.disc(_varied((104, 156, 104), random, 10), (x, 160 + random.uniform(-10, 8)), 28)
    for x in range(322, WIDTH, 13):
        brush.fill(WHITE, (x, LAWN_TOP), (x, 166), (x + 4, 160), (x + 8, 166), (x + 8, LAWN_TOP))
    _paint_ground(brush, random)
    _paint_house(brush, random)
    scenery = image.copy()
    _paint_tree(brush, random)
    in_front = (image != scenery).any(axis=2).astype(np.uint8)
    grain: Array = cv2.GaussianBlur(random.standard_normal((HEIGHT, WIDTH), np.float32), (0, 0), 0.8)
    grain *= np.linspace(1, 11, HEIGHT, dtype=np.float32)[:, None]
    return brightened(image, grain), in_front


def brightened(image: Array, levels: Array) -> Array:
    """Each pixel made lighter or darker by its own amount."""
    return cv2.merge([cv2.add(channel, levels, dtype=cv2.CV_8U) for channel in cv2.split(image)])


def draw_person(image: Array, outfit: Outfit, x: float, y: float, speed: float) -> None:
    """Feet at x, y. The stride follows the distance walked, so that feet do not slide."""
    brush, swing = _stage(image, x, y, speed), math.sin(x / 11) if speed else 0.25
    brush.stroke(outfit.top, 6, (0, -72), (8 * swing, -58), (13 * swing + 2, -46))
    for side in (-swing, swing):
        brush.stroke(outfit.trousers, 9, (0, -44), (8 * side + 2, -24), (13 * side, -5))
        brush.stroke(SHOE, 5, (13 * side - 1, -3), (13 * side + 5, -3))
    brush.fill(outfit.top, (-8, -80), (8, -80), (12, -72), (12, -41), (-12, -41), (-12, -72))
    for level in (-70, -60, -50):
        brush.block(outfit.stripe, -11, level, 22, 2)
    brush.stroke(outfit.top, 6, (0, -73), (-8 * swing, -59), (-13 * swing + 2, -47))
    brush.disc(SKIN, (-13 * swing + 2, -44), 3)
    brush.disc(outfit.hair, (-1, -91), 9.5)
    brush.disc(SKIN, (2.5, -88), 7)
    brush.disc(SHOE, (6, -89), 0.8)


def draw_dog(image: Array, coat: Colour, x: float, y: float, speed: float) -> None:
    brush, swing = _stage(image, x, y, speed or -1), math.sin(x / 9) if speed else 0.3
    for hip in (-15, 12):
        for side in (-swing, swing):
            brush.stroke(coat, 4, (hip, -18), (hip + 7 * side, -2))
    brush.stroke(coat, 14, (-14, -22), (12, -22))
    brush.stroke(coat, 3, (-20, -25), (-28, -35 + 3 * swing))
    brush.stroke(coat, 9, (14, -25), (20, -34), (28, -31))
    brush.disc(WHITE, (-6, -24), 4)
    brush.disc(WHITE, (13, -20), 3.5)
    brush.stroke(SHOE, 4, (18, -37), (15, -30))
    brush.disc(SHOE, (32, -32), 1.8)


def _stage(image: Array, x: float, y: float, speed: float) -> Brush:
    """A brush at a figure's feet, facing its way, and smaller further off."""
    scale = 0.42 + y / 480
    return Brush(image, (x, y), (math.copysign(scale, speed), scale))


def _varied(colour: Colour, random: np.random.Generator, spread: int) -> Colour:
    blue, green, red = (np.array(colour) + random.integers(-spread, spread)).tolist()
    return blue, green, red


def _paint_ground(brush: Brush, random: np.random.Generator) -> None:
    brush.block((104, 178, 132), 0, LAWN_TOP, WIDTH, HEIGHT)
    for x, y in random.uniform((0, LAWN_TOP), (WIDTH, HEIGHT), (900, 2)).tolist():
        brush.stroke(_varied((92, 166, 118), random, 18), 1, (x, y), (x + 1, y - 3))
    brush.fill((176, 194, 206), (156, LAWN_TOP), (226, LAWN_TOP), (190, 266), (78, 266))
    brush.block((156, 172, 184), 0, 264, WIDTH, 58)
    for row, (y, height) in enumerate(((265, 16), (283, 18), (303, 18))):
        for x in range(-20 * (row % 2), WIDTH, 40):
            brush.block(_varied((184, 200, 210), random, 8), x, y, 37, height - 1)


def _paint_house(brush: Brush, random: np.random.Generator) -> None:
    brush.block((190, 208, 226), 0, 50, 318, LAWN_TOP - 48)
    for y in range(52, LAWN_TOP, 9):
        for x in range(-10 * (y % 2), 300, 20):
            brush.block(_varied((172, 198, 226), random, 9), x, y, 17, 6)
    brush.fill((92, 84, 96), (0, 0), (282, 0), (336, 54), (0, 54))
    for y in range(9, 54, 9):
        brush.stroke((76, 68, 80), 1, (0, y), (282 + y, y))
    brush.block(WHITE, 160, 90, 60, 108)
    brush.block((128, 124, 62), 165, 95, 50, 103)
    for x, y in ((171, 103), (193, 103), (171, 152), (193, 152)):
        brush.block((144, 140, 78), x, y, 16, 38)
    brush.disc((90, 200, 235), (210, 147), 2)
    brush.block((168, 176, 182), 150, 196, 80, 7)
    for left, width in ((36, 84), (244, 52)):
        brush.block(WHITE, left, 92, width, 60)
        for pane in (left + 4, left + width / 2 + 2):
            brush.block((196, 164, 124), pane, 96, width / 2 - 6, 52)
        for x in range(left, left + width + 1, 12):
            brush.disc(_varied((78, 140, 84), random, 12), (x, 190 + random.uniform(-4, 4)), 13)
        for across, down in random.uniform((left, 180), (left + width, 198), (width // 5, 2)).tolist():
            brush.disc(_varied((190, 150, 238), random, 16), (across, down), 1.8)


def _paint_tree(brush: Brush, random: np.random.Generator) -> None:
    brush.fill((66, 94, 126), (460, 100), (496, 100), (497, 326), (506, 348), (450, 348), (459, 326))
    for x, y in random.uniform((463, 130), (493, 320), (46, 2)):
        brush.stroke(_varied((54, 78, 106), random, 8), 1, (x, y), (x, y + 18))
    for shade, lift in (((62, 118, 66), 0), ((76, 142, 82), 10), ((92, 162, 102), 22)):
        for angle, reach in random.uniform((0, 0), (math.tau, 1), (40, 2)):
            x, y = (78 - lift) * reach**0.5 * math.cos(angle), (48 - lift / 2) * reach**0.5 * math.sin(angle)
            brush.disc(_varied(shade, random, 7), (480 + x, 80 + y - lift / 2), 20 - lift / 3)
