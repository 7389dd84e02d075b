"""The usual methods. Their settings are chosen on the site's training scans, which the unsurveyed server lacks."""

from collections.abc import Callable
from functools import partial
from itertools import product

import numpy as np
import pandas as pd

from cwtloc.server.live.receivers.radio_maps import SMOOTHING_S
from experiments.receivers.sites import Site

GRID_M = 0.25
Method = Callable[[np.ndarray], np.ndarray]  # from (scans, receivers) dBm to (scans,) x + i·y


def _nearest(site: Site, dbm: np.ndarray) -> np.ndarray:
    return site.receivers.to_numpy()[np.nan_to_num(dbm, nan=-np.inf).argmax(axis=1)]


def _trilaterated(site: Site, level_dbm: float, exponent: float, power: float, dbm: np.ndarray) -> np.ndarray:
    """Least squares of the distances, within the site. The nearer receivers weigh more, by `power`."""
    grid = (np.arange(0, site.size.real, GRID_M)[:, None] + 1j * np.arange(0, site.size.imag, GRID_M)).ravel()
    true_m = np.abs(grid[:, None] - site.receivers.to_numpy())
    told_m = 10 ** ((level_dbm - dbm) / (10 * exponent))
    weights, told_m = np.nan_to_num(told_m**-power), np.nan_to_num(told_m)
    return grid[(weights @ (true_m**2).T - 2 * (weights * told_m) @ true_m.T).argmin(axis=1)]


def _errors_m(site: Site, runs: list[pd.DataFrame], smoothing_s: float, method: Method, step: int = 1) -> np.ndarray:
    smoothed = [run[site.receivers.index].ewm(alpha=1 - np.exp(-1 / smoothing_s)).mean() for run in runs]
    return np.abs(
        method(pd.concat(smoothed).to_numpy(float)[::step]) - pd.concat(runs)["truth"].to_numpy(complex)[::step]
    )


def errors_m(site: Site, training: list[pd.DataFrame], test: list[pd.DataFrame]) -> dict[str, np.ndarray]:
    """By method. Where the training scans stand still they cannot choose the smoothing, which is then the server's."""
    is_walked = training[0]["truth"].nunique() > len(training[0]) / 2
    smoothings_s, step = (0.1, 2, 4, 8, 16) if is_walked else (SMOOTHING_S,), sum(map(len, training)) // 400
    path_losses = product(range(-65, -34, 5), (1.5, 2, 2.5, 3), (1, 2, 3))
    candidates: dict[str, list[Method]] = {
        "Nearest receiver": [partial(_nearest, site)],
        "Trilateration": [partial(_trilaterated, site, *each) for each in path_losses],
    }
    found = {}
    for name, methods in candidates.items():
        best = min(
            product(smoothings_s, methods), key=lambda each: _errors_m(site, training, each[0], each[1], step).mean()
        )
        found[name] = _errors_m(site, test, *best)
    return found
