"""Tables that list BSSIDs and strengths in other ways, as tables with a row per reading."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pandas as pd

from cwtloc.readers import limits, names
from cwtloc.readers.columns import Column
from cwtloc.readers.roles import changes_often, holds_macs
from cwtloc.readers.signals import looks_like_signal
from cwtloc.readers.table import Table

_MAC = r"(?:[0-9a-f]{2}[:-]){5}[0-9a-f]{2}"
_MACS, _DBM = re.compile(_MAC, re.IGNORECASE), re.compile(r"-\d{2,3}(?:\.\d+)?")
_READING = re.compile(rf"({_MAC})(?:(?!{_MAC}).){{1,100}}?(-\d{{2,3}}(?:\.\d+)?)(?![\d.a-ce-z])", re.IGNORECASE)


def stacked(table: Table) -> Table:
    """From pairs of columns, such as bssid1 and rssi1; from cells that list a scan; or from a column per scan."""
    roles = {names.role_of(column.name) for column in table.columns}
    has_strengths = not roles.isdisjoint(("rssi", "rssi or floor"))
    if "bssid" in roles and has_strengths and not any(map(_lists_strengths, table.columns)):
        return table
    with_macs = [column for column in table.columns if holds_macs(column)]
    if pairs := _pairs(table, with_macs):
        cells = [zip(bssid.cells(), rssi.cells(), strict=True) for bssid, rssi in pairs]
        return _long(table, list(zip(*cells, strict=True)), [column for pair in pairs for column in pair])
    for column in table.columns:
        samples = [text for text in column.texts[:5] if len(text) > 30]
        if any(len(_READING.findall(text)) > 1 for text in samples):
            return _long(table, [_READING.findall(cell) or [("", "")] for cell in column.cells()], [column])
        lists_macs = any(len(_MACS.findall(text)) > 1 for text in samples)
        if lists_macs and (values := next(filter(_lists_strengths, table.columns), None)):
            lists = zip(map(_MACS.findall, column.cells()), map(_DBM.findall, values.cells()), strict=True)
            scans = [
                list(zip(*both, strict=True)) if len(both[0]) == len(both[1]) else [("", "uneven lists")]
                for both in lists
            ]
            return _long(table, [scan or [("", "")] for scan in scans], [column, values])
    if len(with_macs) == 1 and changes_often(with_macs[0]) and not has_strengths:
        spare = (c for c in table.columns if not names.role_of(c.name) and not names.names_other_quantity(c.name))
        signals = list(filter(looks_like_signal, spare))
        if len(signals) > 1 and sum(names.hints_at_strength(column.name) for column in signals) != 1:
            return _turned(table, with_macs[0], signals)
    return table


def _pairs(table: Table, with_macs: list[Column]) -> list[tuple[Column, Column]]:
    """Columns of MACs, each with the column of strengths that has its number, or else that follows it."""
    numbered: dict[str, dict[str | None, Column]] = {}
    for column in table.columns if with_macs else ():
        if match := re.fullmatch(r"(\D+?)[ _-]?(\d+)", column.name):
            numbered.setdefault(match[2], {})[names.role_of(match[1])] = column
    named = [(group["bssid"], group["rssi"]) for group in numbered.values() if {"bssid", "rssi"} <= group.keys()]
    adjacent = [pair for pair in pairwise(table.columns) if pair[0] in with_macs and looks_like_signal(pair[1])]
    return named or adjacent * (len(adjacent) > 1)


def _lists_strengths(column: Column) -> bool:
    return any(len(_DBM.findall(text)) > 1 and not re.search(r"[:a-z]", text) for text in column.texts[:5])


def _turned(table: Table, bssid: Column, signals: list[Column]) -> Table:
    """A row per AP, and a column for each scan."""
    scans = [
        [(mac, cell) for cell in cells]
        for mac, *cells in zip(bssid.cells(), *(c.cells() for c in signals), strict=True)
    ]
    long, numbers = _long(table, scans, [bssid, *signals]), np.tile(np.arange(len(signals)), len(table))
    key = Column.of("key", [column.name for column in signals], numbers)
    return replace(long, columns=[*long.columns, key], scans=numbers)


def _long(table: Table, scans: Sequence[Sequence[tuple[str, str]]], replaced: Collection[Column]) -> Table:
    rows = np.repeat(np.arange(len(table)), list(map(len, scans)))
    limits.check_size(table.source, len(table), readings=len(rows))
    long = table.take(rows, [column for column in table.columns if column not in replaced])
    readings = pd.DataFrame([reading for scan in scans for reading in scan], columns=["bssid", "rssi"])
    columns = [Column.of(role, *reversed(pd.factorize(readings[role]))) for role in readings]
    return replace(long, columns=[*long.columns, *columns], scans=rows)
