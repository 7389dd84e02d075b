"""MQTT topics, and the messages by which Home Assistant discovers each device and room."""

import hashlib
import json
from typing import Any
from urllib.parse import quote

import cwtloc
from cwtloc.server.live.answers import AWAY


def topic(kind: str, family: str, name: str) -> str:
    """Each name is one level, never a wildcard, and without the characters for which a broker drops its client."""
    first, last = (
        "".join(quote(sign, safe="") if sign in "%/+#$" or not sign.isprintable() else sign for sign in each)
        for each in (family, name)
    )
    return f"{first}/{kind}/{last}"


def _hashed(*names: str) -> str:
    """A discovery topic takes only plain letters and digits."""
    return hashlib.sha256(repr(names).encode()).hexdigest()[:16]


class Discovery:
    """Its methods give messages by their topics. `pattern` matches all of this server's."""

    def __init__(self, prefix: str, server: str) -> None:
        self._prefix, self._node, self.status_topic = prefix, f"cwtloc_{server}", f"cwtloc/{server}/status"
        self.pattern, self.birth_topic = f"{prefix}/+/{self._node}/+/config", f"{prefix}/status"

    def of_device(self, family: str, device: str) -> dict[str, str]:
        key, state = _hashed(family, device), topic("room", family, device)
        shared = {"state_topic": state, "device": self._device(key, device, family)}
        sensor = {"name": "Room", "icon": "mdi:map-marker", "value_template": "{{ value_json.location }}"}
        sensor |= {"json_attributes_topic": state, "json_attributes_template": "{{ value_json.place | tojson }}"}
        template = f"{{{{ 'not_home' if value_json.location == '{AWAY}' else 'home' }}}}"
        tracker = {"name": None, "source_type": "router", "value_template": template}
        return self._entity("sensor", key, shared | sensor) | self._entity("device_tracker", key, shared | tracker)

    def of_room(self, family: str, room: str) -> dict[str, str]:
        state = topic("occupants", family, room)
        fields = {"name": room, "icon": "mdi:account-group", "unit_of_measurement": "devices", "state_topic": state}
        fields |= {"value_template": "{{ value_json.devices | count }}", "json_attributes_topic": state}
        site = {"device": self._device(_hashed(family), f"{family} rooms", family)}
        return self._entity("sensor", _hashed(family, room, "room"), fields | site)

    def _device(self, key: str, name: str, family: str) -> dict[str, Any]:
        return {"identifiers": [f"{self._node}_{key}"], "name": name, "manufacturer": "cwtloc", "model": family}

    def _entity(self, platform: str, key: str, fields: dict[str, Any]) -> dict[str, str]:
        config = fields | {"unique_id": f"{self._node}_{key}", "availability_topic": self.status_topic}
        config["origin"] = {"name": "cwtloc", "sw_version": cwtloc.__version__}
        return {f"{self._prefix}/{platform}/{self._node}/{key}/config": json.dumps(config)}
