"""Tables with a row per reading, as surveys."""

import numpy as np
import pandas as pd

from cwtloc.errors import UserError
from cwtloc.survey.identifiers import canonical_identifier
from cwtloc.survey.reading import limits, names
from cwtloc.survey.reading.options import Reading, ReadOptions, bluetooth_note
from cwtloc.survey.reading.roles import column_names, read_labels
from cwtloc.survey.reading.signals import read_signals
from cwtloc.survey.reading.table import Column, Table
from cwtloc.survey.survey import VISIT_GAP_S, Survey, group_numbers

FRAGMENT_GAP_S = 0.5


def read_long(table: Table, roles: dict[str, Column], options: ReadOptions) -> Reading:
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
            raise _unclear_scans(table, f"{repeats:,} readings repeat an AP within one")
        notes.append(f"{table.source}: {repeats:,} readings repeat an AP within their scan; the strongest is kept.")
    survey = Survey(
        rssi,
        tuple(access_points[used]),
        labels.groupby(scans).first(),
        table.source,
        degrees=degrees,
        notes=tuple(notes),
    )
    if "scan" not in roles and _is_fragmented(survey):
        raise _unclear_scans(table, "its times cut scans into pieces")
    ignored = [column.name or "(no name)" for column in table.columns if column not in roles.values()]
    excluded = sorted(set(identifiers[bssid.codes[banned]]))
    return Reading(survey, "a row per reading", column_names(roles), ignored, excluded, signals.unheard)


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
    if "scan" in roles and "time" in labels:  # and again on another day
        gaps = labels["time"].sort_values().groupby(pd.Series(scans)).diff() > VISIT_GAP_S
        keys["outing"] = gaps.groupby(pd.Series(scans)).cumsum()
        scans = pd.factorize(group_numbers(keys, list(keys)))[0]
    if "scan" not in roles and len(table) >= 20 and scans.max() + 1 > 0.8 * len(table):
        raise _unclear_scans(table, f"nearly every reading has its own {key.name!r}")
    return scans


def _is_fragmented(survey: Survey) -> bool:
    """Whether one device's successive scans often come within an instant and share no AP."""
    if len(survey) < 6 or not survey.has("time"):
        return False
    first = survey.take(np.arange(min(len(survey), 2000)))
    heard = ~np.isnan(first.rssi)
    close = (np.abs(np.diff(first.labels["time"])) < FRAGMENT_GAP_S) & (np.diff(first.groups("device")) == 0)
    return bool((close & ~(heard[1:] & heard[:-1]).any(axis=1)).mean() > 0.3)


def _unclear_scans(table: Table, cause: str) -> UserError:
    return UserError(
        f"{table.source} does not tell its scans apart, since {cause}: add a column that numbers the "
        "scans, and name it with --column NAME=scan."
    )
