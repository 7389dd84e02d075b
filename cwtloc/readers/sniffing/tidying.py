"""A table with nothing but the rows of its scans, a row for each scan or for each reading."""

import re
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from cwtloc.errors import UserError
from cwtloc.readers import names
from cwtloc.readers.options import ReadOptions
from cwtloc.readers.rows import NoScansError
from cwtloc.readers.sniffing.signals import looks_like_signal
from cwtloc.readers.sniffing.stacking import stacked
from cwtloc.readers.table import Column, Table, as_number
from cwtloc.text import counted

FOOTER_ROWS = 5  # for the total, mean, least, most and spread
_EMPTY = {"–", "—", *("-" * length for length in range(40))}
_TOTAL = re.compile(r"(?i)((grand )?total|sum|mean|average|avg|median|count|min(imum)?|max(imum)?|st\.? ?dev|std)[ :]*")


def tidied(table: Table, options: ReadOptions) -> Table:
    if table.entries is None:
        table = stacked(_with_beacon_names(without_spare_rows(table), options), options)
    if not len(table) or not table.columns:
        raise NoScansError(f"{table.source} has a header but no scans: add a row for each scan.")
    return _without_other_radios(table, options)


def without_spare_rows(table: Table) -> Table:
    """Without repeats of the header, empty rows and totals."""
    table = _without(table, _rows_where(table, lambda column: column.texts == column.name), "repeat of the header")
    _require_one_header(table)
    blank = _rows_where(table, lambda column: column.where(_EMPTY.__contains__))
    # With nothing but APs in the table, an empty row is a scan that heard none.
    if blank.any() and not all(map(_is_access_point, table.columns)):
        table = table.take(~blank)
    return _without(table, _totals(table), "row of totals")


def _require_one_header(table: Table) -> None:
    """Below the header of a second table, its readings would go to the first's APs."""
    header = {column.name for column in table.columns if np.isinf(as_number(column.name))}
    again = [each.where(header.__contains__)[each.codes] for each in table.columns if not header.isdisjoint(each.texts)]
    if again[1:] and (rows := np.sum(again, axis=0) > max(1, len(header) / 2)).any():
        raise UserError(
            f"{table.source}, row {table.row_numbers[rows][0]} is another header, with other columns: "
            "save each table as a file of its own, and name them all."
        )


def _with_beacon_names(table: Table, options: ReadOptions) -> Table:
    """An iBeacon is known by its major and minor numbers together."""
    found = {column.name.lower(): column for column in table.columns}
    if not found.keys() >= {"major", "minor"} or any(map(options.role_of, ("major", "minor", "uuid"))):
        return table
    joined = Column.of("iBeacon", found["major"].cells() + ":" + found["minor"].cells())
    return replace(
        table, columns=[joined, *(each for name, each in found.items() if name not in ("major", "minor", "uuid"))]
    )


def _is_access_point(column: Column) -> bool:
    return names.names_access_point(column.name) or (not names.role_of(column.name) and looks_like_signal(column))


def _rows_where(table: Table, test: Callable[[Column], np.ndarray]) -> np.ndarray:
    """(rows,) true where the test marks the text in every column."""
    rows = np.ones(len(table), bool)
    for column in table.columns:
        if not rows.any():
            break
        rows &= test(column)[column.codes]
    return rows


def _totals(table: Table) -> np.ndarray:
    rows = np.zeros(len(table), bool)
    last = list(table.columns[0].texts[table.columns[0].codes[-FOOTER_ROWS - 1 :]]) if table.columns else []
    while last[1:] and _TOTAL.fullmatch(last[-1]) and last.pop() != last[-1]:
        rows[-1 - rows.sum()] = True
    return rows


def _without(table: Table, rows: np.ndarray, what: str) -> Table:
    if not rows.any():
        return table
    more = f", and {rows.sum() - 1:,} more" * bool(rows.sum() > 1)
    return table.take(~rows).noting(f"{table.source}: skipped a {what} in row {table.row_numbers[rows][0]}{more}.")


def _without_other_radios(table: Table, options: ReadOptions) -> Table:
    header = [column.name for column in table.columns]
    if not any(name.lower() in ("bssid", "ssid") or names.names_access_point(name) for name in header):
        if any(map(names.names_towers, header)):
            raise NoScansError(f"{table.source} lists cell towers, not WiFi.")
        if any(map(names.names_beacons, header)) and not options.bluetooth:
            raise NoScansError(f"{table.source} lists Bluetooth, not WiFi: add --bluetooth.")
    roles = [options.role_of(name) or table.roles.get(name) or names.role_of(name) for name in header]
    kinds = [
        column
        for column, role in zip(table.columns, roles, strict=True)
        if role == "kind" or column.name.lower() == "sensor"
    ]
    if not kinds or sum(map(names.names_access_point, header)) > 1:
        return table
    bluetooth, others = (
        np.logical_or.reduce([column.where(test)[column.codes] for column in kinds])
        for test in (lambda kind: not options.bluetooth and names.names_bluetooth(kind), names.names_other_sender)
    )
    if (unwanted := bluetooth | others).all():
        raise NoScansError(f"{table.source} has no WiFi readings{': add --bluetooth' * bool(bluetooth.any())}.")
    if bluetooth.any():
        note = f"left out {counted(bluetooth.sum(), 'Bluetooth reading')}; --bluetooth uses them"
        table = table.noting(f"{table.source}: {note}.")
    if others.any():
        table = table.noting(f"{table.source}: left out {counted(others.sum(), 'reading')} of cell towers or clients.")
    if not unwanted.any():
        return table
    if table.entries is None and "scan" not in roles:
        return table.take(~unwanted)
    # A scan that the file itself marks stays, even if nothing is left of it.
    columns = [
        Column.of(column.name, np.where(unwanted, "", column.cells()))
        if role in ("bssid", "rssi", names.LEVEL) or column.holds_macs
        else column
        for column, role in zip(table.columns, roles, strict=True)
    ]
    return replace(table, columns=columns)
