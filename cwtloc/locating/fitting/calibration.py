"""What held-out scans say about a model's confidence and its radius."""

import numpy as np
import pandas as pd

from cwtloc.locating.inference.decoder import COVERAGE

SHARPNESSES = np.logspace(-2, 3, 51, base=2)
SCANS_PER_BLOCK = 10  # neighbouring scans are alike, so this many count as one
# The matcher learnt its doubt on many sites, which counts as this many blocks of one site's scans.
PRIOR_BLOCKS = 15
# These were chosen on 45 tasks cut from the public surveys' training scans. docs/matcher.md has the method.
USUAL_SCALE = 1.06  # of the matcher's own radius, on a site that pretraining never saw
MOST_BELIEF, PRIOR_GROUPS = 0.7, 10  # the folds' share in the scale, and the groups of scans that earn half of that
GAP_SHARE, LEAST_ERROR_SHARE = 0.4, 0.4
SCALE_BOUNDS = (0.4, 4.0)  # beyond these, the folds show wrong labels or repeated scans and not the site


def best_sharpness(probabilities: np.ndarray, chosen: np.ndarray, targets: np.ndarray) -> float:
    """Temperature scaling: the power of (scans, labels) probabilities that best gives the `chosen` labels' targets."""
    logarithms = np.log(probabilities + 1e-12)
    logarithms -= logarithms.max(axis=1, keepdims=True)

    def loss(sharpness: float) -> float:
        powers = np.exp(sharpness * logarithms)
        confidence = (powers[np.arange(len(chosen)), chosen] / powers.sum(axis=1)).clip(1e-4, 1 - 1e-4)
        return -np.mean(targets * np.log(confidence) + (1 - targets) * np.log(1 - confidence))

    return min(SHARPNESSES.tolist(), key=loss)


def tempered(factor: float, scans: int, bounds: tuple[float, float], prior: int = PRIOR_BLOCKS) -> float:
    """A factor on what pretraining learnt, believed as far as this many scans deserve."""
    blocks = scans / SCANS_PER_BLOCK
    return float(np.clip(factor ** (blocks / (blocks + prior)), *bounds))


def without_gaps(errors_m: pd.Series, gaps_m: pd.Series) -> pd.Series:
    """The errors at held-out positions, less what they owe to being held out.

    A held-out point of a grid is a whole step from the next, and a phone is never that far. The gaps' lower
    quartile is that step, and next to nothing on a walk.
    """
    owed_share = GAP_SHARE * gaps_m.quantile(0.25) / (errors_m.mean() + 1e-9)
    return errors_m * max(LEAST_ERROR_SHARE, 1 - owed_share)


def radius_scale(errors_m: pd.Series, radii_m: pd.Series, groups: int) -> float:
    """Between the usual scale and the one that would hold `COVERAGE` of these errors, which are from so many groups.

    One site's folds tell only part of it, since they lack the next phone and the next year.
    """
    ratios = (errors_m / radii_m).dropna()
    if ratios.empty:
        return USUAL_SCALE
    belief = MOST_BELIEF * groups / (groups + PRIOR_GROUPS)
    return float(USUAL_SCALE ** (1 - belief) * np.clip(ratios.quantile(COVERAGE), *SCALE_BOUNDS) ** belief)
