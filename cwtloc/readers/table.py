"""A table of text cells, whatever format it came from."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from typing import Any, Self

import numpy as np
import pandas as pd

from cwtloc.files import unguard_cell
from cwtloc.readers.damage import Damage
from cwtloc.readers.plan import Plan
from cwtloc.survey.identifiers import looks_like_mac, split_mac
from cwtloc.survey.readings import spans
from cwtloc.survey.scan import is_number

BLANKS = frozenset({"", "nan", "na", "n/a", "#n/a", "<na>", "null", "none", "nat", "-", "--", "–", "—", "-inf"})
_PLAIN_NUMBER = re.compile(r"-?[0-9]{1,20}(?:\.[0-9]+)?")
_NUMBER = re.compile(r"([-+]?) ?((?:\d+[.,]?\d*|[.,]\d+)(?:e[-+]?\d+)?)\s*(?:dbm?|m|°|%)?")
_MINUSES = str.maketrans("−–\u2010\u2011", "----")


@lru_cache(maxsize=4096)  # every AP's column holds the same few texts
def as_number(text: str) -> float:
    """NaN for a blank, and infinity for what is no number."""
    if _PLAIN_NUMBER.fullmatch(text):
        return float(text)
    text = unicodedata.normalize("NFKC", text).lower()
    if text in BLANKS:
        return np.nan
    match = _NUMBER.fullmatch(text.translate(_MINUSES))
    return value if match and is_number(value := float(match[1] + match[2].replace(",", "."))) else np.inf


def cleaned(text: str) -> str:
    return unguard_cell(text.strip()) if "'" in text else text.strip()


@dataclass(frozen=True, eq=False)
class Column:
    """Labels and the fillers for unheard APs repeat, so a cell is stored only where it differs from the one above.

    Attributes:
        texts: The distinct cells. Only these need be parsed.
        starts, runs: (runs,) the first row of each run of equal cells, and its place in `texts`.
    """

    name: str
    texts: np.ndarray
    starts: np.ndarray
    runs: np.ndarray
    length: int

    @classmethod
    def of(cls, name: str, cells: Sequence[str] | np.ndarray) -> Self:
        codes, texts = pd.factorize(np.asarray(cells, object))
        return cls.coded(name, map(cleaned, texts), codes)

    @classmethod
    def coded(cls, name: str, texts: Iterable[str], codes: np.ndarray) -> Self:
        """From (rows,) each cell's place among the texts."""
        starts = np.flatnonzero(np.diff(codes.astype(np.int32), prepend=-1))
        return cls.of_runs(name, np.fromiter(texts, object), starts, codes[starts], len(codes))

    @classmethod
    def of_runs(cls, name: str, words: np.ndarray, starts: np.ndarray, runs: np.ndarray, length: int) -> Self:
        """From runs that are numbered among more words than they use. Neighbours that are equal become one."""
        is_new = np.concatenate(([True], runs[1:] != runs[:-1]))[: len(runs)]
        starts, (runs, used) = starts[is_new], pd.factorize(runs[is_new])
        small = np.min_scalar_type(len(used))
        return cls(cleaned(name), words[used], starts.astype(np.int32, copy=False), runs.astype(small), length)

    @property
    def codes(self) -> np.ndarray:
        """(rows,) each cell's place in `texts`."""
        return np.repeat(self.runs, self._run_lengths())

    @cached_property
    def counts(self) -> np.ndarray:
        """(texts,) how often each occurs."""
        return np.bincount(self.runs, self._run_lengths(), len(self.texts)).astype(np.int64)

    @cached_property
    def numbers(self) -> np.ndarray:
        """(texts,) as `as_number` gives them."""
        return np.fromiter(map(as_number, self.texts), float, len(self.texts))

    @cached_property
    def holds_macs(self) -> bool:
        """Most cells do. Some may have no letters, but where all are numbers, they are numbers."""
        if not any(map(looks_like_mac, self.texts[np.isinf(self.numbers)])):
            return False
        return bool(self.counts[self.where(split_mac)].sum() > self.counts[~np.isnan(self.numbers)].sum() / 2)

    @property
    def is_numeric(self) -> bool:
        return bool(self.counts[np.isinf(self.numbers)].sum() < self.counts[np.isfinite(self.numbers)].sum())

    @property
    def changes_often(self) -> bool:
        """As a reading's values do from row to row, and a scan's labels do not."""
        return len(self.starts) - 1 > self.length / 3

    def cells(self) -> np.ndarray:
        return self.texts[self.codes]

    def where(self, test: Callable[[str], object]) -> np.ndarray:
        """(texts,) true for those that pass the test."""
        return np.fromiter(map(bool, map(test, self.texts)), bool, len(self.texts))

    def rows_of(self, wanted: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The rows whose text is marked in a (texts,) mask, and their codes."""
        picked = wanted[self.runs]
        lengths = self._run_lengths()[picked]
        return spans(self.starts[picked], lengths).astype(np.int32), np.repeat(self.runs[picked], lengths)

    def take(self, rows: np.ndarray) -> Self:
        return self.coded(self.name, self.texts, self.codes[rows])

    def _run_lengths(self) -> np.ndarray:
        return np.concatenate((self.starts[1:], [self.length]), dtype=np.int32) - self.starts


@dataclass(frozen=True, eq=False)
class Table:
    """Columns of text, with each row's number in the file.

    Attributes:
        stated: What the format itself says of how to read it, and `roles` what it says that columns hold.
        entries: (rows,) the entry that each reading came from, where the file has one for each scan.
        damage: The rows that were left out.
    """

    source: str
    columns: list[Column]
    row_numbers: np.ndarray
    stated: Plan
    roles: Mapping[str, str] = field(default_factory=dict)
    entries: np.ndarray | None = None
    notes: tuple[str, ...] = ()
    damage: tuple[Damage, ...] = ()
    sheet: str = ""

    def __len__(self) -> int:
        return len(self.row_numbers)

    def take(self, rows: np.ndarray) -> Self:
        """The rows that an index array or a mask picks."""
        columns = [column.take(rows) for column in self.columns]
        entries = None if self.entries is None else self.entries[rows]
        return replace(self, columns=columns, row_numbers=self.row_numbers[rows], entries=entries)

    def by_role(self, plan: Plan) -> dict[str, Column]:
        """The column of each role that takes only one."""
        return {each.role: column for each, column in zip(plan.columns, self.columns, strict=True)}

    def strengths(self, plan: Plan) -> list[Column]:
        return [column for each, column in zip(plan.columns, self.columns, strict=True) if each.role in ("ap", "rssi")]

    def stating(self, **facts: Any) -> Self:
        return replace(self, stated=replace(self.stated, **facts))

    def noting(self, *notes: str) -> Self:
        return replace(self, notes=(*self.notes, *notes))

    def fault(self, column: Column, bad: np.ndarray, problem: str) -> Damage:
        """Of the first cell whose text is marked in `bad`. A colon parts the problem from its fix."""
        run, (cause, _, fix) = bad[column.runs].argmax(), problem.partition(": ")
        cell = f", column {column.name!r}: {column.texts[column.runs[run]][:60]!r}"
        return Damage(int(self.row_numbers[column.starts[run]]), f"{cell} {cause}", fix)
