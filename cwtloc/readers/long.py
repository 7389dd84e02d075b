"""Tables with a row per reading, as surveys."""

from dataclasses import replace

import numpy as np
import pandas as pd

from cwtloc.errors import UserError
from cwtloc.readers import cells, grouping, limits, names
from cwtloc.readers.columns import Column
from cwtloc.readers.damage import DamagedRowsError
from cwtloc.readers.labels import Labels, read_labels
from cwtloc.readers.options import ReadOptions
from cwtloc.readers.roles import OF_READINGS, column_names
from cwtloc.readers.rows import ReadingRows, SurveyFile, bluetooth_note
from cwtloc.readers.signals import read_signals
from cwtloc.readers.table import Table
from cwtloc.survey.identifiers import canonical_identifier
from cwtloc.text import counted

IMPLAUSIBLE_AGE_S = 300  # for most readings: scanners forget an AP within a minute


def read_long(table: Table, roles: dict[str, Column], options: ReadOptions) -> SurveyFile:
    bssid, rssi = roles["bssid"], roles["rssi"]
    spelled = np.array(["" if text.lower() in cells.BLANKS else text for text in bssid.texts], object)
    access_points, identifiers = pd.factorize(np.array(list(map(canonical_identifier, spelled)), object))
    labels, scans = _scans(table, roles, access_points.astype(np.int32)[bssid.codes], options)
    signals = read_signals(table, [rssi], options, has_gaps=len(table) < len(labels.table) * len(identifiers))
    codes, dbm, notes = bssid.codes, signals.values[0][rssi.codes], [*table.notes, *labels.notes, *signals.notes]
    if "kind" in roles and not options.bluetooth:
        is_bluetooth = roles["kind"].marked(names.names_bluetooth)
        notes += bluetooth_note(table.source, int(is_bluetooth.sum()), "reading")
        dbm[is_bluetooth] = np.nan
        spelled[np.bincount(codes[~is_bluetooth], minlength=len(spelled)) == 0] = ""
    ages_s = _ages_s(table, roles["age"]) if "age" in roles else None
    ssids = roles["ssid"].cells() if "ssid" in roles and options.exclude else None
    rows = ReadingRows(labels.table, spelled, scans, codes, dbm, ages_s, ssids, labels.degrees, labels.metres_per_unit)
    file = SurveyFile.of(rows, table.source, "a row per reading", options, notes)
    if file.repeats > len(file.survey.heard.dbm) / 3:
        _check_repeats(table, rows, access_points, by_time="scan" not in roles)
    ignored = [column.name or "(no name)" for column in table.columns if column not in roles.values()]
    return replace(file, columns=column_names(roles), ignored=ignored, unheard=signals.unheard)


def _check_repeats(table: Table, rows: ReadingRows, access_points: np.ndarray, by_time: bool) -> None:
    """Some scanners list each AP twice. More values, or any under times in whole minutes, are several scans."""
    values = pd.DataFrame({"scan": rows.scans, "ap": access_points[rows.codes], "dbm": rows.dbm}).dropna()
    per_reading = values.groupby(["scan", "ap"])["dbm"].nunique().mean()
    has_seconds = by_time and "time" in rows.labels and (rows.labels["time"] % 60).any()
    if per_reading > (2.5 if has_seconds else 4 / 3):
        raise _unclear_scans(table, f"an AP has {per_reading:.1f} different readings in each")


def _ages_s(table: Table, column: Column) -> np.ndarray:
    ages, bad = cells.parse_numbers(column)
    if bad.any():
        raise table.refuse(column, bad, f"is not a reading's age: correct it, or use --column '{column.name}=ignore'")
    in_milliseconds = column.counts()[np.abs(ages) > IMPLAUSIBLE_AGE_S].sum() > len(table) / 2
    return (ages * (names.seconds_in(column.name) or (0.001 if in_milliseconds else 1))).astype(np.float32)[
        column.codes
    ]


def _scans(
    table: Table, roles: dict[str, Column], access_points: np.ndarray, options: ReadOptions
) -> tuple[Labels, np.ndarray]:
    """Each scan's labels, and (rows,) the scan of each reading."""
    # A scan's rows mostly come together and repeat its labels, so only the first of each such run is parsed.
    of_scans = {role: column for role, column in roles.items() if role not in OF_READINGS}
    begins = np.arange(len(table)) == 0
    for column in of_scans.values():
        begins[1:] |= np.diff(column.codes) != 0
    runs, run_of_row = (
        table.take(np.flatnonzero(begins), list(of_scans.values())),
        np.cumsum(begins, dtype=np.int32) - 1,
    )
    of_scans = dict(zip(of_scans, runs.columns, strict=True))
    key = of_scans.get("scan") or of_scans.get("time") or of_scans.get("date")
    try:
        labels = read_labels(runs, of_scans, options)
        if key and not all(key.texts):
            raise runs.refuse(key, key.texts == "", "leaves a reading without its scan: fill in every row")
    except DamagedRowsError as error:
        raise DamagedRowsError(table.source, error.rows[run_of_row], error.first) from None
    if key:
        numbers = grouping.numbered_scans(labels.table, of_scans.get("scan"))
        limits.check_size(table.source, int(numbers.max()) + 1 if "scan" in roles else 0)
        firsts, scans = labels.table.groupby(numbers).first(), numbers.astype(np.int32)[run_of_row]
        if (
            "scan" in roles
            or table.times_are_scans
            or not grouping.are_fragments(scans, access_points, firsts["time"].to_numpy())
        ):
            return replace(labels, table=firsts), scans
    of_rows = labels.table.iloc[run_of_row].reset_index(drop=True)
    scans = grouping.cut_into_scans(of_rows, access_points)
    count = int(scans.max()) + 1
    if count > 0.8 * len(table) and access_points.max() > 1:
        raise _unclear_scans(table, "nearly every reading stands alone")
    how = f"each ends {'at a pause, ' * bool(key)}at a new label or when its APs come again"
    note = f"{table.source} numbers no scans, so its readings make {counted(count, 'scan')}: {how}."
    return replace(labels, table=of_rows.groupby(scans).first(), notes=[*labels.notes, *[note] * (count > 1)]), scans


def _unclear_scans(table: Table, cause: str) -> UserError:
    return UserError(
        f"{table.source} does not tell its scans apart, since {cause}: give it a column that numbers them, and name "
        "that with --column NAME=scan. If its rows are in order, --column NAME=ignore for a time too coarse will do."
    )
