"""A kernel ridge regression of the site itself, solved in closed form, as one more input to the matcher.

On a small site it finds what comparing with cells cannot: the few radios that matter, and trends that
carry on between and beyond the surveyed points. Larger sites go without it.
"""

import numpy as np
from scipy import sparse

from cwtloc.estimators.matcher.cells import Cells
from cwtloc.estimators.matcher.radios import SPAN_DB
from cwtloc.graphs import Value, Values
from cwtloc.runtime import Arrays
from cwtloc.survey.places import FLOOR_GAP_M, Places

MOST_CELLS, MOST_RADIOS = 400, 600
COPIES_PER_SCAN, FEWEST_COPIES, MOST_COPIES = 12, 2400, 9000
COPIES_PER_LANDMARK = 12
PENALTY = 3e-5
EVENNESS = 0.3  # scans are divided by their squared length to this power, which takes out most of a phone's gain
LEAST_SPREAD_M = 1.2
# How the copies differ from the scans.
NOISE_DB, GAIN_DB, MOST_DEAF_DB, MOST_DROPPED, MOST_MIXED = 2.0, 4.0, 18.0, 0.2, 0.4
NEARBY_CELLS = 6


def fit_ridge(
    strengths: sparse.csr_array,
    positions_m: np.ndarray,
    places: Places,
    cells: Cells,
    anywhere: bool,
    rng: np.random.Generator,
    most_copies: int = MOST_COPIES,
) -> Arrays:
    """The tables for `ridge_scores`, from (scans, radios) strengths and (scans, 2) positions, NaN if unknown."""
    scans, radios = strengths.shape
    labels = places.labels[cells.place]
    if len(cells) > MOST_CELLS or radios > MOST_RADIOS or not most_copies:
        return _tables(np.zeros((1, radios)), 1, np.zeros((1, 2 * len(cells) + 2)), np.zeros(2 * len(cells) + 2), False)
    count = min(max(COPIES_PER_SCAN * scans, FEWEST_COPIES), most_copies)
    own = rng.integers(len(cells), size=count)
    other = cells.neighbours[own, rng.integers(1, NEARBY_CELLS + 1, count)] if anywhere else own
    rows, other_rows = _draw_scans(cells, own, rng), _draw_scans(cells, other, rng)
    mixed = MOST_MIXED * rng.random((count, 1), np.float32)
    powers = np.square(_heard_again(strengths[rows].toarray(), strengths[other_rows].toarray(), mixed, rng))
    vectors = powers / (np.square(powers).sum(axis=1, keepdims=True) + 1e-6) ** EVENNESS

    landmarks = vectors[: count // COPIES_PER_LANDMARK]
    squared = np.square(vectors).sum(axis=1, keepdims=True) + np.square(landmarks).sum(axis=1)
    squared -= 2 * vectors @ landmarks.T
    width = float(np.median(squared[-64:])) + 1e-6
    kernel = np.exp(squared / -width)

    filled = _filled(positions_m, places.labels[cells.place[cells.of_scan]])
    at = filled[rows] + mixed * (filled[other_rows] - filled[rows])
    memberships = np.eye(labels.max() + 1, dtype=np.float32)
    named = memberships[labels[own]] + mixed * (memberships[labels[other]] - memberships[labels[own]])
    targets = np.column_stack([_closeness(at, own, places, cells), named, at]).astype(np.float32)

    means = kernel.mean(axis=0)
    kernel -= means
    gram = (kernel.T @ kernel).astype(float)
    gram[np.diag_indices_from(gram)] += PENALTY * gram.diagonal().mean() + 1e-6
    weights = np.linalg.solve(gram, kernel.T @ (targets - targets.mean(axis=0)))
    bias = targets.mean(axis=0) - means @ weights
    columns = np.r_[: len(cells), len(cells) + labels, -2, -1]
    return _tables(landmarks, width, weights[:, columns], bias[columns], True)


def _tables(landmarks: np.ndarray, width: float, weights: np.ndarray, bias: np.ndarray, used: bool) -> Arrays:
    tables = {
        "ridge_landmarks": 2 * landmarks.T / width,
        "ridge_lengths": np.square(landmarks).sum(axis=1) / width,
        "ridge_width": np.array([width]),
        "ridge_weights": weights,
        "ridge_bias": bias,
        "ridge_used": np.array([used]),
    }
    return {name: np.ascontiguousarray(table, np.float32) for name, table in tables.items()}


def _draw_scans(cells: Cells, chosen: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    starts = cells.scans.cumsum() - cells.scans
    return cells.of_scan.argsort(kind="stable")[starts[chosen] + rng.integers(cells.scans[chosen])]


def _heard_again(own: np.ndarray, other: np.ndarray, mixed: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """What another phone might have heard between two scans. All are (copies, radios) strengths."""
    either = np.where(rng.random(own.shape, np.float32) < mixed, other, own)
    clean = np.where((own > 0) & (other > 0), own + mixed * (other - own), either)
    gain = GAIN_DB * rng.standard_normal(mixed.shape, np.float32)
    noisy = clean + (NOISE_DB * rng.standard_normal(own.shape, np.float32) + gain) / SPAN_DB
    deaf, dropped = rng.random((2, *mixed.shape), np.float32)
    heard = (clean > 0) & (noisy > np.maximum(2 * deaf - 1, 0) * MOST_DEAF_DB / SPAN_DB)
    return noisy * (heard & (rng.random(own.shape, np.float32) > MOST_DROPPED * dropped))


def _filled(positions_m: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """A scan without coordinates is put at the middle of its room, or else of the site."""
    known = ~np.isnan(positions_m[:, 0])
    sums = np.column_stack([np.bincount(labels, np.nan_to_num(axis)) for axis in positions_m.T])
    middles = sums / np.maximum(np.bincount(labels, known), 1)[:, None]
    return np.where(known[:, None], positions_m, middles[labels]).astype(np.float32)


def _closeness(at: np.ndarray, own: np.ndarray, places: Places, cells: Cells) -> np.ndarray:
    """(copies, cells) soft labels around each copy's position; its own cell alone without coordinates."""
    heights = np.where(places.located, places.floors, -1 - np.arange(len(places)))[cells.place] * FLOOR_GAP_M
    heights = (heights + ~places.located[cells.place] * 100 * np.arange(len(cells))).astype(np.float32)
    east, north = np.nan_to_num(places.positions_m[cells.place]).astype(np.float32).T
    squared = (at[:, :1] - east) ** 2 + (at[:, 1:] - north) ** 2 + (heights[own, None] - heights) ** 2
    spread_m = max(LEAST_SPREAD_M, places.spacing_m / 2)
    closeness = np.exp(np.maximum((squared.min(axis=1, keepdims=True) - squared) / (2 * spread_m**2), -20))
    return closeness / closeness.sum(axis=1, keepdims=True)


def ridge_scores(strengths: Value, tables: Values) -> Value:
    """(scans, 2 × cells + 2): each cell's closeness, then each cell's label's score, then x and y in metres."""
    powers = strengths * strengths
    vectors = powers / ((powers * powers).sum(1) + 1e-6) ** EVENNESS
    lengths = (vectors * vectors).sum(1) / tables["ridge_width"] + tables["ridge_lengths"]
    return (vectors @ tables["ridge_landmarks"] - lengths).op("Exp") @ tables["ridge_weights"] + tables["ridge_bias"]
