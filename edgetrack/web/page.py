"""The set-up page as the daemon sees it: a server on threads of its own."""

import logging
import socket
import threading
from collections.abc import Callable, Mapping
from typing import Any
from urllib.parse import quote

from waitress.server import create_server

from edgetrack.commands import Command
from edgetrack.errors import EdgetrackError
from edgetrack.events import Step
from edgetrack.journal.history import History
from edgetrack.picture import Frame
from edgetrack.settings.shapes import Shapes
from edgetrack.web.feed import Feed
from edgetrack.web.routes import Routes

MAX_BODY_BYTES = 500_000  # under the size at which a body would be spooled to disk
MAX_UNSENT_BYTES = 4_000_000  # for one connection; past it, a clip drops frames
CLOSE_SECONDS = 0.5  # for requests to end
SERVER: dict[str, Any] = {
    "threads": 6,
    "connection_limit": 64,
    "channel_timeout": 30,
    "asyncore_loop_timeout": 10,  # it need not wake for nothing
    "asyncore_use_poll": True,
    "max_request_header_size": 16_384,
    "max_request_body_size": MAX_BODY_BYTES,
    "outbuf_high_watermark": MAX_UNSENT_BYTES,
    "outbuf_overflow": 2 * MAX_UNSENT_BYTES,
    "log_socket_errors": False,
    "ident": "edgetrack",
}


class SetupPage:
    def __init__(
        self,
        *,
        host: str,
        port: int,
        token: str,
        name: str,
        shapes: Callable[[], Shapes],
        submit: Callable[[Command], object],
        status: Callable[[], Mapping[str, str]],
        settings_toml: Callable[[], str],
        history: History,
        unsaved: Callable[[], str | None],
    ) -> None:
        """The callables are called from the page's threads. `status` gives a text for `broker` and `camera`.

        `unsaved` says why changes cannot be stored, while that is so.
        """
        try:
            listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
        except OSError as error:
            reason = (error.strerror or str(error)).partition(" (while")[0]
            raise EdgetrackError(
                f"the set-up page cannot listen on {host} port {port}: {reason}; change web.host or web.port"
            ) from None
        shown = f"{socket.gethostname().partition('.')[0]}.local" if host in ("0.0.0.0", "::") else host
        self.url = f"http://{f'[{shown}]' if ':' in shown else shown}:{listener.getsockname()[1]}/?token={quote(token)}"
        self._feed = Feed()
        routes = Routes(
            self._feed,
            token=token,
            name=name,
            shapes=shapes,
            submit=submit,
            status=status,
            settings_toml=settings_toml,
            history=history,
            unsaved=unsaved,
        )
        logging.getLogger("waitress").setLevel(logging.ERROR)  # a busy moment or a closed tab is not news
        self._channels: dict[int, Any] = {}
        self._server: Any = create_server(routes.app, self._channels, sockets=[listener], **SERVER)
        self._thread = threading.Thread(target=self._server.run, name="web", daemon=True)
        self._thread.start()

    @property
    def wants_frames(self) -> bool:
        """Someone is watching or recording, so frames that the pipeline would skip are worth showing."""
        feed = self._feed
        return (feed.is_watched or feed.is_recording) and not feed.latest.state.paused

    def show(self, frame: Frame | None, step: Step | None) -> None:
        """Call it with each frame and each step; a command has no frame, and a skipped frame no step."""
        self._feed.show(frame, step)

    def close(self) -> None:
        self._server.trigger.pull_trigger(self._channels.clear)  # its loop ends when it has nothing to watch
        self._thread.join()
        for connection in list(self._server.active_channels.values()):
            connection.handle_close()
        self._server.task_dispatcher.shutdown(timeout=CLOSE_SECONDS)
        self._server.close()
