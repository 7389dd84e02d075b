"""Tables with a row per scan, as surveys."""

import re
from collections import Counter, defaultdict
from dataclasses import replace

import numpy as np
import pandas as pd

from cwtloc.errors import UserError
from cwtloc.readers import limits, names
from cwtloc.readers.columns import Column
from cwtloc.readers.headers import FREE_TEXT
from cwtloc.readers.labels import Labels, read_labels
from cwtloc.readers.options import UNNAMED, ReadOptions
from cwtloc.readers.roles import column_names
from cwtloc.readers.rows import NoScansError, ReadingRows, SurveyFile, bluetooth_note
from cwtloc.readers.signals import (
    is_in_percent,
    is_numeric,
    looks_like_positive_signal,
    looks_like_signal,
    read_signals,
)
from cwtloc.readers.table import Table
from cwtloc.survey.identifiers import canonical_identifier, split_mac

NAMED_MAJORITY = 4
_ABOUT_AN_AP = re.compile(r"ch(an(nel)?)?|freq\w*|mhz|noise|snr|std|var\w*|min|max|count|age|time\w*", re.IGNORECASE)
_AVERAGE = re.compile(r"mean|avg|average|median", re.IGNORECASE)  # APs, where a table has nothing else
_QUANTITY = re.compile(r"(-?\d+([.,]\d+)?(e-\d+)? ?%?)?")


def _signal_columns(columns: list[Column], options: ReadOptions) -> set[Column]:
    named, by_values, by_mac = set(), set(), defaultdict(list)

    def is_signal(column: Column) -> bool:
        in_scale = options.strengths or is_in_percent(column)
        return looks_like_signal(column) or bool(in_scale and looks_like_positive_signal(column))

    for column in columns:
        if told := options.role_of(column.name):
            named |= {column} if told == "ap" else set()
        elif found := split_mac(column.name):
            by_mac[found[0]].append((column, found[1]))
        elif names.names_access_point(column.name) or canonical_identifier(column.name) in options.known_access_points:
            named.add(column)
        elif names.role_of(column.name) in (None, "rssi", "bssid") and not names.names_other_quantity(column.name):
            by_values |= {column} if is_signal(column) else set()
    for same in by_mac.values():  # beside an AP's strength may stand its channel or its noise
        strengths = [
            column for column, rest in same if same[1:] and not _ABOUT_AN_AP.fullmatch(rest) and is_signal(column)
        ]
        named.update(strengths or [column for column, _ in same])
    if any(map(looks_like_signal, by_values | named) if options.strengths else ()):  # this file is in dBm after all
        by_values = set(filter(looks_like_signal, by_values))
    # Where APs are plainly named as such, the odd other negative column is some other sensor.
    return named if len(named) >= NAMED_MAJORITY * len(by_values) else named | by_values


def read_wide(table: Table, roles: dict[str, Column], options: ReadOptions) -> SurveyFile:
    others = [column for column in table.columns if column not in roles.values()]
    signal_columns = _signal_columns(others, options) or {
        column for column in others if _AVERAGE.search(column.name) and looks_like_signal(column)
    }
    if table.columns[0].name == f"{UNNAMED}1" and options.has_model:
        _require_same_columns(table, options)
    found: list[Column] = []
    ignored, excluded, bluetooth = [], [], []
    for column in others:
        if column not in signal_columns:
            if not column.name and looks_like_signal(column):
                raise UserError(f"{table.source} has a column of readings with no name: name its AP in the header.")
            ignored += [column] if column.name or any(column.texts) else []
        elif options.excludes(column.name):
            excluded.append(canonical_identifier(column.name))
        elif names.names_bluetooth(column.name) and not options.bluetooth:
            bluetooth.append(column)
        else:
            found.append(column)
    if not found:
        raise _no_signals(table, ignored, bool(bluetooth), bool(excluded), options)
    if not any(map(is_numeric, found)) and any(len(text) > 12 for text in found[0].texts):
        raise UserError(f"{table.source} {FREE_TEXT}")
    # One MAC is one AP under any names. Another name that comes twice may be two APs of one network.
    for name, count in Counter(column.name for column in found if not split_mac(column.name)).items():
        if count > 1:
            raise UserError(f"{table.source} has two columns named {name!r}: give each AP a name of its own.")
    limits.check_size(table.source, len(table), len(found))
    signals = read_signals(table, found, options)
    scans, dbm = [], []
    for values, column in zip(signals.values, found, strict=True):
        heard_in, codes = column.where(~np.isnan(values))
        scans.append(heard_in)
        dbm.append(values[codes])
    labels = read_labels(table, roles, options)
    scan_of_row = np.arange(len(table), dtype=np.int32)
    if table.empty_rows and not roles and not ignored:
        # With nothing but APs in the table, an empty row is a scan that heard none.
        scan_of_row += np.searchsorted(table.empty_rows, table.row_numbers)
        labels = Labels(pd.DataFrame(index=range(len(table) + len(table.empty_rows))))
    rows = ReadingRows(
        labels.table,
        np.array([column.name for column in found], object),
        scan_of_row[np.concatenate(scans)],
        np.repeat(np.arange(len(found), dtype=np.int32), list(map(len, scans))),
        np.concatenate(dbm),
        degrees=labels.degrees,
        metres_per_unit=labels.metres_per_unit,
    )
    notes = [*table.notes, *labels.notes, *signals.notes, *bluetooth_note(table.source, len(bluetooth), "column")]
    return replace(
        SurveyFile.of(rows, table.source, "a row per scan", options, notes),
        columns=column_names(roles),
        ignored=[column.name or "(no name)" for column in ignored],
        excluded=excluded,
        unheard=signals.unheard,
    )


def _require_same_columns(table: Table, options: ReadOptions) -> None:
    """Without a header, an AP is known only by its column's number."""
    numbers = [
        int(name.removeprefix(UNNAMED)) for name in options.known_access_points if re.fullmatch(rf"{UNNAMED}\d+", name)
    ]
    if len(table.columns) < max(numbers, default=0):
        raise UserError(
            f"{table.source} has {len(table.columns)} columns, and the model's last AP is column {max(numbers)}: "
            "give it the survey's columns in the same order, leaving those for labels empty."
        )


def _no_signals(
    table: Table, ignored: list[Column], bluetooth: bool, excluded: bool, options: ReadOptions
) -> UserError:
    if bluetooth or excluded:
        fix = "add --bluetooth" if bluetooth else "exclude fewer"
        return UserError(f"{table.source} has no access points left once Bluetooth and excluded ones are out: {fix}.")
    if any(split_mac(text) and len(text) > 25 for column in ignored[:1] for text in column.texts[:50]):
        return NoScansError(f"{table.source} {FREE_TEXT}")
    numeric = [column for column in ignored if all(_QUANTITY.fullmatch(text) for text in column.texts)]
    numeric = [column for column in numeric if not names.names_other_quantity(column.name)]
    if len(numeric) > 1:
        read_signals(table, numeric, options)  # says so if they are percent or scaled
    return NoScansError(
        f"{table.source} has no signal strengths in dBm: it needs a column per AP, or BSSID and RSSI "
        "columns, which you can name with --column NAME=ap, or --column NAME=bssid --column NAME=rssi."
    )
