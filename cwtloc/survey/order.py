"""The order of APs along the axis that the wavelet runs over."""

from typing import Literal

import numpy as np

from cwtloc.survey.survey import Survey

Order = Literal["sorted", "shuffled", "similarity"]


def order_access_points(names: list[str], survey: Survey, order: Order, seed: int) -> list[str]:
    """Order the APs. The file's own column order never matters.

    Args:
        order: `similarity` puts APs that are heard together next to each other.
    """
    columns = np.array(sorted(range(len(names)), key=names.__getitem__))
    if order == "shuffled":
        columns = np.random.default_rng(seed).permutation(columns)
    elif order == "similarity" and len(names) > 2:
        from scipy.cluster.hierarchy import leaves_list, linkage

        strengths = np.nan_to_num(survey.readings(names)[:, columns] + 120).clip(min=1e-3)
        columns = columns[leaves_list(linkage(strengths.T, "average", "cosine", optimal_ordering=True))]
    return [names[column] for column in columns]
