"""Cells as times."""

import re
import warnings
from collections.abc import Mapping
from functools import lru_cache

import numpy as np
import pandas as pd

from cwtloc.readers.names import SECONDS
from cwtloc.readers.table import Column
from cwtloc.survey.scan import epoch_seconds

UNIX, DAYS, MINUTES, DATES = "Unix time or seconds", "spreadsheet days", "minutes and seconds", "dates"
DAY_ORDERS = ("month-first", "day-first")
SPREADSHEET_EPOCH = 25_569  # 1970, as spreadsheets number days
CLOCK = re.compile(r"(?i)\d{1,2}:\d\d(:\d\d([.,]\d+)?)?( ?[ap]m)?")
# As in a file's name: 20240301140500 or 2024-03-01_14-05-00. No Unix time of this century looks like that.
COMPACT = re.compile(r"(20\d\d)-?([01]\d)-?([0-3]\d)[_ T-]?([0-2]\d)[-_]?([0-5]\d)(?:[-_]?([0-5]\d)(\d{3})?)?")
HOURLESS = re.compile(r"(\d{1,2}):(\d\d)[.,](\d+)")  # how Excel shows a time that has fractions of a second
# Of Java and Android: a zone's name before the year, a colon before the milliseconds, and dashes for colons.
_ODD_SPELLINGS = (
    (re.compile(r" [A-Z]{3,4}(?= \d{4}$)"), ""),
    (re.compile(r"(?<=\d:\d\d:\d\d):(?=\d+$)"), "."),
    (re.compile(r"[_ ](\d\d)-(\d\d)-(\d\d)$"), r" \1:\2:\3"),
)


def time_column(roles: Mapping[str, Column]) -> Column | None:
    """The time, with a separate column of dates joined to it."""
    return _joined(roles["date"], roles["time"]) if "date" in roles else roles.get("time")


@lru_cache(maxsize=1)  # sniffing and reading both ask
def _joined(date: Column, time: Column) -> Column:
    days = np.array([text.removesuffix(" 00:00:00") for text in date.texts], object)[date.codes]
    return Column.of(date.name, days + " " + time.cells())


@lru_cache(maxsize=2)
def seconds(column: Column, unit: str) -> np.ndarray:
    """(texts,) NaN for a blank, and infinity for what is no time in that unit."""
    if unit == UNIX:
        return np.asarray(epoch_seconds(column.numbers))
    if unit == DAYS:
        return np.round((column.numbers - SPREADSHEET_EPOCH) * 86_400, 3)
    if unit in SECONDS:
        return column.numbers / (1 / SECONDS[unit])
    if unit == MINUTES:
        found = map(HOURLESS.fullmatch, column.texts)
        elapsed = pd.Series([60 * int(each[1]) + float(f"{each[2]}.{each[3]}") if each else np.nan for each in found])
    else:
        texts = pd.Series(list(map(_respelled, column.texts)), dtype=object)
        elapsed = _parse(texts, format="ISO8601")
        elapsed = elapsed.fillna(_parse(texts[elapsed.isna()], format="mixed", dayfirst=unit == "day-first"))
    return np.where(np.isnan(column.numbers), np.nan, elapsed.fillna(np.inf))


def seconds_of_rows(column: Column, unit: str, rows: np.ndarray | slice) -> np.ndarray:
    times_s = seconds(column, unit)[column.codes[rows]]
    if unit == MINUTES:  # an hour passes each time that they start again
        times_s += 3600 * np.cumsum(np.diff(times_s, prepend=0) < -1800)
    return times_s


def _respelled(text: str) -> str:
    if compact := COMPACT.fullmatch(text):
        return "{}-{}-{} {}:{}:{}.{}".format(*compact.groups("00"))
    for pattern, plain in _ODD_SPELLINGS:
        text = pattern.sub(plain, text)
    return f"1970-01-01 {text}" if CLOCK.fullmatch(text) else text


def _parse(texts: pd.Series, **settings: object) -> pd.Series:
    with warnings.catch_warnings(action="ignore"):
        times = pd.to_datetime(texts, utc=True, errors="coerce", **settings)
    return (times.where(times.dt.year.between(1969, 2200)) - pd.Timestamp("1970", tz="UTC")).dt.total_seconds()
