"""The page's HTTP interface, and who may use it."""

import hmac
import math
import queue
import threading
import time
import zlib
from collections.abc import Callable, Iterator, Mapping
from importlib import resources
from typing import Any, Literal, TypeVar
from urllib.parse import quote, urlsplit

from bottle import Bottle, HTTPError, HTTPResponse, request, response
from pydantic import BaseModel, Field, ValidationError

from edgetrack import commands
from edgetrack.errors import InputError
from edgetrack.settings.detection import MAX_SENSITIVITY
from edgetrack.settings.section import Section
from edgetrack.settings.shapes import Shapes
from edgetrack.web.feed import Feed

CLIP_SECONDS, CLIP_QUEUE_FRAMES = 60.0, 8
MAX_INSIDE = 1_000_000
MEDIA_TYPES = {"html": "text/html", "css": "text/css", "js": "text/javascript"}
HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src data:; base-uri 'none'; frame-ancestors 'none'",
    "Cache-Control": "no-store",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "Cross-Origin-Resource-Policy": "same-origin",
}
Model = TypeVar("Model", bound=BaseModel)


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
    ) -> None:
        self._feed, self._token, self._name = feed, token, name
        self._submit, self._status, self._settings_toml = submit, status, settings_toml
        self._shapes = shapes
        self._editing, self._recording = threading.Lock(), threading.Lock()
        self._recording_until = 0.0
        folder = resources.files("edgetrack.web") / "static"
        self._files = {file.name: file for file in folder.iterdir()}
        self.app = app = Bottle()
        app.add_hook("before_request", self._admit)
        app.add_hook("after_request", lambda: response.headers.update(HEADERS))
        app.default_error_handler = _as_text
        app.get(["/", "/static/<name>"], callback=self._file)
        app.get("/api/view", callback=self._view)
        app.get("/api/shapes", callback=self._current_shapes)
        app.put("/api/shapes", callback=self._change_shapes)
        app.post("/api/controls", callback=self._control)
        app.get("/api/clip", callback=self._clip)

    def _admit(self) -> None:
        """There is no cookie, so another site has nothing to ride on. It is refused even with the token."""
        given = request.query.get("token", "")
        if not hmac.compare_digest(given.encode(), self._token.encode()):
            raise HTTPError(401, "This page needs its secret link, which edgetrack prints when it starts.")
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
            "recording": math.ceil(max(self._recording_until - time.monotonic(), 0)),
            "clock": time.time(),
        }

    def _current_shapes(self) -> dict[str, Any]:
        shapes = self._shapes()
        return {"shapes": shapes.model_dump(), "version": _version(shapes), "toml": shapes.to_toml()}

    def _change_shapes(self) -> dict[str, Any]:
        change = _body(ShapesChange)
        with self._editing:
            if change.version != _version(self._shapes()):
                raise HTTPError(409, "The shapes were changed somewhere else. These are the current ones.")
            self._send(commands.SetShapes(change.shapes))
            return self._current_shapes()

    def _control(self) -> dict[str, Any]:
        controls = _body(Controls)
        if controls.inside:
            self._send(commands.SetInside(controls.inside.line, controls.inside.count))
        if controls.sensitivity is not None:
            self._send(commands.SetSensitivity(controls.sensitivity))
        if controls.pause is not None:
            self._send(commands.Pause(controls.pause))
        if controls.relearn:
            self._send(commands.Relearn())
        return {}

    def _send(self, command: commands.Command) -> None:
        try:
            self._submit(command)
        except InputError as error:
            raise HTTPError(400, str(error)) from None

    def _clip(self) -> Iterator[bytes]:
        seconds = request.query.get("seconds", CLIP_SECONDS, type=float)
        if not 0 < seconds <= CLIP_SECONDS:
            raise HTTPError(400, f"A clip lasts up to {CLIP_SECONDS:g} seconds.")
        if self._feed.latest.state.camera == "missing":
            raise HTTPError(409, "There is no picture to record.")
        if not self._recording.acquire(blocking=False):
            raise HTTPError(409, "A clip is already being recorded.")
        try:
            from edgetrack.web.clip import record  # the encoder is large, and seldom wanted

            self._feed.recorder = queue.Queue(CLIP_QUEUE_FRAMES)
            self._recording_until = time.monotonic() + seconds
            response.content_type = "application/zip"
            response.set_header("Content-Disposition", 'attachment; filename="edgetrack-clip.zip"')
            yield from record(self._feed.recorder, seconds, self._settings_toml())
        finally:
            self._feed.recorder, self._recording_until = None, 0.0
            self._recording.release()


def _version(shapes: Shapes) -> int:
    return zlib.crc32(shapes.model_dump_json().encode())


def _body(model: type[Model]) -> Model:
    if request.content_type.partition(";")[0] != "application/json":
        raise HTTPError(415, "The body must be JSON.")
    try:
        return model.model_validate_json(request.body.read())
    except ValidationError as error:
        first = error.errors(include_input=False)[0]
        key = ".".join(str(part) for part in first["loc"] if part != "shapes") or "body"
        raise HTTPError(400, f"{key}: {first['msg'].removeprefix('Value error, ')}") from None


def _as_text(error: HTTPResponse) -> str:
    response.headers.update(HEADERS)
    response.content_type = "text/plain; charset=utf-8"
    return str(error.body)
