"""From tracked objects to `enter`, `leave`, `cross` and `occupancy` events."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

from edgetrack.errors import InputError
from edgetrack.events import LineTotals, LossReason, Moment, ObjectEvent, Presence, TrackedObject, TypedEvent
from edgetrack.geometry import Box, Size
from edgetrack.scene.places.lines import LineWatch, Tripwire, counted
from edgetrack.scene.places.occupancy import UNKNOWN, Occupancy
from edgetrack.scene.places.visitor import Visitor, Watch
from edgetrack.scene.places.zones import Area, ZoneArea, ZoneWatch
from edgetrack.settings.detection import Detection, has_label
from edgetrack.settings.shapes import Shapes
from edgetrack.sighting import Label

# An object that is back this soon, within this many of its own sizes, walked there: behind a post, say.
RETURN_SECONDS, RETURN_SIZES = 4.0, 2.0
WHOLE_PICTURE = None  # in place of a zone's name


class Places:
    """The whole picture, its zones, lines and masks. `zones`, `totals` and `labels` are replaced, never changed."""

    def __init__(
        self, shapes: Shapes, totals: Mapping[str, LineTotals], detection: Detection, labels: Sequence[Label] = ()
    ) -> None:
        """Each of `labels` gets a presence of its own in the whole picture."""
        self.presence: Presence = UNKNOWN
        self.zones: Mapping[str, Presence] = {}
        self.labels: Mapping[Label, Presence] = dict.fromkeys(labels, UNKNOWN)
        self.totals: Mapping[str, LineTotals] = totals
        self._detection = detection
        self._visitors: dict[int, Visitor] = {}
        self._lately_lost: dict[int, Visitor] = {}
        self._counts: Counter[str | None] = Counter()
        self._occupancy: dict[str | None, Occupancy] = {}
        self._label_occupancy = {label: Occupancy() for label in labels}
        self._unsettled: set[str | None] = set()  # places whose presence may change on the next frame
        self._certainty = (False, False)
        self._lay_out(shapes, (0, 0))

    def update(
        self,
        moment: Moment,
        objects: Sequence[TrackedObject],
        losses: Mapping[int, LossReason],
        *,
        known: bool = True,
        sure_of_empty: bool = True,
    ) -> list[TypedEvent]:
        """An object that is no longer among `objects` has been lost, and `losses` says why.

        Occupancy is unknown while `known` is false, and in place of clear while `sure_of_empty` is.
        """
        events: list[ObjectEvent] = []
        if objects or self._visitors:
            for object_id in sorted(self._visitors.keys() - {seen.id for seen in objects}):
                events += self._see_off(object_id, moment, losses.get(object_id, "hidden"))
            self.fit_to(moment.width, moment.height)
            for seen in objects:
                events += self._follow(seen, moment)
            self._count(events)
        if (known, sure_of_empty) != self._certainty:
            self._certainty = (known, sure_of_empty)
            self._unsettled.update(self._occupancy)
        self._count_whole_picture(moment.t, [seen for seen in objects if self.counts_everywhere(seen)])
        return [*events, *self._report_presence(moment)]

    def counts_everywhere(self, seen: TrackedObject) -> bool:
        """Whether it counts in the whole picture, and not only in a zone or at a line that asks for its kind."""
        return not seen.parked and has_label(self._detection.labels, seen.label)

    def set_shapes(self, moment: Moment, shapes: Shapes) -> list[TypedEvent]:
        """Visits to a zone that is gone end now. A zone that only moved keeps those still in it."""
        events = [
            event
            for visitor in self._visitors.values()
            for (_, name), watch in visitor.watches.items()
            if isinstance(watch, ZoneWatch) and name not in shapes.zones
            for event in watch.leave(visitor, moment, "stopped")
        ]
        self._count(events)
        self._lay_out(shapes, self._size)
        return [*events]

    def set_detection(self, detection: Detection) -> None:
        self._detection = detection
        self._lay_out(self._shapes, self._size)

    def set_inside(self, line: str, count: int) -> None:
        if line not in self.totals:
            raise InputError(f"there is no line named {line!r}")
        if count < 0:
            raise InputError("the number inside cannot be negative")
        self.set_totals({line: self.totals[line]._replace(inside=count)})

    def set_totals(self, totals: Mapping[str, LineTotals]) -> None:
        self.totals = {line: totals.get(line, kept) for line, kept in self.totals.items()}

    def fit_to(self, width: int, height: int) -> None:
        if (width, height) != self._size:
            self._lay_out(self._shapes, (width, height))

    # `PlaceRules`, for tracking.

    def masked(self, box: Box) -> bool:
        return any(mask.masks(box) for mask in self._masks)

    def still_timeout(self, box: Box, label: Label | None) -> float | None:
        timeouts = (limit for area in self._areas if (limit := area.shape.still_timeout) and area.may_hold(box, label))
        return max(timeouts, default=None)

    @property
    def parking_areas(self) -> Sequence[Box]:
        return self._parking_areas

    def is_parking(self, box: Box) -> bool:
        return any(area.is_for_parking and area.may_hold(box, "vehicle") for area in self._areas)

    def _lay_out(self, shapes: Shapes, size: Size) -> None:
        self._shapes: Shapes = shapes
        self._size: Size = size
        self._areas = [ZoneArea(name, shape, size, self._detection) for name, shape in shapes.zones.items()]
        self._parking_areas = tuple(area.bounds for area in self._areas if area.is_for_parking)
        self._masks = [Area(shape, size) for shape in shapes.masks.values()]
        self._gates = [Tripwire(name, shape, size, self._detection) for name, shape in shapes.lines.items()]
        self.zones = {name: self.zones.get(name, UNKNOWN) for name in shapes.zones}
        self.totals = {name: self.totals.get(name, LineTotals()) for name in shapes.lines}
        places = (WHOLE_PICTURE, *shapes.zones)
        self._occupancy = {place: self._occupancy.get(place) or Occupancy() for place in places}
        self._unsettled = set(places)
        self._lately_lost.clear()
        for visitor in self._visitors.values():
            visitor.watches = dict(self._watches_for(visitor))

    def _watches_for(self, visitor: Visitor) -> Iterable[tuple[tuple[str, str], Watch]]:
        for area in self._areas:
            old = visitor.watches.get(("zone", area.name))
            watch = old if isinstance(old, ZoneWatch) else ZoneWatch(area)
            watch.zone, watch.due = area, 0.0
            yield ("zone", area.name), watch
        for gate in self._gates:
            old = visitor.watches.get(("line", gate.name))
            unchanged = isinstance(old, LineWatch) and vars(old.gate) == vars(gate)
            yield ("line", gate.name), old if old and unchanged else LineWatch(gate, visitor)

    def _follow(self, seen: TrackedObject, moment: Moment) -> list[ObjectEvent]:
        visitor = self._visitors.get(seen.id) or self._welcome(seen, moment)
        visitor.move(seen, moment)
        _trace_arrival(visitor, moment)
        due = [watch for watch in visitor.watches.values() if watch.due <= visitor.travelled]
        return [event for watch in due for event in watch.look(visitor, moment)]

    def _welcome(self, seen: TrackedObject, moment: Moment) -> Visitor:
        visitor = self._lately_lost.pop(seen.id, None)
        if visitor is None or not _walked_on(visitor, seen.origin, moment):
            visitor = Visitor(seen, moment)
            visitor.watches = dict(self._watches_for(visitor))
        self._visitors[seen.id] = visitor
        return visitor

    def _see_off(self, object_id: int, moment: Moment, reason: LossReason) -> list[ObjectEvent]:
        visitor = self._visitors.pop(object_id)
        _trace_arrival(visitor, moment, now=True)
        if reason == "left":
            visitor.go_out(moment)
        else:
            recent = {key: lost for key, lost in self._lately_lost.items() if moment.t - lost.seen_t <= RETURN_SECONDS}
            self._lately_lost = {**recent, object_id: visitor}
        visitor.extent.conclude()
        return [event for watch in visitor.watches.values() for event in watch.end(visitor, moment, reason)]

    def _count(self, events: list[ObjectEvent]) -> None:
        for event in events:
            if event["type"] == "cross":
                self.set_totals({event["line"]: counted(self.totals[event["line"]], event["direction"])})
            elif event["type"] == "enter" or event["type"] == "leave":
                self._counts[event["zone"]] += 1 if event["type"] == "enter" else -1
                self._unsettled.add(event["zone"])

    def _count_whole_picture(self, t: float, objects: Sequence[TrackedObject]) -> None:
        if self._counts[WHOLE_PICTURE] != len(objects):
            self._counts[WHOLE_PICTURE] = len(objects)
            self._unsettled.add(WHOLE_PICTURE)
        hold = self._detection.occupancy_hold
        labels = {
            label: occupancy.update(t, sum(seen.label == label for seen in objects), hold, *self._certainty)
            for label, occupancy in self._label_occupancy.items()
        }
        if labels != self.labels:
            self.labels = labels

    def _report_presence(self, moment: Moment) -> list[TypedEvent]:
        events = []
        for place in sorted(self._unsettled, key=lambda name: name or ""):
            occupancy = self._occupancy[place]
            presence = occupancy.update(moment.t, self._counts[place], self._hold(place), *self._certainty)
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

    def _hold(self, place: str | None) -> float:
        own = None if place is None else self._shapes.zones[place].hold
        return self._detection.occupancy_hold if own is None else own


def _trace_arrival(visitor: Visitor, moment: Moment, *, now: bool = False) -> None:
    if outside := visitor.came_from(moment, now=now):
        for watch in visitor.watches.values():
            if isinstance(watch, LineWatch):
                watch.start_from(outside, visitor)


def _walked_on(visitor: Visitor, origin: Box, moment: Moment) -> bool:
    box = visitor.seen.box
    is_near = math.dist(box.centre, origin.centre) <= RETURN_SIZES * max(box.w, box.h)
    return is_near and moment.t - visitor.seen_t <= RETURN_SECONDS
