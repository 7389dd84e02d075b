"""Gathering rows of text into a table."""

import itertools
import re
from array import array
from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from cwtloc.errors import UserError
from cwtloc.readers import limits
from cwtloc.readers.columns import Grid
from cwtloc.readers.damage import Damage, are_few
from cwtloc.readers.headers import HEAD_ROWS, Row, filled, find_header, has_readings
from cwtloc.readers.options import ReadOptions
from cwtloc.readers.rows import NoScansError
from cwtloc.readers.table import LONG_TABLE_COLUMNS, Table, check_shape
from cwtloc.text import counted

CELLS_PER_BLOCK = 2_000_000
FOOTER_ROWS = 5
_TOTAL = re.compile(
    r"(grand )?total|sum|mean|average|avg|median|count|min(imum)?|max(imum)?|st\.? ?dev|std", re.IGNORECASE
)


def table_from_rows(
    source: str, rows: Iterator[Row], options: ReadOptions, comma_separated: bool = False
) -> Table | None:
    """Find the header and gather the cells below it. None if there are no cells at all."""
    empty: list[tuple[int, int]] = []
    rows = _with_content(rows, empty)
    if not (head := list(itertools.islice(rows, HEAD_ROWS))):
        return None
    header, above, first = find_header(source, head, options)
    width, typed_header = len(header), list(head[above][1]) if first > above else None
    check_shape(source, 0, width)
    vocabulary: dict[str, int] = defaultdict(itertools.count().__next__)
    blank, cells, numbers = vocabulary[""], array("i"), array("i")
    grid, short, damage, remarks, repeats = Grid(width, sparse=width > LONG_TABLE_COLUMNS), [], [], list[int](), 0
    for number, row in _scans_only(itertools.chain(head[first:], rows), width, remarks):
        if row == typed_header:
            repeats += 1
            continue
        if len(row) > width and filled(row[width:]):
            fix = "put quotes around cells that contain the separator, or name the extra column"
            damage.append(Damage(number, f" has {len(row)} cells under a header of {width}", fix))
            if len(damage) > 1000 + len(numbers):
                break
            continue
        cells.extend(map(vocabulary.__getitem__, row[:width] if len(row) > width else row))
        if len(row) < width:
            cells.extend([blank] * (width - len(row)))
            short.append(number)
        numbers.append(number)
        if len(cells) >= CELLS_PER_BLOCK:
            grid.add(np.array(cells))
            del cells[:]
            check_shape(source, len(numbers), width)
            limits.check_size(source, readings=grid.unusual_cells - limits.MAX_LABEL_COLUMNS * len(numbers))
    grid.add(np.array(cells))
    if not are_few(len(damage), len(damage) + len(numbers)):
        raise (UserError if has_readings(head) else NoScansError)(damage[0].refusal(source))

    notes = [f"{source}: skipped what stands above the header in row {head[above][0]}."] * (above > 0)
    notes += [f"{source}: skipped {counted(repeats, 'repeat')} of the header."] * (repeats > 0)
    if remarks:
        notes.append(
            f"{source}: skipped {counted(len(remarks), 'row')} of remarks or totals, first row {min(remarks)}."
        )
    if short:
        notes.append(
            f"{source}: missing cells count as empty in {counted(len(short), 'short row')}, first row {short[0]}."
        )
    columns = grid.columns(header, np.array(list(vocabulary), dtype=object))
    empty_rows = tuple(number for number, length in empty if number > head[above][0] and length == width)
    return Table(source, columns, np.array(numbers), tuple(notes), comma_separated, empty_rows, tuple(damage))


def _with_content(rows: Iterator[Row], empty: list[tuple[int, int]]) -> Iterator[Row]:
    """Rows of nothing, or of nothing but dashes, go to `empty` as their numbers and lengths."""
    for number, row in rows:
        if any(cell.strip(" \t-–—\xa0\0") for cell in row):
            yield number, row
        else:
            empty.append((number, len(row)))


def _scans_only(rows: Iterator[Row], width: int, remarks: list[int]) -> Iterator[Row]:
    """The numbers of rows that hold one remark, and of last rows that hold totals, go to `remarks`."""
    waiting: list[Row] = []
    for number, cells in rows:
        if len(cells) == 1 and width > 2 and not re.fullmatch(r"[-−\d.\s]+", cells[0]):
            remarks.append(number)
            continue
        waiting.append((number, cells))
        if len(waiting) > FOOTER_ROWS:
            yield waiting.pop(0)
    while waiting[1:] and _TOTAL.fullmatch(waiting[-1][1][0].strip(" :")) and waiting[-1][1][0] != waiting[-2][1][0]:
        remarks.append(waiting.pop()[0])
    yield from waiting
