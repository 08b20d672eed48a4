"""How long something that has stopped moving stays an occupant."""

import math

from edgetrack.geometry import Box
from edgetrack.picture import Array
from edgetrack.scene.appearance import blend, explained_share

STEP_SIZES = 0.3  # moving its centre this far ends a rest
ARRIVAL_WIDTHS = 0.75  # something that came this far came by itself,
PUSHED_ARRIVAL_WIDTHS = 2.5  # or this far if it started beside another object
LEFTOVER_S = 20.0  # what may be a bag, a chair or a door must stir within this
UNTRAVELLED_S = 4.0  # and what never made a step, within this
PAUSE_S = 2.0  # stirring after a pause this long is a sign of life
LEFTOVER_AREA_SHARE = 0.35
LEFTOVER_COLOUR_SHARE = 0.5
TRAVEL_RATE = 0.25


class Rest:
    def __init__(self, box: Box, t: float) -> None:
        self.since_t = t  # when it last made a step
        self.stirred_t = t
        self.started_beside_another = False
        self.arrived = False
        self._origin = self._place = box
        self._steps = 0
        self._alive = False
        self._like_traveller = True
        self._travel_area = 0.0
        self._travel_colours: Array | None = None

    def stir(self, t: float) -> None:
        self._alive |= t - max(self.since_t, self.stirred_t) > PAUSE_S or t - self.since_t > LEFTOVER_S
        self.stirred_t = t

    def forget_colours(self) -> None:
        self._travel_colours = None

    def observe(self, box: Box, area: float, colours: Array | None, t: float) -> None:
        if math.dist(box.centre, self._place.centre) > STEP_SIZES * math.sqrt(box.area):
            self.since_t, self.stirred_t, self._place, self._alive = t, t, box, False
            self._steps += 1
            self._travel_area += (area - self._travel_area) * max(TRAVEL_RATE, 1 / self._steps)
            self._travel_colours = blend(self._travel_colours, colours, TRAVEL_RATE)
            widths = PUSHED_ARRIVAL_WIDTHS if self.started_beside_another else ARRIVAL_WIDTHS
            self.arrived |= math.dist(box.centre, self._origin.centre) > widths * min(box.w, box.h)
        if t - self.stirred_t < PAUSE_S:  # later the light may change, but the thing itself cannot
            self._like_traveller = (
                area > LEFTOVER_AREA_SHARE * self._travel_area
                and explained_share(colours, self._travel_colours) > LEFTOVER_COLOUR_SHARE
            )

    def is_over(self, t: float, still_timeout: float) -> bool:
        """Whether it should now be part of the background."""
        if self._alive or (self.arrived and self._like_traveller):
            patience = still_timeout
        else:
            patience = min(LEFTOVER_S if self._steps else UNTRAVELLED_S, still_timeout)
        return t - self.stirred_t > patience
