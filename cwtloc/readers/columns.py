"""A table's columns of text, kept small: cells are numbered, and a wide table's filler is left out."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from cwtloc.files import unguard_cell


@dataclass(frozen=True, eq=False)
class Column:
    """`texts[codes]` are the cells. Readings repeat so much that only `texts` need be parsed.

    Attributes:
        stored: The codes of `rows`, or of every row if that is None. All other rows have the code `usual`.
    """

    name: str
    texts: np.ndarray
    length: int
    stored: np.ndarray
    rows: np.ndarray | None = None
    usual: int = 0

    @classmethod
    def of(cls, name: str, texts: Iterable[str], codes: np.ndarray) -> Self:
        cleaned = np.array([unguard_cell(text.strip()) for text in texts], dtype=object)
        return cls(unguard_cell(name.strip()), cleaned, len(codes), codes.astype(np.min_scalar_type(len(cleaned))))

    @property
    def codes(self) -> np.ndarray:
        if self.rows is None:
            return self.stored
        codes = np.full(self.length, self.usual, self.stored.dtype)
        codes[self.rows] = self.stored
        return codes

    def cells(self) -> np.ndarray:
        return self.texts[self.codes]

    def marked(self, test: Callable[[str], bool]) -> np.ndarray:
        """(rows,) true where the cell passes the test."""
        return np.array(list(map(test, self.texts)), bool)[self.codes]

    def counts(self) -> np.ndarray:
        """How often each of `texts` occurs."""
        counts = np.bincount(self.stored, minlength=len(self.texts))
        if self.rows is not None:
            counts[self.usual] += self.length - len(self.rows)
        return counts

    def where(self, wanted: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The rows whose text is marked in `wanted`, and their codes."""
        if self.rows is not None and not wanted[self.usual]:
            return self.rows[wanted[self.stored]], self.stored[wanted[self.stored]]
        codes = self.codes
        return np.flatnonzero(wanted[codes]).astype(np.int32), codes[wanted[codes]]

    def take(self, rows: np.ndarray) -> Self:
        codes, used = pd.factorize(self.codes[rows])
        return replace(self, texts=self.texts[used], length=len(rows), stored=codes.astype(used.dtype), rows=None)

    def compact(self) -> Self:
        """The same cells, with the commonest text left out if that saves memory."""
        counts = self.counts()
        if counts.max(initial=0) <= 0.8 * self.length:
            return self
        rows, stored = self.where(np.arange(len(counts)) != counts.argmax())
        return replace(self, stored=stored, rows=rows, usual=int(counts.argmax()))


class Grid:
    """Gathers blocks of rows of numbered words. If `sparse`, the first block's commonest word is not kept."""

    def __init__(self, width: int, sparse: bool) -> None:
        self.width, self.sparse = width, sparse
        self.length = self.unusual_cells = self._usual = 0
        self._blocks: list[np.ndarray] = []

    def add(self, cells: np.ndarray) -> None:
        """Add whole rows, given one after the other."""
        if not self.sparse:
            self._blocks.append(cells.astype(np.min_scalar_type(cells.max(initial=0))).reshape(-1, self.width))
        else:
            if not self.length:
                self._usual = int(np.bincount(cells, minlength=1).argmax())
            kept = np.flatnonzero(cells != self._usual)
            self._blocks.append(np.array([self.length + kept // self.width, kept % self.width, cells[kept]], np.int32))
            self.unusual_cells += len(kept)
        self.length += len(cells) // self.width

    def columns(self, names: Sequence[str], words: np.ndarray) -> list[Column]:
        def column(name: str, cells: np.ndarray) -> Column:
            codes, used = pd.factorize(cells)
            return Column.of(name, words[used], codes)

        if not self.sparse:
            return [
                column(name, np.concatenate([block[:, index] for block in self._blocks]))
                for index, name in enumerate(names)
            ]
        rows, indices, cells = np.concatenate(self._blocks, axis=1)
        order = np.argsort(indices.astype(np.min_scalar_type(self.width)), kind="stable")
        ends = np.cumsum(np.bincount(indices, minlength=self.width))
        columns = []
        for name, own in zip(names, np.split(order, ends[:-1]), strict=True):
            if len(own) == self.length:
                columns.append(column(name, cells[own]))
            else:
                led = column(name, np.concatenate([[self._usual], cells[own]]))  # so that the usual word is code 0
                columns.append(replace(led, length=self.length, stored=led.stored[1:], rows=rows[own]))
        return columns
