"""Whether a scan, or a whole file of them, still resembles the survey."""

import math
from collections import defaultdict
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from cwtloc.survey.places import Places, place_name
from cwtloc.survey.readings import Readings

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
    def of(cls, counts: np.ndarray, held_out_distances: np.ndarray | None) -> Self:
        """From (scans,) how many APs each training scan heard, and held-out scans' nearest distances."""
        counts = counts[counts > 0]
        fewest = int(np.clip(math.ceil(np.percentile(counts, 5) / 2), 1, ENOUGH_READINGS))
        usual = 0.0 if held_out_distances is None else float(np.percentile(held_out_distances, 95))
        few = max(fewest, math.ceil(USUAL_SHARE * np.median(counts)))
        return cls(fewest, few, max(LEAST_STRANGE_DISTANCE, (1 + usual) / 2))

    def accepts(self, known: Any, new: Any, distance: Any) -> Any:
        """For one scan's numbers, or for arrays of them."""
        enough = (known >= self.fewest_known) & ((known >= self.few_known) | (known >= new))
        return enough & (distance <= self.max_distance)


def relied_on(heard: Readings, place_of_scan: np.ndarray) -> list[list[int]]:
    """For each place, the columns of the strong APs that it nearly always hears."""
    counts = heard.totals(place_of_scan).tocoo()
    reliable = counts.data >= RELIABLE_SHARE * np.bincount(place_of_scan)[counts.row]
    places, columns = counts.row[reliable], counts.col[reliable]
    result: list[list[int]] = [[] for _ in range(counts.shape[0])]
    if len(places):
        means = heard.totals(place_of_scan, heard.dbm)[places, columns] / counts.data[reliable]
        order = np.lexsort((columns, -means, places))
        order = order[np.arange(len(order)) - places[order].searchsorted(places[order]) < RELIED_ON_PER_PLACE]
        for place, column in zip(places[order].tolist(), columns[order].tolist(), strict=True):
            result[place].append(column)
    return result


def gone_access_points(
    relied: list[list[str]], places: Places, located_at: np.ndarray, heard: set[str]
) -> dict[str, list[str]]:
    """APs that scans located at these places should have heard, each with the areas that rely on it."""
    scans_at = np.bincount(located_at, minlength=len(places))
    areas = [place_name({**place, "point": None}) for place in places.table.to_dict("records")]
    expected, relying = defaultdict[str, int](int), defaultdict[str, set[str]](set)
    for scans, area, names in zip(scans_at, areas, relied, strict=True):
        for name in names:
            expected[name] += scans
            relying[name].add(area)
    return {
        name: sorted(relying[name])
        for name in sorted(expected)
        if expected[name] >= SCANS_TO_MISS and name not in heard
    }
