"""Runs in Home Assistant's own Python: ../shared/ha_probe.py, kept running and taking orders.

Each line in is a JSON object, perhaps with a service `call`; each line out is the probe's report.
"""

import asyncio
import json
import logging
import sys

import ha_probe
from homeassistant import config, const, core, setup


async def main(port, folder):
    problems = ha_probe.Problems()
    logging.getLogger().addHandler(problems)
    hass, changes = core.HomeAssistant(folder), []

    @core.callback
    def on_change(event):
        new = event.data["new_state"]
        changes.append((event.data["entity_id"], new and new.state))

    hass.bus.async_listen(const.EVENT_STATE_CHANGED, on_change)
    await ha_probe.start(hass, port)
    written = await config.async_hass_config_yaml(hass)
    for component in written:
        assert await setup.async_setup_component(hass, component, written), problems.seen
    while line := await asyncio.to_thread(sys.stdin.readline):
        if call := json.loads(line).get("call"):
            await hass.services.async_call(*call, blocking=True)
        report = await ha_probe.describe(hass) | {"changes": changes, "problems": problems.seen}
        print(json.dumps(report, default=str), flush=True)
    await hass.async_stop(force=True)


asyncio.run(main(int(sys.argv[1]), sys.argv[2]))
