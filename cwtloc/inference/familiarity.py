"""Whether a scan, or a whole file of them, still resembles the survey."""

import math
from collections import defaultdict
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from cwtloc.inference.places import Places, place_name

ENOUGH_READINGS = 3
USUAL_SHARE = 0.2
LEAST_STRANGE_DISTANCE = 0.85
RELIABLE_SHARE = 0.8  # a place relies on an AP that it hears this often …
RELIED_ON_PER_PLACE = 5  # … and that is among its strongest
SCANS_TO_MISS = 8  # an AP has gone once this many scans should have heard it and none did


@dataclass(frozen=True)
class Familiarity:
    """When a scan shares too little with the survey to be placed.

    Attributes:
        fewest_known: A scan must hear this many of the survey's APs,
        few_known: and this many if most of what it hears is new,
        max_distance: and its nearest training scan must be within this Sørensen distance.
    """

    fewest_known: int
    few_known: int
    max_distance: float

    @classmethod
    def of(cls, rssi: np.ndarray, held_out_distances: np.ndarray | None) -> Self:
        """From (scans, access_points) training readings, and held-out scans' nearest distances."""
        counts = (~np.isnan(rssi)).sum(axis=1)
        counts = counts[counts > 0]
        fewest = int(np.clip(math.ceil(np.percentile(counts, 5) / 2), 1, ENOUGH_READINGS))
        usual = 0.0 if held_out_distances is None else float(np.percentile(held_out_distances, 95))
        few = max(fewest, math.ceil(USUAL_SHARE * np.median(counts)))
        return cls(fewest, few, max(LEAST_STRANGE_DISTANCE, (1 + usual) / 2))

    def accepts(self, known: Any, new: Any, distance: Any) -> Any:
        """For one scan's numbers, or for arrays of them."""
        enough = (known >= self.fewest_known) & ((known >= self.few_known) | (known >= new))
        return enough & (distance <= self.max_distance)


def relied_on(rssi: np.ndarray, place_of_scan: np.ndarray) -> list[list[int]]:
    """For each place, the columns of the strong APs that it nearly always hears."""
    result = []
    for rows in pd.Series(place_of_scan).groupby(place_of_scan).indices.values():
        readings = rssi[rows]
        reliable = np.flatnonzero((~np.isnan(readings)).mean(axis=0) >= RELIABLE_SHARE)
        strongest = np.argsort(-np.nanmean(readings[:, reliable], axis=0), kind="stable")
        result.append(reliable[strongest[:RELIED_ON_PER_PLACE]].tolist())
    return result


def gone_access_points(
    metadata: dict[str, Any], places: Places, located_at: np.ndarray, heard: set[str]
) -> dict[str, list[str]]:
    """APs that scans located at these places should have heard, each with the areas that rely on it."""
    scans_at = np.bincount(located_at, minlength=len(places))
    areas = [place_name({**place, "point": None}) for place in places.table.to_dict("records")]
    expected, relying = defaultdict[str, int](int), defaultdict[str, set[str]](set)
    for scans, area, columns in zip(scans_at, areas, metadata["relied_on"], strict=True):
        for name in (metadata["access_points"][column] for column in columns):
            expected[name] += scans
            relying[name].add(area)
    return {
        name: sorted(relying[name])
        for name in sorted(expected)
        if expected[name] >= SCANS_TO_MISS and name not in heard
    }
