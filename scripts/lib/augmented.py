"""A stretch of a real clip as another camera might have seen it: closer, fainter, darker, quicker or slower."""

from collections.abc import Iterator
from contextlib import closing
from functools import cache
from pathlib import Path

import cv2
import numpy as np

from edgetrack import Box, Frame, Picture, Pipeline
from edgetrack.cameras import open_camera
from edgetrack.events import Step
from edgetrack.picture import Array

from .clips import Clip
from .conditions import CONDITIONS

SECONDS = 12
WIDTH_PX = 320
MEDIAN_FRAMES = 9
DEPARTURE_S = 0.5  # labels are no more exact than this


class AugmentedRun:
    def __init__(self, clip: Clip, seed: int) -> None:
        dice = self._dice = np.random.default_rng(seed)
        self.clip, self._size = clip, (WIDTH_PX, round(WIDTH_PX * clip.height / clip.width))
        count = len(clip.presence)
        wanted = np.flatnonzero(
            clip.presence[: max(count - round(4 * clip.fps), count // 3)] == dice.choice(["0", "1"])
        )
        self._first = int(dice.choice(wanted)) if len(wanted) else int(dice.integers(count // 3))
        # Someone whose box is not known might be cropped away.
        may_crop = self._first in clip.truth or clip.presence[self._first] == "0"
        side = dice.uniform(0.3, 1) if may_crop and dice.random() < 0.7 else 1.0
        self._window = Box(*dice.uniform(0, 1 - side, 2), side, side)
        self._pace = np.exp(dice.uniform(-0.5, 0.5))
        self._contrast = dice.uniform(0.15, 0.6) if dice.random() < 0.35 and clip.presence[self._first] == "1" else 1
        self._is_grey, self._is_negative, self._is_mirrored, altered = dice.random(4) < (0.45, 0.2, 0.5, 0.2)
        self._condition = CONDITIONS[str(dice.choice(list(CONDITIONS)))] if altered else None

    def play(self, pipeline: Pipeline) -> Iterator[tuple[Frame, Step]]:
        clip = self.clip
        with closing(open_camera(str(clip.video), live=False)) as camera:
            next_t = start = self._first / clip.fps
            while (frame := camera.read(next_t)) and frame.t < start + SECONDS and frame.index < len(clip.presence):
                frame = Frame(self._altered(frame), frame.index, float(frame.t / self._pace))
                step = pipeline.step(frame)
                next_t = step.next_t * self._pace
                yield frame, step

    def boxes(self, frame: Frame) -> list[Box] | None:
        """In 0..1; None if they are not known."""
        clip, (left, top, side, _) = self.clip, self._window
        if frame.index in clip.truth:
            boxes = [box.moved(-left, -top).scaled(1 / side, 1 / side) for _, box, _ in clip.truth[frame.index]]
            return [box._replace(x=1 - box.x - box.w) if self._is_mirrored else box for box in boxes]
        lately = clip.presence[max(frame.index - round(DEPARTURE_S * clip.fps), 0) : frame.index + 1]
        return [] if (lately == "0").all() else None

    def shows_someone(self, frame: Frame) -> bool:
        return self._window.w == 1 and self.clip.presence[frame.index] == "1"

    def _altered(self, frame: Frame) -> Picture:
        picture = frame.picture
        image = picture.excerpt(self._window.scaled(picture.width, picture.height), self._size).bgr()
        if self._contrast < 1:
            median = Picture.from_array(_median(self.clip.video))
            behind = median.excerpt(self._window.scaled(median.width, median.height), self._size).bgr()
            image = cv2.addWeighted(image, self._contrast, behind, 1 - self._contrast, 0)
        image = cv2.flip(image, 1) if self._is_mirrored else image
        image = 255 - image if self._is_negative else image
        if self._condition:
            self._condition(image := image.astype(np.float32), frame.t)
            image = image.clip(0, 255).astype(np.uint8)
        return Picture.from_array(cv2.cvtColor(image, cv2.COLOR_BGR2GRAY) if self._is_grey else image)


@cache
def _median(video: Path) -> Array:
    with closing(open_camera(str(video), live=False)) as camera:
        times = np.linspace(0, min(0.9 * camera.frame_count / camera.fps, 60), MEDIAN_FRAMES)
        return np.median([camera.read(t).picture.bgr() for t in times], axis=0).astype(np.uint8)
