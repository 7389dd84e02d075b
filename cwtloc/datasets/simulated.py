"""A simulated survey of the paper's site: five offices along a corridor, and 31 APs."""

from typing import Any, Literal

import numpy as np
import pandas as pd

from cwtloc.checks import Seed, checked
from cwtloc.survey.survey import Survey

ROOMS = 5
ACCESS_POINTS = 31
ROOM_WIDTH_M, ROOM_DEPTH_M, CORRIDOR_M = 4.5, 7.5, 2.0
POINT_SPACING_M = 1.5

# Typical values for an office building at 2.4 GHz.
POWER_AT_ONE_METRE_DBM = -38.0
PATH_LOSS_EXPONENT = 2.8
WALL_LOSS_DB = 3.5
STOREY_LOSS_DB, STOREY_HEIGHT_M = 11.0, 3.2
SHADOWING_DB, SHADOWING_RANGE_M = 4.0, 2.0

# Measured on month 1 of UJI Library; UJIIndoorLoc's scan noise is 3.5 dB. docs/data.md has the method.
SCAN_NOISE_DB = 3.4
VISIT_DRIFT_DB = 2.7
MISSED_SHARE = 0.06
SENSITIVITY_DBM = -94.0

VISITS = 8
START_TIME_S = 1_700_000_000.0
DAY_S = 86_400.0


class Site:
    """The building and its radio field, fixed by a seed."""

    def __init__(self, seed: int = 0) -> None:
        rng = np.random.default_rng([seed, 0])
        length = ROOMS * ROOM_WIDTH_M
        self.access_points = tuple(f"02:00:00:00:00:{number + 1:02x}" for number in range(ACCESS_POINTS))
        self.ap_positions = rng.uniform((-14, -12), (length + 14, ROOM_DEPTH_M + 10), (ACCESS_POINTS, 2))
        self.ap_storeys = rng.choice([0, 1], ACCESS_POINTS, p=[0.6, 0.4])  # storeys away from ours
        self.wall_xs = np.arange(ROOMS + 1) * ROOM_WIDTH_M
        self.wall_ys = np.array([-CORRIDOR_M, 0.0, ROOM_DEPTH_M])
        # Random Fourier features: a Gaussian field per AP that can be read at any position.
        self._waves = rng.normal(0, 1 / SHADOWING_RANGE_M, (ACCESS_POINTS, 64, 2))
        self._phases = rng.uniform(0, 2 * np.pi, (ACCESS_POINTS, 64))

    def mean_rssi(self, positions: np.ndarray) -> np.ndarray:
        """(n, 2) metres to (n, access_points) dBm: path loss, walls and shadowing."""
        planar = np.linalg.norm(positions[:, None] - self.ap_positions, axis=-1)
        distance = np.hypot(planar, self.ap_storeys * STOREY_HEIGHT_M).clip(min=1)
        walls = sum(
            np.abs(lines.searchsorted(positions[:, axis])[:, None] - lines.searchsorted(self.ap_positions[:, axis]))
            for axis, lines in enumerate((self.wall_xs, self.wall_ys))
        )
        waves = np.cos(np.einsum("nd,awd->naw", positions, self._waves) + self._phases)
        shadowing = SHADOWING_DB * np.sqrt(2 / waves.shape[-1]) * waves.sum(axis=-1)
        loss = 10 * PATH_LOSS_EXPONENT * np.log10(distance) + WALL_LOSS_DB * walls
        return POWER_AT_ONE_METRE_DBM - loss - STOREY_LOSS_DB * self.ap_storeys + shadowing

    def scan(self, positions: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """One visit's scans at (n, 2) metres: (n, access_points) whole dBm, NaN where missed."""
        spots, spot_of_scan = np.unique(positions, axis=0, return_inverse=True)
        drifted = self.mean_rssi(spots) + rng.normal(0, VISIT_DRIFT_DB, (len(spots), ACCESS_POINTS))
        rssi = np.round(rng.normal(drifted[spot_of_scan], SCAN_NOISE_DB))
        rssi[(rssi < SENSITIVITY_DBM) | (rng.random(rssi.shape) < MISSED_SHARE)] = np.nan
        return rssi

    def reference_points(self) -> pd.DataFrame:
        """Fifteen points a room, on a 3 × 5 grid."""
        rows = [
            (f"R{room + 1}", room * ROOM_WIDTH_M + (i + 0.5) * POINT_SPACING_M, (j + 0.5) * POINT_SPACING_M)
            for room in range(ROOMS)
            for j in range(5)
            for i in range(3)
        ]
        return pd.DataFrame(rows, columns=["room", "x", "y"])

    def plan(self) -> dict[str, Any]:
        length = float(self.wall_xs[-1])
        return {
            "walls": [[0.0, y, length, y] for y in self.wall_ys.tolist()]
            + [[x, 0.0 if 0 < x < length else -CORRIDOR_M, x, ROOM_DEPTH_M] for x in self.wall_xs.tolist()],
            "rooms": {f"R{room + 1}": [(room + 0.5) * ROOM_WIDTH_M, ROOM_DEPTH_M] for room in range(ROOMS)},
        }


@checked
def simulate(shape: Literal["rooms", "points"] = "points", seed: Seed = 0) -> Survey:
    """The simulated survey in one of the paper's two shapes.

    `rooms` is 15 points a room with 3 scans each, taken on different visits: 225 scans.
    `points` is 3 neighbouring points a room with 25 scans on each of 8 visits: 3,000 scans.
    """
    site = Site(seed)
    points = site.reference_points()
    if shape == "rooms":
        # Each visit takes in every room, and each point is reached by three of the visits.
        routes = [points[(3 * points.index - visit) % VISITS < 3] for visit in range(VISITS)]
    else:
        points = points[points["y"] == 2.5 * POINT_SPACING_M]
        points = points.assign(point=[f"RP{number + 1:02}" for number in range(len(points))])
        routes = [points.loc[points.index.repeat(25)]] * VISITS
    rng = np.random.default_rng([seed, 1])
    rssi = np.concatenate([site.scan(route[["x", "y"]].to_numpy(), rng) for route in routes])
    labels = pd.concat(
        route.assign(visit=f"V{visit + 1}", time=START_TIME_S + visit * DAY_S + np.arange(len(route)))
        for visit, route in enumerate(routes)
    )
    return Survey(rssi, site.access_points, labels, "simulated", simulated=True, plan=site.plan())
