"""Finding the survey's scans that are most like recent ones, on some of the APs."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from cwtloc.survey.readings import Readings

FLOOR_DBM = -100
NEIGHBOURS = 5


def strengths(heard: Readings) -> csr_array:
    """(scans, access_points) dB above the floor, so that unheard is 0."""
    above = np.maximum(heard.dbm - FLOOR_DBM, 1)
    return csr_array((above, heard.columns, heard.starts), shape=(len(heard), heard.width))


def squared_distances(first: csr_array, second: csr_array, used: np.ndarray) -> np.ndarray:
    """(first, second) in dB², over the APs that a (access_points,) mask picks."""
    first, second = first[:, used], second[:, used]
    squares = (first * first).sum(axis=1)[:, None] + (second * second).sum(axis=1) - 2 * (first @ second.T).toarray()
    return np.maximum(squares, 0)


@dataclass(frozen=True, eq=False)
class Matches:
    """Each recent scan's nearest reference scans.

    Attributes:
        neighbours: (recent, NEIGHBOURS) their rows, the nearest first.
        misfits: (recent,) the mean squared distance to them, in dB².
        shares: (recent, access_points) the share of them that heard each AP.
        expected: (recent, access_points) their mean strength where they did.
    """

    neighbours: np.ndarray
    misfits: np.ndarray
    shares: csr_array
    expected: csr_array

    @classmethod
    def of(cls, squares: np.ndarray, references: csr_array) -> Self:
        """From (recent, references) squared distances."""
        count = min(NEIGHBOURS, squares.shape[1])
        nearest = np.argpartition(squares, count - 1, axis=1)[:, :count]
        nearest = np.take_along_axis(nearest, np.take_along_axis(squares, nearest, axis=1).argsort(axis=1), axis=1)
        starts = np.arange(0, nearest.size + 1, count)
        mean = csr_array((np.full(nearest.size, 1 / count), nearest.ravel(), starts), shape=squares.shape)
        shares, inverse = mean @ references.sign(), mean @ references.sign()
        inverse.data = 1 / inverse.data
        return cls(
            nearest, np.take_along_axis(squares, nearest, axis=1).mean(axis=1), shares, (mean @ references) * inverse
        )

    def residuals(self, recent: csr_array) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        """For each reading: its scan, its AP, its strength, and the strength expected, which is 0 if none was."""
        readings = recent.tocoo()
        expected = self.expected[readings.row, readings.col] if readings.nnz else readings.data
        return readings.row, readings.col, readings.data, expected
