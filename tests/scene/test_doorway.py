"""A doorway counter, seen from overhead, through the whole pipeline."""

import math

import cv2
import numpy as np

from scripts.lib.sprites import BLUE, GREEN, RED, Actor, sprite
from tests.scene.stage import Stage

PASSAGES = [(3, RED, True), (10, BLUE, True), (17, GREEN, False)]  # when, who, and whether they go in
HINGE, DOOR_PX = (90, 70), 100


def from_above(colour):
    figure = sprite(colour, 36, 60)
    figure *= cv2.ellipse(np.zeros((60, 36), np.float32), (18, 30), (16, 29), 0, 0, 360, 1, -1)[..., None]
    return cv2.circle(figure, (18, 30), 11, (30, 35, 50, 1), -1)


def door(image, t):
    """It opens for each passage and swings shut after it."""
    swing = sum(np.interp(t - start, (0, 0.8, 3.2, 4.6), (0, 1, 1, 0)) for start, _, _ in PASSAGES) * math.pi / 2
    tip = HINGE[0] + round(DOOR_PX * math.sin(swing)), HINGE[1] + round(DOOR_PX * math.cos(swing))
    cv2.line(image, HINGE, tip, (40, 60, 90), 9)


def test_people_are_counted_and_the_door_is_not():
    ends = {True: (-40, 330), False: (330, -40)}
    people = [
        Actor(from_above(colour), [(start, ends[inwards][0], 92), (start + 4, ends[inwards][1], 92)])
        for start, colour, inwards in PASSAGES
    ]
    line = {"points": [[0.68, 0], [0.68, 1]], "anchor": "centre"}
    run = Stage([door, *people]).play(21 + 30, shapes={"lines": {"door": line}})
    assert run.state.lines["door"] == (2, 1, 1)
    assert run.state.presence.occupied is False
