"""One recording's events as text, in each `--format`."""

import io
from collections.abc import Iterable, Sequence
from datetime import timedelta
from typing import ClassVar

from edgetrack.events import Event
from edgetrack.journal.tables import VISIT_COLUMNS, Row, as_row, write_csv
from edgetrack.journal.visits import Visit, VisitBuilder
from edgetrack.outputs.text import Narrator, as_json
from edgetrack.replay.recordings import Recording

BYTE_ORDER_MARK = "\ufeff"  # without it, Excel does not take a file for UTF-8


class Format:
    suffix: ClassVar[str]
    header: ClassVar[str] = ""  # once for each file of results, however many recordings follow

    def __init__(self, recording: Recording) -> None:
        self._recording, self._name = recording, str(recording.path)

    def lines(self, events: Sequence[Event]) -> str:
        raise NotImplementedError

    def ending(self, *, is_whole: bool) -> str:
        """What is left to say. `is_whole` is false if the recording was not played to its end."""
        return ""


class JsonLines(Format):
    suffix = ".jsonl"

    def lines(self, events: Sequence[Event]) -> str:
        if self._recording.is_one_of_many:
            events = [{"file": self._name, **event} for event in events]
        return "".join(f"{as_json(event)}\n" for event in events)


class Sentences(Format):
    suffix = ".txt"

    def __init__(self, recording: Recording) -> None:
        super().__init__(recording)
        self._narrator = Narrator()

    def lines(self, events: Sequence[Event]) -> str:
        prefix = f"{self._name} " if self._recording.is_one_of_many else ""
        return "".join(f"{prefix}{sentence}\n" for sentence in self._narrator.sentences(events))


class MotRows(Format):
    """MOTChallenge counts frames and pixels from 1. Its last three columns are for 3-D."""

    suffix = ".txt"

    def lines(self, events: Sequence[Event]) -> str:
        return "".join(
            f"{e['frame'] + 1},{e['id']},{e['x'] + 1},{e['y'] + 1},{e['w']},{e['h']},{e['confidence']},-1,-1,-1\n"
            for e in events
            if e["type"] == "box"
        )


def _as_csv(rows: Iterable[Row]) -> str:
    write_csv(rows, ("time", "file", "t", *VISIT_COLUMNS), text := io.StringIO())
    return text.getvalue()


class VisitTable(Format):
    suffix = ".csv"
    header = BYTE_ORDER_MARK + _as_csv([])

    def __init__(self, recording: Recording) -> None:
        super().__init__(recording)
        self._start = recording.started_at()
        self._builder = VisitBuilder()
        self._visits: list[Visit] = []

    def lines(self, events: Sequence[Event]) -> str:
        self._visits += self._builder.add(events)
        return ""

    def ending(self, *, is_whole: bool) -> str:
        visits = sorted(self._visits, key=lambda visit: (visit.t, visit.id))
        rows = [as_row(visit) | self._place(visit.t) for visit in visits]
        # A row without an id says that nobody came, which only the whole recording can tell.
        return _as_csv(rows or [self._place(0)] * is_whole).removeprefix(_as_csv([]))

    def _place(self, t: float) -> dict[str, str | None]:
        return {"file": self._name, "time": (self._start + timedelta(seconds=t)).isoformat() if self._start else None}


FORMATS: dict[str, type[Format]] = {"json": JsonLines, "text": Sentences, "csv": VisitTable, "mot": MotRows}
