"""Paired intervals for the difference between two methods."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import stats

from cwtloc.errors import UserError
from cwtloc.evaluation.predictions import hits

RESAMPLES = 4000
CONFIDENCE = 0.95
ENOUGH_CLUSTERS = 8


@dataclass(frozen=True)
class Difference:
    """The first method's score minus the second's, with a 95% interval."""

    mean: float
    low: float
    high: float
    clusters: int
    unit: str

    def verdict(self, higher_is_better: bool) -> str:
        """Whether the first method is better: `held`, `reversed` or `undecided`."""
        if not (self.low > 0 or self.high < 0):
            return "undecided"
        return "held" if (self.low > 0) == higher_is_better else "reversed"


def scan_scores(table: pd.DataFrame, metric: str) -> pd.Series:
    """Per scan, the value whose mean is `mean_error_m` or an accuracy."""
    return table["error_m"] if metric == "mean_error_m" else hits(table, metric.removesuffix("_accuracy"))


def paired_difference(first: list[pd.DataFrame], second: list[pd.DataFrame], metric: str) -> Difference:
    """Compare two methods, each given as one table of predictions per seed, on the same test scans.

    Repeated scans of a place are not independent, so whole places are resampled, or whole visits
    where there are few places. That variance is added to the variance between seeds. With so few
    clusters and seeds a percentile interval is too narrow, so the width comes from Student's t.
    """
    tables = [table[~table["is_copy"]].reset_index(drop=True) for table in (*first, *second)]
    if not all(table["scan"].equals(tables[0]["scan"]) for table in tables):
        raise UserError("These methods were tested on different scans: run both with the same data and split.")
    scores = np.array([scan_scores(table, metric) for table in tables], dtype=float)
    scored = ~np.isnan(scores).any(axis=0)
    sides = scores[: len(first), scored], scores[len(first) :, scored]
    gaps = sides[0].mean(axis=0) - sides[1].mean(axis=0)

    clusters, unit = _clusters(tables[0][scored])
    sums, sizes = np.bincount(clusters, gaps), np.bincount(clusters)
    count = len(sizes)
    if count < 2:
        return Difference(float(gaps.mean()), -np.inf, np.inf, count, unit)
    rng = np.random.default_rng(0)
    draws = (rng.integers(count, size=count) for _ in range(RESAMPLES))
    resampled = np.array([sums[draw].sum() / sizes[draw].sum() for draw in draws])
    parts = [(resampled.var() * count / (count - 1), count - 1)]  # (variance, degrees of freedom)
    parts += [(side.mean(axis=1).var(ddof=1) / len(side), len(side) - 1) for side in sides if len(side) > 1]
    variance = sum(part for part, _ in parts)
    # Welch and Satterthwaite's degrees of freedom for a sum of variances.
    freedom = variance**2 / sum(part**2 / degrees for part, degrees in parts) if variance > 0 else 1
    margin = float(stats.t.ppf((1 + CONFIDENCE) / 2, freedom) * np.sqrt(variance))
    mean = float(gaps.mean())
    return Difference(mean, mean - margin, mean + margin, count, unit)


def _clusters(table: pd.DataFrame) -> tuple[np.ndarray, str]:
    places, visits = pd.factorize(table["spot"])[0], pd.factorize(table["visit"])[0]
    walked = places.max() + 1 > len(table) / 2  # nearly every scan has its own position
    if visits.max() + 1 >= ENOUGH_CLUSTERS and (walked or places.max() + 1 < ENOUGH_CLUSTERS):
        return visits, "visits"
    return places, "places"
