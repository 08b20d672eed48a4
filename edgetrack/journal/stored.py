"""The sensor's state that outlives a restart."""

import json
from pathlib import Path
from typing import Any, Literal, NamedTuple

from pydantic import BaseModel, Field, NonNegativeInt

from edgetrack.geometry import Point
from edgetrack.journal.database import Statement, reading


class Origin(NamedTuple):
    """What tells a sensor from the others in its state folder when its name has changed."""

    config: str
    camera: int  # a checksum, since the source may hold a password
    shares_config: bool  # its name comes from a variable, so others may run from the same file

    def is_same_as(self, former: "Origin") -> bool:
        if former.config != self.config:
            return former.camera == self.camera and bool(former.config) and not Path(former.config).exists()
        return former.camera == self.camera or not (former.shares_config or self.shares_config)


class KnownLine(NamedTuple):
    points: tuple[Point, ...] = ()
    former_names: tuple[str, ...] = ()


class Stored(BaseModel):
    """A row of the `state` table for each field. A later release must go on reading them."""

    origin: Origin | None = None
    paused: bool = False
    occupied: bool = False
    parked: list[tuple[float, float, float, float]] = Field(default_factory=list)
    changes: dict[str, dict[str, Any]] = Field(default_factory=dict)
    totals: dict[str, tuple[NonNegativeInt, NonNegativeInt, int]] = Field(default_factory=dict)  # in, out, inside
    lines: dict[str, KnownLine] = Field(default_factory=dict)  # each line that has totals
    announced: list[str] = Field(default_factory=list)  # retained topics to remove once they are out of use
    web_token: str = ""
    web_link: str = ""  # as last served, for `doctor` and the installer to show

    def statements(self, written: "Stored | None") -> list[Statement]:
        """What turns the rows of `written` into these."""
        changed = {key for key, value in self if written is None or value != getattr(written, key)}
        rows = self.model_dump(mode="json", include=changed).items() if changed else ()
        return [("REPLACE INTO state VALUES (?, ?)", (key, json.dumps(value))) for key, value in rows]


def version_1_path(path: Path) -> Path:
    """Where release 0.1 kept the state, as one JSON object."""
    return path.with_suffix(".json")


def read_rows(path: Path) -> Stored | None:
    with reading(path) as connection:
        rows = {key: json.loads(value) for key, value in connection.execute("SELECT key, value FROM state")}
    return Stored.model_validate(rows) if rows else None


def read_version_1(path: Path) -> Stored | None:
    class Version1(Stored):
        version: Literal[1]

    if not path.exists():
        return None
    return Stored.model_validate(Version1.model_validate_json(path.read_text("utf-8-sig", "replace")).model_dump())


def read_stored(path: Path) -> Stored:
    """Raises one of `database.FAILURES`."""
    return read_rows(path) or read_version_1(version_1_path(path)) or Stored()
