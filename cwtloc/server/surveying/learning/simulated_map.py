"""A survey simulated from where the receivers are, for a site that nobody has walked."""

import cmath

import numpy as np
import pandas as pd

from cwtloc.server.storage.plans import Floor, Plan
from cwtloc.server.storage.receivers import Placement
from cwtloc.survey.survey import Survey

# Log-distance path loss. The first four were chosen on the training scans of warsaw_flat and bogazici, where
# they also make the radius about right.
AT_ONE_METRE_DBM, EXPONENT, NOISE_DB, GAIN_DB = -60.0, 1.7, 7.0, 2.0
HEIGHT_M = 1.0  # of a receiver above a pocket
STOREY_M, STOREY_DB = 3.0, 12.0  # a guess, between a wooden floor and a concrete one; neither site has two
WEAKEST_DBM = -98.0
REACH_M = 8.0  # a picture's margins are no part of the site
SPOTS, LEAST_SPACING_M, SCANS_AT_A_SPOT = 300, 0.5, 10  # on each floor


def simulated_survey(placements: dict[str, Placement], plans: dict[Floor, Plan]) -> Survey | None:
    """Each spot has the room of its nearest receiver. None without two receivers on a plan."""
    placed = {key: each for key, each in placements.items() if each.position and each.floor in plans}
    if len({each.position for each in placed.values()}) < 2:
        return None
    positions, rng = np.array([complex(*each.position or ()) for each in placed.values()]), np.random.default_rng(0)
    levels, labels, rooms = [], [], np.array([each.room for each in placed.values()])
    for building, floor in sorted({each.floor for each in placed.values()}):
        is_here = np.array([each.floor == (building, floor) for each in placed.values()])
        spots = np.repeat(_spots(plans[building, floor], positions[is_here]), SCANS_AT_A_SPOT)
        across_m = np.abs(spots[:, None] - positions)
        distances_m = np.hypot(across_m, np.where(is_here, HEIGHT_M, STOREY_M))
        levels.append(AT_ONE_METRE_DBM - 10 * EXPONENT * np.log10(distances_m) - STOREY_DB * ~is_here)
        names = {
            "room": rooms[is_here][across_m[:, is_here].argmin(axis=1)],
            "floor": floor or None,
            "building": building or None,
        }
        labels.append(pd.DataFrame({"x": spots.real, "y": spots.imag, **names}))
    dbm = np.concatenate(levels)
    dbm += NOISE_DB * rng.normal(size=dbm.shape) + GAIN_DB * rng.normal(size=(len(dbm), 1))
    rssi = np.where(dbm < WEAKEST_DBM, np.nan, dbm).astype(np.float32)
    return Survey(rssi, placed, pd.concat(labels), "the receivers' positions", simulated=True, metres_per_unit=1.0)


def _spots(plan: Plan, receivers: np.ndarray) -> np.ndarray:
    """(spots,) x + i·y in metres: a grid on the picture, within reach of a receiver."""
    turn, corner = cmath.rect(1, plan.turn), complex(plan.left_m, plan.bottom_m)
    own = (receivers - corner) / turn
    low = np.maximum([own.real.min() - REACH_M, own.imag.min() - REACH_M], 0)
    high = np.minimum([own.real.max() + REACH_M, own.imag.max() + REACH_M], [plan.width_m, plan.width_m * plan.aspect])
    step = max(LEAST_SPACING_M, np.sqrt(np.prod(np.abs(high - low)) / SPOTS))
    across, up = np.mgrid[low[0] + step / 2 : high[0] : step, low[1] + step / 2 : high[1] : step]
    spots = corner + turn * (across + 1j * up).ravel()
    spots = spots[np.abs(spots[:, None] - receivers).min(axis=1) <= REACH_M]
    return spots if len(spots) else receivers
