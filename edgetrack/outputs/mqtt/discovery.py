"""The entities that Home Assistant, openHAB and Domoticz find by themselves: a retained config topic for each."""

import zlib
from collections.abc import Iterable, Iterator
from typing import Any

from edgetrack import __version__
from edgetrack.outputs.live import DELIVERED_TYPES
from edgetrack.outputs.text import as_json
from edgetrack.settings.detection import MAX_SENSITIVITY
from edgetrack.settings.schema import MqttSettings
from edgetrack.settings.shapes import slug, topic_segment

# A broker that lost power with the sensor comes back with its last states and no will. So they expire unless repeated.
EXPIRE_SECONDS, REPEAT_SECONDS = 600, 240.0
MAX_INSIDE = 1_000_000_000

Entity = tuple[str, str, str, dict[str, Any]]  # component, object id, name, the rest of its config


def discovery_configs(
    name: str, root: str, settings: MqttSettings, zones: Iterable[str], lines: Iterable[str], labels: Iterable[str] = ()
) -> dict[str, str]:
    """Topic to payload, for one device."""
    node = node_id(name)
    device = {"identifiers": [node], "name": name, "manufacturer": "edgetrack", "model": "Camera presence sensor"}
    shared = {"device": device | {"sw_version": __version__}, "origin": {"name": "edgetrack"}}
    entities = [*_presence(root, root, "", ""), *_fixed(root)]
    for zone in zones:
        entities += _presence(root, f"{root}/zone/{topic_segment(zone)}", f"zone_{slug(zone)}_", f"{zone} ")
    for label in labels:
        entities += _presence(root, f"{root}/label/{label}", f"label_{label}_", f"{label} ")
    for line in lines:
        entities += _line(root, line)
    if settings.snapshots:
        entities.append(("camera", "snapshot", "Snapshot", {"topic": f"{root}/snapshot"}))
        take = {"command_topic": f"{root}/command/snapshot", "icon": "mdi:camera"}
        entities.append(("button", "take_snapshot", "Take snapshot", take))
    configs = {}
    for component, object_id, title, config in entities:
        own: dict[str, Any] = {"name": title[0].upper() + title[1:], "unique_id": f"{node}.{object_id}"}
        if component in ("sensor", "binary_sensor") and object_id != "frame_rate":
            own["expire_after"] = EXPIRE_SECONDS
        if "availability" not in config:
            own["availability_topic"] = f"{root}/status"
        configs[f"{settings.discovery_prefix}/{component}/{node}/{object_id}/config"] = as_json(own | config | shared)
    return configs


def node_id(name: str) -> str:
    """A checksum keeps apart sensors whose names have the same slug."""
    return f"edgetrack_{slug(name)}" + ("" if slug(name) == name else f"_{zlib.crc32(name.encode()):08x}")


def _presence(root: str, place: str, id_prefix: str, title_prefix: str) -> Iterator[Entity]:
    seeing = {
        # Domoticz reads only the last.
        "availability": [{"topic": f"{place}/available"}, {"topic": f"{root}/status"}],
        "availability_mode": "all",
    }
    occupancy = {"state_topic": f"{place}/occupancy", "device_class": "occupancy"}
    count = {"state_topic": f"{place}/count", "state_class": "measurement", "icon": "mdi:counter"}
    yield "binary_sensor", f"{id_prefix}occupancy", f"{title_prefix}occupancy", occupancy | seeing
    yield "sensor", f"{id_prefix}count", f"{title_prefix}count", count | seeing


def _line(root: str, line: str) -> Iterator[Entity]:
    for way, icon in (("in", "mdi:login"), ("out", "mdi:logout")):
        total = {
            "state_topic": f"{root}/line/{topic_segment(line)}/{way}",
            "state_class": "total_increasing",
            "icon": icon,
        }
        yield "sensor", f"line_{slug(line)}_{way}", f"{line} {way}", total
    inside = _control(root, f"line/{topic_segment(line)}/inside") | {"min": 0, "max": MAX_INSIDE, "mode": "box"}
    yield "number", f"line_{slug(line)}_inside", f"{line} inside", inside | {"icon": "mdi:account-group"}


def _fixed(root: str) -> Iterator[Entity]:
    yield "event", "event", "Event", {"state_topic": f"{root}/event", "event_types": DELIVERED_TYPES}
    diagnostic, setting = {"entity_category": "diagnostic"}, {"entity_category": "config"}
    yield "sensor", "camera", "Camera", {"state_topic": f"{root}/camera", "icon": "mdi:cctv"} | diagnostic
    rate = {"state_topic": f"{root}/fps", "unit_of_measurement": "fps", "state_class": "measurement"}
    yield "sensor", "frame_rate", "Frame rate", rate | diagnostic | {"icon": "mdi:speedometer"}
    yield "switch", "pause", "Pause", _control(root, "pause") | {"icon": "mdi:pause"}
    # Domoticz skips an object that is called "sensitivity".
    slider = _control(root, "sensitivity") | {"min": 0, "max": MAX_SENSITIVITY, "mode": "slider", "icon": "mdi:tune"}
    yield "number", "detection_level", "Sensitivity", slider | setting
    yield "button", "relearn", "Relearn", {"command_topic": f"{root}/command/relearn", "icon": "mdi:refresh"} | setting


def _control(root: str, topic: str) -> dict[str, Any]:
    return {"state_topic": f"{root}/{topic}", "command_topic": f"{root}/command/{topic}"}
