"""Simulated homes, offices and halls, each different, for pretraining the matcher."""

import numpy as np
import pandas as pd

from cwtloc.survey.survey import Survey

STOREY_HEIGHT_M = 2.9
OUTSIDE_M = 4.0  # the depth of the ring of porches and gardens around the rooms
WAVES = 12
FADING_RANGE_M = 0.15


class Home:
    """Rooms on a grid, walls of several kinds, its own routers and its neighbours', fixed by `rng`.

    Args:
        large: A hall the size of a campus building or a shopping centre, with up to hundreds of routers.
    """

    def __init__(self, rng: np.random.Generator, large: bool = False) -> None:
        office = large or rng.random() < 0.25
        counts = (rng.integers(3, 9), rng.integers(1, 4)) if office else (rng.integers(2, 5), rng.integers(1, 4))
        sides = [rng.uniform(2, rng.uniform(4, 10 if office else 6), count) for count in counts]
        sides = [side * rng.uniform(1.5, 3.5) for side in sides] if large else sides
        self.lines = [np.r_[0, side.cumsum()] for side in sides]
        self.storeys = int(rng.choice([1, 2, 3], p=[0.6, 0.3, 0.1]))
        size = np.array([lines[-1] for lines in self.lines])
        wall_db = rng.uniform(1.5, 8) * (rng.random() > 0.12)  # some are one open hall
        # For each axis: (lines, segments) the loss of each segment of wall, with none beyond the corners.
        self._walls_db = []
        for along, across in (counts, counts[::-1]):
            losses = wall_db * rng.uniform(0.4, 1.6, (along + 1, across)) * (rng.random((along + 1, across)) > 0.15)
            losses[[0, -1]] = rng.uniform(3, 13)
            self._walls_db.append(np.pad(losses, ((0, 0), (1, 1))))

        own, others = int(rng.integers(2, 12) if office else rng.integers(1, 5)), int(np.exp(rng.uniform(0.5, 3.8)))
        own = int(own * np.exp(rng.uniform(0.7, 2.7))) if large else own
        bearings = np.exp(2j * np.pi * rng.random(others)) * (np.hypot(*size) / 2 + rng.uniform(0, 25, others))
        boxes = np.r_[rng.uniform(0, size, (own, 2)), size / 2 + np.column_stack([bearings.real, bearings.imag])]
        box_storeys = np.r_[rng.integers(self.storeys, size=own), rng.integers(-1, self.storeys + 1, others)]
        bands = np.column_stack([np.ones(len(boxes), bool), rng.random(len(boxes)) < rng.choice([0, 0.5, 0.9])])
        box, self._is_5ghz = np.nonzero(bands)
        self._positions, self._storeys = boxes[box], box_storeys[box]
        self._power_dbm = rng.normal(-35, 4, len(box)) - 6 * self._is_5ghz - (box >= own) * rng.uniform(0, 12, len(box))
        self._exponent, self._storey_db = rng.uniform(1.8, 3), rng.uniform(4, 16)
        self._fields = [
            (spread_db, rng.normal(0, 1 / range_m, (len(box), WAVES, 3)), rng.uniform(0, 2 * np.pi, (len(box), WAVES)))
            for spread_db, range_m in (
                (rng.uniform(1.5, 4.5), rng.uniform(1, 4)),
                (rng.uniform(0.5, 4), FADING_RANGE_M),
            )
        ]
        self.radio_of_ap = np.repeat(np.arange(len(box)), rng.choice([1, 2, 3], len(box), p=[0.7, 0.2, 0.1]))
        self._noise_db, self._drift_db, self._body_db = rng.uniform(0.7, 3.8), rng.uniform(0.3, 2.2), rng.uniform(0, 3)
        self._standing_m = rng.uniform(0.03, 0.2)  # how exactly someone returns to a point
        self._missed, self._sensitivity_dbm = rng.uniform(0, 0.45) ** 2 + 0.01, rng.uniform(-96, -85)

    def mean_rssi(self, positions: np.ndarray, storeys: np.ndarray) -> np.ndarray:
        """(n, 2) metres and (n,) storeys to (n, radios) dBm."""
        path = self._positions - positions[:, None]
        between = np.abs(storeys[:, None] - self._storeys)
        metres = np.sqrt(np.square(path).sum(axis=2) + (between * STOREY_HEIGHT_M) ** 2 + 0.5)
        walls_db = np.zeros(metres.shape)
        for axis, losses in enumerate(self._walls_db):
            for line, segments in zip(self.lines[axis], losses, strict=True):
                along = (line - positions[:, axis, None]) / (path[..., axis] + 1e-9)
                segment = self.lines[1 - axis].searchsorted(positions[:, 1 - axis, None] + along * path[..., 1 - axis])
                walls_db += segments[segment] * ((along > 0) & (along < 1))
        obstacles_db = (walls_db + self._storey_db * between) * (1 + 0.35 * self._is_5ghz)
        # Past a few walls, the signal finds another way round.
        dbm = self._power_dbm - 10 * self._exponent * np.log10(metres) - 45 * np.tanh(obstacles_db / 45)
        at = np.column_stack([positions, storeys * 5 * STOREY_HEIGHT_M]).astype(np.float32)
        for spread_db, waves, phases in self._fields:
            angles = (at @ waves.reshape(-1, 3).T + phases.ravel()).astype(np.float32)
            dbm += spread_db * np.sqrt(2 / WAVES) * np.cos(angles).reshape(*dbm.shape, WAVES).sum(axis=2)
        return dbm

    def spots(self, per_room: int, rng: np.random.Generator, outside: bool = False) -> pd.DataFrame:
        """Random positions in every room, or else in the ring around the ground floor."""
        edges = [np.r_[-OUTSIDE_M, lines, lines[-1] + OUTSIDE_M] for lines in self.lines]
        columns, rows, storeys = np.indices((len(edges[0]) - 1, len(edges[1]) - 1, self.storeys)).reshape(3, -1)
        inside = (columns > 0) & (columns < columns.max()) & (rows > 0) & (rows < rows.max())
        rooms = np.flatnonzero(~inside & (storeys == 0) if outside else inside).repeat(per_room)
        x, y = (
            edge[at[rooms]] + np.diff(edge)[at[rooms]] * rng.uniform(0.08, 0.92, len(rooms))
            for edge, at in zip(edges, (columns, rows), strict=True)
        )
        return pd.DataFrame({"room": rooms, "floor": storeys[rooms], "x": x, "y": y})

    def visit(self, spots: pd.DataFrame, scans_each: int, name: str, rng: np.random.Generator) -> Survey:
        """One outing, with this many scans at each spot."""
        positions = spots[["x", "y"]].to_numpy() + rng.normal(0, self._standing_m, (len(spots), 2))
        dbm = self.mean_rssi(positions, spots["floor"].to_numpy())
        dbm += rng.normal(0, self._drift_db, dbm.shape[1]) + rng.normal(0, self._body_db, dbm.shape)
        dbm = rng.normal(dbm.repeat(scans_each, axis=0), self._noise_db)
        lost = rng.random(dbm.shape) < self._missed * np.where(dbm < -75, 1.5, 0.6)
        dbm[lost | (dbm < self._sensitivity_dbm + rng.normal(0, 2, dbm.shape))] = np.nan
        rssi = np.round(rng.normal(dbm[:, self.radio_of_ap], 0.6)).clip(max=-10)
        rssi[rng.random(rssi.shape) < 0.02] = np.nan
        labels = spots.iloc[np.arange(len(spots)).repeat(scans_each)].assign(visit=name)
        access_points = tuple(f"AP{number + 1:03}" for number in range(rssi.shape[1]))
        return Survey(rssi, access_points, labels, "simulated home", simulated=True)
