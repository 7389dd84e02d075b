"""Cells as numbers, times and labels."""

import re
import warnings
from functools import lru_cache

import numpy as np
import pandas as pd

from cwtloc.scan import epoch_seconds
from cwtloc.survey.readers.columns import Column
from cwtloc.survey.readers.names import names_milliseconds
from cwtloc.survey.readers.table import Table

BLANKS = frozenset({"", "nan", "na", "n/a", "#n/a", "<na>", "null", "none", "nat", "-", "--", "–", "—", "-inf"})
SPREADSHEET_DAYS = (25_569, 60_000)  # 1970 and 2064, as spreadsheets number days
_NUMBER = re.compile(r"([-+]?) ?((?:\d+[.,]?\d*|[.,]\d+)(?:e[-+]?\d+)?)\s*(?:dbm?|m|°)?")
_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")
_MINUSES = str.maketrans("−–\u2010\u2011", "----")


@lru_cache(maxsize=4096)  # every AP's column holds the same few texts
def _number(text: str) -> float:
    text = text.lower()
    if text in BLANKS:
        return np.nan
    match = _NUMBER.fullmatch(text.translate(_MINUSES))
    return float(match[1] + match[2].replace(",", ".")) if match else np.inf


def parse_numbers(column: Column) -> tuple[np.ndarray, np.ndarray]:
    """For each of the column's texts: its value, NaN if blank, and whether it is no number at all."""
    values = np.array([_number(text) for text in column.texts], float)
    bad = np.isinf(values)
    return np.where(bad, np.nan, values), bad


def numbers(table: Table, column: Column) -> np.ndarray:
    """(rows,) the cells as numbers, NaN where blank."""
    values, bad = parse_numbers(column)
    if bad.any():
        raise table.refuse(column, bad, "is not a number: write it without units or thousands separators")
    with_comma = np.array(["," in text for text in column.texts], dtype=bool)
    if with_comma.any():
        grouped = np.array([_THOUSANDS.fullmatch(text) is not None for text in column.texts])
        with_point = np.array(["." in text for text in column.texts], dtype=bool)
        if (with_point.any() or (table.comma_separated and grouped[with_comma].all())) and grouped.any():
            raise table.refuse(column, grouped, "may be a decimal or thousands: remove thousands separators")
    return values[column.codes]


def labels(column: Column, whole_numbers: bool = False) -> np.ndarray:
    """(rows,) the cells as typed, None where empty. With `whole_numbers`, 2.0 is 2 and NA is empty."""
    texts = column.texts
    if whole_numbers:
        texts = np.array(
            ["" if text.lower() in BLANKS else re.sub(r"^(-?\d+)[.,]0+$", r"\1", text) for text in texts], object
        )
    return np.where(texts == "", None, texts)[column.codes]  # type: ignore[call-overload]


def seconds(table: Table, column: Column) -> np.ndarray:
    """(rows,) times in seconds, from numbers, clock times or dates."""
    values, bad = parse_numbers(column)
    if not bad.any():
        rounded = np.array([re.fullmatch(r"\d([.,]\d{1,6})?E\+\d\d", text) is not None for text in column.texts], bool)
        if rounded.any():
            raise table.refuse(column, rounded, "was rounded by a spreadsheet: export the times in full")
        if names_milliseconds(column.name):
            return values[column.codes] / 1000
        if _are_spreadsheet_days(values):
            return np.round((values - SPREADSHEET_DAYS[0]) * 86_400, 3)[column.codes]
        return np.array([epoch_seconds(value) for value in values.tolist()])[column.codes]
    texts = pd.Series(column.texts).where(bad | ~np.isnan(values))
    if texts.dropna().str.fullmatch(r"(?i)\d{1,2}:\d\d(:\d\d([.,]\d+)?)?( ?[ap]m)?").all():
        texts = "1970-01-01 " + texts
    elapsed = _parse_dates(texts, format="ISO8601")
    if elapsed.isna().sum() > texts.isna().sum():
        elapsed = _parse_local_dates(table, column, texts)
    unread = (elapsed.isna() & texts.notna()).to_numpy()
    if unread.any():
        raise table.refuse(
            column, unread, f"is not a time: write 2024-03-01 14:05:00, or use --column '{column.name}=ignore'"
        )
    return elapsed.to_numpy(dtype=float)[column.codes]


def _are_spreadsheet_days(values: np.ndarray) -> bool:
    """A date that lost its format. Seconds of the same size would be far more than 0.01 apart."""
    distinct = np.unique(values[~np.isnan(values)])
    in_range = len(distinct) > 1 and distinct[0] > SPREADSHEET_DAYS[0] and distinct[-1] < SPREADSHEET_DAYS[1]
    return bool(in_range and np.diff(distinct).min() < 0.01 and (np.round(distinct, 3) != distinct).any())


def _parse_dates(texts: pd.Series, **settings: object) -> pd.Series:
    with warnings.catch_warnings(action="ignore"):
        times = pd.to_datetime(texts, utc=True, errors="coerce", **settings)
    return (times - pd.Timestamp(0, tz="UTC")).dt.total_seconds()


def _parse_local_dates(table: Table, column: Column, texts: pd.Series) -> pd.Series:
    """Dates such as 01/02/2024, whose order of day and month only the other dates can settle."""
    fields = texts.str.extract(r"^(\d{1,2})([./-])(\d{1,2})\2\d{2,4}").dropna()
    if fields.empty:
        return _parse_dates(texts, format="mixed")
    day_first = (fields[0].astype(int) > 12).any() or (fields[1] == ".").all()
    month_first = (fields[2].astype(int) > 12).any()
    elapsed = _parse_dates(texts, format="mixed", dayfirst=bool(day_first))
    if day_first == month_first:
        other = _parse_dates(texts, format="mixed", dayfirst=not day_first)
        # Times only order scans and part visits, so if both ways give one order, either will do.
        if day_first or not elapsed.rank().equals(other.rank()):
            raise table.refuse(
                column, texts.notna().to_numpy(), "may have its day or its month first: write 2024-03-01"
            )
    return elapsed
