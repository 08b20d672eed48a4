"""Publishing a replay, without disturbing a live sensor or Home Assistant."""

from collections.abc import Sequence

from edgetrack.errors import InputError
from edgetrack.events import Event, State
from edgetrack.outputs.live import LiveEvents
from edgetrack.outputs.mqtt.connection import BrokerError
from edgetrack.outputs.mqtt.publisher import Publisher
from edgetrack.picture import Frame
from edgetrack.settings.schema import Settings

PATIENCE = 6.0  # seconds


class ReplayPublisher:
    """A recording can wait for the broker, so nothing is dropped; a broker that stays away ends the replay."""

    def __init__(self, settings: Settings) -> None:
        if not settings.mqtt.host:
            raise InputError("--mqtt needs a broker: set mqtt.host in the config file, or EDGETRACK_MQTT__HOST")
        self._live = LiveEvents(settings.mqtt.box_rate)
        unannounced = settings.mqtt.model_copy(update={"discovery": False})
        self._publisher = Publisher(f"{settings.name}-replay", unannounced, self._live.run)
        self._has_failed = False

    def publish(self, events: Sequence[Event], state: State, frame: Frame | None) -> None:
        self._publisher.publish(self._live(events), state, frame)
        link = self._publisher.link
        if not (link.is_settled or self._has_failed or link.drain(PATIENCE)):
            self._has_failed = True
            raise BrokerError(f"cannot publish: {link.problem or 'the broker has stopped answering'}")

    def close(self) -> None:
        self._publisher.close()
