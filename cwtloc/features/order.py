"""The order of APs along the axis that the wavelet runs over."""

import numpy as np
from scipy.cluster.hierarchy import leaves_list, linkage

from cwtloc.errors import require_choice

ORDERS = ("sorted", "shuffled", "similarity")


def order_access_points(names: list[str], rssi: np.ndarray, order: str, seed: int) -> list[str]:
    """Order the APs. The file's own column order never matters.

    Args:
        rssi: (scans, len(names)) training readings in dBm, NaN where unheard.
        order: `similarity` puts APs that are heard together next to each other.
    """
    require_choice("ap_order", order, ORDERS)
    columns = np.array(sorted(range(len(names)), key=names.__getitem__))
    if order == "shuffled":
        columns = np.random.default_rng(seed).permutation(columns)
    elif order == "similarity" and len(names) > 2:
        levels = np.nan_to_num(rssi[:, columns] + 120).clip(min=1e-3)
        columns = columns[leaves_list(linkage(levels.T, "average", "cosine", optimal_ordering=True))]
    return [names[column] for column in columns]
