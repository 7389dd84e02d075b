"""A table of text cells, whatever format it came from."""

import itertools
import re
from array import array
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from cwtloc.errors import UserError
from cwtloc.identifiers import is_mac
from cwtloc.survey.readers import limits
from cwtloc.survey.readers.columns import Column, Grid
from cwtloc.survey.readers.names import role_of

HEAD_ROWS = 30
LONG_TABLE_COLUMNS = 64  # a table with more columns has a row per scan
CELLS_PER_BLOCK = 2_000_000
_READING = re.compile(r"\s*[-−]\d+([.,]\d+)?( ?dBm)?\s*")

Row = tuple[int, Sequence[str]]  # the row's number in the file, and its cells


@dataclass(frozen=True, eq=False)
class Table:
    source: str
    columns: list[Column]
    row_numbers: np.ndarray
    notes: tuple[str, ...] = ()
    comma_separated: bool = False
    empty_rows: tuple[int, ...] = ()  # the numbers of rows that have all their cells, and nothing in them

    def __len__(self) -> int:
        return len(self.row_numbers)

    def take(self, rows: np.ndarray, columns: list[Column]) -> "Table":
        """Some rows of some columns."""
        taken = [column.take(rows) for column in columns]
        return replace(self, columns=taken, row_numbers=self.row_numbers[rows])

    def refuse(self, column: Column, bad: np.ndarray, problem: str) -> UserError:
        """The error for the first cell whose text is marked in `bad`."""
        row = int(bad[column.codes].argmax())
        text = column.texts[column.codes[row]][:60]
        return UserError(f"{self.source}, row {self.row_numbers[row]}, column {column.name!r}: {text!r} {problem}.")


def check_shape(source: str, rows: int, columns: int) -> None:
    if columns > LONG_TABLE_COLUMNS:
        limits.check_size(source, rows, columns - limits.MAX_LABEL_COLUMNS)
    else:
        limits.check_size(source, readings=rows)


def _filled(cells: Sequence[str]) -> int:
    return sum(bool(cell.strip()) for cell in cells)


def _find_header(head: list[Row]) -> int:
    """Of the well-filled rows above the first readings, the one that names the most columns."""
    # The column of a saved index has no name.
    filled = [_filled(cells) + (not cells[0].strip()) for _, cells in head]
    enough = max(0.6 * min(max(filled), len(head[-1][1])), min(2, max(filled)))
    full = [index for index, count in enumerate(filled) if count >= enough]
    above = list(itertools.takewhile(lambda index: not any(map(_READING.fullmatch, head[index][1])), full))

    def merit(index: int) -> tuple[int, int]:
        return sum(bool(role_of(cell)) or is_mac(cell) for cell in head[index][1]), filled[index]

    return max(above, key=merit, default=full[0])


def table_from_rows(source: str, rows: Iterator[Row], comma_separated: bool = False) -> Table | None:
    """Find the header and gather the cells below it. None if there are no cells at all."""
    empty: list[tuple[int, int]] = []

    def filled(rows: Iterator[Row]) -> Iterator[Row]:
        for number, row in rows:
            if any(map(str.strip, row)):
                yield number, row
            else:
                empty.append((number, len(row)))

    rows = filled(rows)
    head = list(itertools.islice(rows, HEAD_ROWS))
    if not head:
        return None
    at = _find_header(head)
    header = list(head[at][1])
    width = len(header)
    check_shape(source, 0, width)
    vocabulary: dict[str, int] = defaultdict(itertools.count().__next__)
    blank, cells, numbers, short, repeats = vocabulary[""], array("i"), array("i"), [], 0
    grid = Grid(width, sparse=width > LONG_TABLE_COLUMNS)
    for number, row in itertools.chain(head[at + 1 :], rows):
        if len(row) > width and _filled(row[width:]):
            raise UserError(
                f"{source}, row {number} has {len(row)} cells under a header of {width}: put quotes "
                "around cells that contain the separator, or name the extra column."
            )
        if row == header:
            repeats += 1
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

    notes = [f"{source}: skipped what stands above the header in row {head[at][0]}."] if at else []
    if repeats:
        notes.append(f"{source}: skipped {repeats:,} repeats of the header.")
    if short:
        notes.append(
            f"{source}: {len(short):,} rows end early, first row {short[0]}; the rest of each counts as empty."
        )
    columns = grid.columns(header, np.array(list(vocabulary), dtype=object))
    empty_rows = tuple(number for number, length in empty if number > head[at][0] and length == width)
    return Table(source, columns, np.array(numbers), tuple(notes), comma_separated, empty_rows)
