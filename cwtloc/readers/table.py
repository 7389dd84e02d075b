"""A table of text cells, whatever format it came from."""

from dataclasses import dataclass, replace

import numpy as np

from cwtloc.readers import limits
from cwtloc.readers.columns import Column
from cwtloc.readers.damage import Damage, DamagedRowsError

LONG_TABLE_COLUMNS = 64  # a table with more columns has a row per scan


@dataclass(frozen=True, eq=False)
class Table:
    """Columns of text, with each row's number in the file.

    Attributes:
        empty_rows: The numbers of rows that have all their cells, and nothing in them.
        damage: The rows that were left out.
        scans: (rows,) each row's scan, where the file's structure tells.
        times_are_scans: Rows with different times are never one scan.
    """

    source: str
    columns: list[Column]
    row_numbers: np.ndarray
    notes: tuple[str, ...] = ()
    comma_separated: bool = False
    empty_rows: tuple[int, ...] = ()
    damage: tuple[Damage, ...] = ()
    scans: np.ndarray | None = None
    times_are_scans: bool = False
    sheet: str = ""

    def __len__(self) -> int:
        return len(self.row_numbers)

    def take(self, rows: np.ndarray, columns: list[Column] | None = None) -> "Table":
        """Some rows of some columns, or of all."""
        taken = [column.take(rows).compact() for column in (self.columns if columns is None else columns)]
        scans = None if self.scans is None else self.scans[rows]
        return replace(self, columns=taken, row_numbers=self.row_numbers[rows], scans=scans)

    def refuse(self, column: Column, bad: np.ndarray, problem: str) -> DamagedRowsError:
        """The error for the cells whose texts are marked in `bad`. A colon parts the problem from its fix."""
        rows, (cause, _, fix) = bad[column.codes], problem.partition(": ")
        text = column.texts[column.codes[rows.argmax()]][:60]
        first = Damage(int(self.row_numbers[rows.argmax()]), f", column {column.name!r}: {text!r} {cause}", fix)
        return DamagedRowsError(self.source, rows, first)


def check_shape(source: str, rows: int, columns: int) -> None:
    if columns > LONG_TABLE_COLUMNS:
        limits.check_size(source, rows, columns - limits.MAX_LABEL_COLUMNS)
    else:
        limits.check_size(source, readings=rows)
