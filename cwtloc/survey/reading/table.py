"""A table of text cells, whatever format it came from."""

import itertools
import re
from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from cwtloc.errors import UserError
from cwtloc.files import unguard_cell
from cwtloc.survey.identifiers import is_mac
from cwtloc.survey.reading import limits
from cwtloc.survey.reading.names import role_of

HEAD_ROWS = 30
LONG_TABLE_COLUMNS = 64  # a table with more columns has a row per scan
COLUMNS_PER_BLOCK = 16  # one cache line of each row
_READING = re.compile(r"\s*[-−]\d+([.,]\d+)?( ?dBm)?\s*")

Row = tuple[int, Sequence[str]]  # the row's number in the file, and its cells


@dataclass(frozen=True, eq=False)
class Column:
    """`texts[codes]` are the cells. Readings repeat so much that only `texts` need be parsed."""

    name: str
    texts: np.ndarray
    codes: np.ndarray

    @classmethod
    def of(cls, name: str, texts: Iterable[str], codes: np.ndarray) -> "Column":
        cleaned = np.array([unguard_cell(text.strip()) for text in texts], dtype=object)
        return cls(unguard_cell(name.strip()), cleaned, codes.astype(np.min_scalar_type(len(cleaned))))

    def cells(self) -> np.ndarray:
        return self.texts[self.codes]

    def counts(self) -> np.ndarray:
        """How often each of `texts` occurs."""
        return np.bincount(self.codes, minlength=len(self.texts))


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

    def refuse(self, column: Column, bad: np.ndarray, problem: str) -> UserError:
        """The error for the first cell whose text is marked in `bad`."""
        row = int(bad[column.codes].argmax())
        text = column.texts[column.codes[row]][:60]
        return UserError(f"{self.source}, row {self.row_numbers[row]}, column {column.name!r}: {text!r} {problem}.")


def check_shape(source: str, rows: int, columns: int) -> None:
    if columns > limits.MAX_COLUMNS:
        limits.check_size(source, 0, columns)
    if columns > LONG_TABLE_COLUMNS:
        limits.check_size(source, rows, min(columns, limits.MAX_ACCESS_POINTS))
    elif rows > limits.MAX_ROWS:
        raise UserError(f"{source} has more than the limit of {limits.MAX_ROWS:,} rows: split the survey by building.")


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
        if len(numbers) % 1024 == 0:
            check_shape(source, len(numbers), width)

    notes = [f"{source}: skipped what stands above the header in row {head[at][0]}."] if at else []
    if repeats:
        notes.append(f"{source}: skipped {repeats:,} repeats of the header.")
    if short:
        notes.append(
            f"{source}: {len(short):,} rows end early, first row {short[0]}; the rest of each counts as empty."
        )
    words = np.array(list(vocabulary), dtype=object)
    grid = np.frombuffer(cells, dtype=np.intc).reshape(len(numbers), width)
    columns = []
    for start in range(0, width, COLUMNS_PER_BLOCK):
        block = np.ascontiguousarray(grid[:, start : start + COLUMNS_PER_BLOCK]).T
        for name, values in zip(header[start : start + COLUMNS_PER_BLOCK], block, strict=True):
            codes, used = pd.factorize(values)
            columns.append(Column.of(name, words[used], codes))
    empty_rows = tuple(number for number, length in empty if number > head[at][0] and length == width)
    return Table(source, columns, np.array(numbers), tuple(notes), comma_separated, empty_rows)
