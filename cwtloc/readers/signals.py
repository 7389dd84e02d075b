"""Telling signal strengths from other numbers, and readings from fillers."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from cwtloc.errors import UserError
from cwtloc.readers.cells import parse_numbers
from cwtloc.readers.columns import Column
from cwtloc.readers.damage import DamagedRowsError
from cwtloc.readers.names import names_percent
from cwtloc.readers.options import ReadOptions
from cwtloc.readers.table import Table
from cwtloc.survey.scan import PERCENT_BELOW, TO_DBM, WEAKEST_DBM, is_reading

TYPICALLY_BELOW_DBM = -15
FLOOR_DBM, LENIENT_FLOOR_DBM = -100, -90
TYPO_BELOW_DBM = -256  # such as -510 for -51; a file, unlike a live scan, can be corrected
DEEP_FILLERS = (-500, -999, -1000, -9999, -32768, -99999)
MOST_MARKERS = 2  # more distinct positive values than this are measurements, not spellings of unheard
LARGEST_POSITIVE = 199  # macOS's percent passes 100; 200 and 255 spell unheard
NOT_DBM = (
    "looks like percent, or dBm without its minus sign: use --strengths unsigned if 67 means −67 dBm, "
    "--strengths percent for Windows' percent, or --strengths nmcli for Linux's"
)


def is_numeric(column: Column) -> bool:
    values, bad = parse_numbers(column)
    counts = column.counts()
    return bool(counts[bad].sum() < counts[~np.isnan(values)].sum())


def is_in_percent(column: Column) -> bool:
    return any(map(names_percent, (column.name, *column.texts[:3])))


def looks_like_positive_signal(column: Column) -> bool:
    """Whether the values can be percent or unsigned dBm, as against a count or a coordinate."""
    values = parse_numbers(column)[0]
    heard = (values > 0) & (values <= LARGEST_POSITIVE)
    if not is_numeric(column) or not heard.any() or (values < 0).any() or _is_counter(column, values):
        return False
    return bool(np.median(np.repeat(values[heard], column.counts()[heard])) >= -TYPICALLY_BELOW_DBM)


def _is_counter(column: Column, values: np.ndarray) -> bool:
    each_once = len(values) == column.length >= 8
    return each_once and set(np.diff(values[column.codes]).tolist()) in ({1.0}, {-1.0})


def looks_like_signal(column: Column) -> bool:
    """Whether the values alone say dBm. A typo does not change that: it is refused later, by row."""
    values, bad = parse_numbers(column)
    counts = column.counts()
    negative = values < 0
    if counts[bad].sum() > counts[negative].sum() or not negative.any():
        return False
    readings = np.repeat(values[negative], counts[negative])
    plausible = readings[readings >= WEAKEST_DBM]
    typical = np.median(plausible) < TYPICALLY_BELOW_DBM if len(plausible) else negative.sum() == 1
    few_markers = (values > 0).sum() <= MOST_MARKERS and (values < WEAKEST_DBM).sum() <= MOST_MARKERS + 1
    return bool(typical and few_markers and not _is_counter(column, values))


@dataclass(frozen=True)
class Signals:
    """For each column, the dBm of each of its texts, NaN where unheard; and how unheard is spelled."""

    values: list[np.ndarray]
    unheard: str
    notes: list[str]


def read_signals(table: Table, columns: Sequence[Column], options: ReadOptions, has_gaps: bool = False) -> Signals:
    """Parse the columns that hold signal strengths, refusing any that are not in dBm or in a stated scale.

    Args:
        has_gaps: The table leaves unheard APs out, which is as good as blank cells.
    """
    parsed, unread = map(list, zip(*map(parse_numbers, columns), strict=True))
    _refuse_any(table, columns, unread, "is not a signal strength: correct it, or use --column '{}=ignore'")
    notes = []
    if not any((values < 0).any() for values in parsed):
        in_percent = any(map(is_in_percent, columns))
        if in_percent and options.strengths in (None, "unsigned"):
            notes = [f"{table.source}: percent is converted as Windows does it; --strengths nmcli is for Linux's."]
        if scale := "percent" if notes else options.strengths:
            parsed = [np.where((each > 0) & (each <= LARGEST_POSITIVE), TO_DBM[scale](each), np.nan) for each in parsed]
    tally, blanks = Counter[float](), 0
    for column, values in zip(columns, parsed, strict=True):
        for value, count in zip(values.tolist(), column.counts().tolist(), strict=True):
            if value == value:
                tally[value] += count
            else:
                blanks += count
    markers = sorted(value for value in tally if value > 0)
    fillers = _fillers(tally, has_gaps or blanks > 0 or bool(markers))
    for values in parsed:
        values[np.isin(values, fillers)] = np.nan
    _check_scale(table, columns, parsed)
    for values in parsed:
        values[~is_reading(values)] = np.nan
    spellings = ["empty"] * bool(blanks) + ["left out"] * has_gaps + [f"{value:g}" for value in (*markers, *fillers)]
    unheard = ", ".join(spellings) or "never: every AP is in every scan"
    return Signals([values.astype(np.float32) for values in parsed], unheard, notes)


def _refuse_any(table: Table, columns: Sequence[Column], bad: Sequence[np.ndarray], problem: str) -> None:
    """One error for the marked texts of all the columns, so that all their rows can be skipped at once."""
    errors = [
        table.refuse(column, own, problem.format(column.name))
        for column, own in zip(columns, bad, strict=True)
        if own.any()
    ]
    if errors:
        rows = np.logical_or.reduce([error.rows for error in errors])
        raise DamagedRowsError(table.source, rows, min(error.first for error in errors))


def _fillers(tally: Counter[float], has_other_spelling: bool) -> list[float]:
    """0 or a floor, where it fills the table in place of blanks. Real readings may lie below the floor."""
    readings = {value: count for value, count in tally.items() if value <= 0}
    if not readings:
        return []
    floor = max((value for value in readings if value <= FLOOR_DBM), key=readings.__getitem__, default=min(readings))
    fillers = {value for value in readings if TYPO_BELOW_DBM <= value < WEAKEST_DBM or value in DEEP_FILLERS}
    if -1 in readings and min(readings) < TYPICALLY_BELOW_DBM and not any(-10 <= value < -1 for value in readings):
        fillers.add(-1)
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
    only_positive, has_dbm = len(positive) == len(distinct), distinct[0] < 0
    for column, values in zip(columns, parsed, strict=True):
        measured = (values > 0) & (values < PERCENT_BELOW)
        is_positive = only_positive or ((values > 0).sum() > MOST_MARKERS and not (values < 0).any())
        is_mixed = measured.sum() > MOST_MARKERS and column.counts()[measured].sum() > 0.05 * len(table)
        if measured.any() and (is_positive or is_mixed):
            fix = f"is positive, among readings in dBm: correct it, or use --column '{column.name}=ignore'"
            raise UserError(str(table.refuse(column, measured, fix if has_dbm else NOT_DBM)))
    too_weak = [values < WEAKEST_DBM for values in parsed]
    _refuse_any(table, columns, too_weak, "is too weak to be dBm: correct it")
