"""The tables of apps whose columns have a fixed meaning: Anyplace, Sensor Logger and WiGLE."""

import re
from collections import defaultdict
from dataclasses import replace
from typing import IO

import numpy as np
import pandas as pd

from cwtloc.readers.formats.delimited import read_delimited
from cwtloc.readers.formats.documents import Documents
from cwtloc.readers.formats.frames import frame_table
from cwtloc.readers.formats.gathering import Gatherer
from cwtloc.readers.formats.headers import Header
from cwtloc.readers.options import ReadOptions
from cwtloc.readers.rows import NoScansError
from cwtloc.readers.table import Column, Table
from cwtloc.survey.units import WIDEST_SITE_DEGREES

SENSOR_LOGGER = "Sensor Logger's export"
_ANYPLACE_LOG = ("time", "x", "y", "ignore", "bssid", "rssi", "floor", "building")
# The keys of its sensors that hear a radio. Its sensor `Network` has a BSSID too, but only that of the joined AP.
_RADIO_KEYS = {"wifi": {"bssid": "bssid", "level": "rssi"}, "bluetooth": {"id": "bssid", "rssi": "rssi"}}
_OTHER_KEYS = {"radio": "kind", "seconds_elapsed": "ignore"}


def read_wigle(file: IO[str], source: str, options: ReadOptions) -> list[Table]:
    """The rows of one second are a scan, although successive ones often share no AP."""
    (table,) = read_delimited(file, source, options)
    note = f"{source}: WiGLE logs changes, not whole scans, so its scans lack many APs that were heard."
    return [replace(table.stating(format="WiGLE's CSV", scans="time"), notes=(*table.notes[1:], note))]


def read_anyplace_map(file: IO[str], source: str, options: ReadOptions) -> list[Table]:
    """Its first line gives the value of an unheard AP."""
    unheard = re.findall(r"NaN\W*?(-?\d+)", file.readline())
    file.seek(0)
    (table,) = read_delimited(file, source, options)
    table = replace(table, notes=table.notes[len(unheard) :], roles=_anyplace_position(table.columns[:2]))
    return [table.stating(format="Anyplace's radio map", unheard=tuple(map(float, unheard)))]


def read_anyplace_log(file: IO[str], source: str, options: ReadOptions) -> list[Table]:
    """Its header, if any, has commas that its rows lack. One kind of row has more before its last two cells."""
    rows = ((number, line.split()) for number, line in enumerate(file, start=1) if not line.startswith("#"))
    first = next((row for row in rows if row[1]), (0, []))
    gatherer = Gatherer(source, Header.numbered(min(len(first[1]), len(_ANYPLACE_LOG))))
    gatherer.add_rows((number, cells[:6] + cells[6:][-2:]) for part in ([first], rows) for number, cells in part)
    table = gatherer.table("Anyplace's log")
    roles = {column.name: role for column, role in zip(table.columns, _ANYPLACE_LOG, strict=False)}
    return [replace(table, roles=roles | _anyplace_position(table.columns[1:3]))]


def _anyplace_position(axes: list[Column]) -> dict[str, str]:
    """Its X is latitude. Its forerunner Airplace wrote the same files with lengths, which span more."""
    finite = (column.numbers[np.isfinite(column.numbers)] for column in axes)
    are_degrees = all(len(each) and np.ptp(each) < WIDEST_SITE_DEGREES and (each % 1).any() for each in finite)
    return dict(zip((column.name for column in axes), ("latitude", "longitude") if are_degrees else "xy", strict=False))


def read_sensor_logger_csv(file: IO[str], source: str, options: ReadOptions) -> list[Table]:
    """An export has a file for each sensor. Only the radios' are parsed."""
    names = set(re.findall(r"\w+", file.readline()))
    if not any(keys.keys() <= names for keys in _RADIO_KEYS.values()):
        raise NoScansError(f"{source} is from Sensor Logger, but holds no scans: record with its WiFi sensor on.")
    file.seek(0)
    return _radio_tables(read_delimited(file, source, options))


def read_sensor_logger_json(file: IO[str], source: str, options: ReadOptions) -> list[Table]:
    """One list, with the rows of every sensor."""
    documents, by_sensor = Documents(file.read(), source), defaultdict(list)
    for _, document in documents:
        for row in document if isinstance(document, list) else [document]:
            if isinstance(row, dict) and any(keys.keys() <= row.keys() for keys in _RADIO_KEYS.values()):
                by_sensor[str(row.pop("sensor", "")).lower().partition("-")[0]].append(row)  # as in bluetooth-ID
    notes = documents.notes()
    return _radio_tables([frame_table(pd.DataFrame(rows), source).noting(*notes) for rows in by_sensor.values()])


def _radio_tables(tables: list[Table]) -> list[Table]:
    found = []
    for table in tables:
        for radio, roles in _RADIO_KEYS.items():
            if roles.keys() <= {column.name for column in table.columns}:
                columns = [*table.columns, Column.of("radio", [radio] * len(table))]
                found.append(replace(table, columns=columns, roles=roles | _OTHER_KEYS).stating(format=SENSOR_LOGGER))
    return found
