"""Simulated surveys of any size, for timing only."""

from pathlib import Path

import numpy as np
import pandas as pd

SPACING_M = 2.0


def long_table(scans: int, points: int, access_points: int, heard: int = 20) -> pd.DataFrame:
    """A row per reading: points on a grid, each hearing its nearest APs, over five visits."""
    rng = np.random.default_rng(0)
    side = int(np.ceil(np.sqrt(points)))
    grid = SPACING_M * np.column_stack(np.divmod(np.arange(points), side))
    sites = rng.uniform(0, SPACING_M * side, (access_points, 2))
    distances = np.linalg.norm(grid[:, None] - sites, axis=2)
    nearest = distances.argsort(axis=1)[:, :heard]
    point = np.arange(scans) % points
    rssi = -40 - 30 * np.log10(1 + np.take_along_axis(distances, nearest, axis=1))[point]
    return pd.DataFrame(
        {
            "scan": np.arange(scans).repeat(heard),
            "visit": (5 * np.arange(scans) // scans).repeat(heard),
            "x": grid[point, 0].repeat(heard),
            "y": grid[point, 1].repeat(heard),
            "bssid": pd.Categorical.from_codes(nearest[point].ravel(), [f"AP{i:04}" for i in range(access_points)]),
            "rssi": rng.normal(rssi, 3).round().astype(int).ravel(),
        }
    )


def write_long(path: Path, scans: int, points: int, access_points: int) -> Path:
    long_table(scans, points, access_points).to_csv(path, index=False)
    return path


def write_wide(path: Path, scans: int, points: int, access_points: int) -> Path:
    table = long_table(scans, points, access_points)
    columns, levels = (values.to_numpy().reshape(scans, -1) for values in (table["bssid"].cat.codes, table["rssi"]))
    with path.open("w") as file:
        print(*table["bssid"].cat.categories, sep=",", file=file)
        for heard, readings in zip(columns.tolist(), levels.tolist(), strict=True):
            cells = [""] * access_points
            for column, level in zip(heard, readings, strict=True):
                cells[column] = str(level)
            file.write(",".join(cells) + "\n")
    return path
