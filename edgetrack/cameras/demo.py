"""A generated scene, for trying edgetrack with no camera: a front garden whose day repeats."""

import bisect
import math
from dataclasses import dataclass

import cv2
import numpy as np

from edgetrack.cameras import garden
from edgetrack.cameras.garden import Colour, Outfit
from edgetrack.cameras.pacing import first_index
from edgetrack.picture import Frame, Picture
from edgetrack.settings.shapes import Line, Shapes, Zone

FPS = 15.0
LOOP_SECONDS = 44.0
NOISE_LEVEL, NOISE_PATTERNS = 1.5, 3  # grey levels of sensor noise, and how many frames of it take turns
SEED = 7
SHAPES = Shapes(
    zones={"porch": Zone(points=((0.2, 0.54), (0.4, 0.54), (0.4, 0.7), (0.14, 0.7)))},
    lines={"gate": Line(points=((0.56, 0.66), (0.56, 1.0)))},
)


@dataclass(frozen=True)
class Actor:
    look: Outfit | Colour  # a person's clothes, or a dog's coat
    route: tuple[tuple[float, float, float], ...]  # seconds, and where its feet are then, in pixels

    def place(self, t: float) -> tuple[float, float, float] | None:
        """x, y and the speed to the right, or None while it is away."""
        leg = bisect.bisect([stop[0] for stop in self.route], t)
        if not 0 < leg < len(self.route):
            return None
        (t0, x0, y0), (t1, x1, y1) = self.route[leg - 1 : leg + 1]
        share = (t - t0) / (t1 - t0)
        return x0 + share * (x1 - x0), y0 + share * (y1 - y0), (x1 - x0) / (t1 - t0)


RED_COAT = Outfit(top=(52, 58, 205), stripe=(150, 165, 245), trousers=(84, 52, 38), hair=(28, 38, 62))
BLUE_COAT = Outfit(top=(178, 98, 28), stripe=(240, 205, 150), trousers=(44, 44, 52), hair=(24, 22, 22))
YELLOW_COAT = Outfit(top=(28, 190, 245), stripe=(20, 110, 170), trousers=(96, 48, 84), hair=(36, 78, 150))
ACTORS = (
    # Two pass each other on the path, and behind the tree.
    Actor(RED_COAT, ((1.2, -25, 300), (10.2, 665, 312))),
    Actor(BLUE_COAT, ((3.0, 665, 284), (12.5, -25, 276))),
    # A caller waits at the door while a dog runs by, then goes back.
    Actor(
        YELLOW_COAT, ((16, -25, 290), (18, 105, 284), (20, 190, 222), (29, 190, 222), (31, 110, 284), (33, -25, 296))
    ),
    Actor((36, 62, 104), ((22, 685, 334), (24.5, 350, 330), (26, 350, 330), (29, -45, 344))),
    # Someone stops behind the tree, and turns round.
    Actor(BLUE_COAT, ((35, 665, 290), (37.4, 478, 286), (38.4, 478, 286), (41, 665, 296))),
)


class DemoScene:
    frame_count: int | None = None

    def __init__(self, rotate: int = 0, fps: float | None = None) -> None:
        self.fps, self._rotate, self._unread = fps or FPS, rotate, 0
        random = np.random.default_rng(SEED)
        scenery, self._in_front = garden.paint(random)
        noise = (random.standard_normal(scenery.shape[:2], np.float32) for _ in range(NOISE_PATTERNS))
        self._sceneries = [garden.brightened(scenery, NOISE_LEVEL * pattern) for pattern in noise]

    def read(self, not_before: float) -> Frame:
        index = first_index(not_before, self.fps, self._unread)
        self._unread = index + 1
        t = index / self.fps
        scenery = self._sceneries[index % NOISE_PATTERNS]
        cast = [(place, actor.look) for actor in ACTORS if (place := actor.place(t % LOOP_SECONDS))]
        image = scenery.copy() if cast else scenery
        for (x, y, speed), look in sorted(cast, key=lambda member: member[0][1]):
            # Standing still, they sway a little, as the living do.
            sway = 0.0 if speed else math.sin(t * 1.7)
            if isinstance(look, Outfit):
                garden.draw_person(image, look, x + sway, y, speed)
            else:
                garden.draw_dog(image, look, x + sway, y, speed)
        if cast:
            cv2.copyTo(scenery, self._in_front, image)
        return Frame(Picture(image, rotate=self._rotate), index, t)

    def close(self) -> None:
        pass
