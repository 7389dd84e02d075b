"""Tables with a row per scan, as surveys."""

import re

import numpy as np
import pandas as pd

from cwtloc.errors import UserError
from cwtloc.survey.identifiers import canonical_identifier
from cwtloc.survey.reading import limits, names
from cwtloc.survey.reading.options import Reading, ReadOptions, bluetooth_note
from cwtloc.survey.reading.roles import column_names, read_labels
from cwtloc.survey.reading.signals import looks_like_signal, read_signals
from cwtloc.survey.reading.table import Column, Table
from cwtloc.survey.survey import Survey

NAMED_MAJORITY = 4
_QUANTITY = re.compile(r"(-?\d+([.,]\d+)?(e-\d+)? ?%?)?")


class NoSignalsError(UserError):
    """A table without signal strengths, such as a workbook's sheet of notes."""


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


def read_wide(table: Table, roles: dict[str, Column], options: ReadOptions) -> Reading:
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
    rssi = np.empty((len(found), len(table)), np.float32)
    for out, values, column in zip(rssi, signals.values, found.values(), strict=True):
        values.take(column.codes, out=out)
    labels, degrees = read_labels(table, roles)
    if table.empty_rows and not roles and not ignored:
        # With nothing but APs in the table, an empty row is a scan that heard none.
        limits.check_size(table.source, len(table) + len(table.empty_rows), len(found))
        rssi = np.insert(rssi, table.row_numbers.searchsorted(table.empty_rows), np.nan, axis=1)
        labels = pd.DataFrame(index=range(rssi.shape[1]))
    notes = (*table.notes, *bluetooth_note(table.source, len(bluetooth), "columns"))
    survey = Survey(rssi.T, tuple(found), labels, table.source, degrees=degrees, notes=notes)
    ignored_names = [column.name or "(no name)" for column in ignored]
    return Reading(survey, "a row per scan", column_names(roles), ignored_names, excluded, signals.unheard)


def _no_signals(table: Table, ignored: list[Column], bluetooth: bool, excluded: bool) -> UserError:
    if bluetooth or excluded:
        fix = "add --bluetooth" if bluetooth else "exclude fewer"
        return UserError(f"{table.source} has no access points left once Bluetooth and excluded ones are out: {fix}.")
    numeric = [column for column in ignored if all(_QUANTITY.fullmatch(text) for text in column.texts)]
    numeric = [column for column in numeric if not names.names_other_quantity(column.name)]
    if len(numeric) > 1:
        read_signals(table, numeric)  # says so if they are percent or scaled
    return NoSignalsError(
        f"{table.source} has no signal strengths in dBm: it needs a column per AP, or BSSID and RSSI "
        "columns, which you can name with --column NAME=bssid --column NAME=rssi."
    )
