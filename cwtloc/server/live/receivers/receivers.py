"""A family's fixed receivers: which there are, whether they work, and what they have heard."""

import time
from dataclasses import dataclass, field
from typing import NamedTuple

from cwtloc.server.inputs.intake import clean_name
from cwtloc.server.live.receivers.collecting import Collector
from cwtloc.server.live.receivers.following import Following
from cwtloc.server.live.receivers.radio_maps import SURVEY, RadioMap, Signal
from cwtloc.server.settings import MAX_RECEIVERS, Refusal
from cwtloc.server.storage.receivers import Placement
from cwtloc.survey.identifiers import canonical_identifier
from cwtloc.survey.scan import is_number, is_reading

SILENT_S = 150  # then one that tells no status is taken to be offline. The slowest report about once a minute


class Reading(NamedTuple):
    """What every kind of receiver's input gives.

    Attributes:
        device: What the receiver calls it. `label` says more, for the owner to pick it by.
        lasts_s: The silence after which this kind of receiver no longer hears the device.
        lag_s: How far its own filter makes it trail a walker.
    """

    receiver: str
    device: str
    dbm: object
    lasts_s: float
    label: str = ""
    lag_s: float = 0


@dataclass
class Health:
    """`status` is whether it says that it is online, if it does say. `heard_at` is its last report of any device."""

    status: bool | None = None
    lag_s: float = 0
    heard_at: float | None = None
    since: float = field(default_factory=lambda: time.time())

    @property
    def is_online(self) -> bool:
        return time.time() - (self.heard_at or self.since) < SILENT_S if self.status is None else self.status


@dataclass(eq=False)
class Receivers:
    """`placements` are as stored, by identifier.

    Attributes:
        names: What each calls itself, also if it is not in use.
        unsaved: The names of those that are new or renamed.
        listening_since: When the server last became able to hear them, on the monotonic clock.
        maps: The best first. None until they have been fitted once.
        layout: The working receivers' placements, for which the maps are, or will be while `is_stale`.
    """

    placements: dict[str, Placement] = field(default_factory=dict)
    health: dict[str, Health] = field(default_factory=dict)
    names: dict[str, str] = field(default_factory=dict)
    unsaved: dict[str, str | None] = field(default_factory=dict)
    following: Following = field(default_factory=Following)
    collector: Collector = field(default_factory=Collector)
    signals: dict[str, Signal] = field(default_factory=dict)
    maps: list[RadioMap] | None = None
    layout: dict[str, Placement] = field(default_factory=dict)
    is_stale: bool = False
    listening_since: float = field(default_factory=time.monotonic)

    def place(self, placements: dict[str, Placement]) -> None:
        self.placements = placements
        self.health = {key: self.health.get(key) or Health() for key in (*placements, *self.unsaved)}

    def add(self, receiver: str) -> str:
        """Note that there is such a receiver, and that it works. Returns its identifier."""
        if (key := _key(receiver)) not in self.health:
            if len(self.health) >= MAX_RECEIVERS:
                raise Refusal(f"The family has reached its limit of {MAX_RECEIVERS} receivers.", 429)
            self.health[key], self.unsaved[key] = Health(), self.names.get(key)
        return key

    def set_name(self, receiver: str, name: str) -> None:
        """This adds none, since a broker keeps the names of boards that are long gone."""
        key, name = _key(receiver), clean_name(name, "receiver's name")
        if key in self.health or len(self.names) < MAX_RECEIVERS:
            self.names[key] = name
        if key in self.health and (key not in self.placements or self.placements[key].name != name):
            self.unsaved[key] = name

    def set_status(self, receiver: str, is_online: bool) -> None:
        """Only of one that is known, since other things tell their status on the same topics."""
        if health := self.health.get(_key(receiver)):
            health.status = is_online

    def hear(self, reading: Reading) -> None:
        health = self.health[key := self.add(reading.receiver)]
        health.heard_at, health.status = time.time(), None if health.status is None else True
        health.lag_s = reading.lag_s
        if not (is_number(reading.dbm) and reading.dbm and is_reading(dbm := float(reading.dbm))):  # type: ignore[arg-type]
            return
        if name := self.following.name_of(reading.device):
            self.collector.add(name, key, dbm, time.time(), reading.lasts_s)
        else:
            self.following.notice(reading.device, f"{reading.label} {reading.device}".strip(), key, dbm)

    def online(self) -> dict[str, Placement]:
        return {key: each for key, each in self.placements.items() if self.health[key].is_online}

    def surveyed_map(self) -> RadioMap | None:
        return next((each for each in self.maps or () if each.method == SURVEY), None)

    def forget(self, device: str) -> None:
        self.collector.forget(device)
        self.signals.pop(device, None)


def _key(receiver: str) -> str:
    return clean_name(canonical_identifier(receiver), "receiver")
