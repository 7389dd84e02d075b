"""Home Assistant's core with its MQTT integration, run by its own Python: FOLDER BROKER_PORT AUTOMATION_YAML.

It writes every entity's state to FOLDER/states.json, and ends when its standard input does.
"""

import asyncio
import json
import socket
import sys
from pathlib import Path
from unittest.mock import AsyncMock, patch

import yaml
from homeassistant import auth, bootstrap, config_entries, core, core_config, loader, setup


async def run(folder, port, automation):
    (folder / "configuration.yaml").touch()
    hass = core.HomeAssistant(str(folder))
    loader.async_setup(hass)
    hass.config.skip_pip = True
    with socket.create_server(("127.0.0.1", 0)) as probe:
        config = {"http": {"server_host": "127.0.0.1", "server_port": probe.getsockname()[1]}}
    config["automation"] = yaml.safe_load(automation)["automation"]
    hass.config_entries = config_entries.ConfigEntries(hass, config)
    await bootstrap.async_load_base_functionality(hass)
    await core_config.async_process_ha_core_config(hass, {})
    hass.auth = await auth.auth_manager_from_config(hass, [], [])
    changes = {}

    @core.callback
    def write(event):
        changes[event.data["entity_id"]] = changes.get(event.data["entity_id"], 0) + 1
        states = {
            each.entity_id: {"state": each.state, "changes": changes.get(each.entity_id), **each.attributes}
            for each in hass.states.async_all()
        }
        (folder / "states.new").write_text(json.dumps(states, default=str))
        (folder / "states.new").replace(folder / "states.json")

    @core.callback
    def turn_on(call):
        hass.states.async_set(call.data["entity_id"][0], "on")

    hass.bus.async_listen("state_changed", write)
    hass.services.async_register("light", "turn_on", turn_on)
    for domain in ("homeassistant", "mqtt", "automation"):
        assert await setup.async_setup_component(hass, domain, config), domain
    if not hass.config_entries.async_entries("mqtt"):
        flow = await hass.config_entries.flow.async_init("mqtt", context={"source": "user"})
        given = {"broker": "127.0.0.1", "port": port}
        given |= {"other_settings": {"set_client_cert": False, "set_ca_cert": "off", "transport": "tcp"}}
        assert (await hass.config_entries.flow.async_configure(flow["flow_id"], given))["type"] == "create_entry"
    await hass.async_start()
    await hass.async_add_executor_job(sys.stdin.read)
    await hass.async_stop()


if __name__ == "__main__":
    # It would look for its own address on the network.
    with patch("homeassistant.components.http.async_get_source_ip", AsyncMock(return_value="127.0.0.1")):
        asyncio.run(run(Path(sys.argv[1]), int(sys.argv[2]), sys.argv[3]))
