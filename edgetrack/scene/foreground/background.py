"""What the empty scene looks like, and how much each pixel of it flickers."""

import cv2
import numpy as np

from edgetrack.picture import Array
from edgetrack.scene.foreground.lighting import SATURATED_LUMA, Relighting
from edgetrack.scene.view import View, cells, edges, log_luma, softened

MEAN_MEMORY_S = 6.0
CHANGED_MEMORY_S = 25.0  # for foreground that no object claims and that never keeps still
BESIDE_OBJECT_MEMORY_S = 90.0  # for what shows of the background inside an object's box
LIGHT_MEMORY_S = 600.0
NOISE_MEMORY_S = 12.0
YOUNG_MEMORY_SHARE = 0.3  # of the model's age: its first lessons, spoilt by whoever was in view, soon fade
MAX_RATE = 0.4
NOISE_SDS = 3.5  # a change must stand this far out of a pixel's own flicker
FIRST_NOISE_SD = 1.5
SENSOR_SPREAD = 4.0  # variance up to this many times that of the calm parts may be the sensor's
LUMA_FLOOR = 5.0  # grey levels, plus this share of the pixel's brightness:
LUMA_FLOOR_SHARE = 0.06
FAINT_FLOOR_SHARE = 0.4  # of that floor, for softened luma that is on the move
CHROMA_FLOOR = 9.0
EDGE_SLACK = 0.1  # of the local contrast, for focus and compression
SHAKEN_EDGE_SLACK = 0.3
REFURNISHED_LEVELS = 6.0  # a cell of the light reference this far from the mean has really changed


class Background:
    """A running mean and noise level for each pixel. The public planes are what each view is compared with."""

    def __init__(self, view: View) -> None:
        self._mean = view.centred()
        self._variance = np.full((3, *view.luma.shape), FIRST_NOISE_SD**2, np.float32)  # of each distance
        self._changed: Array = np.zeros_like(view.luma)  # at the last lesson
        self.age_s = 0.0
        self.strictness = 1.0
        self._edge_slack = EDGE_SLACK
        # Light is measured against these cells, which learn very slowly. Measured against the mean, each fit's
        # error would be learned away in the open but pile up behind a seated person.
        self.light_reference = self._mean_cells()
        self._refresh_mean()
        self._refresh_limits()

    def tune(self, strictness: float, *, shaken: bool) -> None:
        """`strictness` multiplies every threshold."""
        edge_slack = SHAKEN_EDGE_SLACK if shaken else EDGE_SLACK
        if (strictness, edge_slack) != (self.strictness, self._edge_slack):
            self.strictness, self._edge_slack = strictness, edge_slack
            self._refresh_limits()

    def relight(self, change: Relighting, view: View) -> None:
        """Change the light everywhere, behind objects too."""
        # A clipped highlight is brighter than it looks, so dimming may leave it bright.
        highlights = cv2.min(cv2.threshold(self.luma, SATURATED_LUMA, 0, cv2.THRESH_TOZERO)[1], view.luma)
        change.apply(self._mean)
        change.apply(self.light_reference)
        np.maximum(self._mean[0], highlights, out=self._mean[0])
        # The flicker of leaves and water goes with the light, while the sensor's noise stays.
        power = cv2.resize(change.gain**2, view.luma.shape[::-1])
        for variance in self._variance:
            variance += np.maximum(variance - SENSOR_SPREAD * _sensor_variance(variance), 0) * (power - 1)
        self._refresh_mean()
        self._refresh_limits()

    def learn(self, view: View, changed: Array, objects: Array, seconds: float) -> None:
        """Take in `seconds` of a view. Pixels both `changed` and in the mask of `objects` are never learned."""
        self.age_s += seconds
        free = cv2.bitwise_not(objects)
        # What only passes by would leave a faint copy of itself, so a change must show at two lessons running.
        lasting, self._changed = free & changed & self._changed, changed
        memories_s = (
            (cv2.subtract(free, changed), min(MEAN_MEMORY_S, 3 * self._young_s)),
            (lasting, CHANGED_MEMORY_S),
            (cv2.subtract(objects, cv2.dilate(changed, None, iterations=2)), BESIDE_OBJECT_MEMORY_S),  # type: ignore[call-overload]
        )
        for plane, mean in zip(view.centred(), self._mean, strict=True):
            for where, memory_s in memories_s:
                cv2.accumulateWeighted(plane, mean, _rate(seconds, memory_s), where)
        drift = self._mean_cells() - self.light_reference
        refurnished = np.abs(drift).max(axis=0) > REFURNISHED_LEVELS
        self.light_reference += drift * np.where(refurnished, 1, _rate(seconds, LIGHT_MEMORY_S)).astype(np.float32)
        self._refresh_mean()

    def learn_noise(self, flicker: list[Array], objects: Array, seconds: float) -> None:
        free, rate = cv2.bitwise_not(objects), _rate(seconds, min(NOISE_MEMORY_S, self._young_s))
        limits = (self.luma_limit, self.soft_limit, self.chroma_limit)
        for deviation, limit, variance in zip(flicker, limits, self._variance, strict=True):
            # Behind objects noise cannot be measured, but it rises at dusk as it does everywhere.
            cv2.copyTo(np.maximum(variance, _sensor_variance(variance)), objects, variance)
            # Capped, so that one passing object cannot deafen a pixel.
            capped = cv2.min(deviation, limit).astype(np.float32)
            cv2.accumulateWeighted(capped * capped, variance, rate, free)
        self._refresh_limits()

    def absorb(self, view: View, where: Array) -> None:
        """Take the view as background at once, where the mask is set."""
        for plane, mean in zip(view.centred(), self._mean, strict=True):
            cv2.copyTo(plane, where, mean)
        np.copyto(self.light_reference, self._mean_cells(), where=cells(where) > 0)
        self._refresh_mean()

    def as_view(self) -> View:
        return View.of_centred(self._mean)

    @property
    def _young_s(self) -> float:
        return YOUNG_MEMORY_SHARE * self.age_s + 0.1

    def _mean_cells(self) -> Array:
        return np.stack([cells(plane) for plane in self._mean])

    def _refresh_mean(self) -> None:
        self.luma: Array = cv2.convertScaleAbs(self._mean[0])
        self.mean_luma = cv2.mean(self.luma)[0]
        self.soft_luma = softened(self.luma)
        self.chroma: Array = self._mean[1:]  # centred on 0
        self.log_luma = log_luma(self.luma)
        self.texture: Array = cv2.blur(edges(self.log_luma), (5, 5))

    def _refresh_limits(self) -> None:
        # Leaves and ripples wander, so a pixel is taken to be as restless as its neighbours.
        luma_sd, soft_sd, chroma_sd = (cv2.sqrt(cv2.blur(variance, (5, 5))) for variance in self._variance)
        strict = self.strictness
        self.luma_noise: Array = cv2.convertScaleAbs(luma_sd, alpha=NOISE_SDS * strict)
        self.luma_floor: Array = cv2.addWeighted(
            self.luma, LUMA_FLOOR_SHARE * strict, edges(self.luma), self._edge_slack * strict, LUMA_FLOOR * strict
        )
        self.luma_limit: Array = cv2.add(self.luma_noise, self.luma_floor)
        self.soft_limit: Array = cv2.addWeighted(soft_sd, NOISE_SDS * strict, self.luma_floor, 0.8, 0, dtype=cv2.CV_8U)
        self.faint_limit: Array = cv2.addWeighted(
            soft_sd, NOISE_SDS * strict, self.luma_floor, FAINT_FLOOR_SHARE, 0, dtype=cv2.CV_8U
        )
        self.chroma_limit: Array = cv2.convertScaleAbs(chroma_sd, alpha=NOISE_SDS * strict, beta=CHROMA_FLOOR * strict)


def _rate(seconds: float, memory_s: float) -> float:
    return min(seconds / memory_s, MAX_RATE)


def _sensor_variance(variance: Array) -> float:
    """That of the picture's calmer parts."""
    sample = np.sort(variance[::8, ::8], axis=None)
    return float(sample[len(sample) // 4])
