"""Which column is which label."""

from collections import defaultdict

import numpy as np
import pandas as pd

from cwtloc.errors import UserError
from cwtloc.readers import names
from cwtloc.readers.columns import Column
from cwtloc.readers.options import ReadOptions
from cwtloc.readers.signals import is_numeric, looks_like_signal
from cwtloc.readers.table import Table
from cwtloc.survey.identifiers import split_mac

OF_READINGS = ("bssid", "rssi", "ssid", "kind", "age")
SAMPLED_TEXTS = 20

Candidates = dict[str, list[Column]]


def find_roles(table: Table, options: ReadOptions) -> dict[str, Column]:
    """Each role to its column. `bssid` and `rssi` are there only if the table has a row per reading."""
    told, guessed, spare = defaultdict(list), defaultdict(list), []
    for column in table.columns:
        if role := options.role_of(column.name):
            told[role].append(column)
        elif not (role := names.role_of(column.name)):
            spare.append(column)
        elif any(column.texts):
            guessed[role].append(column)
    candidates = {**guessed, **told}
    candidates |= _unnamed_readings(spare, candidates)
    if either := candidates.pop("rssi or floor", None):
        if "bssid" in candidates and "rssi" not in candidates:
            candidates["rssi"] = either
        elif "bssid" not in candidates or not changes_often(either[0]):  # a reading's bars do
            candidates.setdefault("floor", either)
    if "rssi" in candidates and "bssid" not in candidates and "ssid" in candidates:
        raise UserError(
            f"{table.source} names networks (SSID) but not access points, and many APs share one SSID: "
            f"export the BSSID too, or use --column '{candidates['ssid'][0].name}=bssid' if each name is one AP."
        )
    dropped: tuple[str, ...] = ("ap", "ignore", *(() if {"bssid", "rssi"} <= candidates.keys() else OF_READINGS))
    if {"x", "y"} <= candidates.keys():  # a phone's GPS beside surveyed coordinates
        dropped += ("x", "y") if "longitude" in told else ("longitude", "latitude")
    elif has_unasked_gps(table, options):
        dropped += ("longitude", "latitude")
    roles = {role: _only(table, role, columns) for role, columns in candidates.items() if role not in dropped}
    if table.scans is not None:
        numbers, distinct = pd.factorize(table.scans)
        roles["scan"] = Column.of("", map(str, distinct), numbers)
    return roles


def has_unasked_gps(table: Table, options: ReadOptions) -> bool:
    """Indoors, GPS is often tens of metres out, so it is a label only on request."""
    if options.gps or "longitude" in options.columns.values():
        return False
    has_longitude = any(names.role_of(column.name) == "longitude" and any(column.texts) for column in table.columns)
    return has_longitude and any(names.names_gps(column.name) for column in table.columns)


def changes_often(column: Column) -> bool:
    """As a reading's values do from row to row, and a scan's labels do not."""
    return bool(np.count_nonzero(np.diff(column.codes)) > column.length / 3)


def holds_macs(column: Column) -> bool:
    texts = [text for text in column.texts[:SAMPLED_TEXTS] if text]
    return sum(split_mac(text) is not None and not text.isdecimal() for text in texts) > len(texts) / 2


def _unnamed_readings(spare: list[Column], candidates: Candidates) -> Candidates:
    """The BSSIDs and strengths of a row per reading, by their values, where their names are not the usual ones."""
    if {"bssid", "rssi"} <= candidates.keys() or any(names.names_access_point(column.name) for column in spare):
        return {}
    macs = candidates.get("bssid") or sorted(filter(holds_macs, spare), key=lambda column: -len(column.texts))[:1]
    if not macs:
        return {}
    spare = [column for column in spare if not names.names_other_quantity(column.name) and is_numeric(column)]
    signals = list(filter(looks_like_signal, spare))
    if "rssi" in candidates or "rssi or floor" in candidates:
        return {} if signals else {"bssid": macs}
    named = [column for column in signals or spare if names.hints_at_strength(column.name)]
    return {"bssid": macs, "rssi": named or signals} if len(named or signals) == 1 else {}


def _only(table: Table, role: str, columns: list[Column]) -> Column:
    first, *others = sorted(columns, key=lambda column: names.rank_of(column.name))
    for other in others:
        outranked = names.rank_of(first.name) < names.rank_of(other.name)
        harmless = role in ("time", "device", "scan", "kind") or names.rank_of(first.name) == 0
        if not (outranked and harmless) and not _same_grouping(first, other):
            fix = f"choose with --column '{other.name}=ignore'" if first.name != other.name else "rename one"
            raise UserError(f"{table.source} has two columns for the {role}, {first.name!r} and {other.name!r}: {fix}.")
    return first


def _same_grouping(first: Column, second: Column) -> bool:
    """Such as a room's name and its number."""
    return np.array_equal(pd.factorize(first.cells())[0], pd.factorize(second.cells())[0])


def column_names(roles: dict[str, Column]) -> dict[str, str]:
    return {role: column.name for role, column in roles.items() if column.name}
