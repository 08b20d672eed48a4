"""Commands that arrive over MQTT. Each gets a reply, and a bad one changes nothing."""

import json
import logging
from typing import Any

from edgetrack import commands
from edgetrack.daemon.sensor import Sensor
from edgetrack.errors import InputError
from edgetrack.geometry import Box
from edgetrack.outputs.mqtt.discovery import MAX_INSIDE
from edgetrack.outputs.text import as_json
from edgetrack.settings.shapes import topic_segment

log = logging.getLogger(__name__)

VERBS = ("pause", "sensitivity", "relearn", "track", "drop", "line/<line>/inside", "reset")
MAX_PAYLOAD_BYTES = 900  # several times a whole `box` event, and too few to nest JSON past Python's limit
MAX_NUMBER = MAX_INSIDE  # no id, count or side of a box comes near it
MAX_ECHOED_VERB = 300  # characters
_SWITCH = {"ON": True, "TRUE": True, "1": True, "OFF": False, "FALSE": False, "0": False}


def obey(sensor: Sensor, verb: str, payload: bytes) -> str:
    """Carry out `command/<verb>`, and return the reply."""
    error = None
    try:
        if len(payload) > MAX_PAYLOAD_BYTES:
            raise InputError(f"the payload is over {MAX_PAYLOAD_BYTES} bytes")
        text = payload.decode("utf-8-sig", errors="replace").strip()
        if verb == "reset":
            if text.upper() != "PRESS":  # tools that tidy a broker send an empty payload to every topic
                raise InputError("send PRESS")
            sensor.reset()
        else:
            sensor.apply(_parse(sensor, verb, text))
    except InputError as refusal:
        error = str(refusal)
    except Exception:
        log.exception("a command failed")
        error = "it failed; the log says why"
    return as_json({"command": verb[:MAX_ECHOED_VERB], "ok": error is None, "error": error})


def _parse(sensor: Sensor, verb: str, text: str) -> commands.Command:
    match verb.split("/"):
        case ["pause"]:
            if text.upper() not in _SWITCH:
                raise InputError("send ON or OFF")
            return commands.Pause(_SWITCH[text.upper()])
        case ["sensitivity"]:
            return commands.SetSensitivity(_number(_json(text), "send a number, such as 62.5"))
        case ["relearn"]:
            if text.upper() not in ("", "PRESS") and not _SWITCH.get(text.upper()):
                raise InputError("send PRESS, or nothing")
            return commands.Relearn()
        case ["track"]:
            return commands.Track(_target(_json(text)))
        case ["drop"]:
            return commands.Drop(_whole_number(_json(text), "send an object's id"))
        case ["line", segment, "inside"]:
            line = next((name for name in sensor.shapes.lines if topic_segment(name) == segment), segment)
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
