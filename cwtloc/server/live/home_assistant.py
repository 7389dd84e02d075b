"""What is published of each device on MQTT, and the messages by which Home Assistant discovers it."""

import asyncio
import hashlib
import json
import math
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any
from urllib.parse import quote

import cwtloc
from cwtloc.server.live.answers import AWAY, Answer, frame
from cwtloc.server.live.devices import Device
from cwtloc.server.live.mqtt import Broker

LEAST_MOVE_M = 1.0  # about what a parked phone's position wanders
PATIENCE_S = 3  # for the broker to take a withdrawal


def _topic(kind: str, family: str, device: str) -> str:
    """Each name is one level, never a wildcard, and without the characters for which a broker drops its client."""
    first, last = (
        "".join(quote(sign, safe="") if sign in "%/+#$" or not sign.isprintable() else sign for sign in name)
        for name in (family, device)
    )
    return f"{first}/{kind}/{last}"


def _date(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="seconds")


class HomeAssistant:
    """It records a row whenever an attribute changes, so those follow only a new room or a clear move."""

    def __init__(self, url: str, server: str) -> None:
        self._server, self._status_topic = server, f"cwtloc/{server}/status"
        self._shown: dict[tuple[str, str], tuple[object, tuple[float, float] | None]] = {}
        self.broker = Broker(url, self._status_topic)
        self.broker.listeners["homeassistant/status"] = self._on_status
        self.broker.listeners[f"homeassistant/sensor/cwtloc_{server}/+/config"] = self._on_config

    def show(self, device: Device, answer: Answer, metres: tuple[float, float] | None, event: dict | None) -> None:
        names, presence = (device.scan.family, device.name), device.presence
        if names not in self._shown:
            self.broker.retain(self._config_topic(*names), self._config(*names))
        self.broker.retain(_topic("location", *names), json.dumps(frame(device.scan, answer)))
        if event:
            self.broker.announce(_topic("event", *names), json.dumps(event))
        is_there = presence.now == (answer.location, answer.floor, answer.building)
        room, last_metres = self._shown.get(names, (None, None))
        has_moved = metres and last_metres and math.dist(metres, last_metres) > max(LEAST_MOVE_M, answer.radius_m or 0)
        if room != (state := (presence.now, presence.since)) or (
            is_there and (has_moved or (metres and not last_metres))
        ):
            self._shown[names] = state, metres if is_there else None
            self.broker.retain(_topic("room", *names), json.dumps(_state(device, answer if is_there else Answer("ok"))))

    def remove(self, family: str, device: str) -> list[str]:
        """Returns the topics that are withdrawn."""
        self._shown.pop((family, device), None)
        topics = [*(_topic(kind, family, device) for kind in ("location", "room")), self._config_topic(family, device)]
        for topic in topics:
            self.broker.retain(topic, None)
        return topics

    async def has_withdrawn(self, topics: list[str]) -> bool:
        with suppress(TimeoutError):
            async with asyncio.timeout(PATIENCE_S):
                while any(map(self.broker.is_behind, topics)):
                    await asyncio.sleep(0.02)
        return not any(map(self.broker.is_behind, topics))

    def _on_status(self, topic: str, payload: bytes) -> None:
        if payload == b"online":
            self.broker.send_all()

    def _on_config(self, topic: str, payload: bytes) -> None:
        """Withdraw a device that was erased while the broker was out of reach."""
        with suppress(ValueError, TypeError, KeyError):
            device = json.loads(payload)["device"]
            names = str(device["model"]), str(device["name"])
            if names not in self._shown and self._config_topic(*names) == topic:
                self.remove(*names)

    def _config_topic(self, family: str, device: str) -> str:
        return f"homeassistant/sensor/cwtloc_{self._server}/{_object_id(family, device)}/config"

    def _config(self, family: str, device: str) -> str:
        unique_id, topic = f"cwtloc_{self._server}_{_object_id(family, device)}", _topic("room", family, device)
        return json.dumps(
            {
                "name": "Room",
                "unique_id": unique_id,
                "icon": "mdi:map-marker",
                "state_topic": topic,
                "value_template": "{{ value_json.location }}",
                "json_attributes_topic": topic,
                "json_attributes_template": "{{ value_json.place | tojson }}",
                "availability_topic": self._status_topic,
                "device": {"identifiers": [unique_id], "name": device, "manufacturer": "cwtloc", "model": family},
                "origin": {"name": "cwtloc", "sw_version": cwtloc.__version__},
            }
        )


def _object_id(family: str, device: str) -> str:
    """A discovery topic takes only plain letters and digits."""
    return hashlib.sha256(repr((family, device)).encode()).hexdigest()[:16]


def _state(device: Device, answer: Answer) -> dict[str, Any]:
    presence = device.presence
    location, floor, building = presence.now or (answer.location, None, None)
    place = frame(device.scan, answer)["place"] | {"floor": floor, "building": building, "since": _date(presence.since)}
    place |= {"confidence": round(answer.confidence, 2), "radius_m": answer.radius_m and round(answer.radius_m, 1)}
    if location == AWAY and presence.last_room:
        place |= {"last_room": presence.last_room.location, "last_seen": _date(presence.last_room_at)}
    return {"location": location, "place": place}
