"""The set-up page, tied to the sensor."""

import logging
import secrets
from collections.abc import Callable, Mapping

from edgetrack.daemon.sensor import PROMPTLY, Sensor
from edgetrack.daemon.store import Store
from edgetrack.log import UNREDACTED
from edgetrack.outputs.text import as_json
from edgetrack.web import SetupPage

log = logging.getLogger(__name__)

TOKEN_BYTES = 18


def serve_page(sensor: Sensor, store: Store, status: Callable[[], Mapping[str, str]]) -> SetupPage:
    token = store.stored.web_token or secrets.token_urlsafe(TOKEN_BYTES)
    page = SetupPage(
        host=sensor.settings.web.host,
        port=sensor.settings.web.port,
        token=token,
        name=sensor.settings.name,
        shapes=lambda: sensor.shapes,
        submit=sensor.apply,
        status=status,
        settings_toml=lambda: _settings_for_replay(sensor),
    )
    store.update("page", PROMPTLY, web_token=token, web_link=page.url)
    log.info("set-up page: %s", page.url, extra=UNREDACTED)
    return page


def _settings_for_replay(sensor: Sensor) -> str:
    detection = sensor.settings.detection.model_dump() | {"sensitivity": sensor.state.sensitivity}
    lines = [f"{key} = {as_json(value)}" for key, value in detection.items() if value is not None]
    return "\n".join(["[detection]", *lines, "", sensor.shapes.to_toml()])
