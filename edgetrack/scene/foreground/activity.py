"""Where things have lately moved without going anywhere: leaves, water, screens, rain."""

import cv2
import numpy as np

from edgetrack.geometry import Box
from edgetrack.picture import Array
from edgetrack.scene.view import CELL_PX, cells, region

MEMORY_S = 20.0
LONGEST_STEP_S = 1.0


class ActivityMap:
    """For each cell, the share of recent time in which it stirred."""

    def __init__(self, like: Array) -> None:
        self._shares = np.zeros(cells(like).shape, np.float32)
        self.overall = 0.0

    def learn(self, stirring: Array, seconds: float) -> None:
        stirred = cv2.threshold(cells(stirring), 0, 1, cv2.THRESH_BINARY)[1]
        self._shares *= np.float32(np.exp(-seconds / MEMORY_S))
        self._shares += stirred * np.float32(min(seconds, LONGEST_STEP_S) / MEMORY_S)
        self.overall = cv2.mean(self._shares)[0]

    def at(self, box: Box) -> float:
        return cv2.mean(self._shares[region(box.scaled(1 / CELL_PX, 1 / CELL_PX), 0.5)])[0]
