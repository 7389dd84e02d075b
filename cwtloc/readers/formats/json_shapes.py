"""Rewriting the less usual shapes of JSON as the usual one: lists of scans, each with a list or a map of APs."""

import itertools
import re
from collections.abc import Callable
from typing import Any

from cwtloc.errors import UserError
from cwtloc.readers import names
from cwtloc.survey.identifiers import looks_like_mac, split_mac
from cwtloc.survey.scan import is_number

KEY, INNER_KEY = "key", "key 2"  # the fields that take the names under which a scan was stored
Fields = dict[str, Any]
IsAccessPoint = Callable[[Fields], bool]
# Keys that part one scan's readings, and not one scan from another.
_PART = re.compile(
    r".*(\d\s*g(hz)?|band|wlan|wlp|connect|current|associated|nearby|visible|other|cell).*", re.IGNORECASE
)


def regular(node: Any, is_access_point: IsAccessPoint) -> Any:
    """One level of an object or a list. What needs no change is returned as it is."""
    if isinstance(node, list):
        return _from_pairs(node) or _from_android(node) or node
    inner: Fields = {key: value for key, value in node.items() if isinstance(value, dict | list)}
    if not inner:
        return node
    plain = {key: value for key, value in node.items() if key not in inner}
    if isinstance(node.get("columns"), list) and _all_are(list, node.get("data")):  # pandas' "split"
        return plain | {"rows": [dict(zip(map(str, node["columns"]), row, strict=False)) for row in node["data"]]}
    if isinstance(node.get("geometry"), dict):  # GeoJSON
        return node
    if scans := _from_one_order(inner):
        return plain | {"scans": scans}
    if rows := _from_columns(inner):
        return {key: value for key, value in node.items() if key not in rows[0]} | {"rows": rows}
    if _all_are(dict, inner.values()) and not any(map(split_mac, inner)):
        if all(map(is_access_point, inner.values())) and len(inner) > 1:  # by SSID or by number
            return plain | {"aps": list(inner.values())}
        joined = plain | {key: value for fields in inner.values() for key, value in fields.items()}
        is_flat = not any(isinstance(value, dict) or split_mac(key) for key, value in joined.items())
        if is_flat and is_access_point(joined) and not is_access_point(plain):  # one reading, in a wrapper
            return plain | {f"{key}.{name}": value for key in inner for name, value in inner[key].items()} | joined
    if INNER_KEY not in plain and _is_keyed(inner, 1 if KEY in plain and "scans" not in inner else 2):
        name = INNER_KEY if KEY in plain else KEY
        scans = [{name: key} | (value if isinstance(value, dict) else {"scans": value}) for key, value in inner.items()]
        return plain | {"scans": scans}
    return node


def _all_are(kind: type, values: Any) -> bool:
    return (
        bool(values) and not isinstance(values, str | int | float) and all(isinstance(value, kind) for value in values)
    )


def is_mac_value(value: Any) -> bool:
    return isinstance(value, str) and looks_like_mac(value)


def _from_pairs(rows: list[Any]) -> list[Fields]:
    """`[["aa:bb:…", -50], …]`, with anything else in a pair left out."""
    if not rows or not isinstance(rows[0], list) or not _all_are(list, rows):
        return []
    pairs = [(list(filter(is_mac_value, row)), list(filter(is_number, row))) for row in rows]
    if not all(len(macs) == 1 and numbers and len(row) <= 4 for (macs, numbers), row in zip(pairs, rows, strict=True)):
        return []
    return [{"bssid": macs[0], "rssi": min(numbers)} for macs, numbers in pairs]


def _from_android(aps: list[Any]) -> list[Fields]:
    """Termux's timestamps are microseconds since the phone started, so they only tell ages."""
    if not (aps and isinstance(aps[0], dict) and "frequency_mhz" in aps[0] and _all_are(dict, aps)):
        return []
    if not all(is_number(ap.get("timestamp")) for ap in aps) or len({str(ap.get("bssid")) for ap in aps}) < 0.75 * len(
        aps
    ):
        return []
    newest = max(ap["timestamp"] for ap in aps)
    return [
        {key: value for key, value in ap.items() if key != "timestamp"} | {"age_s": (newest - ap["timestamp"]) / 1e6}
        for ap in aps
    ]


def _from_one_order(inner: Fields) -> list[Fields]:
    """The APs named once, and each scan's strengths in that order: in its own object, or as a row of a matrix."""
    lists = {key: value for key, value in inner.items() if isinstance(value, list) and value}
    named = [value for value in lists.values() if all(map(is_mac_value, value))]
    if len(named) != 1:
        return []
    macs, found = named[0], []
    for key, items in lists.items():
        scans = items
        # A square matrix might as well have a row for each AP.
        if _all_are(list, items) and len(items[0]) == len(macs) != len(items):
            beside = {name: value for name, value in lists.items() if len(value) == len(items)}
            scans = [dict(zip(beside, row, strict=True)) for row in zip(*beside.values(), strict=True)]
        if _all_are(dict, scans) and not any(map(_names_its_aps, scans[:100])):
            own = scans[0] if scans is items else [key]
            found += [(scans, name) for name in own if _are_strengths(name, [scan.get(name) for scan in scans])]
    if len(found) != 1:
        return []
    scans, name = found[0]
    for number, scan in enumerate(scans, 1):
        if len(scan[name]) != len(macs):
            raise UserError(
                f"Scan {number:,} has {len(scan[name]):,} strengths under {name!r}, for {len(macs):,} access points: "
                "give one for each, with null where it was not heard."
            )
    return [
        {key: value for key, value in scan.items() if key != name} | {"aps": dict(zip(macs, scan[name], strict=True))}
        for scan in scans
    ]


def _names_its_aps(scan: Fields) -> bool:
    return any(split_mac(key) or (isinstance(value, dict | list) and _holds_macs(value)) for key, value in scan.items())


def _are_strengths(key: str, rows: list[Any]) -> bool:
    if names.names_position(key) or not _all_are(list, rows):
        return False
    values = [value for row in rows[:100] for value in row]
    if any(isinstance(value, dict | list) for value in values):
        return False
    return names.hints_at_strength(key) or any(is_number(value) and value < -15 for value in values)


def _from_columns(inner: Fields) -> list[Fields]:
    """Lists side by side, or pandas' maps from row number to value."""
    columns = {}
    for key, value in inner.items():
        cells = value if isinstance(value, list) else value.values() if all(map(str.isdecimal, value)) else ()
        if cells and not isinstance(first := next(iter(cells)), dict | list):
            columns[key] = (list(cells), bool(split_mac(key)) or is_mac_value(first))
    lengths = {len(cells) for cells, has_macs in columns.values() if has_macs}
    wanted = {key: cells for key, (cells, has_macs) in columns.items() if has_macs or len(cells) in lengths}
    if len(wanted) < 2 and not any(map(split_mac, wanted)):
        return []
    return [dict(zip(wanted, row, strict=True)) for row in itertools.zip_longest(*wanted.values())]


def _is_keyed(inner: Fields, fewest: int) -> bool:
    """Whether an object goes from names, such as rooms or times, to scans."""
    if len(inner) < fewest or not (_all_are(dict, inner.values()) or _all_are(list, inner.values())):
        return False
    if any(
        split_mac(key) or _PART.fullmatch(key) or names.names_readings(key) or names.names_bluetooth(key)
        for key in inner
    ):
        return False
    return sum(map(_holds_macs, itertools.islice(inner.values(), 10))) >= fewest


def _holds_macs(node: Any, depth: int = 4) -> bool:
    if isinstance(node, dict | list) and depth:
        items = itertools.islice(itertools.chain(node, node.values()) if isinstance(node, dict) else node, 60)
        return any(_holds_macs(item, depth - 1) for item in items)
    return is_mac_value(node)
