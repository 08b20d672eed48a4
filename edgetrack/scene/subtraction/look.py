"""What background subtraction made of one frame, and the questions that tracks ask of it."""

from typing import NamedTuple

import cv2

from edgetrack.geometry import Box
from edgetrack.picture import Picture
from edgetrack.scene.subtraction.background import Background
from edgetrack.scene.subtraction.blobs import Blob, fill
from edgetrack.scene.subtraction.foreground import Foreground
from edgetrack.scene.subtraction.substance import Substance, judge, own_outline_share
from edgetrack.scene.view import Framing, paint, region

STIRRING_SHARE = 0.01  # of an object's pixels
MIN_STIRRING_PX = 2
ABSORB_MARGIN_PX = 2


class Look(NamedTuple):
    picture: Picture
    t: float
    framing: Framing
    foreground: Foreground
    background: Background
    light_switched: bool
    warming_up: bool  # the noise is still being learned

    def judge(self, blob: Blob) -> Substance:
        return judge(blob, self.foreground, self.background)

    def own_outline_share(self, blob: Blob) -> float:
        return own_outline_share(blob, self.foreground, self.background)

    def stirs(self, blobs: list[Blob]) -> bool:
        least = max(STIRRING_SHARE * sum(blob.area for blob in blobs), MIN_STIRRING_PX)
        return not self.light_switched and sum(blob.stirring for blob in blobs) > least

    def contrast(self, box: Box) -> float:
        """How many grey levels the foreground in a box is from the background."""
        where, (luma, _, chroma) = region(box), self.foreground.distances
        return cv2.mean(cv2.add(luma[where], chroma[where]), self.foreground.mask[where])[0]

    def absorb(self, blobs: list[Blob], sparing: Box | None = None) -> None:
        where = fill(self.foreground.mask.shape, blobs, ABSORB_MARGIN_PX)
        if sparing is not None:
            where = cv2.subtract(where, paint(self.framing.size, [sparing]))
        self.background.absorb(self.foreground.view, where)
