"""Paired intervals for the difference between two methods. docs/report.md gives the reasoning."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import stats

from cwtloc.locating.evaluation.predictions import hits

CONFIDENCE = 0.95
ENOUGH_CLUSTERS = 8
BLOCKS = 20  # in all, where there are neither enough places nor enough visits


@dataclass(frozen=True)
class Difference:
    """The first method's score minus the second's, with a 95% interval over `clusters` of this `unit`.

    Attributes:
        p: The two-sided p-value of no difference.
    """

    mean: float
    low: float
    high: float
    clusters: int
    unit: str
    p: float = 1.0

    def verdict(self, higher_is_better: bool) -> str:
        """Whether the first method is better: `held`, `reversed` or `undecided`."""
        if not (self.low > 0 or self.high < 0):
            return "undecided"
        return "held" if (self.low > 0) == higher_is_better else "reversed"


def scan_scores(table: pd.DataFrame, metric: str) -> pd.Series:
    """Per scan, the value whose mean is `mean_error_m` or an accuracy. A table may give it as `score`."""
    if "score" in table:
        return table["score"]
    return table["error_m"] if metric == "mean_error_m" else hits(table, metric.removesuffix("_accuracy"))


def paired_difference(first: Sequence[pd.DataFrame], second: Sequence[pd.DataFrame], metric: str) -> Difference:
    """Compare two methods on one survey, each given as one table of predictions per seed.

    Scans are paired within clusters, so the two need not have been tested on the very same ones. A table that
    joins several trainings has `training`, a number for each, and `repeat`, a number for each set of them that
    counts alike, such as the folds of one cross-validation.
    """
    sides = [_side(tables, metric) for tables in (first, second)]
    mean = sides[0].mean - sides[1].mean
    scans = pd.concat([sides[0].scans, sides[1].scans.assign(influence=-sides[1].scans["influence"])])
    clusters, unit = _clusters(scans)
    parts = [_clustered(scans["influence"], [clusters])]  # (variance, degrees of freedom)
    count = parts[0][1] + 1
    if scans["training"].nunique() > 1:
        # Two-way clustering (Cameron, Gelbach and Miller): what trainings differ by beyond their scans' own noise.
        trainings = scans["training"].to_numpy()
        between, degrees = _clustered(scans["influence"], [trainings])
        parts.append((max(0, between - _clustered(scans["influence"], [clusters, trainings])[0]), degrees))
    parts += [(side.seeds.var(ddof=1) / len(side.seeds), len(side.seeds) - 1) for side in sides if len(side.seeds) > 1]
    variance, margin = sum(part for part, _ in parts), np.inf if count < 2 else 0.0
    p = 0.0 if count > 1 and abs(mean) > 1e-12 else 1.0
    if count > 1 and variance > 1e-20:
        # Welch and Satterthwaite's degrees of freedom for a sum of variances.
        freedom = variance**2 / sum(part**2 / degrees for part, degrees in parts)
        margin = float(stats.t.ppf((1 + CONFIDENCE) / 2, freedom) * np.sqrt(variance))
        p = float(2 * stats.t.sf(abs(mean) / np.sqrt(variance), freedom))
    mean, limit = round(mean, 12), np.inf if metric == "mean_error_m" else 1.0
    return Difference(mean, max(-limit, mean - margin), min(limit, mean + margin), count, unit, p)


def holm(p_values: Sequence[float]) -> list[bool]:
    """Which stay significant by Holm's step-down method, which holds the chance of any false one among them to 5%."""
    order = np.argsort(p_values, kind="stable")
    passes = np.asarray(p_values)[order] * np.arange(len(order), 0, -1) <= 1 - CONFIDENCE
    return np.logical_and.accumulate(passes)[order.argsort()].tolist()


@dataclass(frozen=True, eq=False)
class _Side:
    """A method's mean score, its (seeds,) scores, and each scan's `influence` on that mean."""

    mean: float
    seeds: np.ndarray
    scans: pd.DataFrame


def _side(tables: Sequence[pd.DataFrame], metric: str) -> _Side:
    scores = np.array([scan_scores(table, metric) for table in tables], dtype=float)
    scored = ~np.isnan(scores).any(axis=0)
    scores = scores[:, scored]
    scans = tables[0][scored].reindex(columns=["scan", "spot", "visit", "training", "repeat"], fill_value=0)
    weights = 1 / scans.groupby("repeat")["scan"].transform("size").to_numpy() / scans["repeat"].nunique()
    seeds = scores @ weights
    return _Side(float(seeds.mean()), seeds, scans.assign(influence=weights * (scores.mean(axis=0) - seeds.mean())))


def _clustered(influence: pd.Series, groups: list[np.ndarray]) -> tuple[float, int]:
    """The cluster-robust variance of a mean, and its degrees of freedom."""
    sums = pd.Series(influence.to_numpy()).groupby(groups).sum()
    return float((sums**2).sum() * len(sums) / max(1, len(sums) - 1)), len(sums) - 1


def _clusters(scans: pd.DataFrame) -> tuple[np.ndarray, str]:
    """Repeated scans of a place are alike, and so are the scans of one walk."""
    places, visits = pd.factorize(scans["spot"])[0], pd.factorize(scans["visit"])[0]
    many_places, many_visits = (groups.max() + 1 >= ENOUGH_CLUSTERS for groups in (places, visits))
    walked = places.max() + 1 > scans["scan"].nunique() / 2  # nearly every scan has its own position
    if many_visits and (walked or not many_places):
        return visits, "visits"
    if many_places:
        return places, "places"
    rank = pd.Series(scans["scan"].to_numpy()).groupby(places).rank(method="dense", pct=True).to_numpy()
    each = -(-BLOCKS // (places.max() + 1))
    return places * (each + 1) + np.ceil(rank * each).astype(int), "blocks of consecutive scans"
