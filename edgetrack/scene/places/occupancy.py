"""Occupancy and count of one place, which rise at once and fall after a hold."""

from edgetrack.events import Presence

UNKNOWN = Presence(None, 0)


class Occupancy:
    def __init__(self) -> None:
        self._count = 0
        self._held_until: dict[int, float] = {}  # by count

    @property
    def is_holding(self) -> bool:
        return bool(self._held_until)

    def update(self, t: float, count: int, hold: float, known: bool, sure_of_empty: bool) -> Presence:
        if not known:
            self._count, self._held_until = 0, {}
            return UNKNOWN
        if count < self._count:
            self._held_until[self._count] = t + hold
        self._count = count
        self._held_until = {held: until for held, until in self._held_until.items() if t < until}
        shown = max([count, *self._held_until])
        return Presence(shown > 0, shown) if shown or sure_of_empty else UNKNOWN
