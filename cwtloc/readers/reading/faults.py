"""The cells that a plan cannot read, and a table without their rows."""

import re
from collections.abc import Iterator

import numpy as np

from cwtloc.errors import UserError
from cwtloc.readers import times
from cwtloc.readers.damage import Damage, are_few, skipped_note
from cwtloc.readers.options import column_option
from cwtloc.readers.plan import Plan
from cwtloc.readers.reading.labels import coordinates
from cwtloc.readers.strengths import DBM
from cwtloc.readers.table import Column, Table
from cwtloc.survey.scan import WEAKEST_DBM

CUT_OFF_MARGIN_DB = 10  # by which a reading that lost its last digit is stronger than any other
_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")
_ROUNDED = re.compile(r"\d([.,]\d{1,6})?E\+\d\d")


def without_damage(table: Table, plan: Plan) -> Table:
    """Refuses a table whose damaged rows are not few, nor within few of its entries."""
    faults = [*_faults_of_rows(table, plan)]
    faults += [
        (bad[column.codes], table.fault(column, bad, why)) for column, bad, why in _cells(table, plan) if bad.any()
    ]
    damage, total = list(table.damage), len(table) + len(table.damage)
    if not faults:
        return table.noting(*skipped_note(table.source, damage, total))
    rows, first = np.logical_or.reduce([rows for rows, _ in faults]), min(fault for _, fault in faults)
    numbers = table.row_numbers[rows]
    if table.entries is not None and not are_few(len(damage) + len(numbers), total):
        numbers, total = numbers[np.unique(table.entries[rows], return_index=True)[1]], len(np.unique(table.entries))
    if not are_few(len(damage) + len(numbers), total):
        raise UserError(first.refusal(table.source))
    damage += [first._replace(number=number) for number in numbers.tolist()]
    return table.take(~rows).noting(*skipped_note(table.source, damage, total))


def _cells(table: Table, plan: Plan) -> Iterator[tuple[Column, np.ndarray, str]]:
    """Columns, each with a (texts,) mask of the cells that have a problem, and that problem."""
    roles = table.by_role(plan)

    def otherwise(column: Column) -> str:
        return f", or use {column_option(column.name, 'ignore')}" * (column is not roles.get("rssi"))

    for column in table.strengths(plan):
        values = column.numbers
        if not (is_sound := ~(values < WEAKEST_DBM) & (values != np.inf)).all():
            yield column, values == np.inf, f"is not a signal strength: correct it{otherwise(column)}"
            yield column, ~is_sound & (values < 0) & ~np.isin(values, plan.unheard), "is too weak to be dBm: correct it"
    for column in coordinates(roles):
        yield column, np.isinf(column.numbers), "is not a number: write it without units or thousands separators"
        yield column, may_be_thousands(column, plan), "may be a decimal or thousands: leave out thousands separators"
    if age := roles.get("age"):
        yield age, np.isinf(age.numbers), f"is not a reading's age: correct it{otherwise(age)}"
    if time := times.time_column(roles):
        unread = np.isinf(times.seconds(time, plan.units["time"]))
        yield time, unread, f"is not a time: write 2024-03-01 14:05:00{otherwise(time)}"
        rounded = time.where(lambda text: "E+" in text and _ROUNDED.fullmatch(text))
        yield time, rounded, f"was rounded by a spreadsheet: export the times in full{otherwise(time)}"
    if plan.scans != "entry" and (key := roles["scan"] if plan.scans == "number" else time):
        is_blank = key.texts == "" if plan.scans == "number" else np.isnan(key.numbers)
        yield key, is_blank, f"leaves a reading without its scan: fill in every row{otherwise(key)}"


def may_be_thousands(column: Column, plan: Plan) -> np.ndarray:
    """(texts,) true for such as 1,234, where other cells have a decimal point or the file is separated by commas."""
    if not (with_comma := column.where(lambda text: "," in text)).any():
        return with_comma
    grouped, is_local = (
        column.where(_THOUSANDS.fullmatch),
        plan.format.endswith(("semicolons", "tabs", "bars", "spaces")),
    )
    return grouped & (any("." in text for text in column.texts) or (not is_local and grouped[with_comma].all()))


def _faults_of_rows(table: Table, plan: Plan) -> Iterator[tuple[np.ndarray, Damage]]:
    """(rows,) masks, each with its first fault."""
    axes = coordinates(table.by_role(plan))
    if axes and (halves := np.logical_xor(*(np.isnan(column.numbers)[column.codes] for column in axes))).any():
        cause = f" has only one of {axes[0].name!r} and {axes[1].name!r}"
        yield halves, Damage(int(table.row_numbers[halves.argmax()]), cause, "fill in both or neither")
    last, strengths = table.columns[-1], table.strengths(plan)
    if last in strengths and plan.units["rssi"] == DBM and last.counts[last.runs[-1]] == 1:
        value, others = last.numbers[last.runs[-1]], np.concatenate([column.numbers for column in strengths])
        others = np.sort(others[others < -1])[:-1]
        if len(others) and max(others[0] / 10 - 1, others[-1] + CUT_OFF_MARGIN_DB) <= value < -1:
            cut = table.fault(last, last.numbers == value, "looks cut off: complete it")
            yield np.arange(len(table)) == len(table) - 1, cut
