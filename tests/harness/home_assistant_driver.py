"""Runs in Home Assistant's own Python: a new installation with MQTT alone, which takes orders.

Usage: home_assistant_driver.py PORT FOLDER. Each line in is a JSON object, perhaps with a service `call`. Each line
out is a report: `devices`, `entities`, `changes`, `notifications` and `problems`.
"""

import asyncio
import json
import logging
import sys
from pathlib import Path
from types import SimpleNamespace

from homeassistant import bootstrap, config, config_entries, const, core, loader, setup
from homeassistant.components import mqtt
from homeassistant.helpers import device_registry, entity_registry

# Little else is loaded, so every warning counts, except these about the host itself.
HOST_NOISE = ("libturbojpeg", "Skipping pip installation", "is taking over")
BIRTH_SECONDS = 120


class Problems(logging.Handler):
    def __init__(self):
        super().__init__(logging.WARNING)
        self.seen = []

    def emit(self, record):
        text = record.getMessage()
        if record.exc_info:
            text += f" ({record.exc_info[1]!r})"
        if not any(noise in text for noise in HOST_NOISE):
            self.seen.append({"level": record.levelname, "logger": record.name, "message": text})


async def start(hass, port):
    """Set up MQTT, and return when Home Assistant has announced itself."""
    hass.config.skip_pip = True
    hass.config.allowlist_external_dirs = {str(Path(hass.config.config_dir).with_name("media"))}  # as for its /media
    loader.async_setup(hass)
    hass.config_entries = config_entries.ConfigEntries(hass, {})
    await loader.async_get_custom_components(hass)
    await bootstrap.async_load_base_functionality(hass)
    # The real http integration would listen on every interface and look for a route out.
    hass.http = SimpleNamespace(register_view=lambda view: None)
    hass.config.components.add("http")
    await hass.async_start()

    form = {"broker": "127.0.0.1", "port": port, "other_settings": {"set_client_cert": False, "set_ca_cert": "off"}}
    flow = await hass.config_entries.flow.async_init("mqtt", context={"source": "user"})
    flow = await hass.config_entries.flow.async_configure(flow["flow_id"], form)
    assert flow["type"] == "create_entry", flow.get("errors")
    born = asyncio.Event()

    async def on_status(message):
        if message.payload == "online" and not message.retain:
            born.set()

    await mqtt.async_subscribe(hass, "homeassistant/status", on_status)
    await asyncio.wait_for(born.wait(), BIRTH_SECONDS)


async def describe(hass):
    devices, registry = device_registry.async_get(hass), entity_registry.async_get(hass)
    entities = {}
    for entity_id in sorted({*registry.entities, *hass.states.async_entity_ids()}):
        entry, state = registry.async_get(entity_id), hass.states.get(entity_id)
        device = entry and entry.device_id and devices.async_get(entry.device_id)
        entities[entity_id] = {
            "unique_id": entry and entry.unique_id,
            "device": device and device.name,
            "state": state and state.state,  # null: registered but disabled
            "attributes": state and state.attributes,
        }
        if state and state.domain == "camera":  # a camera's state says nothing of its picture
            picture = await hass.data["camera"].get_entity(entity_id).async_camera_image()
            entities[entity_id]["picture_bytes"] = len(picture or b"")
    (broker,) = hass.config_entries.async_entries("mqtt")
    fields = ("name", "manufacturer", "model", "sw_version")
    found = [
        {"identifiers": sorted(name for _, name in device.identifiers)} | {key: getattr(device, key) for key in fields}
        for device in device_registry.async_entries_for_config_entry(devices, broker.entry_id)
    ]
    return {"devices": found, "entities": entities}


async def main(port, folder):
    problems = Problems()
    logging.getLogger().addHandler(problems)
    hass, changes, notifications = core.HomeAssistant(folder), [], []

    @core.callback
    def on_change(event):
        new = event.data["new_state"]
        changes.append((event.data["entity_id"], new and new.state))

    hass.bus.async_listen(const.EVENT_STATE_CHANGED, on_change)
    await start(hass, port)
    hass.services.async_register("notify", "phone", lambda call: notifications.append(call.data))
    written = await config.async_hass_config_yaml(hass)
    for component in written:
        assert await setup.async_setup_component(hass, component, written), problems.seen
    while line := await asyncio.to_thread(sys.stdin.readline):
        if call := json.loads(line).get("call"):
            await hass.services.async_call(*call, blocking=True)
        report = await describe(hass) | {"changes": changes, "notifications": notifications, "problems": problems.seen}
        print(json.dumps(report, default=str), flush=True)
    await hass.async_stop(force=True)


asyncio.run(main(int(sys.argv[1]), sys.argv[2]))
