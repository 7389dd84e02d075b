"""Tables with a row per reading, as surveys."""

from dataclasses import replace

import numpy as np
import pandas as pd

from cwtloc.errors import UserError
from cwtloc.identifiers import canonical_identifier
from cwtloc.survey.readers import cells, limits, names
from cwtloc.survey.readers.columns import Column
from cwtloc.survey.readers.options import ReadOptions
from cwtloc.survey.readers.roles import OF_READINGS, column_names, read_labels
from cwtloc.survey.readers.rows import ReadingRows, SurveyFile, bluetooth_note
from cwtloc.survey.readers.signals import read_signals
from cwtloc.survey.readers.table import Table
from cwtloc.survey.survey import VISIT_GAP_S, Survey, group_numbers

FRAGMENT_GAP_S = 0.5
IMPLAUSIBLE_AGE_S = 300  # for most readings: scanners forget an AP within a minute


def read_long(table: Table, roles: dict[str, Column], options: ReadOptions) -> SurveyFile:
    bssid, rssi = roles["bssid"], roles["rssi"]
    labels, scans, degrees = _scans(table, roles)
    spelled = np.array(["" if text.lower() in cells.BLANKS else text for text in bssid.texts], object)
    has_gaps = len(table) < len(labels) * len(set(map(canonical_identifier, spelled)))
    signals = read_signals(table, [rssi], has_gaps)
    codes, dbm, notes = bssid.codes, signals.values[0][rssi.codes], list(table.notes)
    if "kind" in roles and not options.bluetooth:
        is_bluetooth = np.array([names.names_bluetooth(kind) for kind in roles["kind"].texts])[roles["kind"].codes]
        notes += bluetooth_note(table.source, int(is_bluetooth.sum()), "readings")
        dbm[is_bluetooth] = np.nan
        spelled[np.bincount(codes[~is_bluetooth], minlength=len(spelled)) == 0] = ""
    banned = None
    if "ssid" in roles and options.exclude:
        banned = np.array([options.excludes(name) for name in roles["ssid"].texts])[roles["ssid"].codes]
    ages_s = _ages_s(table, roles["age"]) if "age" in roles else None
    rows = ReadingRows(labels, spelled, scans, codes, dbm, ages_s, banned, degrees)
    file = SurveyFile.of(rows, table.source, "a row per reading", options, notes)
    if file.repeats > (file.repeats + len(file.survey.heard.dbm)) / 4:
        raise _unclear_scans(table, f"{file.repeats:,} readings repeat an AP within one")
    if "scan" not in roles and _is_fragmented(file.survey):
        raise _unclear_scans(table, "its times cut scans into pieces")
    ignored = [column.name or "(no name)" for column in table.columns if column not in roles.values()]
    return replace(file, columns=column_names(roles), ignored=ignored, unheard=signals.unheard)


def _ages_s(table: Table, column: Column) -> np.ndarray:
    ages, bad = cells.parse_numbers(column)
    ages /= 1000 if names.names_milliseconds(column.name) else 1
    if column.counts()[ages > IMPLAUSIBLE_AGE_S].sum() > len(table) / 2:
        bad |= ages > IMPLAUSIBLE_AGE_S
    if bad.any():
        fix = f"correct it, name the column age_ms if it is in milliseconds, or use --column '{column.name}=ignore'"
        raise table.refuse(column, bad, f"is not a reading's age in seconds: {fix}")
    return ages.astype(np.float32)[column.codes]


def _scans(table: Table, roles: dict[str, Column]) -> tuple[pd.DataFrame, np.ndarray, bool]:
    """Each scan's labels, (rows,) the scan of each reading, and whether x and y are degrees."""
    # A scan's rows mostly come together and repeat its labels, so only the first of each such run is parsed.
    of_scans = {role: column for role, column in roles.items() if role not in OF_READINGS}
    begins = np.arange(len(table)) == 0
    for column in of_scans.values():
        begins[1:] |= np.diff(column.codes) != 0
    runs = table.take(np.flatnonzero(begins), list(of_scans.values()))
    of_scans = dict(zip(of_scans, runs.columns, strict=True))
    labels, degrees = read_labels(runs, of_scans)
    scans = _scan_numbers(runs, of_scans, labels)
    if "scan" not in roles and len(table) >= 20 and scans.max() + 1 > 0.8 * len(table):
        raise _unclear_scans(table, f"nearly every reading has its own {(roles.get('time') or roles['date']).name!r}")
    limits.check_size(table.source, int(scans.max()) + 1)
    return labels.groupby(scans).first(), scans.astype(np.int32)[np.cumsum(begins) - 1], degrees


def _scan_numbers(table: Table, roles: dict[str, Column], labels: pd.DataFrame) -> np.ndarray:
    """(rows,) the scan of each row, numbered in order of appearance.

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
    if "scan" in roles and "time" in labels:  # and again on another day
        gaps = labels["time"].sort_values().groupby(pd.Series(scans)).diff() > VISIT_GAP_S
        keys["outing"] = gaps.groupby(pd.Series(scans)).cumsum()
        scans = pd.factorize(group_numbers(keys, list(keys)))[0]
    return scans


def _is_fragmented(survey: Survey) -> bool:
    """Whether one device's successive scans often come within an instant and share no AP."""
    if len(survey) < 6 or not survey.has("time"):
        return False
    first = survey.take(np.arange(min(len(survey), 2000)))
    scans, width = first.heard.scans(), first.heard.width
    heard = scans * width + first.heard.columns
    shared = np.bincount(scans[np.isin(heard + width, heard)], minlength=len(first))[:-1]  # with the next scan
    close = (np.abs(np.diff(first.labels["time"])) < FRAGMENT_GAP_S) & (np.diff(first.groups("device")) == 0)
    return bool((close & (shared == 0)).mean() > 0.3)


def _unclear_scans(table: Table, cause: str) -> UserError:
    return UserError(
        f"{table.source} does not tell its scans apart, since {cause}: add a column that numbers the "
        "scans, and name it with --column NAME=scan."
    )
