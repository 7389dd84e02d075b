"""Which column is which label, and the labels themselves."""

from collections import defaultdict

import numpy as np
import pandas as pd

from cwtloc.errors import UserError
from cwtloc.survey.readers import cells
from cwtloc.survey.readers.columns import Column
from cwtloc.survey.readers.names import rank_of, role_of
from cwtloc.survey.readers.options import ReadOptions
from cwtloc.survey.readers.table import Table

OF_READINGS = ("bssid", "rssi", "ssid", "kind", "age")
WIDEST_SITE_DEGREES = 0.5


def find_roles(table: Table, options: ReadOptions) -> dict[str, Column]:
    """Each role to its column. `bssid` and `rssi` are there only if the table has a row per reading."""
    told, guessed = defaultdict(list), defaultdict(list)
    for column in table.columns:
        if role := options.columns.get(column.name.lower()):
            told[role].append(column)
        elif (role := role_of(column.name)) and any(column.texts):
            guessed[role].append(column)
    candidates = {**guessed, **told}
    if either := candidates.pop("rssi or floor", None):
        candidates.setdefault("rssi" if "bssid" in candidates and "rssi" not in candidates else "floor", either)
    if "rssi" in candidates and "bssid" not in candidates and "ssid" in candidates:
        raise UserError(
            f"{table.source} names networks (SSID) but not access points, and many APs share one SSID: "
            "export the BSSID too, or use --column SSID=bssid if each name is one AP."
        )
    if not {"bssid", "rssi"} <= candidates.keys():
        candidates = {role: columns for role, columns in candidates.items() if role not in OF_READINGS}
    if {"x", "y"} <= candidates.keys():  # a phone's GPS beside surveyed coordinates
        dropped = ("x", "y") if "longitude" in told else ("longitude", "latitude")
        candidates = {role: columns for role, columns in candidates.items() if role not in dropped}
    return {role: _only(table, role, columns) for role, columns in candidates.items() if role not in ("ap", "ignore")}


def _only(table: Table, role: str, columns: list[Column]) -> Column:
    first, *others = sorted(columns, key=lambda column: rank_of(column.name))
    for other in others:
        outranked = rank_of(first.name) < rank_of(other.name)
        harmless = role in ("time", "device", "scan", "kind") or rank_of(first.name) == 0
        if not (outranked and harmless) and not _same_grouping(first, other):
            raise UserError(
                f"{table.source} has two columns for the {role}, {first.name!r} and {other.name!r}: remove "
                f"one, or choose with --column '{other.name}=ignore'."
            )
    return first


def _same_grouping(first: Column, second: Column) -> bool:
    """Such as a room's name and its number."""
    return np.array_equal(pd.factorize(first.cells())[0], pd.factorize(second.cells())[0])


def read_labels(table: Table, roles: dict[str, Column]) -> tuple[pd.DataFrame, bool]:
    """A row of labels per row of the table, and whether x and y are degrees."""
    labels = pd.DataFrame(index=range(len(table)))
    for role in ("room", "point", "device", "visit", "floor", "building"):
        if role in roles:
            labels[role] = pd.Series(
                cells.labels(roles[role], whole_numbers=role in ("floor", "building")), dtype="str"
            )
    if "room" in roles and roles["room"].name.lower() == "spaceid":
        labels["room"] = labels["room"].where(labels["room"] != "0")  # UJIIndoorLoc's "no room"
    if time := _time_column(roles):
        labels["time"] = cells.seconds(table, time)
    east, north = roles.get("x") or roles.get("longitude"), roles.get("y") or roles.get("latitude")
    if east is None or north is None:
        if lone := east or north:
            raise UserError(
                f"{table.source} has one coordinate, {lone.name!r}, without the other: name the other with "
                f"--column NAME={'y' if east else 'x'}, or use --column '{lone.name}=ignore'."
            )
        return labels, False
    labels["x"], labels["y"] = cells.numbers(table, east), cells.numbers(table, north)
    halves = (labels["x"].isna() != labels["y"].isna()).to_numpy()
    if halves.any():
        raise UserError(
            f"{table.source}, row {table.row_numbers[halves.argmax()]} has only one of {east.name!r} and "
            f"{north.name!r}: fill in both or neither."
        )
    return labels, "longitude" in roles and _are_degrees(table, labels[["x", "y"]].dropna(), east, north)


def _are_degrees(table: Table, coordinates: pd.DataFrame, east: Column, north: Column) -> bool:
    if coordinates.empty or (coordinates.abs().max() > [180, 90]).any():
        return False  # projected, as in UJIIndoorLoc
    if (coordinates.max() - coordinates.min() > WIDEST_SITE_DEGREES).any():
        raise UserError(
            f"{table.source}: as degrees, {east.name!r} and {north.name!r} span over 50 km: empty any cells "
            f"that hold 0 for no fix, or if they are metres use --column {east.name}=x --column {north.name}=y."
        )
    return True


def _time_column(roles: dict[str, Column]) -> Column | None:
    """The time, with a separate column of dates joined to it."""
    date, time = roles.get("date"), roles.get("time")
    if date is None or time is None or not all(":" in text[:3] for text in time.texts if text):
        return time or date
    days = np.array([text.removesuffix(" 00:00:00") for text in date.texts], dtype=object)[date.codes]
    codes, texts = pd.factorize(days + " " + time.cells())
    return Column.of(date.name, texts, codes)


def column_names(roles: dict[str, Column]) -> dict[str, str]:
    return {role: column.name for role, column in roles.items()}
