"""The `found`, `identified`, `box` and `lost` events of each object."""

from collections.abc import Collection, Iterable, Mapping

from edgetrack.events import LossReason, Moment, TrackedObject, TypedEvent


class Announcer:
    """An object is announced from when it first counts somewhere until it is lost. Before that, nothing is said."""

    def __init__(self) -> None:
        self.tracked: dict[int, TrackedObject] = {}  # announced or not
        self._found_t: dict[int, float] = {}

    @property
    def objects(self) -> tuple[TrackedObject, ...]:
        """Those between their `found` and their `lost`."""
        return tuple(self.tracked[object_id] for object_id in self._found_t)

    def see(self, moment: Moment, objects: Iterable[TrackedObject], counted: Collection[int]) -> list[TypedEvent]:
        """`counted` are the ids that count now. One of them may be going, and have crossed a line as it went."""
        events: list[TypedEvent] = []
        current = {seen.id: seen for seen in objects}
        for seen in {**self.tracked, **current}.values():
            if seen.id in self._found_t:
                last_label = self.tracked[seen.id].label
            elif seen.id in counted:
                self._found_t[seen.id], last_label = moment.t, None
                events.append(moment.object_event("found", seen))
            else:
                continue
            if seen.label and seen.label != last_label:
                score = round(float(seen.label_score), 2)
                events.append(moment.object_event("identified", seen, score=score, detail=seen.detail))
            if seen.id in current:
                events.append(_box_event(moment, seen))
        self.tracked.update(current)
        return events

    def lose(self, moment: Moment, losses: Mapping[int, LossReason]) -> list[TypedEvent]:
        events: list[TypedEvent] = []
        for object_id, reason in losses.items():
            last, found_t = self.tracked.pop(object_id, None), self._found_t.pop(object_id, None)
            if last is not None and found_t is not None:
                events.append(moment.object_event("lost", last, duration=round(moment.t - found_t, 3), reason=reason))
        return events


def _box_event(moment: Moment, seen: TrackedObject) -> TypedEvent:
    return moment.object_event(
        "box",
        seen,
        confidence=round(float(seen.confidence), 2),
        vx=round(float(seen.vx), 1) or 0.0,  # never -0.0
        vy=round(float(seen.vy), 1) or 0.0,
        still=bool(seen.still),
        tracker=seen.tracker,
    )
