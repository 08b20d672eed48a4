"""The set-up page, tied to the sensor."""

import logging
import secrets
from collections.abc import Callable, Mapping
from functools import partial

from edgetrack.daemon.inbox import Inbox
from edgetrack.daemon.sensor import Sensor
from edgetrack.events import Step
from edgetrack.journal.history import History
from edgetrack.journal.writer import Journal
from edgetrack.log import UNREDACTED
from edgetrack.settings.changes import toml_for_replay
from edgetrack.settings.schema import WebSettings
from edgetrack.web import SetupPage

log = logging.getLogger(__name__)

TOKEN_BYTES = 18


def serve_page(
    web: WebSettings, sensor: Sensor, journal: Journal, inbox: Inbox, status: Callable[[], Mapping[str, str]]
) -> SetupPage:
    token = journal.stored.web_token or secrets.token_urlsafe(TOKEN_BYTES)
    page = SetupPage(
        host=web.host,
        port=web.port,
        token=token,
        name=sensor.configuration.settings.name,
        shapes=lambda: sensor.configuration.shapes,
        submit=lambda command: inbox.request_and_wait(partial(sensor.apply, command)),
        status=status,
        settings_toml=lambda: toml_for_replay(sensor.configuration.settings),
        history=History(journal, lambda: sensor.configuration.settings.history),
        unsaved=lambda: journal.unsaved,
    )
    page.show(None, Step([], sensor.state, 0.0))  # it must know of a pause before the first frame
    journal.write(web_token=token, web_link=page.url)
    log.info("set-up page: %s", page.url, extra=UNREDACTED)
    return page
