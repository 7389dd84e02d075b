"""The readings of many scans, stored so that memory follows what was heard."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Self

import numpy as np

from cwtloc.survey.scan import is_stale

if TYPE_CHECKING:
    from scipy.sparse import csr_array


@dataclass(frozen=True, eq=False)
class Readings:
    """A scans × APs table in compressed sparse rows. An AP that a scan did not hear has no entry.

    Attributes:
        starts: (scans + 1,) int64. Scan `i` has the readings from `starts[i]` up to `starts[i + 1]`.
        columns: (readings,) int32, each reading's AP, ascending within a scan.
        dbm: (readings,) float32.
        width: The number of APs.
        ages_s: (readings,) float32, how long before its scan each was heard, NaN if unknown. None if all are.
    """

    starts: np.ndarray
    columns: np.ndarray
    dbm: np.ndarray
    width: int
    ages_s: np.ndarray | None = None

    def __post_init__(self) -> None:
        for name, dtype in (("starts", np.int64), ("columns", np.int32), ("dbm", np.float32), ("ages_s", np.float32)):
            if (values := getattr(self, name)) is not None:
                object.__setattr__(self, name, np.asarray(values, dtype))

    @classmethod
    def from_dense(cls, rssi: np.ndarray) -> Self:
        """From (scans, access_points) dBm, NaN where unheard."""
        rssi = np.asarray(rssi, np.float32)
        if rssi.ndim != 2:
            raise ValueError(f"rssi has shape {rssi.shape}, but must be (scans, access_points).")
        heard = ~np.isnan(rssi)
        return cls(_starts(heard.sum(axis=1)), heard.nonzero()[1], rssi[heard], rssi.shape[1])

    @classmethod
    def from_entries(
        cls,
        scans: np.ndarray,
        columns: np.ndarray,
        dbm: np.ndarray,
        shape: tuple[int, int],
        ages_s: np.ndarray | None = None,
    ) -> Self:
        """From (readings,) arrays in any order. Of an AP's repeats within a scan, the strongest is kept."""
        # Sorting each cell with its place in its low bits is quicker than `argsort`, and takes half the memory.
        bits = len(dbm).bit_length()
        cells = (scans.astype(np.int64) * shape[1] + columns) << bits
        cells |= np.arange(len(dbm), dtype=np.int32)
        cells.sort()
        order = cells.astype(np.int32) & (2**bits - 1)
        cells >>= bits
        repeats = np.flatnonzero(cells[1:] == cells[:-1]) + 1
        if len(repeats):
            tied = np.union1d(repeats - 1, repeats)
            order[tied] = order[tied][np.lexsort((-dbm[order[tied]], cells[tied]))]
            order, cells = np.delete(order, repeats), np.delete(cells, repeats)
        starts = cells.searchsorted(np.arange(shape[0] + 1) * shape[1])
        return cls(starts, columns[order], dbm[order], shape[1], None if ages_s is None else ages_s[order])

    @classmethod
    def stacked(cls, parts: Sequence[Self]) -> Self:
        """The scans of all the parts, which share their APs."""
        ages_s = None
        if any(part.ages_s is not None for part in parts):
            ages_s = np.concatenate(
                [np.full_like(part.dbm, np.nan) if part.ages_s is None else part.ages_s for part in parts]
            )
        return cls(
            _starts(np.concatenate([part.counts() for part in parts])),
            np.concatenate([part.columns for part in parts]),
            np.concatenate([part.dbm for part in parts]),
            parts[0].width,
            ages_s,
        )

    def __len__(self) -> int:
        return len(self.starts) - 1

    def counts(self) -> np.ndarray:
        """(scans,) how many APs each scan heard."""
        return np.diff(self.starts)

    def scans(self) -> np.ndarray:
        """(readings,) the scan of each reading."""
        return np.repeat(np.arange(len(self)), self.counts())

    def take(self, rows: np.ndarray | slice) -> Self:
        """The scans that an index array, a mask or a slice picks."""
        if not isinstance(rows, slice) and not len(rows):
            rows = slice(0)
        firsts = self.starts[:-1][rows]
        counts = self.starts[1:][rows] - firsts
        return self._picked(_starts(counts), spans(firsts, counts))

    def keep(self, mask: np.ndarray) -> Self:
        """Every scan, with only the readings that a (readings,) mask picks."""
        kept = np.flatnonzero(mask)
        return self._picked(kept.searchsorted(self.starts), kept)

    def renumbered(self, new_columns: np.ndarray, width: int) -> Self:
        """The same scans over other APs. `new_columns` is (self.width,): each AP's new column, or −1 to drop it."""
        moved = replace(self, columns=new_columns.astype(np.int32)[self.columns], width=width)
        if (new_columns < 0).any():
            moved = moved.keep(moved.columns >= 0)
        if (np.diff(new_columns[new_columns >= 0]) > 0).all():
            return moved
        return moved._picked(moved.starts, np.argsort(moved.scans() * width + moved.columns))

    def fresh(self, max_age_s: float) -> Self:
        """Without the readings that are more than `max_age_s` older than their scan's freshest."""
        if self.ages_s is None:
            return self
        counts = self.counts()
        freshest = np.fmin.reduceat(self.ages_s, self.starts[:-1][counts > 0])
        return self.keep(~is_stale(self.ages_s, np.repeat(freshest, counts[counts > 0]), max_age_s))

    def mean_ages_s(self) -> np.ndarray:
        """(scans,) the mean age of each scan's readings, NaN if unknown."""
        ages_s = np.full(len(self.dbm), np.nan) if self.ages_s is None else self.ages_s
        scans, known = self.scans(), ~np.isnan(ages_s)
        with np.errstate(invalid="ignore"):
            return np.bincount(scans[known], ages_s[known], len(self)) / np.bincount(scans[known], minlength=len(self))

    def dense(self) -> np.ndarray:
        """(scans, width) float32 dBm, NaN where unheard."""
        rssi = np.full((len(self), self.width), np.nan, np.float32)
        rssi[self.scans(), self.columns] = self.dbm
        return rssi

    def totals(self, groups: np.ndarray, values: np.ndarray | None = None) -> "csr_array":
        """(groups, width) sums of (readings,) values over the scans of each group; without values, counts.

        Args:
            groups: (scans,) a group number for each scan.
        """
        from scipy.sparse import csr_array

        values = np.ones(len(self.dbm), np.int32) if values is None else values
        table = csr_array((values, self.columns, self.starts), shape=(len(self), self.width))
        members = (np.ones(len(self), values.dtype), (groups, np.arange(len(self))))
        return csr_array(members, shape=(groups.max(initial=-1) + 1, len(self))) @ table

    def _picked(self, starts: np.ndarray, picks: np.ndarray) -> Self:
        ages_s = None if self.ages_s is None else self.ages_s[picks]
        return replace(self, starts=starts, columns=self.columns[picks], dbm=self.dbm[picks], ages_s=ages_s)


def spans(firsts: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """`counts[i]` successive numbers from each `firsts[i]`, in one array."""
    numbers = np.repeat(firsts - _starts(counts)[:-1], counts)
    numbers += np.arange(len(numbers))
    return numbers


def _starts(counts: np.ndarray) -> np.ndarray:
    return np.concatenate([[0], np.cumsum(counts, dtype=np.int64)])
