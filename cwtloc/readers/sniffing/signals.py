"""Telling signal strengths from other numbers, and readings from fillers."""

from collections.abc import Sequence

import numpy as np

from cwtloc.errors import UserError
from cwtloc.readers.names import names_no_percentage, unit_of
from cwtloc.readers.options import ReadOptions, column_option
from cwtloc.readers.strengths import DBM, LARGEST_POSITIVE, TYPICALLY_BELOW_DBM, in_dbm
from cwtloc.readers.table import Column, Table
from cwtloc.survey.scan import PERCENT_BELOW, WEAKEST_DBM
from cwtloc.survey.units import WIDEST_SITE_DEGREES

FLOOR_DBM, LENIENT_FLOOR_DBM = -100, -90  # the fillers that public surveys use, down to −200
TYPO_BELOW_DBM = -256  # such as -510 for -51; a file, unlike a live scan, can be corrected
DEEP_FILLERS = (-500, -999, -1000, -9999, -32768, -99999)
MOST_MARKERS = 2  # more distinct positive values than this are measurements, not spellings of unheard
NOT_DBM = (
    "looks like percent, or dBm without its minus sign: use --strengths unsigned if it is the latter, "
    "--strengths percent for Windows' percent, or --strengths nmcli for Linux's"
)


def is_in_percent(column: Column) -> bool:
    return unit_of(column.name) in ("%", "percent", "pct") or any(
        text[-1:] == "%" for text in (column.name, *column.texts[:3])
    )


def looks_like_signal(column: Column) -> bool:
    """Whether the values alone say dBm. A typo does not change that: it is refused later, by row."""
    values, counts = column.numbers, column.counts
    negative = values < 0
    if counts[np.isinf(values)].sum() > counts[negative].sum() or not negative.any():
        return False
    plausible = negative & (values >= WEAKEST_DBM)
    weak = counts[plausible & (values < TYPICALLY_BELOW_DBM)].sum()
    is_typical = weak > counts[plausible].sum() / 2 if plausible.any() else negative.sum() == 1
    markers = np.count_nonzero((values > 0) & (values < np.inf))
    has_few_markers = markers <= MOST_MARKERS and (values < WEAKEST_DBM).sum() <= MOST_MARKERS + 1
    return bool(is_typical and has_few_markers and not _is_counter(column) and not _is_in_degrees(column))


def looks_like_positive_signal(column: Column) -> bool:
    """Whether the values can be percent or unsigned dBm, as against a count or a coordinate."""
    values, counts = column.numbers, column.counts
    is_typical = counts[(values >= -TYPICALLY_BELOW_DBM) & (values <= LARGEST_POSITIVE)].sum()
    heard = counts[(values > 0) & ~np.isin(values, (200, 255))].sum()
    is_other = (values < 0).any() or names_no_percentage(column.name) or _is_counter(column)
    return bool(is_typical >= heard / 2 > 0 and not is_other)


def _is_counter(column: Column) -> bool:
    each_once = len(column.texts) == column.length >= 8
    return each_once and np.isfinite(column.numbers).all() and set(np.diff(column.numbers).tolist()) in ({1.0}, {-1.0})


def _is_in_degrees(column: Column) -> bool:
    """A longitude such as −73.60012 has a strength's size, but many decimals, and it hardly changes."""
    values = column.numbers[np.isfinite(column.numbers) & (column.numbers != 0)]
    has_decimals = any(len(text.replace(",", ".").partition(".")[2]) > 3 for text in column.texts[:10])
    is_filled = column.counts[np.isfinite(column.numbers)].sum() > max(2, column.length / 2)
    return bool(has_decimals and is_filled and np.ptp(values) < WIDEST_SITE_DEGREES and (values % 1).any())


def sniff_strengths(
    table: Table, columns: Sequence[Column], options: ReadOptions, has_gaps: bool = False
) -> tuple[str, tuple[float, ...]]:
    """The strengths' unit, and the values that mean unheard. Refuses those that are in no known unit.

    Args:
        has_gaps: The table leaves unheard APs out, which is as good as blank cells.
    """
    values, counts = (np.concatenate([getattr(each, part) for each in columns]) for part in ("numbers", "counts"))
    unit = DBM
    if not (values < 0).any():
        is_percent = "rssi" in table.stated.units or any(map(is_in_percent, columns))
        remembered = "percent" if is_percent and options.strengths != "nmcli" else options.strengths
        unit = options.told("strengths") or remembered or DBM
    values = in_dbm(values, unit)
    distinct, places = np.unique(values[np.isfinite(values)], return_inverse=True)
    tally = dict(zip(distinct.tolist(), np.bincount(places, counts[np.isfinite(values)]).tolist(), strict=True))
    markers = distinct[distinct > 0].tolist()
    fillers = table.stated.unheard or _fillers(tally, has_gaps or np.isnan(values).any() or bool(markers))
    _check_unit(table, columns, distinct[~np.isin(distinct, fillers) & (distinct < PERCENT_BELOW)])
    return unit, (*markers, *fillers)


def _fillers(tally: dict[float, float], has_other_spelling: bool) -> tuple[float, ...]:
    """0 or a floor, where it fills the table in place of blanks. Real readings may lie below the floor."""
    readings = {value: count for value, count in tally.items() if value <= 0}
    if not readings:
        return ()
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
    return tuple(sorted(fillers))


def _check_unit(table: Table, columns: Sequence[Column], distinct: np.ndarray) -> None:
    """`distinct` are the sorted values that are no fillers."""
    if not len(distinct):
        return
    if (np.abs(distinct).max() < -TYPICALLY_BELOW_DBM and len(distinct) > 1) or set(distinct) == {1}:
        raise UserError(
            f"{table.source}, column {columns[0].name!r} and the other APs run from {distinct[0]:g} to "
            f"{distinct[-1]:g}, so they are already scaled: export the raw readings in dBm, such as -67."
        )
    for column in columns if distinct[-1] > 0 else ():
        values = column.numbers
        measured = (values > 0) & (values < PERCENT_BELOW)
        is_positive = distinct[0] > 0 or (np.sum((values >= 0) & (values < PERCENT_BELOW)) > 1 and not any(values < 0))
        is_mixed = measured.sum() > MOST_MARKERS and column.counts[measured].sum() > 0.05 * len(table)
        if measured.any() and (is_positive or is_mixed):
            fix = f"is positive, among readings in dBm: correct it, or use {column_option(column.name, 'ignore')}"
            raise UserError(table.fault(column, measured, fix if distinct[0] < 0 else NOT_DBM).refusal(table.source))
