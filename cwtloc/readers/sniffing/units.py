"""The units of times, ages and coordinates."""

import re

import numpy as np
import pandas as pd

from cwtloc.errors import UserError
from cwtloc.readers import names, times
from cwtloc.readers.options import ReadOptions, column_option
from cwtloc.readers.table import Column, Table
from cwtloc.survey.scan import epoch_seconds
from cwtloc.survey.survey import VISIT_GAP_S
from cwtloc.survey.units import DEGREES, metres_in

UNIX_TIMES_S = (1.2e9, 2.2e9)  # from 2008 to 2039
LAST_SPREADSHEET_DAY = 60_000  # in 2064
IMPLAUSIBLE_AGE_S = 300  # for most readings: scanners forget an AP within a minute
WIDEST_SURVEY_DEGREES = 0.5  # about 50 km
_LOCAL_DATE = re.compile(r"(\d{1,2})(?P<mark>[./-])(\d{1,2})(?P=mark)\d{2,4}")
_MONTH = "(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_DAY = rf"20\d\d[-/]\d\d?[-/]\d\d?|{_LOCAL_DATE.pattern}|\d\d?[ -]{_MONTH}[ -]\d{{2,4}}|{_MONTH} \d\d?,? 20\d\d"
_DATE = re.compile(rf"({_DAY})([T ,]+\d\d?:\d\d.*)?|{times.CLOCK.pattern[4:]}", re.I)


def is_clock(column: Column) -> bool:
    return all(":" in text[:3] for text in column.texts if text)


def holds_times(column: Column) -> bool:
    """Dates or clock times; or Unix times, which seldom go back from one row to the next."""
    if not column.is_numeric:
        return bool(column.counts[column.where(_DATE.fullmatch)].sum() > 0.9 * column.length)
    times_s = epoch_seconds(column.numbers)
    is_recent = column.counts[(times_s > UNIX_TIMES_S[0]) & (times_s < UNIX_TIMES_S[1])].sum() > 0.9 * column.length
    return bool(is_recent and len(times_s) > 1 and np.mean(np.diff(times_s[column.runs]) < 0) < 0.4)


def time_unit(table: Table, column: Column, options: ReadOptions) -> str:
    first = next(filter(None, column.texts), "")
    if times.HOURLESS.fullmatch(first):
        return times.MINUTES
    if not column.is_numeric or times.COMPACT.fullmatch(first):
        return _day_order(table, column, options) or times.DATES
    if names.SECONDS.get(stated := names.unit_of(column.name), 1) != 1:
        return stated
    # A date that lost its format. Seconds of the same size would be far more than 0.01 apart.
    days = np.unique(column.numbers[np.isfinite(column.numbers)])
    in_range = len(days) > 1 and days[0] > times.SPREADSHEET_EPOCH and days[-1] < LAST_SPREADSHEET_DAY
    return times.DAYS if in_range and np.diff(days).min() < 0.01 and (np.round(days, 3) != days).any() else times.UNIX


def _day_order(table: Table, column: Column, options: ReadOptions) -> str | None:
    """For dates such as 01/02/2024, which only the other dates, or the user, can settle."""
    found = list(filter(None, map(_LOCAL_DATE.match, column.texts)))
    if not found:
        return None
    possible = [
        order
        for order, month in zip(times.DAY_ORDERS, (1, 3), strict=True)
        if max(int(each[month]) for each in found) <= 12
    ]
    if (told := options.told("dates")) and possible and told not in possible:
        raise UserError(f"{table.source}, column {column.name!r} cannot be {told}: use --dates {possible[0]}.")
    if len(possible) == 1 or options.dates:
        return possible[0] if len(possible) == 1 else options.dates
    if all(each[2] == "." for each in found):
        return "day-first"
    both = {order: pd.Series(times.seconds(column, order)) for order in possible}
    if not both or not both["day-first"].rank().equals(both["month-first"].rank()):
        raise UserError(
            f"{table.source}, column {column.name!r}: {found[0].string!r} may have its day or its month "
            "first: say which with --dates day-first or --dates month-first."
        )
    # Times only order scans and part visits. Read the wrong way, midnight would be a month long.
    return min(both, key=lambda order: (both[order].sort_values().diff() > VISIT_GAP_S).sum())


def age_unit(column: Column) -> str:
    is_large = column.counts[np.abs(column.numbers) > IMPLAUSIBLE_AGE_S].sum() > column.length / 2
    return stated if (stated := names.unit_of(column.name)) in names.SECONDS else "ms" if is_large else "s"


def position_units(table: Table, roles: dict[str, Column], options: ReadOptions) -> dict[str, str]:
    """Those that the table states. Where it states none, all the files together decide."""
    east, north = roles.get("x") or roles.get("longitude"), roles.get("y") or roles.get("latitude")
    if east is None or north is None:
        return {}
    x_unit, y_unit = (names.unit_of(column.name) for column in (east, north))
    if stated := [unit for unit in (x_unit, y_unit) if metres_in(unit)]:
        return {"x": stated[0], "y": stated[-1]}
    if x_unit.startswith(("px", "pixel")) and not options.unit:
        raise UserError(f"{table.source} has coordinates in pixels: give a pixel's size, as in --unit 2.5cm.")
    if "longitude" not in roles and not x_unit.startswith(("deg", "°")):
        return {}
    fixes = [column.numbers[np.isfinite(column.numbers) & (column.numbers != 0)] for column in (east, north)]
    if any(np.abs(values).max(initial=0) > most for values, most in zip(fixes, (180, 90), strict=True)):
        return {}  # perhaps projected, as in UJIIndoorLoc
    if any(len(values) and np.ptp(values) > WIDEST_SURVEY_DEGREES for values in fixes):
        raise UserError(
            f"{table.source}: as degrees, {east.name!r} and {north.name!r} span over 50 km: give each site a file "
            f"of its own, or if they are metres use {column_option(east.name, 'x')} {column_option(north.name, 'y')}."
        )
    return {"x": DEGREES, "y": DEGREES}
