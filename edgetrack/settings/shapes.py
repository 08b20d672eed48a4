"""Zones, lines and masks, in 0..1 of the picture."""

import json
import math
import re
import unicodedata
from typing import Literal, Self

from pydantic import Field, field_validator, model_validator

from edgetrack.geometry import Point
from edgetrack.settings.detection import Labels
from edgetrack.settings.section import Section

MAX_SHAPES = 200  # of each kind
MAX_POINTS = 200
MAX_NAME_LENGTH = 64
MAX_WAIT_S = 86_400
MIN_EXTENT = 0.001  # of the picture; a line this short or a polygon this thin is a slip of the hand


def topic_segment(name: str) -> str:
    """A name as one level of an MQTT topic: itself, but for the characters that MQTT reserves."""
    return re.sub(r"[/+#]", "_", name)


def slug(name: str) -> str:
    """A name in `a-z0-9_`, for ids. Accents are dropped, and other scripts are spelt as code points."""
    letters = (c for c in unicodedata.normalize("NFKD", name.casefold()) if not unicodedata.combining(c))
    spelt = "".join(c if c.isascii() else f"u{ord(c):x}" for c in letters)
    return "_".join(re.findall(r"[a-z0-9]+", spelt.lower())) or topic_segment(name).encode().hex()


class Shape(Section):
    points: tuple[Point, ...] = Field(max_length=MAX_POINTS)
    anchor: Literal["foot", "centre"] = "foot"
    min_size: float = Field(default=0.0, ge=0, le=1)  # a box's share of the picture's area
    max_size: float = Field(default=1.0, gt=0, le=1)

    @field_validator("anchor", mode="before")
    @classmethod
    def _either_spelling(cls, anchor: object) -> object:
        return "centre" if anchor == "center" else anchor

    @field_validator("points")
    @classmethod
    def _in_the_picture(cls, points: tuple[Point, ...]) -> tuple[Point, ...]:
        for x, y in points:
            if not (0 <= x <= 1 and 0 <= y <= 1):
                raise ValueError(
                    f"[{x:g}, {y:g}] is outside 0..1; points are shares of the picture, "
                    "so divide pixels by its width and height"
                )
        return points

    @model_validator(mode="after")
    def _sizes_in_order(self) -> Self:
        if self.min_size >= self.max_size:
            raise ValueError("min_size must be less than max_size")
        return self


class Polygon(Shape):
    """A mask, or the outline of a zone. `points` are `(x, y)` in 0..1 of the picture."""

    @field_validator("points")
    @classmethod
    def _has_an_inside(cls, points: tuple[Point, ...]) -> tuple[Point, ...]:
        if len(points) < 3:
            raise ValueError(f"a polygon needs at least 3 points, not {len(points)}")
        (x0, y0), (x1, y1) = points[0], max(points, key=lambda point: math.dist(point, points[0]))
        widest = max(abs((x1 - x0) * (y - y0) - (y1 - y0) * (x - x0)) for x, y in points)
        if widest <= MIN_EXTENT * math.hypot(x1 - x0, y1 - y0):
            raise ValueError("the points lie on one straight line, so the polygon has no inside")
        return points


class Zone(Polygon):
    """A polygon with its own occupancy. Times are in seconds, and a key left at None follows `[detection]`."""

    labels: Labels | None = None
    min_dwell: float = Field(default=0.0, ge=0, le=MAX_WAIT_S)
    hold: float | None = Field(default=None, ge=0, le=MAX_WAIT_S)
    still_timeout: float | None = Field(default=None, gt=0)


class Line(Shape):
    """Counts what crosses it. Going from the first point to the second, `in` is towards your left hand."""

    labels: Labels | None = None

    @field_validator("points")
    @classmethod
    def _has_two_ends(cls, points: tuple[Point, ...]) -> tuple[Point, ...]:
        if len(points) != 2:
            raise ValueError(f"a line needs exactly 2 points, not {len(points)}")
        if math.dist(*points) < MIN_EXTENT:
            raise ValueError("the two ends of a line must differ")
        return points


class Shapes(Section):
    """Zones, lines and masks, each by its name, with the keys of docs/zones.md."""

    zones: dict[str, Zone] = Field(default_factory=dict, max_length=MAX_SHAPES)
    lines: dict[str, Line] = Field(default_factory=dict, max_length=MAX_SHAPES)
    masks: dict[str, Polygon] = Field(default_factory=dict, max_length=MAX_SHAPES)

    @field_validator("zones", "lines", "masks")
    @classmethod
    def _names_are_distinct(cls, shapes: dict[str, Shape]) -> dict[str, Shape]:
        name_of: dict[str, str] = {}
        for name in shapes:
            if not name.strip() or not name.isprintable() or len(name) > MAX_NAME_LENGTH:
                raise ValueError(f"a name needs 1 to {MAX_NAME_LENGTH} printable characters: {name[:80]!r}")
            if (other := name_of.setdefault(slug(name), name)) != name:
                raise ValueError(f"{other!r} and {name!r} would share the id {slug(name)!r}; rename one")
        return shapes

    def to_toml(self) -> str:
        """As a user would write them in the config file. JSON's strings and arrays are TOML's too."""
        tables = []
        for kind in Shapes.model_fields:
            for name, shape in getattr(self, kind).items():
                key = name if re.fullmatch(r"[A-Za-z0-9_-]+", name) else json.dumps(name, ensure_ascii=False)
                values = shape.model_dump(exclude_defaults=True).items()
                tables.append(f"[{kind}.{key}]\n" + "".join(f"{k} = {json.dumps(value)}\n" for k, value in values))
        return "\n".join(tables)
