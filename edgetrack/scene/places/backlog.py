"""Crossings and visits that wait until it is known whether their object counts."""

from collections import deque
from typing import Generic, TypeVar

MAX_WAITING = 64  # for one object and one shape; past this the oldest are forgotten

Item = TypeVar("Item")


class Backlog(Generic[Item]):
    """Size is judged once, as soon as it is known. The right label may come at any time before the object is lost."""

    def __init__(self) -> None:
        self.unsized: deque[Item] = deque(maxlen=MAX_WAITING)
        self._unnamed: deque[Item] = deque(maxlen=MAX_WAITING)

    def release(self, *, fits: bool | None, has_label: bool) -> list[Item]:
        if fits is not None:
            self._unnamed += self.unsized if fits else ()
            self.unsized.clear()
        if not has_label:
            return []
        released = list(self._unnamed)
        self._unnamed.clear()
        return released
