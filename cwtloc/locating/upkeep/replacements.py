"""New APs that stand where surveyed ones did. They take over real readings, which are sharper than any imputed ones."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.sparse import csr_array

from cwtloc.locating.upkeep.matching import Matches, squared_distances
from cwtloc.survey.readings import Readings

TOLERANCE = 1.5  # the old AP may predict the new one this much worse than the recent scans themselves do
MOST_OFFSET_DB = 8


@dataclass(frozen=True)
class Replacement:
    """Columns of the new AP and of the one whose readings it takes, with this many dB added."""

    new: int
    old: int
    offset_db: float


def find_replacements(
    recent: csr_array, matches: Matches, new: np.ndarray, silent: np.ndarray, steady: np.ndarray
) -> list[Replacement]:
    """Each new AP may replace one silent AP. Masks are (access_points,)."""
    columns, olds = np.flatnonzero(new), np.flatnonzero(silent)
    if not len(columns) or not len(olds):
        return []
    heard, squares = recent[:, columns].toarray(), squared_distances(recent, recent, steady)
    np.fill_diagonal(squares, np.inf)
    peers = Matches.of(squares, recent[:, columns])
    own_errors = np.square(heard - (peers.shares * peers.expected).toarray()).sum(axis=0)
    # (new, old) for each pair, the offset where both are heard, and the squared error of predicting with it.
    shares = matches.shares[:, olds]
    means = shares * matches.expected[:, olds]
    offsets = ((heard.T @ shares - np.sign(heard).T @ means) / np.maximum(np.sign(heard).T @ shares, 1)).round()
    offsets = offsets.clip(-MOST_OFFSET_DB, MOST_OFFSET_DB)
    errors = np.square(heard).sum(axis=0)[:, None] - 2 * (heard.T @ means + offsets * (heard.T @ shares))
    errors += (
        (means * means).sum(axis=0)
        + 2 * offsets * (means * shares).sum(axis=0)
        + offsets**2 * (shares * shares).sum(axis=0)
    )
    ratios = errors / (own_errors[:, None] + 1e-9)
    return [
        Replacement(columns[row], olds[old], offsets[row, old])
        for row, old in zip(*linear_sum_assignment(np.minimum(ratios, TOLERANCE)), strict=True)
        if ratios[row, old] < TOLERANCE
    ]


def copied_readings(heard: Readings, replacements: list[Replacement]) -> Readings:
    """The readings of the replacements alone, for the same scans."""
    picks = [np.flatnonzero(heard.columns == each.old) for each in replacements]
    counts, taken = list(map(len, picks)), np.concatenate([np.empty(0, int), *picks])
    columns, offsets = (
        np.repeat(np.array([getattr(each, name) for each in replacements], int), counts)
        for name in ("new", "offset_db")
    )
    return Readings.from_entries(
        heard.scans()[taken], columns, np.minimum(heard.dbm[taken] + offsets, -1), (len(heard), heard.width)
    )
