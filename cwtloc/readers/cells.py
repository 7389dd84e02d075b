"""Cells as numbers and labels."""

import re
import unicodedata
from functools import lru_cache

import numpy as np

from cwtloc.readers.columns import Column
from cwtloc.readers.table import Table

BLANKS = frozenset({"", "nan", "na", "n/a", "#n/a", "<na>", "null", "none", "nat", "-", "--", "–", "—", "-inf"})
_NUMBER = re.compile(r"([-+]?) ?((?:\d+[.,]?\d*|[.,]\d+)(?:e[-+]?\d+)?)\s*(?:dbm?|m|°|%)?")
_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")
_MINUSES = str.maketrans("−–\u2010\u2011", "----")


@lru_cache(maxsize=4096)  # every AP's column holds the same few texts
def _number(text: str) -> float:
    text = unicodedata.normalize("NFKC", text).lower()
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
            raise table.refuse(column, grouped, "may be a decimal or thousands: write it without thousands separators")
    return values[column.codes]


def labels(column: Column, whole_numbers: bool = False) -> np.ndarray:
    """(rows,) the cells as typed, None where empty. With `whole_numbers`, 2.0 is 2 and NA is empty."""
    texts = column.texts
    if whole_numbers:
        texts = np.array(
            ["" if text.lower() in BLANKS else re.sub(r"^(-?\d+)[.,]0+$", r"\1", text) for text in texts], object
        )
    return np.where(texts == "", None, texts)[column.codes]  # type: ignore[call-overload]
