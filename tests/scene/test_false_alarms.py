"""Things that change the picture and are not objects."""

import math

import cv2
import numpy as np
import pytest

from scripts.lib.sprites import (
    BLUE,
    HEIGHT,
    RED,
    WIDTH,
    Actor,
    between,
    glow,
    infrared,
    lit,
    mottle,
    person,
    place,
    sprite,
    warped,
)
from tests.scene.stage import Stage

DAPPLES = mottle(5, WIDTH + 80, HEIGHT, 14)


def tree_shadows(t):
    left = round(40 + 14 * math.sin(1.3 * t) + 6 * math.sin(3.1 * t))
    return 1 - 0.45 * np.clip(2 * DAPPLES[:, left : left + WIDTH], 0, 1)


def parked_car(image, _):
    place(image, sprite(BLUE, 110, 45), 100, 140)


def rain(image, t):
    rng = np.random.default_rng(round(t * 1000))
    for x, y in rng.integers((WIDTH, HEIGHT), size=(45, 2)).tolist():
        cv2.line(image, (x, y), (x + 3, y + 22), (240, 240, 240), int(rng.integers(1, 4)))


def moth(image, t):
    x = 160 + 120 * math.sin(4.3 * t) + 45 * math.sin(17 * t)
    y = 120 + 80 * math.sin(5.9 * t) + 40 * math.cos(23 * t)
    cv2.ellipse(image, (round(x), round(y)), (16, 8), t * 700, 0, 360, (250, 250, 250), -1)


def web(image, t):
    sway = round(9 * math.sin(2.5 * t) + 3 * math.sin(7 * t))
    for x in (60, 90, 130):
        cv2.line(image, (x + sway, 0), (2 * x - sway, 170), (235, 235, 235), 2, cv2.LINE_AA)


def screen(cuts_per_s):
    def effect(image, t):
        rng = np.random.default_rng(int(t * cuts_per_s))
        colour = tuple(rng.integers(20, 240, 3).tolist())
        image[50:110, 180:270] = sprite(colour, 90, 60, int(rng.integers(1000)))[..., :3]

    return effect


def fan(image, t):
    for blade in range(3):
        cv2.ellipse(image, (90, 70), (38, 38), t * 500 + 120 * blade, 0, 45, (40, 40, 40), -1)


def curtain(image, t):
    place(image, sprite((90, 60, 150), 50, 130), 230 + 7 * math.sin(1.7 * t) + 2 * math.sin(4.1 * t), 10)


def door(image, t):
    image[40:160, 200 : 200 + round(np.interp(t, (5, 6.5), (0, 55)))] = (30, 35, 40)


NUISANCES = {
    "lamp switched": [lit(lambda t: 0.3 if t // 4 % 2 else 1)],
    "warm side lamp": [lit(lambda t: 0.4 + t // 5 % 2 * glow(40, 90, 80) * np.float32([0.4, 0.7, 1]))],
    "small lamp": [lit(lambda t: 0.5 + t // 5 % 2 * glow(200, 100, 25))],
    "patch of sun that creeps": [lit(lambda t: 0.6 + glow(100 + 5 * (t // 2.2), 190, 25))],
    "cloud": [lit(lambda t: 1 - 0.55 * glow(45 * t - 250, 140, 70))],
    "exposure hunting": [lit(lambda t: 1 + 0.3 * math.sin(2 * t))],
    "tree shadows": [lit(tree_shadows)],
    "headlights on a parked car": [parked_car, lit(lambda t: 0.25 + 1.3 * glow(110 * (t % 6) - 200, 160, 32))],
    "rain": [lit(lambda t: 0.7), between(5, 99, rain)],
    "moth": [lit(lambda t: 0.4), between(5, 99, moth)],
    "web": [lit(lambda t: 0.4), between(5, 99, web)],
    "infrared": [between(6, 14, infrared)],
    "television": [screen(5)],
    "television switched on": [between(6, 99, screen(5))],
    "slide show": [screen(0.4)],
    "fan": [fan],
    "fan switched on": [lambda image, t: fan(image, max(t - 6, 0))],
    "curtain": [curtain],
    "curtain in a new draught": [lambda image, t: curtain(image, max(t - 6, 0))],
    "door": [door],
    "shake": [warped(lambda t: [[1, 0, 4 * math.sin(9 * t)], [0, 1, 3 * math.sin(13 * t)]])],
}


@pytest.mark.parametrize("name", NUISANCES)
def test_no_object_and_no_camera_fault(name):
    run = Stage(NUISANCES[name]).play(45)
    assert (run.story, run.health, run.occupied) == ("", ["ok"], [False])


def test_night_noise_is_no_object_and_not_blindness():
    run = Stage([lit(lambda t: 0.15)], noise=9).play(20)
    assert (run.story, run.health) == ("", ["ok"])


@pytest.mark.parametrize("name", ["lamp switched", "tree shadows", "rain", "television", "curtain", "shake", "cloud"])
def test_a_walker_is_still_found_among_them(name):
    walker = Actor(person(RED), [(10, -35, 130), (16, 330, 130)])
    run = Stage([walker, *NUISANCES[name]]).play(19)
    assert run.story == "+1 -1:left"
    assert run.id_of(walker, 13, overlap=0.4) == 1  # raindrops cling to the box
