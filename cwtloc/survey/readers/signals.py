"""Telling signal strengths from other numbers, and readings from fillers."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from cwtloc.errors import UserError
from cwtloc.scan import PERCENT_BELOW, WEAKEST_DBM, is_reading
from cwtloc.survey.readers.cells import parse_numbers
from cwtloc.survey.readers.columns import Column
from cwtloc.survey.readers.table import Table

TYPICALLY_BELOW_DBM = -15
FLOOR_DBM, LENIENT_FLOOR_DBM = -100, -90
TYPO_BELOW_DBM = -256  # such as -510 for -51; a file, unlike a live scan, can be corrected
DEEP_FILLERS = (-500, -999, -1000, -9999, -32768, -99999)
MOST_MARKERS = 2  # more distinct positive values than this are measurements, not spellings of unheard
NOT_DBM = (
    "looks like percent, or dBm without its minus sign: export signal strengths in dBm, such as -67 "
    "(Windows' percent is 2 × (dBm + 100))"
)


def looks_like_signal(column: Column) -> bool:
    """Whether the values alone say dBm. A typo does not change that: it is refused later, by row."""
    values, bad = parse_numbers(column)
    counts = column.counts()
    negative = values < 0
    if counts[bad].sum() > counts[negative].sum() or not negative.any():
        return False
    readings = np.repeat(values[negative], counts[negative])
    steps = set(np.diff(values[column.codes]).tolist()) if len(readings) >= 8 and counts.max() == 1 else set()
    plausible = readings[readings >= WEAKEST_DBM]
    typical = np.median(plausible) < TYPICALLY_BELOW_DBM if len(plausible) else negative.sum() == 1
    few_markers = (values > 0).sum() <= MOST_MARKERS and (values < WEAKEST_DBM).sum() <= MOST_MARKERS + 1
    return bool(typical and few_markers and steps not in ({1.0}, {-1.0}))


@dataclass(frozen=True)
class Signals:
    """For each column, the dBm of each of its texts, NaN where unheard; and how unheard is spelled."""

    values: list[np.ndarray]
    unheard: str


def read_signals(table: Table, columns: Sequence[Column], has_gaps: bool = False) -> Signals:
    """Parse the columns that hold signal strengths, refusing any that are not in dBm.

    Args:
        has_gaps: The table leaves unheard APs out, which is as good as blank cells.
    """
    parsed, tally, blanks = [], Counter[float](), 0
    for column in columns:
        values, bad = parse_numbers(column)
        if bad.any():
            percent = any(text.endswith("%") for text in column.texts[bad])
            fix = f"is not a signal strength: correct it, or use --column '{column.name}=ignore'"
            raise table.refuse(column, bad, NOT_DBM if percent else fix)
        for value, count in zip(values.tolist(), column.counts().tolist(), strict=True):
            if value == value:
                tally[value] += count
            else:
                blanks += count
        parsed.append(values)
    markers = sorted(value for value in tally if value > 0)
    fillers = _fillers(tally, has_gaps or blanks > 0 or bool(markers))
    for values in parsed:
        values[np.isin(values, fillers)] = np.nan
    _check_scale(table, columns, parsed)
    for values in parsed:
        values[~is_reading(values)] = np.nan
    spellings = ["empty"] * bool(blanks) + ["left out"] * has_gaps + [f"{value:g}" for value in (*markers, *fillers)]
    return Signals(
        [values.astype(np.float32) for values in parsed], ", ".join(spellings) or "never: every AP is in every scan"
    )


def _fillers(tally: Counter[float], has_other_spelling: bool) -> list[float]:
    """0 or a floor, where it fills the table in place of blanks. Real readings may lie below the floor."""
    readings = {value: count for value, count in tally.items() if value <= 0}
    if not readings:
        return []
    floor = max((value for value in readings if value <= FLOOR_DBM), key=readings.__getitem__, default=min(readings))
    fillers = {value for value in readings if TYPO_BELOW_DBM <= value < WEAKEST_DBM or value in DEEP_FILLERS}
    commonest_other = max((count for value, count in readings.items() if value not in (0, floor)), default=0)
    for candidate in {0.0, floor} & readings.keys():
        count = readings[candidate]
        nearby = max((other for value, other in readings.items() if 0 < abs(value - candidate) <= 5), default=0)
        floods = count >= max(3 * commonest_other, 0.2 * sum(readings.values()), 10)
        if candidate == 0 or candidate <= FLOOR_DBM:
            is_filler = floods or (not has_other_spelling and count >= nearby and candidate >= WEAKEST_DBM)
        else:
            is_filler = candidate <= LENIENT_FLOOR_DBM and floods and not has_other_spelling
        if is_filler:
            fillers.add(candidate)
    return sorted(fillers)


def _check_scale(table: Table, columns: Sequence[Column], parsed: list[np.ndarray]) -> None:
    distinct = np.unique(np.concatenate([values[~np.isnan(values)] for values in parsed]))
    distinct = distinct[distinct < PERCENT_BELOW]
    if not len(distinct):
        return
    positive = distinct[distinct > 0]
    if (np.abs(distinct).max() < -TYPICALLY_BELOW_DBM and len(distinct) > 1) or set(distinct) == {1}:
        raise UserError(
            f"{table.source}, column {columns[0].name!r} and the other APs run from {distinct[0]:g} to "
            f"{distinct[-1]:g}, so they are already scaled: export the raw readings in dBm, such as -67."
        )
    only_positive = len(positive) == len(distinct)
    for column, values in zip(columns, parsed, strict=True):
        measured = (values > 0) & (values < PERCENT_BELOW)
        if measured.any() and (((values > 0).sum() > MOST_MARKERS and not (values < 0).any()) or only_positive):
            raise table.refuse(column, measured, NOT_DBM)
        if measured.sum() > MOST_MARKERS and column.counts()[measured].sum() > 0.05 * len(table):
            raise table.refuse(column, measured, NOT_DBM)
        if (values < WEAKEST_DBM).any():
            raise table.refuse(column, values < WEAKEST_DBM, "is too weak to be dBm: correct it or leave it empty")
