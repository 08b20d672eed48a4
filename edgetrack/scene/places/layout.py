"""From tracked objects to `enter`, `leave`, `cross` and `occupancy` events."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

from edgetrack.errors import InputError
from edgetrack.events import Event, LineTotals, Moment, Presence, TrackedObject
from edgetrack.geometry import Box, Size
from edgetrack.scene.places.lines import LineWatch, Tripwire, counted
from edgetrack.scene.places.occupancy import UNKNOWN, Occupancy
from edgetrack.scene.places.visitor import Visitor, Watch
from edgetrack.scene.places.zones import Area, ZoneWatch
from edgetrack.settings.shapes import Shapes
from edgetrack.sighting import Label

# An object that is back this soon, within this many of its own sizes, walked there: behind a post, say.
RETURN_SECONDS, RETURN_SIZES = 4.0, 2.0
WHOLE_PICTURE = None  # in place of a zone's name


class Places:
    """The whole picture, its zones, lines and masks. `zones` and `totals` are replaced, never changed."""

    def __init__(self, shapes: Shapes, totals: Mapping[str, LineTotals], hold: float) -> None:
        self.presence: Presence = UNKNOWN
        self.zones: Mapping[str, Presence] = {}
        self.totals: Mapping[str, LineTotals] = totals
        self._hold = hold
        self._visitors: dict[int, Visitor] = {}
        self._lately_lost: dict[int, Visitor] = {}
        self._counts: Counter[str | None] = Counter()
        self._occupancy: dict[str | None, Occupancy] = {}
        self._unsettled: set[str | None] = set()  # places whose presence may change on the next frame
        self._certainty = (False, False)
        self._lay_out(shapes, (0, 0))

    def update(
        self, moment: Moment, objects: Sequence[TrackedObject], *, known: bool = True, sure_of_empty: bool = True
    ) -> list[Event]:
        """An object that is no longer among `objects` has been lost.

        Occupancy is unknown while `known` is false, and in place of clear while `sure_of_empty` is.
        """
        events: list[Event] = []
        if objects or self._visitors:
            events += self._see_off({seen.id for seen in objects}, moment)
            self.fit_to(moment.width, moment.height)
            for seen in objects:
                visitor = self._visitors.get(seen.id) or self._welcome(seen, moment)
                visitor.move(seen.box, moment)
                for watch in visitor.watches.values():
                    if watch.due <= visitor.travelled and (event := watch.look(visitor, moment)):
                        events.append(event)
            self._count(events)
        if (known, sure_of_empty) != self._certainty:
            self._certainty = (known, sure_of_empty)
            self._unsettled.update(self._occupancy)
        return events + self._report_presence(moment) if self._unsettled else events

    def set_shapes(self, moment: Moment, shapes: Shapes) -> list[Event]:
        """Visits to a zone that is gone end now. A zone that only moved keeps those still in it."""
        events = [
            event
            for visitor in self._visitors.values()
            for (kind, name), watch in visitor.watches.items()
            if kind == "zone" and name not in shapes.zones and (event := watch.end(visitor, moment))
        ]
        self._count(events)
        self._lay_out(shapes, self._size)
        return events

    def set_inside(self, line: str, count: int) -> None:
        if line not in self.totals:
            raise InputError(f"there is no line named {line!r}")
        if count < 0:
            raise InputError("the number inside cannot be negative")
        self.totals = {**self.totals, line: self.totals[line]._replace(inside=count)}

    def masked(self, box: Box) -> bool:
        """Whether a mask forbids a new track with this box."""
        return any(mask.covers(box) for mask in self._masks)

    def still_timeout(self, box: Box, label: Label | None) -> float | None:
        return None

    @property
    def parking_areas(self) -> Sequence[Box]:
        return ()

    def is_parking(self, box: Box) -> bool:
        return False

    def fit_to(self, width: int, height: int) -> None:
        if (width, height) != self._size:
            self._lay_out(self._shapes, (width, height))

    def _lay_out(self, shapes: Shapes, size: Size) -> None:
        self._shapes: Shapes = shapes
        self._size: Size = size
        self._areas = [Area(name, shape, size) for name, shape in shapes.zones.items()]
        self._masks = [Area(name, shape, size) for name, shape in shapes.masks.items()]
        self._gates = [Tripwire(name, shape, size) for name, shape in shapes.lines.items()]
        self.zones = {name: self.zones.get(name, UNKNOWN) for name in shapes.zones}
        self.totals = {name: self.totals.get(name, LineTotals()) for name in shapes.lines}
        places = (WHOLE_PICTURE, *shapes.zones)
        self._occupancy = {place: self._occupancy.get(place) or Occupancy(self._hold) for place in places}
        self._unsettled = set(places)
        self._lately_lost.clear()
        for visitor in self._visitors.values():
            visitor.watches = dict(self._watches_for(visitor))

    def _watches_for(self, visitor: Visitor) -> Iterable[tuple[tuple[str, str], Watch]]:
        for area in self._areas:
            old = visitor.watches.get(("zone", area.name))
            yield ("zone", area.name), ZoneWatch(area, old.entered_at if isinstance(old, ZoneWatch) else None)
        for gate in self._gates:
            old = visitor.watches.get(("line", gate.name))
            unchanged = isinstance(old, LineWatch) and vars(old.gate) == vars(gate)
            yield ("line", gate.name), old if old and unchanged else LineWatch(gate, visitor)

    def _welcome(self, seen: TrackedObject, moment: Moment) -> Visitor:
        visitor = self._lately_lost.pop(seen.id, None)
        if visitor is None or not _walked_on(visitor, seen.origin, moment):
            visitor = Visitor(seen.id, seen.origin, moment)
            visitor.watches = dict(self._watches_for(visitor))
        self._visitors[seen.id] = visitor
        return visitor

    def _see_off(self, present: set[int], moment: Moment) -> list[Event]:
        events: list[Event] = []
        for object_id in sorted(self._visitors.keys() - present):
            visitor = self._visitors.pop(object_id)
            events += filter(None, [watch.end(visitor, moment) for watch in visitor.watches.values()])
            recent = {v.id: v for v in self._lately_lost.values() if moment.t - v.seen <= RETURN_SECONDS}
            self._lately_lost = {**recent, object_id: visitor}
        return events

    def _count(self, events: list[Event]) -> None:
        if self._counts[WHOLE_PICTURE] != len(self._visitors):
            self._counts[WHOLE_PICTURE] = len(self._visitors)
            self._unsettled.add(WHOLE_PICTURE)
        for event in events:
            if event["type"] == "cross":
                self.totals = {**self.totals, event["line"]: counted(self.totals[event["line"]], event["direction"])}
            else:
                self._counts[event["zone"]] += 1 if event["type"] == "enter" else -1
                self._unsettled.add(event["zone"])

    def _report_presence(self, moment: Moment) -> list[Event]:
        events = []
        for place in sorted(self._unsettled, key=lambda name: name or ""):
            occupancy = self._occupancy[place]
            presence = occupancy.update(moment.t, self._counts[place], *self._certainty)
            if not occupancy.is_holding:
                self._unsettled.discard(place)
            if presence == (self.presence if place is None else self.zones[place]):
                continue
            if place is None:
                self.presence = presence
            else:
                self.zones = {**self.zones, place: presence}
            events.append(moment.event("occupancy", zone=place, occupied=presence.occupied, count=presence.count))
        return events


def _walked_on(visitor: Visitor, origin: Box, moment: Moment) -> bool:
    reach = RETURN_SIZES * max(visitor.box.w, visitor.box.h)
    return moment.t - visitor.seen <= RETURN_SECONDS and math.dist(visitor.box.centre, origin.centre) <= reach
