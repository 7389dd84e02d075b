"""What is published on MQTT of each device and each room."""

import asyncio
import json
import math
import time
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

from cwtloc.server.live.answers import AWAY, Answer, frame
from cwtloc.server.live.devices import Device
from cwtloc.server.live.discovery import Discovery, topic
from cwtloc.server.live.mqtt import Broker
from cwtloc.server.live.presence import Whereabouts

LEAST_MOVE_M = 1.0  # about what a parked phone's position wanders
PATIENCE_S = 3  # for the broker to take a withdrawal
SETTLING_S = 120  # after a start, until every model is fitted and every room known


class HomeAssistant:
    """It records a row whenever an attribute changes, so those follow only a new room or a clear move."""

    def __init__(self, url: str, prefix: str, server: str) -> None:
        self._discovery, self._started = Discovery(prefix, server), time.monotonic()
        self._shown: dict[tuple[str, str], tuple[object, tuple[float, float] | None]] = {}
        self._occupants: dict[str, dict[str, list[str]]] = {}
        self._old_rooms: dict[str, str] = {}  # the state topics of those that an earlier run left, by their discovery's
        self.broker = Broker(url, self._discovery.status_topic)
        self.broker.listeners |= {self._discovery.birth_topic: self._on_birth, self._discovery.pattern: self._on_config}

    def show(self, device: Device, answer: Answer, metres: tuple[float, float] | None, event: dict | None) -> None:
        names, presence = (device.scan.family, device.name), device.presence
        if names not in self._shown:
            self._retain(self._discovery.of_device(*names))
        self.broker.retain(topic("location", *names), json.dumps(frame(device.scan, answer)))
        if event:
            self.broker.announce(topic("event", *names), json.dumps(event))
        is_there, state = presence.now == Whereabouts.of(answer), (presence.now, presence.since)
        shown, before = self._shown.get(names, (None, None))
        has_moved = metres and (not before or math.dist(metres, before) > max(LEAST_MOVE_M, answer.radius_m or 0))
        if state != shown or (is_there and has_moved):
            self._shown[names] = state, metres if is_there else None
            self.broker.retain(topic("room", *names), json.dumps(_state(device, answer if is_there else Answer("ok"))))

    def show_occupants(self, family: str, occupants: dict[str, list[str]]) -> None:
        """The devices' names, for every room of a family."""
        before, self._occupants[family] = self._occupants.get(family, {}), occupants
        for room in before.keys() - occupants.keys():
            self._retain(dict.fromkeys([topic("occupants", family, room), *self._discovery.of_room(family, room)]))
        for room in (room for room in occupants if occupants[room] != before.get(room)):
            self._retain(self._discovery.of_room(family, room))
            self.broker.retain(topic("occupants", family, room), json.dumps({"devices": occupants[room]}))
        while self._old_rooms and time.monotonic() > self._started + SETTLING_S:
            if (topics := self._old_rooms.popitem())[0] not in self.broker.retained:
                self._retain(dict.fromkeys(topics))

    def remove(self, family: str, device: str) -> list[str]:
        """Returns the topics that held its name."""
        self._shown.pop((family, device), None)
        topics = [
            *(topic(kind, family, device) for kind in ("location", "room")),
            *self._discovery.of_device(family, device),
        ]
        self._retain(dict.fromkeys(topics))
        rooms = self._occupants.get(family, {})
        self.show_occupants(family, {room: [name for name in names if name != device] for room, names in rooms.items()})
        return topics + [topic("occupants", family, room) for room in rooms if device in rooms[room]]

    async def has_withdrawn(self, topics: list[str]) -> bool:
        with suppress(TimeoutError):
            async with asyncio.timeout(PATIENCE_S):
                while any(map(self.broker.is_behind, topics)):
                    await asyncio.sleep(0.02)
        return not any(map(self.broker.is_behind, topics))

    def _retain(self, messages: dict[str, Any]) -> None:
        for name, text in messages.items():
            self.broker.retain(name, text)

    def _on_birth(self, levels: list[str], payload: bytes, is_retained: bool) -> None:
        if payload == b"online":
            self.broker.send_all()

    def _on_config(self, levels: list[str], payload: bytes, is_retained: bool) -> None:
        """Withdraw what was erased or renamed while the broker was out of reach."""
        config, own = json.loads(payload), "/".join(levels)
        family, device = str(config["device"]["model"]), str(config["device"]["name"])
        if own in self._discovery.of_room(family, room := str(config["name"])):
            self._old_rooms[own] = topic("occupants", family, room)
        elif own in self._discovery.of_device(family, device) and own not in self.broker.retained:
            self.remove(family, device)


def _date(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="seconds")


def _state(device: Device, answer: Answer) -> dict[str, Any]:
    presence = device.presence
    location, floor, building = presence.now or (answer.location, None, None)
    place = frame(device.scan, answer)["place"] | {"floor": floor, "building": building, "since": _date(presence.since)}
    place |= {"confidence": round(answer.confidence, 2), "radius_m": answer.radius_m and round(answer.radius_m, 1)}
    if location == AWAY and presence.last_room:
        place |= {"last_room": presence.last_room.location, "last_seen": _date(presence.last_room_at)}
    return {"location": location, "place": place}
