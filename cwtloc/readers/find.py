"""Scans as FIND3 and old FIND send and dump them."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from cwtloc.errors import UserError
from cwtloc.survey.scan import RADIOS, Scan, by_identifier, is_number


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
            isinstance(ap, dict) and isinstance(ap.get("mac"), str | None) for ap in heard
        ):
            raise TypeError("wifi-fingerprint must be a list of {mac, rssi}")
        sensors = {"wifi": _numbers([(ap.get("mac"), ap.get("rssi")) for ap in heard], "wifi")}
    family, device, room = (_typed(content.get(key), str, key).strip() for key in keys[:3])
    stamp = content.get(keys[3])
    if stamp is not None and not (is_number(stamp) and abs(stamp) < 2**63):
        raise TypeError(f"{keys[3]} must be a Unix time, as a whole number or a decimal")
    parsed = {}
    for kind, readings in _typed(sensors, dict, "s").items():
        readings = _typed(readings, dict, "each kind in s")
        if kind in RADIOS:
            parsed[kind] = _numbers(readings.items(), kind)
        else:
            parsed[kind] = {name: value for name, value in readings.items() if is_number(value)}
    return Scan(family, device, stamp or 0, parsed, {"room": room} if room else {})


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


def _numbers(pairs: Iterable[tuple[Any, Any]], kind: str) -> dict[str, float]:
    try:
        return by_identifier(pairs)
    except UserError as error:
        raise TypeError(f"each {kind} reading must be a number in dBm") from error


def _typed(value: Any, kind: type, name: str) -> Any:
    if value is not None and not isinstance(value, kind):
        raise TypeError(f"{name} must be {'text' if kind is str else 'an object'}")
    return kind() if value is None else value
