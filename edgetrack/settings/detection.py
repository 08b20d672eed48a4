"""The `[detection]` settings."""

from typing import Literal, Self

from pydantic import Field, model_validator

from edgetrack.settings.section import Section

DEFAULT_SENSITIVITY = 50
MAX_SENSITIVITY = 100
Stage = Literal["mosse", "kcf", "camshift"]


class Detection(Section):
    sensitivity: float = Field(DEFAULT_SENSITIVITY, ge=0, le=MAX_SENSITIVITY)
    min_size: float = Field(0.001, ge=0, le=1)  # a box's share of the picture's area
    max_size: float = Field(1.0, gt=0, le=1)
    still_timeout: float = Field(1800, gt=0)  # seconds
    occupancy_hold: float = Field(1.5, ge=0, le=3600)  # seconds
    max_objects: int = Field(50, ge=1, le=200)
    trackers: tuple[Stage, ...] = ("mosse", "kcf", "camshift")

    @model_validator(mode="after")
    def _sizes_in_order(self) -> Self:
        if self.min_size >= self.max_size:
            raise ValueError("min_size must be less than max_size")
        return self
