"""What is known of one family, or site, while the server runs."""

import asyncio
from collections import Counter
from dataclasses import dataclass, field, replace

import numpy as np

from cwtloc.locating.inference.locator import Locator
from cwtloc.server.inputs.intake import clean_name, time_ms
from cwtloc.server.live.answers import Answer
from cwtloc.server.live.devices import Device, Query
from cwtloc.server.live.receivers.radio_maps import Signal
from cwtloc.server.live.receivers.receivers import Receivers
from cwtloc.server.settings import Refusal
from cwtloc.server.storage.models import ModelRow
from cwtloc.server.storage.plans import Floor, Plan
from cwtloc.server.storage.rows import RECEIVERS
from cwtloc.server.surveying.plans import on_map
from cwtloc.server.surveying.terms import Terms, spellings_of
from cwtloc.survey.places import place_name
from cwtloc.survey.scan import SCALED_WITHIN, Scan
from cwtloc.text import quoted

SAMPLES_AN_HOUR = 30  # in an area, so that a night on the bedside table does not crowd out the hall
AREA_M = 5
_NAMES = ("room", "floor", "building")


@dataclass(eq=False)
class Family:
    """`locator` answers, and `model` is its row. A damaged model has only the row.

    Attributes:
        devices: Those that have sent a scan lately, by name.
        ids: Also of those that only the survey or an import knows.
        changes: Counts whatever changes the page's view of the survey.
        choosing: Held while the model that answers may change.
    """

    name: str
    terms: Terms = field(default_factory=Terms)
    locator: Locator | None = None
    model: ModelRow | None = None
    devices: dict[str, Device] = field(default_factory=dict)
    ids: dict[str, int] = field(default_factory=dict)
    changes: int = 0
    new_samples: int = 0
    plans: dict[Floor, Plan] = field(default_factory=dict)
    receivers: Receivers = field(default_factory=Receivers)
    choosing: asyncio.Lock = field(default_factory=asyncio.Lock)
    _spellings: dict[str, str] = field(default_factory=dict)
    _model_terms: Terms = field(default_factory=Terms)
    _rooms: tuple[int, dict[tuple, str]] = (-1, {})
    _sampled: Counter[tuple[int, str]] = field(default_factory=Counter)

    @property
    def _terms(self) -> Terms:
        return self._model_terms if self.locator else self.terms

    def device(self, name: str) -> Device:
        return self.devices[self._known(name, self.devices)]

    def id_of(self, name: str) -> int:
        return self.ids[self._known(name, self.ids)]

    def names(self) -> dict[int, str]:
        return {number: name for name, number in self.ids.items()}

    def _known(self, name: str, among: dict) -> str:
        if (cleaned := clean_name(name, "device")) not in among:
            raise Refusal(f"The family {quoted(self.name)} has no device {quoted(cleaned)}.", 404)
        return cleaned

    def serve(self, model: ModelRow | None, locator: Locator | None) -> None:
        self.model, self.locator, self.changes = model, locator, self.changes + 1
        if locator:
            self._spellings = spellings_of(locator)
            self._model_terms = self.terms.with_model(locator)

    def readings(self, scan: Scan) -> dict[str, float]:
        """What the model uses of a scan."""
        readings = scan.readings(bool(self.locator and self.locator.metadata.bluetooth))
        if min(readings.values(), default=0) >= -SCALED_WITHIN:  # what is left of it is not in dBm
            return {}
        return {self._spellings.get(name, name): dbm for name, dbm in readings.items()}

    def hint(self, scan: Scan, trains_on_bluetooth: bool) -> str | None:
        """Why a scan can never be placed, if that is so."""
        uses_bluetooth = trains_on_bluetooth or (self.locator and self.locator.metadata.bluetooth)
        if scan.sensors["bluetooth"] and not scan.sensors["wifi"] and not uses_bluetooth:
            return "It sends only Bluetooth, which the server uses only when it is started with --bluetooth."
        return None

    def query(self, scan: Scan) -> Query | None:
        """None if no model can answer. A scan by receivers also moves on what is known of its device's signal."""
        if not (heard := scan.sensors.get(RECEIVERS)):
            return Query(self.locator, self.readings(scan), scan) if self.locator else None
        signal = self.receivers.signals.setdefault(scan.device, Signal())
        signal.take(heard, time_ms(scan, 0) / 1000)
        radio_map = signal.best_map(self.receivers.maps or ())
        return Query(radio_map.locator, signal.without_gain(heard, radio_map), scan) if radio_map else None

    def nearest_room(self, scan: Scan) -> Answer | None:
        """For a scan by receivers that no model answers."""
        signal = self.receivers.signals.get(scan.device) if scan.sensors.get(RECEIVERS) else None
        return signal.nearest_room(self.receivers.placements) if signal else None

    def locators(self) -> list[Locator]:
        return [*filter(None, [self.locator]), *(each.locator for each in self.receivers.maps or ())]

    def rooms(self) -> dict[tuple, str]:
        """Each room, floor and building that can be answered, with a name that adds the floor only where needed."""
        if self._rooms[0] != self.changes:
            places: set[tuple] = {
                tuple(map(locator.label_names(label).get, _NAMES))
                for locator in self.locators()
                for label in np.unique(locator.places.labels)
            }
            for each in self.receivers.placements.values():
                places.add((each.room, each.floor[1] or None, each.floor[0] or None))
            places = {each for each in places if each[0]}
            floors = Counter(room for room, *_ in {(room.lower(), *floor) for room, *floor in places if any(floor)})
            named = (place_name(dict(zip(_NAMES, each, strict=True)), floors[each[0].lower()] > 1) for each in places)
            self._rooms = self.changes, dict(zip(places, map(str.lower, named), strict=True))
        return self._rooms[1]

    def occupants(self) -> dict[str, list[str]]:
        rooms = self.rooms()
        found: dict[str, list[str]] = {name: [] for name in rooms.values()}
        for name, device in sorted(self.devices.items()):
            if device.presence.now in rooms:
                found[rooms[device.presence.now or ()]].append(name)
        return found

    def metres(self, answer: Answer) -> tuple[float, float] | None:
        """Where an answer lies on the plan, whatever the model's unit."""
        return None if answer.x is None or answer.y is None else self._terms.to_metres(answer.x, answer.y)

    def in_unit(self, x_m: float, y_m: float) -> tuple[float, float]:
        """A position on the plan, as the model would give it."""
        return self._terms.to_unit(x_m, y_m)

    def on_map(self, x_m: float, y_m: float, floor: str | None, building: str | None) -> dict[str, float]:
        """The latitude and longitude of a position on the plan, if a pin or the model tells."""
        if (plan := self.plans.get((building or "", floor or ""))) and plan.pins:
            return dict(zip(("latitude", "longitude"), on_map(plan.pins, x_m, y_m), strict=True))
        return dict(zip(("longitude", "latitude"), self.in_unit(x_m, y_m), strict=True)) if self._terms.degrees else {}

    def mapped(self, answer: Answer) -> Answer:
        degrees = (metres := self.metres(answer)) and self.on_map(*metres, answer.floor, answer.building)
        return replace(answer, latitude=degrees["latitude"], longitude=degrees["longitude"]) if degrees else answer

    def area_to_sample(self, answer: Answer, time_ms: int) -> str | None:
        """The answer's area, unless that has had its share of this hour's samples."""
        square = [round(each / AREA_M) for each in self.metres(answer) or ()]
        area = f"{answer.building} {answer.floor} {answer.room or square}"
        if self._sampled[key := (time_ms // 3_600_000, area)] >= SAMPLES_AN_HOUR:
            return None
        if len(self._sampled) > 10_000:
            self._sampled.clear()
        self._sampled[key] += 1
        self.new_samples += 1
        return area
