"""The page's HTTP interface, and who may use it."""

import hmac
import threading
import time
import zlib
from collections.abc import Callable, Iterator, Mapping
from importlib import resources
from typing import Any, Literal
from urllib.parse import quote, urlsplit

from bottle import Bottle, HTTPError, HTTPResponse, request, response
from pydantic import Field

from edgetrack import commands
from edgetrack.errors import EdgetrackError, InputError
from edgetrack.journal.history import History
from edgetrack.settings.detection import MAX_SENSITIVITY
from edgetrack.settings.section import Section
from edgetrack.settings.shapes import Shapes
from edgetrack.web.feed import Feed
from edgetrack.web.history import HistoryRoutes, offer_download
from edgetrack.web.recording import Recording
from edgetrack.web.validation import body

CLIP_SECONDS = 60.0
MAX_INSIDE = 1_000_000
MEDIA_TYPES = {"html": "text/html", "css": "text/css", "js": "text/javascript"}
HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data:; base-uri 'none'; frame-ancestors 'none'",
    "Cache-Control": "no-store",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "Cross-Origin-Resource-Policy": "same-origin",
}


class ShapesChange(Section):
    shapes: Shapes
    version: int  # of the shapes that the editor started from


class Inside(Section):
    line: str
    count: int = Field(ge=0, le=MAX_INSIDE)


class Controls(Section):
    sensitivity: float | None = Field(None, ge=0, le=MAX_SENSITIVITY)
    pause: bool | None = None
    relearn: Literal[True] | None = None
    inside: Inside | None = None


class Routes:
    def __init__(
        self,
        feed: Feed,
        *,
        token: str,
        name: str,
        shapes: Callable[[], Shapes],
        submit: Callable[[commands.Command], object],
        status: Callable[[], Mapping[str, str]],
        settings_toml: Callable[[], str],
        history: History,
        unsaved: Callable[[], str | None],
    ) -> None:
        self._feed, self._token, self._name = feed, token, name
        self._submit, self._status, self._settings_toml = submit, status, settings_toml
        self._shapes, self._unsaved = shapes, unsaved
        self._editing, self._recording = threading.Lock(), threading.Lock()
        folder = resources.files("edgetrack.web") / "static"
        self._files = {file.name: file for file in folder.iterdir()}
        self.app = app = Bottle()
        app.add_hook("before_request", self._admit)
        app.add_hook("after_request", lambda: response.headers.update(HEADERS))
        app.default_error_handler = self._error_page
        app.install(_explaining_failures)
        app.get(["/", "/static/<name>"], callback=self._file)
        app.get("/api/view", callback=self._view)
        app.get("/api/shapes", callback=self._current_shapes)
        app.put("/api/shapes", callback=self._change_shapes)
        app.post("/api/controls", callback=self._control)
        app.get("/api/clip", callback=self._clip)
        HistoryRoutes(app, history, self._refuse_if_paused)

    def _admit(self) -> None:
        """There is no cookie, so another site has nothing to ride on. It is refused even with the token."""
        given = request.query.get("token", "")
        if not hmac.compare_digest(given.encode(), self._token.encode()):
            raise HTTPError(401, "This page needs its secret link, which `edgetrack doctor` prints.")
        origin, site = request.get_header("Origin"), request.get_header("Sec-Fetch-Site")
        if site:
            foreign = site not in ("same-origin", "none") and request.path != "/"
        else:
            foreign = origin is not None and urlsplit(origin).netloc != request.get_header("Host")
        if foreign:
            raise HTTPError(403, "Other sites may not use this page.")

    def _file(self, name: str = "index.html") -> str:
        if name not in self._files:
            raise HTTPError(404, "There is no such file.")
        response.content_type = f"{MEDIA_TYPES[name.rpartition('.')[2]]}; charset=utf-8"
        return self._files[name].read_text("utf-8").replace("{token}", quote(self._token))

    def _view(self) -> dict[str, Any]:
        latest = self._feed.wait(request.query.get("after", -1, type=int))
        return self._feed.describe(latest, "foreground" in request.query) | {
            "name": self._name,
            "status": dict(self._status()),
            "version": _version(self._shapes()),
            "unsaved": self._unsaved(),
            "clock": time.time(),
        }

    def _current_shapes(self) -> dict[str, Any]:
        shapes = self._shapes()
        return {"shapes": shapes.model_dump(), "version": _version(shapes), "toml": shapes.to_toml()}

    def _change_shapes(self) -> dict[str, Any]:
        change = body(ShapesChange)
        with self._editing:
            if change.version != _version(self._shapes()):
                raise HTTPError(409, "The shapes were changed somewhere else. These are the current ones.")
            self._submit(commands.SetShapes(change.shapes))
            return self._current_shapes() | {"unsaved": self._unsaved()}

    def _control(self) -> dict[str, Any]:
        controls = body(Controls)
        if controls.inside:
            self._submit(commands.SetInside(controls.inside.line, controls.inside.count))
        if controls.sensitivity is not None:
            self._submit(commands.SetSensitivity(controls.sensitivity))
        if controls.pause is not None:
            self._submit(commands.Pause(controls.pause))
        if controls.relearn:
            self._submit(commands.Relearn())
        return {"unsaved": self._unsaved()}

    def _refuse_if_paused(self) -> None:
        if self._feed.latest.state.paused:
            raise HTTPError(409, "The sensor is paused, so it gives out no pictures.")

    def _clip(self) -> Iterator[bytes]:
        seconds = request.query.get("seconds", CLIP_SECONDS, type=float)
        if not 0 < seconds <= CLIP_SECONDS:
            raise HTTPError(400, f"A clip lasts up to {CLIP_SECONDS:g} seconds.")
        self._refuse_if_paused()
        if self._feed.latest.state.camera == "missing":
            raise HTTPError(409, "There is no picture to record.")
        from edgetrack.web.clip import record  # the encoder is large, and seldom wanted

        if not self._recording.acquire(blocking=False):
            raise HTTPError(409, "A clip is already being recorded.")
        recording = self._feed.recording = Recording(seconds)
        try:
            offer_download("application/zip", "edgetrack-clip.zip")
            yield from record(recording.frames(), self._settings_toml())
        finally:
            recording.cut("the download stopped")
            self._recording.release()

    def _error_page(self, error: HTTPResponse) -> str:
        response.headers.update(HEADERS)
        if error.status_code == 401 and not request.path.startswith("/api/"):
            return self._file("denied.html")
        response.content_type = "text/plain; charset=utf-8"
        return str(error.body)


def _version(shapes: Shapes) -> int:
    return zlib.crc32(shapes.model_dump_json().encode())


def _explaining_failures(handler: Callable[..., object]) -> Callable[..., object]:
    def handle(**arguments: str) -> object:
        try:
            return handler(**arguments)
        except EdgetrackError as error:
            raise HTTPError(400 if isinstance(error, InputError) else 503, str(error)) from None

    return handle
