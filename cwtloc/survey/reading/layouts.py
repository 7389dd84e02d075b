"""Tables with a row per scan (wide) or a row per reading (long), as surveys."""

import re

import numpy as np
import pandas as pd

from cwtloc.errors import UserError
from cwtloc.survey.identifiers import canonical_identifier
from cwtloc.survey.reading import limits, names
from cwtloc.survey.reading.options import Reading, ReadOptions
from cwtloc.survey.reading.roles import find_roles, read_labels
from cwtloc.survey.reading.signals import looks_like_signal, read_signals
from cwtloc.survey.reading.table import Column, Table
from cwtloc.survey.survey import Survey, group_numbers

_QUANTITY = re.compile(r"(-?\d+([.,]\d+)?(e-\d+)? ?%?)?")


class NoSignalsError(UserError):
    """A table without signal strengths, such as a workbook's sheet of notes."""


def read_table(table: Table, options: ReadOptions) -> Reading:
    if not len(table):
        raise NoSignalsError(f"{table.source} has a header but no scans: add a row for each scan.")
    roles = find_roles(table, options)
    return _read_long(table, roles, options) if "bssid" in roles else _read_wide(table, roles, options)


def _holds_signal(column: Column, options: ReadOptions) -> bool:
    if told := options.columns.get(column.name.lower()):
        return told == "ap"
    if names.names_access_point(column.name) or canonical_identifier(column.name) in options.known_access_points:
        return True
    is_label = names.role_of(column.name) not in (None, "rssi", "bssid")
    return not is_label and not names.names_other_quantity(column.name) and looks_like_signal(column)


def _read_wide(table: Table, roles: dict[str, Column], options: ReadOptions) -> Reading:
    others = [column for column in table.columns if column not in roles.values()]
    if sum(column.name.startswith("-") and column.name[1:2].isdigit() for column in others) > 1:
        raise UserError(f"{table.source} starts with readings: add a header row that names each AP and label.")
    found: dict[str, Column] = {}
    ignored, excluded, bluetooth = [], [], []
    for column in others:
        identifier = canonical_identifier(column.name)
        if not _holds_signal(column, options):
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
    notes = (*table.notes, *bluetooth_note(table.source, len(bluetooth), "columns"))
    survey = Survey(rssi.T, tuple(found), labels, table.source, degrees=degrees, notes=notes)
    ignored_names = [column.name or "(no name)" for column in ignored]
    return Reading(survey, "a row per scan", _column_names(roles), ignored_names, excluded, signals.unheard)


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


def _read_long(table: Table, roles: dict[str, Column], options: ReadOptions) -> Reading:
    bssid, level = roles["bssid"], roles["rssi"]
    labels, degrees = read_labels(table, roles)
    scans = _scan_numbers(table, roles, labels)
    identifiers = np.array([canonical_identifier(text) for text in bssid.texts], dtype=object)
    banned = np.array([bool(name) and options.excludes(name) for name in identifiers])[bssid.codes]
    if "ssid" in roles:
        banned |= np.array([options.excludes(name) for name in roles["ssid"].texts])[roles["ssid"].codes]
    kept, notes = ~banned & (identifiers != "")[bssid.codes], list(table.notes)
    if "kind" in roles and not options.bluetooth:
        is_bluetooth = np.array([names.names_bluetooth(kind) for kind in roles["kind"].texts])[roles["kind"].codes]
        notes += bluetooth_note(table.source, int(is_bluetooth.sum()), "readings")
        kept &= ~is_bluetooth

    signals = read_signals(table, [level], has_gaps=len(table) < (int(scans.max()) + 1) * len(set(identifiers)))
    readings = signals.values[0][level.codes]
    nameless = (identifiers == "")[bssid.codes] & ~np.isnan(readings)
    if nameless.any():
        row = table.row_numbers[nameless.argmax()]
        raise UserError(f"{table.source}, row {row} has a reading but no {bssid.name!r}: fill it in or delete the row.")
    column_of_text, access_points = pd.factorize(identifiers)
    used, columns = np.unique(column_of_text[bssid.codes[kept]], return_inverse=True)
    limits.check_size(table.source, int(scans.max()) + 1, len(used))
    rssi = np.full((scans.max() + 1, len(used)), np.nan, np.float32)
    np.fmax.at(rssi, (scans[kept], columns), readings[kept])
    if repeats := int((~np.isnan(readings[kept])).sum() - (~np.isnan(rssi)).sum()):
        if repeats > kept.sum() / 4:
            raise UserError(
                f"{table.source} has {repeats:,} readings that repeat an AP within one scan, so its times or "
                "scan numbers do not tell scans apart: add a column that does, and name it with --column NAME=scan."
            )
        notes.append(f"{table.source}: {repeats:,} readings repeat an AP within their scan; the strongest is kept.")
    survey = Survey(
        rssi,
        tuple(access_points[used]),
        labels.groupby(scans).first(),
        table.source,
        degrees=degrees,
        notes=tuple(notes),
    )
    ignored = [column.name or "(no name)" for column in table.columns if column not in roles.values()]
    excluded = sorted(set(identifiers[bssid.codes[banned]]))
    return Reading(survey, "a row per reading", _column_names(roles), ignored, excluded, signals.unheard)


def _scan_numbers(table: Table, roles: dict[str, Column], labels: pd.DataFrame) -> np.ndarray:
    """(rows,) the scan of each reading, numbered in order of appearance.

    Labels are part of a scan's identity, since scan numbers often start again in each room.
    """
    key = roles.get("scan") or roles.get("time") or roles.get("date")
    if key is None:
        raise UserError(
            f"{table.source} has a row per reading but nothing to say which readings make one scan: add "
            "a scan or time column, or name yours with --column NAME=scan."
        )
    if not all(key.texts):
        raise table.refuse(key, key.texts == "", "leaves a reading without its scan: fill in every row")
    keys = labels.drop(columns="time", errors="ignore")
    keys["scan"] = key.cells() if "scan" in roles else labels["time"]
    # Some files give a scan's labels on its first row only.
    starts = (keys["scan"] != keys["scan"].shift()).cumsum()
    keys = keys.groupby(starts).ffill()
    scans = pd.factorize(group_numbers(keys, list(keys)))[0]
    if "scan" not in roles and len(table) >= 20 and scans.max() + 1 > 0.8 * len(table):
        raise UserError(
            f"{table.source}: nearly every reading has its own {key.name!r}, so scans cannot be told apart: "
            "add a column that numbers the scans, and name it with --column NAME=scan."
        )
    return scans


def _column_names(roles: dict[str, Column]) -> dict[str, str]:
    return {role: column.name for role, column in roles.items()}


def bluetooth_note(source: str, count: int, what: str) -> list[str]:
    return [f"{source}: left out {count:,} Bluetooth {what}; --bluetooth uses them."] if count else []
