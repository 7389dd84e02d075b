"""Gathering rows of text into a table."""

import itertools
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from cwtloc.errors import UserError
from cwtloc.readers import limits
from cwtloc.readers.damage import Damage, are_few
from cwtloc.readers.formats.headers import Header, Row, filled
from cwtloc.readers.plan import Plan
from cwtloc.readers.rows import NoScansError
from cwtloc.readers.table import Column, Table, cleaned
from cwtloc.text import counted

CELLS_PER_BLOCK = 500_000  # as Python's strings, about 30 MB
HOPELESS_ROWS = 1000  # damaged ones beyond the sound ones, after which reading stops


class Gatherer:
    """Takes the rows below a header, and keeps each column's runs of equal cells."""

    def __init__(self, source: str, header: Header) -> None:
        self.source, self.header, self.width = source, header, len(header.names)
        limits.check_table(source, 0, self.width)
        self._words: dict[str | bytes, int] = defaultdict(itertools.count().__next__)
        self._blocks: list[tuple[np.ndarray, np.ndarray, np.ndarray]] = []  # runs' rows and words; columns' bounds
        self._numbers: list[np.ndarray] = []
        self._damage, self._remarks, self._short = list[Damage](), list[int](), list[int]()
        self._rows = self._runs = 0

    def add_rows(self, rows: Iterable[Row]) -> None:
        """Of any length."""
        even = filter(None, itertools.starmap(self._evened, rows))
        while block := list(itertools.islice(even, 1 + CELLS_PER_BLOCK // self.width)):
            numbers, cells = zip(*block, strict=True)
            self.add(np.array(numbers), np.array(cells, object))

    def _evened(self, number: int, cells: Sequence[str]) -> Row | None:
        if len(cells) == self.width:
            return number, cells
        if filled(cells[self.width :]):
            fix = "put quotes around cells that contain the separator"
            self._damage.append(Damage(number, f" has {len(cells)} cells under a header of {self.width}", fix))
            if len(self._damage) > HOPELESS_ROWS + self._rows:
                raise self._refusal()
        elif len(cells) == 1 and self.width > 2 and not re.fullmatch(r"[-−\d.\s]*", cells[0]):
            self._remarks.append(number)
        elif filled(cells):
            self._short += [number] * (len(cells) < self.width)
            return number, [*cells, *[""] * self.width][: self.width]
        return None

    def add(self, numbers: np.ndarray, *parts: np.ndarray) -> bool:
        """Whole rows, as (rows, columns) arrays side by side, of strings or of UTF-8 bytes.

        Returns False, and adds nothing, if bytes fill their array's width, and so may have been cut short.
        """
        counts, starts, words = [], [], []
        for cells in parts:
            keys = cells.view(np.uint64) if cells.dtype == "S8" else cells  # numbers compare far quicker
            changed = np.ones(keys.shape, bool)
            changed[1:] = keys[1:] != keys[:-1]
            columns, rows = np.divmod(np.flatnonzero(changed.T), len(keys))
            codes, distinct = pd.factorize(keys[rows, columns])
            texts = (distinct.view("S8") if keys is not cells else distinct).tolist()
            if cells.dtype != object and max(map(len, texts)) == cells.itemsize:
                return False
            known = np.fromiter(map(self._words.__getitem__, texts), np.int32)
            words.append(known.astype(np.min_scalar_type(len(self._words)))[codes])
            starts.append(rows.astype(np.int32) + self._rows)
            counts.append(np.bincount(columns))
        self._blocks.append((np.concatenate(starts), np.concatenate(words), np.cumsum(np.concatenate([[0], *counts]))))
        self._numbers.append(numbers.astype(np.int32))
        self._rows, self._runs = self._rows + len(numbers), self._runs + len(self._blocks[-1][0])
        limits.check_table(self.source, self._rows, self.width)
        limits.check_runs(self.source, self._rows, self._runs)
        return True

    def table(self, format: str, is_cut_off: bool = False) -> Table:
        """With `is_cut_off`, the file ends within a line."""
        if not are_few(len(self._damage), len(self._damage) + self._rows):
            raise self._refusal()
        if not self._rows:
            raise NoScansError(f"{self.source} has a header but no scans: add a row for each scan.")
        texts = (cleaned(word if isinstance(word, str) else word.decode()) for word in self._words)
        same, words = pd.factorize(np.fromiter(texts, object))
        numbers, columns, same = np.concatenate(self._numbers), [], same.astype(np.min_scalar_type(len(words)))
        for index, name in enumerate(self.header.names):
            own = [slice(bounds[index], bounds[index + 1]) for _, _, bounds in self._blocks]
            starts, runs = (
                np.concatenate([block[part][where] for block, where in zip(self._blocks, own, strict=True)])
                for part in (0, 1)
            )
            columns.append(Column.of_runs(name, words, starts, same[runs], self._rows))
        stated = Plan(format, header_row=self.header.row)
        table = Table(self.source, columns, numbers, stated, notes=self.header.notes, damage=tuple(self._damage))
        if self._remarks:
            remarks = counted(len(self._remarks), "row")
            table = table.noting(f"{self.source}: skipped {remarks} of remarks, first row {self._remarks[0]}.")
        if is_cut_off and self._short == [numbers[-1]] and self._rows > 1:
            cut = Damage(self._short[0], " is cut short", "complete it")
            return replace(table.take(np.arange(self._rows - 1)), damage=(*table.damage, cut))
        if self._short:
            short = counted(len(self._short), "short row")
            table = table.noting(f"{self.source}: missing cells count as empty in {short}, first row {self._short[0]}.")
        return table

    def _refusal(self) -> UserError:
        return (UserError if self.header.has_readings else NoScansError)(self._damage[0].refusal(self.source))
