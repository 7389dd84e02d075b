"""MQTT topics, and the messages by which Home Assistant discovers a device."""

import hashlib
import json
from urllib.parse import quote

import cwtloc

BIRTH_TOPIC = "homeassistant/status"


def _level(name: str) -> str:
    """One level of a topic, never a wildcard, and without the characters for which a broker drops its client."""
    return "".join(quote(sign, safe="") if sign in "%/+#$" or not sign.isprintable() else sign for sign in name)


def state_topic(family: str, device: str) -> str:
    return f"{_level(family)}/location/{_level(device)}"


def availability_topic(server: str) -> str:
    return f"cwtloc/{server}/status"


def _object_id(family: str, device: str) -> str:
    """A discovery topic takes only plain letters and digits."""
    return hashlib.sha256(repr((family, device)).encode()).hexdigest()[:16]


def config_topic(server: str, family: str | None = None, device: str = "") -> str:
    """Without a family, the pattern for all of this server's."""
    return f"homeassistant/sensor/cwtloc_{server}/{_object_id(family, device) if family else '+'}/config"


def config(server: str, family: str, device: str) -> str:
    unique_id, topic = f"cwtloc_{server}_{_object_id(family, device)}", state_topic(family, device)
    return json.dumps(
        {
            "name": "Room",
            "unique_id": unique_id,
            "icon": "mdi:map-marker",
            "state_topic": topic,
            "value_template": "{{ value_json.location }}",
            "json_attributes_topic": topic,
            "json_attributes_template": "{{ value_json.place | tojson }}",
            "availability_topic": availability_topic(server),
            "device": {"identifiers": [unique_id], "name": device, "manufacturer": "cwtloc", "model": family},
            "origin": {"name": "cwtloc", "sw_version": cwtloc.__version__},
        }
    )
