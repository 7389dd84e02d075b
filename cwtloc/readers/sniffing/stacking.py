"""Tables that list BSSIDs and strengths in other ways, as tables with a row per reading."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pandas as pd

from cwtloc.readers import limits, names
from cwtloc.readers.options import ReadOptions
from cwtloc.readers.sniffing.signals import looks_like_signal
from cwtloc.readers.table import Column, Table

_MAC = re.compile(r"(?i)(?<![\da-f])(?:[\da-f]{2}[:-]){5}[\da-f]{2}")
_KEYED = re.compile(r"""(?i)\b(?:rssi?|level|signal|dbm|strength|power)\w*['"]?\s*[:=]\s*['"]?(-?\d+(?:\.\d+)?)""")
_BARE = re.compile(r"(?i)(?<![\w-])(-\d{2,3}(?:\.\d+)?)(?:dbm?)?(?![\w-])")  # and not the 31 of DIRECT-31-Printer


def stacked(table: Table, options: ReadOptions) -> Table:
    """From pairs of columns, such as bssid1 and rssi1; from cells that list a scan; or from a column per scan."""
    if not len(table):
        return table
    roles = {
        column: options.role_of(column.name) or table.roles.get(column.name) or names.role_of(column.name)
        for column in table.columns
    }
    free = [column for column, role in roles.items() if role in (None, names.LEVEL, "bssid", "rssi", "ssid")]
    named_scan = [each for each in table.columns if roles[each] == "scan" and not each.texts[-1].isdecimal()]
    texts = [column for column in (*free, *named_scan) if np.inf in column.numbers]
    if lists := [column for column in texts if _lists_macs(column)]:
        return _from_lists(table, lists[0], [column for column in texts if column not in lists])
    has_strengths = not {"rssi", names.LEVEL}.isdisjoint(roles.values())
    macs = [column for column in texts if column.holds_macs and column in free]
    if not macs or (has_strengths and "bssid" in roles.values()):
        return table
    if pairs := _pairs(free, macs):
        cells = zip(*(zip(bssid.cells(), rssi.cells(), strict=True) for bssid, rssi in pairs), strict=True)
        return _long(table, list(cells), [column for pair in pairs for column in pair], "pairs of columns")
    signals = [each for each in free if not names.names_other_quantity(each.name) and looks_like_signal(each)]
    is_hinted = has_strengths or sum(names.hints_at_strength(column.name) for column in signals) == 1
    if macs[1:] or not signals[1:] or is_hinted or {"time", "scan"} & {*roles.values()} or not macs[0].changes_often:
        return table
    # Only if each AP has one row at each place. Else the other columns are noise levels or the like.
    keys = pd.DataFrame(np.column_stack([each.codes for each in table.columns if each not in free or each in macs]))
    return table if keys.duplicated().any() else _turned(table, macs[0], signals)


def _lists_macs(column: Column) -> bool:
    """Some cell has several APs, or one with its strength."""
    longer = (text for text in column.texts if len(text) > len("aa:bb:cc:dd:ee:ff"))
    return any(len(macs := set(_MAC.findall(text))) > 1 or (macs and _KEYED.search(text)) for text in longer)


def _from_lists(table: Table, listing: Column, others: list[Column]) -> Table:
    """The strengths stand beside the MACs, or in a list of their own. A cell where they do not match up is damaged."""
    counts = np.array([len(_MAC.findall(text)) for text in listing.texts])[listing.codes]
    for column in (listing, *others):
        for pattern in (_KEYED, _BARE):
            found = [pattern.findall(_MAC.sub(" ", text)) for text in column.texts]
            is_even = np.array(list(map(len, found)))[column.codes] == counts
            if is_even[counts > 0].mean() > 0.5:
                scans = [
                    list(zip(_MAC.findall(cell), found[code], strict=True)) if even else [("", "uneven lists")]
                    for cell, code, even in zip(listing.cells(), column.codes, is_even, strict=True)
                ]
                scans = [scan or [("", "")] for scan in scans]
                return _long(table, scans, [listing, column], f"the lists in {listing.name!r}")
    return table


def _pairs(columns: list[Column], macs: list[Column]) -> list[tuple[Column, Column]]:
    """Columns of MACs, each with the column of strengths that has its number, or else that follows it."""
    numbered: dict[str, dict[str | None, Column]] = {}
    for column in columns:
        if match := re.fullmatch(r"(\D*?)[ _-]?(\d+)(\D*)", column.name):
            role = "bssid" if column in macs else names.role_of(match[3] or match[1])
            numbered.setdefault(match[2], {})["rssi" if role == names.LEVEL else role] = column
    named = [(group["bssid"], group["rssi"]) for group in numbered.values() if {"bssid", "rssi"} <= group.keys()]
    adjacent = [pair for pair in pairwise(columns) if pair[0] in macs and looks_like_signal(pair[1])]
    return named or adjacent * (len(adjacent) > 1)


def _turned(table: Table, bssid: Column, signals: list[Column]) -> Table:
    rows = zip(bssid.cells(), *(column.cells() for column in signals), strict=True)
    long = _long(
        table, [[(mac, cell) for cell in cells] for mac, *cells in rows], [bssid, *signals], "a column per scan"
    )
    numbers = np.tile(np.arange(len(signals)), len(table))
    key = Column.coded("key", [column.name for column in signals], numbers)
    return replace(long, columns=[*long.columns, key], entries=numbers)


def _long(table: Table, scans: Sequence[Sequence[tuple[str, str]]], replaced: Collection[Column], layout: str) -> Table:
    rows = np.repeat(np.arange(len(table)), list(map(len, scans)))
    limits.check_size(table.source, len(table), readings=len(rows))
    long = replace(table, columns=[column for column in table.columns if column not in replaced]).take(rows)
    roles = {"bssid": "bssid", "rssi": "rssi"}
    # A scan's own `bssid` or `rssi` is that of the AP which the phone joined.
    kept = [replace(each, name=f"{each.name} of the scan") if each.name in roles else each for each in long.columns]
    columns = [Column.of(role, [each[part] for scan in scans for each in scan]) for part, role in enumerate(roles)]
    return replace(long, columns=kept + columns, entries=rows, roles={**table.roles, **roles}).stating(layout=layout)
