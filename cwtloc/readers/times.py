"""Cells as times."""

import re
import warnings
from dataclasses import replace

import numpy as np
import pandas as pd

from cwtloc.errors import UserError
from cwtloc.readers.cells import parse_numbers
from cwtloc.readers.columns import Column
from cwtloc.readers.names import seconds_in
from cwtloc.readers.table import Table
from cwtloc.survey.scan import epoch_seconds
from cwtloc.survey.survey import VISIT_GAP_S

SPREADSHEET_DAYS = (25_569, 60_000)  # 1970 and 2064, as spreadsheets number days
_CLOCK = r"(?i)\d{1,2}:\d\d(:\d\d([.,]\d+)?)?( ?[ap]m)?"
# As in a file's name: 20240301140500 or 2024-03-01_14-05-00. No Unix time of this century looks like that.
_COMPACT = re.compile(r"^(20\d\d)-?([01]\d)-?([0-3]\d)[_ T-]?([0-2]\d)[-_]?([0-5]\d)[-_]?([0-5]\d)(\d{3})?$")
_MINUTES = r"^(\d{1,2}):(\d\d[.,]\d+)$"  # how Excel shows a time that has fractions of a second


def seconds(table: Table, column: Column, dates: str | None = None) -> np.ndarray:
    """(rows,) times in seconds, from numbers, clock times or dates."""
    column = replace(column, texts=np.array([_COMPACT.sub(_as_iso, text) for text in column.texts], object))
    values, bad = parse_numbers(column)
    counts = column.counts()
    problem = f"is not a time: write 2024-03-01 14:05:00, or use --column '{column.name}=ignore'"
    if counts[bad].sum() <= counts[~np.isnan(values)].sum():
        if bad.any():
            raise table.refuse(column, bad, problem)
        return _from_numbers(table, column, values)[column.codes]
    texts = pd.Series(column.texts).where(bad | ~np.isnan(values))
    minutes = texts.str.extract(_MINUTES).apply(lambda part: part.str.replace(",", ".")).astype(float)
    if is_hourless := minutes[0].count() > texts.count() / 2:
        elapsed = 60 * minutes[0] + minutes[1]
    else:
        if texts.dropna().str.fullmatch(_CLOCK).mean() > 0.5:
            texts = "1970-01-01 " + texts
        elapsed = _parse_dates(texts, format="ISO8601")
        if elapsed.count() < texts.count():
            elapsed = elapsed.fillna(_parse_local_dates(table, column, texts.where(elapsed.isna()), dates))
    if (unread := (elapsed.isna() & texts.notna()).to_numpy()).any():
        raise table.refuse(column, unread, problem)
    of_rows = elapsed.to_numpy(dtype=float)[column.codes]
    return of_rows + 3600 * np.cumsum(np.diff(of_rows, prepend=0) < -1800) if is_hourless else of_rows


def _as_iso(match: re.Match[str]) -> str:
    return "{}-{}-{} {}:{}:{}.{}".format(*match.groups("0"))


def _from_numbers(table: Table, column: Column, values: np.ndarray) -> np.ndarray:
    rounded = np.array([re.fullmatch(r"\d([.,]\d{1,6})?E\+\d\d", text) is not None for text in column.texts], bool)
    if rounded.any():
        raise table.refuse(column, rounded, "was rounded by a spreadsheet: export the times in full")
    if (unit_s := seconds_in(column.name)) not in (None, 1):
        return values / (1 / unit_s)
    if _are_spreadsheet_days(values):
        return np.round((values - SPREADSHEET_DAYS[0]) * 86_400, 3)
    return np.array([epoch_seconds(value) for value in values.tolist()])


def _are_spreadsheet_days(values: np.ndarray) -> bool:
    """A date that lost its format. Seconds of the same size would be far more than 0.01 apart."""
    distinct = np.unique(values[~np.isnan(values)])
    in_range = len(distinct) > 1 and distinct[0] > SPREADSHEET_DAYS[0] and distinct[-1] < SPREADSHEET_DAYS[1]
    return bool(in_range and np.diff(distinct).min() < 0.01 and (np.round(distinct, 3) != distinct).any())


def _parse_dates(texts: pd.Series, **settings: object) -> pd.Series:
    with warnings.catch_warnings(action="ignore"):
        times = pd.to_datetime(texts, utc=True, errors="coerce", **settings)
    return (times - pd.Timestamp(0, tz="UTC")).dt.total_seconds()


def _parse_local_dates(table: Table, column: Column, texts: pd.Series, dates: str | None) -> pd.Series:
    """Dates such as 01/02/2024, whose order of day and month only the other dates, or the user, can settle."""
    fields = texts.str.extract(r"^(\d{1,2})([./-])(\d{1,2})\2\d{2,4}").dropna()
    if fields.empty:
        return _parse_dates(texts, format="mixed")
    day_first = (fields[0].astype(int) > 12).any() or (fields[1] == ".").all()
    month_first = (fields[2].astype(int) > 12).any()
    if day_first != month_first or dates:
        return _parse_dates(
            texts, format="mixed", dayfirst=bool(day_first if day_first != month_first else dates == "day-first")
        )
    both = [_parse_dates(texts, format="mixed", dayfirst=first) for first in (False, True)]
    if day_first or not both[0].rank().equals(both[1].rank()):
        raise UserError(
            f"{table.source}, column {column.name!r}: {texts[fields.index[0]]!r} may have its day or its month "
            "first: say which with --dates day-first or --dates month-first."
        )
    # Times only order scans and part visits. Read the wrong way, midnight would be a month long.
    return min(both, key=lambda elapsed: (elapsed.sort_values().diff() > VISIT_GAP_S).sum())
