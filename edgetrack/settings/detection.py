"""The `[detection]` settings."""

from typing import Annotated, Literal, Self, get_args

from pydantic import AfterValidator, Field, model_validator

from edgetrack.settings.section import Section

DEFAULT_SENSITIVITY = 50
MAX_SENSITIVITY = 100
Stage = Literal["mosse", "kcf", "camshift"]
LabelOrUnknown = Literal["person", "animal", "vehicle", "unknown"]
ALL_LABELS: tuple[LabelOrUnknown, ...] = get_args(LabelOrUnknown)


def _as_a_set(labels: tuple[LabelOrUnknown, ...]) -> tuple[LabelOrUnknown, ...]:
    if not labels:
        raise ValueError(f"needs at least one of {', '.join(ALL_LABELS)}")
    return tuple(label for label in ALL_LABELS if label in labels)


Labels = Annotated[tuple[LabelOrUnknown, ...], AfterValidator(_as_a_set)]


def has_label(labels: Labels, label: str | None) -> bool:
    return (label or "unknown") in labels


class Detection(Section):
    """What is tracked and for how long: the `[detection]` keys of docs/settings.md, as keywords."""

    sensitivity: float = Field(default=DEFAULT_SENSITIVITY, ge=0, le=MAX_SENSITIVITY)
    min_size: float = Field(default=0.001, ge=0, le=1)  # a box's share of the picture's area
    max_size: float = Field(default=1.0, gt=0, le=1)
    still_timeout: float = Field(default=1800, gt=0)  # seconds
    occupancy_hold: float = Field(default=1.5, ge=0, le=3600)  # seconds
    max_objects: int = Field(default=50, ge=1, le=200)
    trackers: tuple[Stage, ...] = ("mosse", "kcf", "camshift")
    labels: Labels = ALL_LABELS

    @model_validator(mode="after")
    def _sizes_in_order(self) -> Self:
        if self.min_size >= self.max_size:
            raise ValueError("min_size must be less than max_size")
        return self
