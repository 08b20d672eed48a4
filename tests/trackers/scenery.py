"""Generated pictures of a textured target on a textured background."""

import cv2
import numpy as np

from edgetrack.geometry import Box

SIZE = (320, 240)
START = Box(60, 90, 40, 48)


def texture(seed, size, low, high, grain=6):
    """Blotches between two BGR colours."""
    coarse = np.random.default_rng(seed).random((size[1] // grain + 2, size[0] // grain + 2))
    share = cv2.resize(coarse, size, interpolation=cv2.INTER_CUBIC).clip(0, 1)[..., None]
    return (np.array(low) * (1 - share) + np.array(high) * share).astype(np.uint8)


class Scenery:
    def __init__(self, seed=0, size=SIZE, grey=False):
        self.size, self.grey = size, grey
        self.random = np.random.default_rng(seed)
        self.background = texture(seed, size, (40, 50, 30), (130, 140, 100), grain=9)
        self.target = texture(seed + 100, (60, 72), (20, 30, 170), (190, 240, 255), grain=9)

    def picture(self, box=None):
        """The background, with the target at `box`, and a little sensor noise."""
        image = self.background.copy()
        if box is not None:
            sx, sy = box.w / self.target.shape[1], box.h / self.target.shape[0]
            placing = np.array([[sx, 0, box.x + sx / 2 - 0.5], [0, sy, box.y + sy / 2 - 0.5]])
            cv2.warpAffine(self.target, placing, self.size, image, borderMode=cv2.BORDER_TRANSPARENT)
        return self._sensed(image)

    def covered(self):
        return self._sensed(np.full_like(self.background, 8))

    def _sensed(self, image):
        image = cv2.add(image, self.random.integers(0, 5, (*image.shape[:2], 1), np.uint8).repeat(3, 2))
        return cv2.cvtColor(image, cv2.COLOR_BGR2GRAY) if self.grey else image


def walk(tracker, scenery, start=START, frames=20, step=(3, 1)):
    """Start the tracker, move the target steadily, and return the target's last box."""
    tracker.init(scenery.picture(start), start)
    box = start
    for _ in range(frames):
        box = box.moved(*step)
        found, seen = tracker.update(scenery.picture(box))
        assert found
        assert seen.overlap(box) > 0.5
    return box
