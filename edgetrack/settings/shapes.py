"""Zones, lines and masks, in 0..1 of the picture."""

from typing import Literal

from pydantic import Field

from edgetrack.geometry import Point
from edgetrack.settings.section import Section


class Shape(Section):
    points: tuple[Point, ...]
    anchor: Literal["foot", "centre"] = "foot"
    min_size: float = Field(0.0, ge=0, le=1)
    max_size: float = Field(1.0, gt=0, le=1)


class Shapes(Section):
    zones: dict[str, Shape] = Field(default_factory=dict)
    lines: dict[str, Shape] = Field(default_factory=dict)
    masks: dict[str, Shape] = Field(default_factory=dict)
