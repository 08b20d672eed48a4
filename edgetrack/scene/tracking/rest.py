"""How long something that has stopped moving stays an occupant."""

import math

from edgetrack.geometry import Box
from edgetrack.picture import Array
from edgetrack.scene.tracking.appearance import explained_share, likeness
from edgetrack.scene.view import Framing

STEP_SIZES = 0.3  # moving its centre this far ends a rest,
STEP_ZOOM, ZOOM_S = 1.15, 0.7  # and so does growing or shrinking this much, over at least this long,
MAX_RECEDING_ZOOM = 1.6  # unless it shrank so far that it may be what someone left behind
ARRIVAL_WIDTHS = 0.75  # something that came this far came by itself,
PUSHED_ARRIVAL_WIDTHS = 2.5  # or this far if it may have been pushed:
PUSHED_HEIGHT_SHARE = 0.7  # it started beside another object, and is this much lower
PUSH_S = 3.0  # whatever it travels after this long is its own doing
APPROACH_GROWTH = 1.35  # something that grew this much both ways since its first step has come towards the camera
LEFTOVER_S = 20.0  # what may be a bag, a chair or a door must stir within this
UNTRAVELLED_S = 3.0  # and what never made a step, or is a speck that got nowhere, within this
SUBSTANTIAL_AREA_PX, SPECK_AREA_PX = 300, 100
PAUSE_S = 2.0  # stirring after a pause this long, and staying the same thing, is a sign of life
SAME_THING_LIKENESS = 0.9
LEFTOVER_AREA_SHARE = 0.35
LEFTOVER_COLOUR_SHARE = 0.5
TRAVEL_RATE = 0.25
SETTLING_S = 2.0
SMEAR_CONTRAST = 12.0  # grey levels; a video codec leaves smears this strong behind what moves
TRACE_CONTRAST_SHARE, TRACE_AREA_SHARE = 0.55, 0.5


class Rest:
    def __init__(self, box: Box, t: float) -> None:
        self.since_t = t  # when it last made a step
        self.stirred_t = t
        self.pusher_height = 0.0  # of the object that it started beside, if any
        self.arrived = False
        self.is_trace = False  # whether it has shrunk and faded to what may be dust or glare
        self.is_speck = False  # or to next to nothing
        self.is_hollow = False  # whether its outline may as well be the background's
        self._origin = self._first_step = self._after_push = self._place = box
        self._born_t = t
        self._steps = 0
        self._alive = False
        self._like_traveller = True
        self._is_faint = False
        self._travel_area = self._travel_contrast = 0.0
        self._colours: Array | None = None
        self._paused_colours: Array | None = None

    @property
    def is_trusted(self) -> bool:
        """Whether it may keep still for the whole timeout."""
        return self._alive or (self.arrived and self._like_traveller and not (self._is_faint or self.is_hollow))

    def stir(self, t: float) -> None:
        if t - self.stirred_t > PAUSE_S:
            self._alive, self._paused_colours = True, self._colours
        self.stirred_t = t

    def move(self, box: Box, area: float, framing: Framing, t: float) -> bool:
        """Returns whether that made a step."""
        if math.dist(box.centre, self._place.centre) <= STEP_SIZES * math.sqrt(box.area) and not self._zoomed(box, t):
            return False
        self.since_t, self.stirred_t, self._place, self.is_hollow = t, t, box, False
        self._alive &= not self.arrived
        self._steps += 1
        self._travel_area += (area - self._travel_area) * max(TRAVEL_RATE, 1 / self._steps)
        if self._steps == 1:
            self._first_step = box
        if self._steps == 1 or t - self._born_t < PUSH_S:
            self._after_push = box
        self.arrived = self.arrived or self._came_by_itself(box, area, framing)
        return True

    def compare(self, area: float, colours: Array | None, travel_colours: Array | None) -> None:
        """Is this still what came in, or only something that it left behind?"""
        self._colours = colours
        self._alive &= likeness(colours, self._paused_colours) > SAME_THING_LIKENESS
        self._like_traveller = (
            area > LEFTOVER_AREA_SHARE * self._travel_area
            and explained_share(colours, travel_colours) > LEFTOVER_COLOUR_SHARE
        )

    def weigh(self, contrast: float, area: float, t: float) -> None:
        """Does it stand out as it did on the move? Once it has settled, only the light can change that."""
        if t == self.since_t:
            self._travel_contrast += (contrast - self._travel_contrast) * max(TRAVEL_RATE, 1 / self._steps)
        self._is_faint = contrast < SMEAR_CONTRAST
        self.is_speck = area < min(SPECK_AREA_PX, LEFTOVER_AREA_SHARE * self._travel_area)
        self.is_trace = (
            contrast < TRACE_CONTRAST_SHARE * self._travel_contrast and area < TRACE_AREA_SHARE * self._travel_area
        )

    def is_settling(self, t: float) -> bool:
        return bool(self._steps) and t - self.since_t < SETTLING_S

    def is_over(self, t: float, still_timeout: float) -> bool:
        """Whether it should now be part of the background."""
        if self.is_trusted:
            return t - self.stirred_t > still_timeout
        waving_about = (self.is_hollow or not self.arrived) and self._paused_colours is None  # as a curtain does
        if waving_about and t - (self.since_t if self.arrived else self._born_t) > LEFTOVER_S + UNTRAVELLED_S:
            return True
        substantial = self._steps and (self.arrived or self._travel_area > SUBSTANTIAL_AREA_PX)
        return t - self.stirred_t > min(LEFTOVER_S if substantial else UNTRAVELLED_S, still_timeout)

    def _zoomed(self, box: Box, t: float) -> bool:
        """Whether it has made a step straight to or from the camera, which leaves its centre where it was."""
        across, down = box.w / self._place.w, box.h / self._place.h
        # What has arrived needs no more proof, and more often grows by a door or a chair.
        approached = not self.arrived and down > STEP_ZOOM and across > 1
        receded = all(1 / MAX_RECEDING_ZOOM < zoom < 1 / STEP_ZOOM for zoom in (across, down))
        return (approached or receded) and t - self.since_t > ZOOM_S and t - self.stirred_t < ZOOM_S

    def _came_by_itself(self, box: Box, area: float, framing: Framing) -> bool:
        origin, first, width = self._origin, self._first_step, min(box.w, box.h)
        pushed = box.h < PUSHED_HEIGHT_SHARE * self.pusher_height
        # A door that swings into the picture keeps hold of its edge.
        cleared_edge = any(framing.cuts(origin, axis) and not framing.cuts(box, axis) for axis in (0, 1))
        return (
            math.dist(box.centre, origin.centre) > (PUSHED_ARRIVAL_WIDTHS if pushed else ARRIVAL_WIDTHS) * width
            or (pushed and math.dist(box.centre, self._after_push.centre) > ARRIVAL_WIDTHS * width)
            or (cleared_edge and area > SUBSTANTIAL_AREA_PX)
            or min(box.w / first.w, box.h / first.h) > APPROACH_GROWTH
        )
