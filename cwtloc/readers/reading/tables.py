"""A table as a survey, by its plan."""

from dataclasses import replace

import numpy as np
import pandas as pd

from cwtloc.errors import UserError
from cwtloc.readers import limits, names
from cwtloc.readers.options import ReadOptions, column_option
from cwtloc.readers.plan import OF_READINGS, Plan
from cwtloc.readers.reading import grouping
from cwtloc.readers.reading.faults import without_damage
from cwtloc.readers.reading.labels import read_labels
from cwtloc.readers.rows import ReadingRows, SurveyFile
from cwtloc.readers.strengths import in_dbm
from cwtloc.readers.table import BLANKS, Column, Table
from cwtloc.survey.identifiers import canonical_identifier
from cwtloc.survey.scan import is_reading
from cwtloc.survey.units import DEGREES, metres_in

ENOUGH_TO_TELL = 10  # scans and APs, from which no real survey has them all unrelated


def read_table(table: Table, plan: Plan, options: ReadOptions) -> SurveyFile:
    table = without_damage(table, plan)
    roles = table.by_role(plan)
    rows = _read_long(table, roles, plan, options) if "rssi" in roles else _read_wide(table, roles, plan, options)
    unit = plan.units.get("x", "")
    rows = replace(rows, degrees=unit == DEGREES, metres_per_unit=metres_in(unit))
    file = SurveyFile.of(rows, table.source, plan, options, list(table.notes))
    if "rssi" in roles:
        _require_a_survey(file, rows, options)
    return replace(file, sheet=table.sheet, excluded=file.excluded + plan.named("excluded"))


def _dbm(numbers: np.ndarray, plan: Plan) -> np.ndarray:
    """NaN where unheard."""
    values = in_dbm(numbers, plan.units["rssi"])
    return np.where(is_reading(values) & ~np.isin(values, plan.unheard), values, np.nan).astype(np.float32)


def _read_wide(table: Table, roles: dict[str, Column], plan: Plan, options: ReadOptions) -> ReadingRows:
    columns = table.strengths(plan)
    dbm = _dbm(np.concatenate([column.numbers for column in columns]), plan)
    readings = np.concatenate([column.counts for column in columns])[~np.isnan(dbm)].sum()
    limits.check_size(table.source, len(table), len(columns), readings)
    by_column = np.split(dbm, np.cumsum([len(column.texts) for column in columns])[:-1])
    heard = [column.rows_of(~np.isnan(values)) for column, values in zip(columns, by_column, strict=True)]
    return ReadingRows(
        read_labels(roles, plan, slice(None), options.has_model),
        np.array([column.name for column in columns], object),
        np.concatenate([rows for rows, _ in heard]),
        np.repeat(np.arange(len(columns), dtype=np.uint16), [len(rows) for rows, _ in heard]),
        np.concatenate([values[codes] for values, (_, codes) in zip(by_column, heard, strict=True)]),
    )


def _read_long(table: Table, roles: dict[str, Column], plan: Plan, options: ReadOptions) -> ReadingRows:
    heard, rssi = roles.get("bssid") or roles["receiver"], roles["rssi"]
    spelled = np.array(["" if text.lower() in BLANKS else text for text in heard.texts], object)
    codes, dbm = heard.codes, _dbm(rssi.numbers, plan)[rssi.codes]
    same = pd.factorize(np.array(list(map(canonical_identifier, spelled)), object))[0].astype(codes.dtype)
    labels, scans = _scans(table, roles, plan, same[codes], options)
    if plan.scans == "window":  # each packet takes its AP's mean, and one of them is kept
        packets = pd.DataFrame({"scan": scans, "ap": same[codes], "dbm": dbm})
        dbm = (
            packets.groupby(["scan", "ap"])["dbm"].transform("mean").mask(packets.duplicated(["scan", "ap"])).to_numpy()
        )
    age, ssid = roles.get("age"), roles.get("ssid")
    ages_s = (age.numbers * names.SECONDS[plan.units["age"]]).astype(np.float32)[age.codes] if age else None
    return ReadingRows(labels, spelled, scans, codes, dbm, ages_s, ssid.cells() if ssid and options.exclude else None)


def _scans(
    table: Table, roles: dict[str, Column], plan: Plan, access_points: np.ndarray, options: ReadOptions
) -> tuple[pd.DataFrame, np.ndarray]:
    """Each scan's labels, and (rows,) the scan of each reading."""
    # A scan's rows mostly come together and repeat its labels, so only the first of each such run is parsed.
    begins = np.full(len(table), plan.scans == "pause")
    begins[0] = True
    for role in roles.keys() - {*OF_READINGS, "ignore"}:
        begins[roles[role].starts] = True
    if table.entries is not None:
        begins[1:] |= np.diff(table.entries) != 0
    firsts = np.flatnonzero(begins)
    labels = read_labels(roles, plan, firsts, options.has_model)
    if plan.scans == "pause":
        scans = grouping.by_pause(labels, access_points)
    elif plan.window_s:
        scans = grouping.by_window(labels, plan.window_s)
        middles = labels.filter(["x", "y"]).groupby(scans).transform("median")
        labels = labels.assign(time=labels["time"] // plan.window_s * plan.window_s, **middles)
    elif plan.scans == "time":
        scans = grouping.by_key(labels, labels["time"].to_numpy())
    else:
        key = roles["scan"].codes if plan.scans == "number" or table.entries is None else table.entries
        scans = grouping.by_key(labels, key[firsts].astype(np.int64))
    limits.check_size(table.source, int(scans.max()) + 1)
    of_rows = np.repeat(scans.astype(np.int32), np.diff(firsts, append=len(table)))
    return labels if scans.max() + 1 == len(scans) else labels.groupby(scans).first(), of_rows


def _require_a_survey(file: SurveyFile, rows: ReadingRows, options: ReadOptions) -> None:
    """Refuse what only a wrong plan gives, and name the option that changes it."""
    plan, heard, source = file.plan, file.survey.heard, file.survey.name
    key = plan.named({"number": "scan", "time": "time", "pause": "time"}.get(plan.scans or "", ""))
    fix = f"use {column_option(key[0], 'ignore')} if its rows are in order, or " if key else ""
    unclear = f"{source} does not tell its scans apart, since {{}}: {fix}add a column `scan` that numbers them."
    if np.isfinite(rows.dbm).sum() > 4 / 3 * len(heard.dbm) and plan.scans != "entry":
        values = pd.DataFrame({"scan": rows.scans, "ap": rows.codes, "dbm": rows.dbm}).dropna().drop_duplicates()
        repeats = len(values) / len(values.drop_duplicates(["scan", "ap"]))
        if repeats > (grouping.MOST_REPEATS if plan.scans == "time" else 4 / 3):
            raise UserError(unclear.replace("{}", f"an AP has {repeats:.1f} different readings in each"))
    scans, counts = np.count_nonzero(heard.counts()), np.bincount(heard.columns, minlength=1)
    is_guess = plan.scans == "pause" or (plan.scans == "number" and scans >= ENOUGH_TO_TELL)
    if is_guess and np.count_nonzero(counts) > 2 and scans > 0.8 * len(heard.dbm):
        raise UserError(unclear.replace("{}", "nearly every reading stands alone"))
    sender = next(each for each in plan.columns if each.role in ("bssid", "receiver"))
    is_own = sender.by in ("option", "format") or options.has_model or file.plan.format.startswith("WiGLE")
    if not is_own and scans >= ENOUGH_TO_TELL and counts.max() == 1:
        raise UserError(
            f"{source} would have no access point that two scans share, so {sender.column!r} may hold something else. "
            f"If it does name the access points, say so with {column_option(sender.column, 'bssid')}."
        )
