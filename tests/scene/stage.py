"""Generated video for the presence tests: a room, people and things in it, and the tricks of light and cameras."""

from dataclasses import dataclass, field

import cv2
import numpy as np

from edgetrack import Box, Frame, Picture, Pipeline
from edgetrack.commands import Stop
from edgetrack.settings.detection import Detection
from edgetrack.settings.shapes import Shapes
from scripts.lib.sprites import HEIGHT, WIDTH, film, room


@dataclass
class Stage:
    """`layers` are drawn in order; each is called with the float picture and the time."""

    layers: list
    noise: object = 2.0  # grey levels, or a function of the time
    backdrop: np.ndarray = field(default_factory=room)
    size: tuple = (WIDTH, HEIGHT)

    def image(self, t):
        noise = self.noise(t) if callable(self.noise) else self.noise
        return cv2.resize(film(self.backdrop, self.layers, t, noise), self.size)

    def play(
        self,
        seconds,
        fps=10,
        *,
        dropped=0.0,
        hurry=(0, 0),
        commands=(),
        shapes=None,
        was_occupied=False,
        detector=None,
        **detection,
    ):
        """`commands` are (t, command) pairs. Between the two times of `hurry`, frames come every 2 s."""
        pipeline = Pipeline(
            Detection(**detection), Shapes(**shapes or {}), was_occupied=was_occupied, detector=detector
        )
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
