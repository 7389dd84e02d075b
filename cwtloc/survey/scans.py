"""Scans one at a time, as FIND3 sends and dumps them, and a survey built from them."""

import math
from array import array
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from cwtloc.errors import UserError
from cwtloc.survey.identifiers import canonical_identifier
from cwtloc.survey.reading import limits
from cwtloc.survey.survey import Survey

_UNITS_PER_SECOND = ((1e17, 1e9), (1e14, 1e6), (1e11, 1e3))  # nanoseconds, microseconds, milliseconds


def epoch_seconds(stamp: float) -> float:
    """A Unix time in any of its usual units, as seconds."""
    return stamp / next((unit for least, unit in _UNITS_PER_SECOND if stamp >= least), 1)


def is_number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool) and abs(value) < 1e30


@dataclass(frozen=True)
class Scan:
    """One scan in FIND3's terms.

    Attributes:
        sensors: `{kind: {identifier: dBm}}`, with kinds such as `wifi` and `bluetooth`.
        stamp: Unix time as the scanner sent it, in any unit; 0 if it sent none.
        place: Any of `room`, `x`, `y`, `floor` and `building`; empty when tracking.
    """

    family: str
    device: str
    stamp: int
    sensors: dict[str, dict[str, float]]
    place: dict[str, Any] = field(default_factory=dict)

    def readings(self, bluetooth: bool) -> dict[str, float]:
        return {**(self.sensors.get("bluetooth", {}) if bluetooth else {}), **self.sensors.get("wifi", {})}


def parse_find_scan(content: Any) -> Scan:
    """A scan from FIND3's JSON or old FIND's. Raises TypeError for anything wrongly typed."""
    if not isinstance(content, dict):
        raise TypeError("a scan must be a JSON object")
    keys = ("f", "d", "l", "t")
    sensors = content.get("s")
    if "wifi-fingerprint" in content:
        keys = ("group", "username", "location", "timestamp")
        heard = content["wifi-fingerprint"] or []
        if not isinstance(heard, list) or not all(
            isinstance(ap, dict) and isinstance(ap.get("mac"), str) for ap in heard
        ):
            raise TypeError("wifi-fingerprint must be a list of {mac, rssi}")
        sensors = {"wifi": {ap["mac"]: ap.get("rssi") for ap in heard}}
    family, device, room = (_typed(content.get(key), str, key).strip() for key in keys[:3])
    stamp = content.get(keys[3])
    if stamp is not None and not (is_number(stamp) and stamp == int(stamp) and abs(stamp) < 2**63):
        raise TypeError(f"{keys[3]} must be a whole number")
    parsed = {}
    for kind, readings in _typed(sensors, dict, "s").items():
        readings = _typed(readings, dict, "each kind in s")
        if kind in ("wifi", "bluetooth"):
            if not all(map(is_number, readings.values())):
                raise TypeError(f"each {kind} reading must be a number")
            parsed[kind] = {canonical_identifier(name): level for name, level in readings.items()}
        else:
            parsed[kind] = {name: level for name, level in readings.items() if is_number(level)}
    return Scan(family, device, int(stamp or 0), parsed, {"room": room} if room else {})


def parse_dumped_scan(content: Any) -> Scan:
    """A scan from a dump, where cwtloc's server adds `place` for coordinates and floors."""
    scan = parse_find_scan(content)
    if "s" not in content and "wifi-fingerprint" not in content:
        raise TypeError("it has neither s nor wifi-fingerprint")
    given = _typed(content.get("place"), dict, "place")
    place = {name: _typed(given[name], str, name) for name in ("floor", "building") if given.get(name)}
    if given.get("x") is not None or given.get("y") is not None:
        if not (is_number(given.get("x")) and is_number(given.get("y"))):
            raise TypeError("place needs both x and y, as numbers")
        place |= {"x": float(given["x"]), "y": float(given["y"])}
    return replace(scan, place=scan.place | place)


def _typed(value: Any, kind: type, name: str) -> Any:
    if value is not None and not isinstance(value, kind):
        raise TypeError(f"{name} must be {'text' if kind is str else 'an object'}")
    return kind() if value is None else value


def not_dbm(readings: Mapping[str, float]) -> str | None:
    """Why these readings cannot be dBm, or None. Positive values beside real ones just mean unheard."""
    levels = [level for level in readings.values() if level not in (0, 100) and not math.isnan(level)]
    if levels and all(abs(level) <= 5 for level in levels):
        return "are already scaled"
    if levels and min(levels) > 0:
        return "are all positive, like percent"
    return None


def survey_from_scans(scans: Iterable[tuple[Mapping[str, float], Mapping[str, Any]]], name: str) -> Survey:
    """A survey from each scan's `{identifier: dBm}` and its labels."""
    columns: dict[str, int] = {}
    labels: list[Mapping[str, Any]] = []
    heard, levels, counts = array("i"), array("f"), []
    for readings, scan_labels in scans:
        if problem := not_dbm(readings):
            raise UserError(f"{name}, scan {len(labels) + 1}: its readings {problem}: give them in dBm, such as -67.")
        heard.extend(columns.setdefault(identifier, len(columns)) for identifier in readings)
        levels.extend(readings.values())
        counts.append(len(readings))
        labels.append(scan_labels)
        limits.check_size(name, len(labels), len(columns))
    rssi = np.full((len(labels), len(columns)), np.nan, np.float32)
    values = np.array(levels, np.float32)
    rssi[np.repeat(np.arange(len(labels)), counts), np.array(heard, int)] = np.where(values > 0, np.nan, values)
    return Survey(rssi, tuple(columns), pd.DataFrame(labels, index=range(len(labels))), name)
