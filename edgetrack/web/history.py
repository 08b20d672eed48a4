"""The history view's part of the HTTP interface."""

import io
import time
from collections.abc import Callable
from itertools import islice
from typing import Any

from bottle import Bottle, HTTPError, response
from pydantic import Field

from edgetrack.journal.history import History, VisitFilter
from edgetrack.journal.tables import VISIT_COLUMNS, write_csv
from edgetrack.settings.detection import LabelOrUnknown
from edgetrack.settings.section import Section
from edgetrack.web.validation import query

HOUR_S = 3600
PAGE_VISITS = 50
CHARTED_HOURS = 7 * 24  # at most
MAX_CSV_VISITS = 20_000  # the file is built in memory
MAX_NUMBER = 2**53
VISIT = r"/api/history/<number:re:\d{1,15}>"


class Wanted(Section):
    hours: float | None = Field(default=None, gt=0, le=1e6)  # back from now, by the sensor's own clock
    label: LabelOrUnknown | None = None
    zone: str | None = None
    line: str | None = None
    before: int | None = Field(default=None, ge=0, le=MAX_NUMBER)

    @property
    def filter(self) -> VisitFilter:
        since = time.time() - self.hours * HOUR_S if self.hours else None
        return VisitFilter(since=since, label=self.label, zone=self.zone, line=self.line)


class HistoryRoutes:
    def __init__(self, app: Bottle, history: History, refuse_if_paused: Callable[[], None]) -> None:
        self._history, self._refuse_if_paused = history, refuse_if_paused
        app.get("/api/history", callback=self._page)
        app.get("/api/history.csv", callback=self._csv)
        app.get(f"{VISIT}/picture", callback=self._picture)
        app.get(f"{VISIT}/clip", callback=self._clip)
        app.delete(["/api/history", VISIT], callback=self._delete)

    def _page(self) -> dict[str, Any]:
        wanted = query(Wanted)
        visits = self._history.visits(wanted.filter, wanted.before, PAGE_VISITS + 1)
        hours, local = min(wanted.hours or CHARTED_HOURS, CHARTED_HOURS), time.localtime(now := int(time.time()))
        this_hour = now - 60 * local.tm_min - local.tm_sec
        start = this_hour - hours * HOUR_S
        return {
            "visits": visits[:PAGE_VISITS],
            "has_older": len(visits) > PAGE_VISITS,
            "hourly": {line: rows for line, rows in self._history.hourly(start).items() if wanted.line in (None, line)},
            "charted": (start, this_hour + HOUR_S),
            "settings": self._history.settings.model_dump(include={"days", "pictures", "clips"}),
        }

    def _csv(self) -> bytes:
        rows = self._history.all_visits(query(Wanted).filter)
        text = io.StringIO()
        write_csv(islice(rows, MAX_CSV_VISITS), ("time", *VISIT_COLUMNS), text)
        if next(rows, None):
            raise HTTPError(413, f"That is over {MAX_CSV_VISITS} visits. Choose fewer, or use `edgetrack history`.")
        offer_download("text/csv; charset=utf-8", "edgetrack-history.csv")
        return text.getvalue().encode("utf-8-sig")  # the mark tells a spreadsheet that it is UTF-8

    def _picture(self, number: str) -> bytes:
        self._refuse_if_paused()
        if not (picture := self._history.picture(int(number))):
            raise HTTPError(404, "That visit has no thumbnail.")
        response.content_type = "image/jpeg"
        return picture

    def _clip(self, number: str) -> bytes:
        self._refuse_if_paused()
        if not (clip := self._history.clip(int(number))):
            raise HTTPError(404, "That visit has no clip.")
        offer_download("application/zip", f"edgetrack-visit-{number}.zip")
        return clip

    def _delete(self, number: str | None = None) -> dict[str, Any]:
        self._history.delete(None if number is None else int(number))
        return {}


def offer_download(media_type: str, name: str) -> None:
    response.content_type = media_type
    response.set_header("Content-Disposition", f'attachment; filename="{name}"')
