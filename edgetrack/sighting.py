"""Something was seen here: by background subtraction, by the detector, or by a caller's own detector."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, get_args

from edgetrack.errors import InputError
from edgetrack.geometry import Box

Label = Literal["person", "animal", "vehicle"]
LABELS: tuple[Label, ...] = get_args(Label)


@dataclass(frozen=True, slots=True, init=False)
class Sighting:
    """A box `(x, y, w, h)` in pixels, a score from 0 to 1 that it holds a real object, and what that is, if known.

    `detail` is the detector's own name for it, such as "dog". `fill` is given only for a blob of foreground, which may
    be a piece of an object or several of them: it is the share of the box that the blob covers.
    """

    box: Box
    score: float
    label: Label | None
    detail: str | None
    fill: float | None

    def __init__(
        self,
        box: Sequence[float],
        score: float = 1.0,
        label: Label | None = None,
        detail: str | None = None,
        *,
        fill: float | None = None,
    ) -> None:
        try:
            box, score = Box(*map(float, box)), float(score)
        except (TypeError, ValueError):
            raise InputError(f"a sighting needs a box (x, y, w, h) and a score, not {box!r} and {score!r}") from None
        if not math.isfinite(sum(box)) or box.w <= 0 or box.h <= 0:
            raise InputError(f"a sighting's box must be finite, with a width and height above 0, not {tuple(box)}")
        if not 0 <= score <= 1:
            raise InputError(f"a sighting's score must be from 0 to 1, not {score}")
        if label is not None and label not in LABELS:
            raise InputError(f"a sighting's label must be {', '.join(LABELS)} or None, not {label!r}")
        for name, value in (("box", box), ("score", score), ("label", label), ("detail", detail), ("fill", fill)):
            object.__setattr__(self, name, value)

    @property
    def area(self) -> float:
        """The pixels that it covers."""
        return self.box.area * (self.fill or 1)
