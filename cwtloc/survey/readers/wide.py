"""Tables with a row per scan, as surveys."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from cwtloc.errors import UserError
from cwtloc.identifiers import canonical_identifier
from cwtloc.survey.readers import limits, names
from cwtloc.survey.readers.columns import Column
from cwtloc.survey.readers.options import ReadOptions
from cwtloc.survey.readers.roles import column_names, read_labels
from cwtloc.survey.readers.rows import NoScansError, ReadingRows, SurveyFile, bluetooth_note
from cwtloc.survey.readers.signals import looks_like_signal, read_signals
from cwtloc.survey.readers.table import Table

NAMED_MAJORITY = 4
_QUANTITY = re.compile(r"(-?\d+([.,]\d+)?(e-\d+)? ?%?)?")


def _signal_columns(columns: list[Column], options: ReadOptions) -> set[Column]:
    named, by_values = set(), set()
    for column in columns:
        if told := options.columns.get(column.name.lower()):
            named |= {column} if told == "ap" else set()
        elif names.names_access_point(column.name) or canonical_identifier(column.name) in options.known_access_points:
            named.add(column)
        elif names.role_of(column.name) in (None, "rssi", "bssid") and not names.names_other_quantity(column.name):
            by_values |= {column} if looks_like_signal(column) else set()
    # Where APs are plainly named as such, the odd other negative column is some other sensor.
    return named if len(named) >= NAMED_MAJORITY * len(by_values) else named | by_values


def read_wide(table: Table, roles: dict[str, Column], options: ReadOptions) -> SurveyFile:
    others = [column for column in table.columns if column not in roles.values()]
    if sum(column.name.startswith("-") and column.name[1:2].isdigit() for column in others) > 1:
        raise UserError(f"{table.source} starts with readings: add a header row that names each AP and label.")
    signal_columns = _signal_columns(others, options)
    found: dict[str, Column] = {}
    ignored, excluded, bluetooth = [], [], []
    for column in others:
        identifier = canonical_identifier(column.name)
        if column not in signal_columns:
            if not column.name and looks_like_signal(column):
                raise UserError(f"{table.source} has a column of readings with no name: name its AP in the header.")
            ignored += [column] if column.name or any(column.texts) else []
        elif identifier in found:
            raise UserError(
                f"{table.source} has two columns for one AP, {found[identifier].name!r} and {column.name!r}: "
                "remove or merge one."
            )
        elif options.excludes(identifier):
            excluded.append(identifier)
        elif names.names_bluetooth(column.name) and not options.bluetooth:
            bluetooth.append(column)
        else:
            found[identifier] = column
    if not found:
        raise _no_signals(table, ignored, bool(bluetooth), bool(excluded))
    limits.check_size(table.source, len(table), len(found))
    signals = read_signals(table, list(found.values()))
    scans, dbm = [], []
    for values, column in zip(signals.values, found.values(), strict=True):
        heard_in, codes = column.where(~np.isnan(values))
        scans.append(heard_in)
        dbm.append(values[codes])
    labels, degrees = read_labels(table, roles)
    scan_of_row = np.arange(len(table), dtype=np.int32)
    if table.empty_rows and not roles and not ignored:
        # With nothing but APs in the table, an empty row is a scan that heard none.
        scan_of_row += np.searchsorted(table.empty_rows, table.row_numbers)
        labels = pd.DataFrame(index=range(len(table) + len(table.empty_rows)))
    rows = ReadingRows(
        labels,
        np.array(list(found), object),
        scan_of_row[np.concatenate(scans)],
        np.repeat(np.arange(len(found), dtype=np.int32), list(map(len, scans))),
        np.concatenate(dbm),
        degrees=degrees,
    )
    notes = [*table.notes, *bluetooth_note(table.source, len(bluetooth), "columns")]
    return replace(
        SurveyFile.of(rows, table.source, "a row per scan", options, notes),
        columns=column_names(roles),
        ignored=[column.name or "(no name)" for column in ignored],
        excluded=excluded,
        unheard=signals.unheard,
    )


def _no_signals(table: Table, ignored: list[Column], bluetooth: bool, excluded: bool) -> UserError:
    if bluetooth or excluded:
        fix = "add --bluetooth" if bluetooth else "exclude fewer"
        return UserError(f"{table.source} has no access points left once Bluetooth and excluded ones are out: {fix}.")
    numeric = [column for column in ignored if all(_QUANTITY.fullmatch(text) for text in column.texts)]
    numeric = [column for column in numeric if not names.names_other_quantity(column.name)]
    if len(numeric) > 1:
        read_signals(table, numeric)  # says so if they are percent or scaled
    return NoScansError(
        f"{table.source} has no signal strengths in dBm: it needs a column per AP, or BSSID and RSSI "
        "columns, which you can name with --column NAME=bssid --column NAME=rssi."
    )
