"""95% intervals for a weighted mean over scans. Scans of one group err alike, so the groups are what is counted."""

import math

import pandas as pd
from scipy.special import stdtrit

Interval = tuple[float, float]


def _spread(values: pd.Series, weights: pd.Series, groups: pd.Series) -> tuple[float, float, float, float] | None:
    """The mean, its cluster-robust standard error, Student's factor, and Kish's effective number of scans."""
    shares = weights[values.notna() & (weights > 0)]
    if (count := groups[shares.index].nunique()) < 2:
        return None
    shares = shares / shares.sum()
    mean = (shares * values).sum()
    variance = ((shares * (values - mean)).groupby(groups).sum() ** 2).sum() * count / (count - 1)
    return mean, math.sqrt(variance), stdtrit(count - 1, 0.975), 1 / (shares**2).sum()


def mean_interval(values: pd.Series, weights: pd.Series, groups: pd.Series) -> Interval | None:
    """Of values that are never negative. None with fewer than two groups."""
    if (spread := _spread(values, weights, groups)) is None:
        return None
    mean, error, factor, _ = spread
    return float(max(0, mean - factor * error)), float(mean + factor * error)


def share_interval(right: pd.Series, weights: pd.Series, groups: pd.Series) -> Interval | None:
    """Wilson's, which allows for chance even when every scan was right."""
    if (spread := _spread(right, weights, groups)) is None:
        return None
    share, error, factor, scans = spread
    variance = max(0, share * (1 - share))
    pull = factor**2 / (min(scans, variance / error**2) if error > 1e-9 else scans)
    half = math.sqrt(pull * variance + pull**2 / 4)
    return float(max(0, (share + pull / 2 - half) / (1 + pull))), float(min(1, (share + pull / 2 + half) / (1 + pull)))
