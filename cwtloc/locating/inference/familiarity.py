"""Whether a scan, or a whole file of them, still resembles the survey."""

import math
from collections import defaultdict
from dataclasses import dataclass, field
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from cwtloc.runtime import Arrays
from cwtloc.survey.places import Places
from cwtloc.survey.readings import Readings

ENOUGH_READINGS = 3
USUAL_SHARE = 0.2
LEAST_STRANGE_DISTANCE = 0.85
# Where this share of a place's usual APs is missing and as large a share is new, it may as well be the same
# routers in another building, and confidence falls to a half between the two. An AP that was never strong
# is a neighbour's, which would have stayed behind, so hearing one clears that doubt.
REPLACED_SHARES = (0.2, 0.35)
OWN_ROUTER_DBM = -55
RELIABLE_SHARE = 0.8  # a place relies on an AP that it hears this often …
RELIED_ON_PER_PLACE = 5  # … and that is among its strongest
SHORT_SHARE = 0.4  # a place that has lost this share of them needs a new survey, as does a room without its strongest
SCANS_TO_MISS = 8  # an AP has gone once this many scans should have heard it and none did


@dataclass(frozen=True)
class Familiarity:
    """When a scan shares too little with the survey to be placed.

    Attributes:
        fewest_known: A scan must hear this many of the survey's APs,
        few_known: and this many if most of what it hears is new,
        max_distance: and its `distance` from the survey must be at most this.
        least_confidence: A model of one room answers "here or elsewhere", so below this the scan is unknown.
        usual_counts: How many APs a scan hears at each place. Models of format 1 have none.
        own_routers: The columns of the APs that were strong somewhere.
    """

    fewest_known: int
    few_known: int
    max_distance: float
    usual_counts: list[float] = field(default_factory=list)
    own_routers: list[int] = field(default_factory=list)
    least_confidence: float = 0.0

    @classmethod
    def of(cls, heard: Readings, place_of_scan: np.ndarray, distances: ArrayLike | None, doubts: bool) -> Self:
        """From the training scans' readings and places, and the `distance` of held-out scans.

        Args:
            doubts: The model knows how little one or two readings tell, so it may answer from them.
        """
        counts, own_routers = heard.counts(), np.unique(heard.columns[heard.dbm >= OWN_ROUTER_DBM])
        usual_counts = np.bincount(place_of_scan, counts) / np.bincount(place_of_scan)
        counts = counts[counts > 0]
        fewest = int(np.clip(math.ceil(np.percentile(counts, 5) / 2), 1, ENOUGH_READINGS))
        few = max(fewest, math.ceil(USUAL_SHARE * np.percentile(counts, 10 if doubts else 50)), 2)
        usual = 0.0 if distances is None else float(np.percentile(np.asarray(distances), 95))
        farthest = max(LEAST_STRANGE_DISTANCE, (1 + usual) / 2)
        least_confidence = 0.0 if place_of_scan.any() else 0.5
        return cls(
            1 if doubts else fewest,
            few,
            farthest,
            usual_counts.round(1).tolist(),
            own_routers.tolist(),
            least_confidence,
        )

    def judge(self, outputs: Arrays, rssi: np.ndarray, counts: np.ndarray) -> Arrays:
        """The model's outputs for `rssi`, with `ok`, and the numbers of `known` and `new` APs.

        Args:
            counts: (scans,) how many APs each heard, new ones included.
        """
        heard = ~np.isnan(rssi)
        known = heard.sum(axis=1)
        new = counts - known
        enough = (known >= self.fewest_known) & ((known >= self.few_known) | (known >= new))
        alike = (outputs.get("distance", 0) <= self.max_distance) & (outputs["confidence"] >= self.least_confidence)
        outputs = outputs | {"ok": enough & alike, "known": known, "new": new}
        if not self.usual_counts or not new.any():
            return outputs
        missing = 1 - known / np.maximum([self.usual_counts[place] for place in outputs["place"]], 1)
        trust = np.interp(np.minimum(missing, new / np.maximum(known + new, 1)), REPLACED_SHARES, (1, 0.5))
        trust[known > heard[:, self.own_routers].sum(axis=1)] = 1
        return outputs | {
            "confidence": outputs["confidence"] * trust,
            "label_probabilities": outputs["label_probabilities"] * trust[:, None],
        }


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


@dataclass(frozen=True)
class Losses:
    """APs that scans should have heard and did not.

    Attributes:
        gone: Each, with the areas that it leaves short of APs.
        everywhere: So many are missing at every place that the scanner may rather hear only one band.
    """

    gone: dict[str, list[str]]
    everywhere: bool = False


def losses(relied: list[list[str]], places: Places, located_at: np.ndarray, heard: set[str], new: int) -> Losses:
    """From each place's reliable APs, the scans' places, the APs that they heard, and how many are new."""
    scans_at, expected = np.bincount(located_at, minlength=len(places)), defaultdict[str, int](int)
    for scans, names in zip(scans_at, relied, strict=True):
        for name in names:
            expected[name] += scans
    gone = {name for name, scans in expected.items() if scans >= SCANS_TO_MISS and name not in heard}
    lost = np.array([len(gone.intersection(names)) / max(1, len(names)) for names in relied])
    visited = lost[scans_at > 0]
    if gone and new < len(gone) / 2 and np.mean(visited > 0) > 0.85 and visited.mean() > 0.3:
        return Losses({name: [] for name in sorted(gone)}, everywhere=True)
    lost_strongest = np.array([bool(gone.intersection(names[:1])) for names in relied]) & ("room" in places.fields)
    short = np.flatnonzero((lost >= SHORT_SHARE) | lost_strongest).tolist()
    return Losses({name: places.in_words([place for place in short if name in relied[place]]) for name in sorted(gone)})
