"""How long something that has stopped moving stays an occupant."""

import math

from edgetrack.geometry import Box
from edgetrack.picture import Array
from edgetrack.scene.tracking.appearance import explained_share, likeness

STEP_SIZES = 0.3  # moving its centre this far ends a rest
ARRIVAL_WIDTHS = 0.75  # something that came this far came by itself,
PUSHED_ARRIVAL_WIDTHS = 2.5  # or this far if it started beside another object
LEFTOVER_S = 20.0  # what may be a bag, a chair or a door must stir within this
UNTRAVELLED_S = 3.0  # and what never made a step, or is a speck that got nowhere, within this
SUBSTANTIAL_AREA_PX = 300
PAUSE_S = 2.0  # stirring after a pause this long, and staying the same thing, is a sign of life
SAME_THING_LIKENESS = 0.9
LEFTOVER_AREA_SHARE = 0.35
LEFTOVER_COLOUR_SHARE = 0.5
TRAVEL_AREA_RATE = 0.25


class Rest:
    def __init__(self, box: Box, t: float) -> None:
        self.since_t = t  # when it last made a step
        self.stirred_t = t
        self.started_beside_another = False
        self.arrived = False
        self._origin = self._place = box
        self._born_t = t
        self._steps = 0
        self._alive = False
        self._like_traveller = True
        self._travel_area = 0.0
        self._colours: Array | None = None
        self._paused_colours: Array | None = None

    @property
    def is_trusted(self) -> bool:
        """Whether it may keep still for the whole timeout."""
        return self._alive or (self.arrived and self._like_traveller)

    def stir(self, t: float) -> None:
        if t - self.stirred_t > PAUSE_S:
            self._alive, self._paused_colours = True, self._colours
        self.stirred_t = t

    def move(self, box: Box, area: float, t: float) -> bool:
        """Returns whether that made a step."""
        if math.dist(box.centre, self._place.centre) <= STEP_SIZES * math.sqrt(box.area):
            return False
        self.since_t, self.stirred_t, self._place = t, t, box
        self._alive &= not self.arrived
        self._steps += 1
        self._travel_area += (area - self._travel_area) * max(TRAVEL_AREA_RATE, 1 / self._steps)
        widths = PUSHED_ARRIVAL_WIDTHS if self.started_beside_another else ARRIVAL_WIDTHS
        self.arrived |= math.dist(box.centre, self._origin.centre) > widths * min(box.w, box.h)
        return True

    def compare(self, area: float, colours: Array | None, travel_colours: Array | None) -> None:
        """Is this still what came in, or only something that it left behind?"""
        self._colours = colours
        self._alive &= likeness(colours, self._paused_colours) > SAME_THING_LIKENESS
        self._like_traveller = (
            area > LEFTOVER_AREA_SHARE * self._travel_area
            and explained_share(colours, travel_colours) > LEFTOVER_COLOUR_SHARE
        )

    def is_over(self, t: float, still_timeout: float) -> bool:
        """Whether it should now be part of the background."""
        if self.is_trusted:
            return t - self.stirred_t > still_timeout
        waving_about = not self.arrived and self._paused_colours is None  # as a curtain does
        if waving_about and t - self._born_t > LEFTOVER_S + UNTRAVELLED_S:
            return True
        substantial = self._steps and (self.arrived or self._travel_area > SUBSTANTIAL_AREA_PX)
        return t - self.stirred_t > min(LEFTOVER_S if substantial else UNTRAVELLED_S, still_timeout)
