"""Cells: what the matcher compares a scan with. A place with coordinates is one; any other is cut into a few."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse

from cwtloc.survey.places import Places

CELLS_PER_ROOM, SCANS_PER_CELL = 5, 4
CLUSTERING_STEPS = 3
NEIGHBOURS = 32
LEAST_SCALE_M = 1.5
SCALES = (0.7, 1.8)  # over which cells pool their readings, in spacings between places
SATURATING_SCANS = 6  # more scans of a cell repeat the same fading, and add little


@dataclass(frozen=True, eq=False)
class Cells:
    """Each array has a row per cell, except `of_scan`.

    Attributes:
        neighbours: (cells, NEIGHBOURS) itself, then the nearest on its floor, or else its room's other cells.
        pooling: (cells, 3, NEIGHBOURS) each neighbour's weight: for the cell alone, and at each of `SCALES`.
        gaps_m: (cells,) the distance to its third-nearest neighbour, 0 without coordinates.
    """

    of_scan: np.ndarray
    place: np.ndarray
    scans: np.ndarray
    neighbours: np.ndarray
    pooling: np.ndarray
    gaps_m: np.ndarray

    def __len__(self) -> int:
        return len(self.place)


def make_cells(
    strengths: sparse.csr_array, places: Places, place_of_scan: np.ndarray, rng: np.random.Generator
) -> Cells:
    """From (scans, radios) strengths and the (scans,) place of each."""
    cluster = np.zeros(len(place_of_scan), np.int64)
    for place, rows in pd.Series(place_of_scan).groupby(place_of_scan).indices.items():
        if not places.located[place] and (count := min(CELLS_PER_ROOM, len(rows) // SCANS_PER_CELL)) > 1:
            cluster[rows] = _clusters(strengths[rows].power(2), count, rng)
    keys, of_scan, scans = np.unique(place_of_scan * CELLS_PER_ROOM + cluster, return_inverse=True, return_counts=True)
    place = keys // CELLS_PER_ROOM
    first, sizes = place.searchsorted(np.arange(len(places))), np.bincount(place, minlength=len(places))

    nearest, metres = places.neighbours(NEIGHBOURS - 1)
    neighbours = np.column_stack([np.arange(len(place)), first[nearest[place]]])
    metres = np.column_stack([np.zeros(len(place)), metres[place]])
    gaps_m = np.where(np.isfinite(metres), metres, 0)[:, :4].max(axis=1)
    for step in range(1, CELLS_PER_ROOM):
        cut = np.flatnonzero(sizes[place] > step)
        neighbours[cut, step] = first[place[cut]] + (cut - first[place[cut]] + step) % sizes[place[cut]]
        metres[cut, step] = 0

    widths_m = np.maximum(places.spacing_m, LEAST_SCALE_M / SCALES[0]) * np.array(SCALES)
    kernels = np.exp(-0.5 * np.minimum(metres[:, None] / widths_m[:, None], 6) ** 2) * np.isfinite(metres)[:, None]
    alone = np.zeros_like(kernels[:, :1])
    alone[..., 0] = 1
    pooling = (
        np.concatenate([alone, kernels], axis=1) * np.sqrt(np.minimum(scans, SATURATING_SCANS))[neighbours[:, None]]
    )
    return Cells(of_scan, place, scans, neighbours, np.where(pooling > 1e-3, pooling, 0), gaps_m)


def _clusters(powers: sparse.csr_array, count: int, rng: np.random.Generator) -> np.ndarray:
    """A few steps of k-means on sparse rows, which SciPy's does not take."""
    centres = powers[rng.choice(powers.shape[0], count, replace=False)].toarray()
    for _ in range(CLUSTERING_STEPS):
        cluster = (2 * (powers @ centres.T) - np.square(centres).sum(axis=1)).argmax(axis=1)
        members = np.eye(count, dtype=np.float32)[cluster]
        centres = (powers.T @ members / np.maximum(members.sum(axis=0), 1)).T
    return cluster
