"""The sensor's side of MQTT. Each command that arrives gets a reply, and a bad one changes nothing."""

import json
import logging
import threading
from functools import partial
from typing import Any

from edgetrack import commands
from edgetrack.daemon.inbox import Done, Inbox, Request
from edgetrack.daemon.sensor import Sensor
from edgetrack.errors import InputError
from edgetrack.geometry import Box
from edgetrack.journal import delivery
from edgetrack.journal.writer import Journal
from edgetrack.log import Trouble
from edgetrack.outputs.mqtt.discovery import MAX_INSIDE
from edgetrack.outputs.mqtt.publisher import Hooks, Publisher
from edgetrack.outputs.rate import TokenBucket
from edgetrack.outputs.text import as_json
from edgetrack.settings.shapes import topic_segment

log = logging.getLogger(__name__)

VERBS = ("pause", "sensitivity", "relearn", "track", "drop", "line/<line>/inside", "reset", "reload", "snapshot")
COMMANDS_A_SECOND, COMMAND_BURST = 50, 200
TOO_MANY = f"over {COMMANDS_A_SECOND} commands a second; the rest are ignored"
MAX_PAYLOAD_BYTES = 900  # several times a whole `box` event, and too few to nest JSON past Python's limit
MAX_NUMBER = MAX_INSIDE  # no id, count or side of a box comes near it
MAX_ECHOED_VERB = 300  # characters
_SWITCH = {"ON": True, "TRUE": True, "1": True, "OFF": False, "FALSE": False, "0": False}


class Remote:
    def __init__(self, sensor: Sensor, journal: Journal, inbox: Inbox, reload: Request) -> None:
        self._sensor, self._inbox, self._reload = sensor, inbox, reload
        hooks = Hooks(
            on_command=self._hear,
            on_higher_total=lambda *total: inbox.put(partial(sensor.raise_total, *total)),
            on_delivered=lambda run, seq: journal.write([delivery.delivered(run, seq)]),
            on_announced=lambda topics: journal.write(announced=topics),
        )
        settings, announced = sensor.configuration.settings, journal.stored.announced
        self.publisher = Publisher(settings.name, settings.mqtt, sensor.live.run, hooks, announced)
        self.publisher.resend(journal.undelivered + (journal.closing_events if announced else []))
        journal.undelivered.clear()
        self._pace, self._refusals = TokenBucket(COMMANDS_A_SECOND, COMMAND_BURST), TokenBucket(1, 1)
        self._room = threading.Semaphore(COMMAND_BURST)  # in the inbox, on a machine too slow for the pace
        self._flood = Trouble(log)

    def _hear(self, verb: str, payload: bytes) -> None:
        """Queue `command/<verb>`. It does not wait."""
        if self._pace.take() and self._room.acquire(blocking=False):
            request = partial(self._obey, verb, payload[: MAX_PAYLOAD_BYTES + 1])
            self._inbox.request(request, partial(self._answer, verb))
        elif self._refusals.take():
            self._flood.report(TOO_MANY)
            self._answer(verb, InputError(TOO_MANY))

    def _obey(self, verb: str, payload: bytes, done: Done) -> None:
        self._room.release()
        if len(payload) > MAX_PAYLOAD_BYTES:
            raise InputError(f"the payload is over {MAX_PAYLOAD_BYTES} bytes")
        text = payload.decode("utf-8-sig", errors="replace").strip()
        if verb == "reset":
            if text.upper() != "PRESS":  # tools that tidy a broker send an empty payload to every topic
                raise InputError("send PRESS")
            self._sensor.reset(done)
        elif verb == "reload":
            _check_press(text)
            self._reload(done)
        elif verb == "snapshot":
            advice = "send an object's id, or PRESS for the whole picture"
            object_id = None if text.upper() in ("", "PRESS") else _whole_number(_json(text), advice)
            self.publisher.request_snapshot(object_id, self._sensor.state)
            done(None)
        else:
            self._sensor.apply(_parse(self._sensor, verb, text), done)

    def _answer(self, verb: str, error: Exception | None) -> None:
        if error and not isinstance(error, InputError):
            log.error("a command failed", exc_info=error)
            error = InputError("it failed; the log says why")
        self.publisher.reply(
            as_json({"command": verb[:MAX_ECHOED_VERB], "ok": not error, "error": error and str(error)})
        )


def _check_press(text: str) -> None:
    if text.upper() not in ("", "PRESS") and not _SWITCH.get(text.upper()):
        raise InputError("send PRESS, or nothing")


def _parse(sensor: Sensor, verb: str, text: str) -> commands.Command:
    match verb.split("/"):
        case ["pause"]:
            if text.upper() not in _SWITCH:
                raise InputError("send ON or OFF")
            return commands.Pause(_SWITCH[text.upper()])
        case ["sensitivity"]:
            return commands.SetSensitivity(_number(_json(text), "send a number, such as 62.5"))
        case ["relearn"]:
            _check_press(text)
            return commands.Relearn()
        case ["track"]:
            return commands.Track(_target(_json(text)))
        case ["drop"]:
            return commands.Drop(_whole_number(_json(text), "send an object's id"))
        case ["line", segment, "inside"]:
            line = next((name for name in sensor.state.lines if topic_segment(name) == segment), segment)
            return commands.SetInside(line, _whole_number(_json(text), "send a whole number, from 0"))
    raise InputError(f"unknown command; there are {', '.join(VERBS)}")


def _json(text: str) -> Any:
    try:
        return json.loads(text, parse_int=float)
    except (ValueError, RecursionError):
        return None


def _number(value: object, advice: str) -> float:
    if not isinstance(value, float) or not abs(value) <= MAX_NUMBER:
        raise InputError(advice)
    return value


def _whole_number(value: object, advice: str) -> int:
    number = _number(value, advice)
    if not number.is_integer() or number < 0:
        raise InputError(advice)
    return int(number)


def _target(value: object) -> Box | int:
    advice = 'send an id, or a box in pixels as {"x": 10, "y": 20, "w": 40, "h": 80} or [10, 20, 40, 80]'
    match value:
        case {"x": x, "y": y, "w": w, "h": h} | [x, y, w, h]:
            return Box(*(_number(side, advice) for side in (x, y, w, h)))
        case {"id": object_id}:
            return _whole_number(object_id, advice)
    return _whole_number(value, advice)
