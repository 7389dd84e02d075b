"""The folds on which `fit` tests itself: every room and area, each on scans as unlike its others as there are."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from cwtloc.survey.anchors import is_standing
from cwtloc.survey.folds import blocks, deal
from cwtloc.survey.places import FLOOR_GAP_M, FLOOR_NAMES, LABEL_NAMES
from cwtloc.survey.splits import FEWEST_SPOTS_TO_SPARE
from cwtloc.survey.survey import Survey, group_numbers

FOLDS = 5
AREA_M = 10  # the side of the squares that stand in for rooms: a few times a usual error
FEWEST_SCANS = 5  # of an area, to score it by
BY_VISIT, BY_POSITION, BY_TIME = range(3)
# How many scans are scored in all, and at least in each room. 2,000 give a share to about a point.
SCORED = {"all": (2000, 10), "one": (500, 3)}


class Fold(NamedTuple):
    """Scans to learn from, and scans to test on. `test` also has these labels.

    - `way`: by which a scan was dealt.
    - `group`: the same for scans that err alike: those of one visit to one area, or of one position.
    - `weight`: how many times it counts in overall scores.
    - `gap_m`: to the nearest training scan on its floor.
    """

    train: Survey
    test: Survey


def make_folds(survey: Survey, task: str, how: str, rng: np.random.Generator) -> Iterator[Fold]:
    """`how` is a `Method.cross_validation`."""
    labels = survey.groups(*(LABEL_NAMES if task == "point" else (*FLOOR_NAMES, "room")))
    areas = _areas(survey, labels) if task == "position" else labels
    spots = survey.spots()
    is_walk = survey.has("time") and not is_standing(spots)
    positions = blocks(survey, survey.groups(*FLOOR_NAMES)) if is_walk else spots
    folds, ways = deal(survey, [(survey.visits(), areas), (positions, labels)], FOLDS, rng)
    _hold_out_short_visits(survey.visits(), areas, folds, ways)
    same = pd.Series(folds).groupby([spots, survey.scan_identities()])
    folds, is_repeat = same.transform("first").to_numpy(), same.cumcount().to_numpy() > 0  # it would test nothing
    units = pd.DataFrame({"way": ways, "area": areas, "own": np.choose(ways, [survey.visits(), positions, folds])})
    if how == "one":
        first = (
            pd.Series(folds).where(folds >= 0).groupby(np.where(ways == BY_VISIT, areas, -1 - labels)).transform("min")
        )
        folds = np.where(folds == first, 0, -1)
    weights = _sample(labels, (folds >= 0) & ~is_repeat, *SCORED[how], rng)
    dealt = survey.labels.assign(way=ways, group=group_numbers(units, list(units)))
    turns = rng.permutation(spots.max() + 1)[spots] % FOLDS  # the fold that may withhold each scan's point
    for fold in np.unique(folds[folds >= 0]):
        held = folds == fold
        held &= np.isin(labels, labels[~held])  # a room's only scan cannot be tested
        withheld, own = (turns == fold) & (task == "position") & _revisited(survey, spots, held), dealt.copy()
        if survey.has("room"):  # a room of one point may be withheld whole, if another fold tests it
            lost = ~np.isin(labels, labels[~held & ~withheld])
            withheld &= ~lost | np.isin(labels, labels[~held & (folds >= 0)])
            own["room"] = own["room"].mask(lost & withheld)
        training, tested = ~held & ~withheld, held & (weights >= 0)
        own["weight"] = weights * np.where(withheld, FOLDS - 1, 1)
        own["gap_m"] = _gaps_m(survey, training, tested)
        if tested.any():
            yield Fold(survey.take(training), replace(survey, labels=own).take(tested))


def _hold_out_short_visits(visits: np.ndarray, areas: np.ndarray, folds: np.ndarray, ways: np.ndarray) -> None:
    """Where one visit made most of an area's scans, test the other visits alone, if they have enough. In place."""
    table = pd.DataFrame({"area": areas, "visit": visits, "scans": 1})
    in_visit, in_area = (table.groupby(keys)["scans"].transform("sum") for keys in (["area", "visit"], "area"))
    longest = in_visit.groupby(areas).transform("max")
    again = ((ways != BY_VISIT) & (in_area - longest >= FEWEST_SCANS) & (2 * longest > in_area)).to_numpy()
    folds[again], ways[again] = np.where(in_visit == longest, -1, visits % FOLDS)[again], BY_VISIT


def _gaps_m(survey: Survey, training: np.ndarray, tested: np.ndarray) -> np.ndarray:
    """(scans,) from each tested scan to the nearest training scan on its floor, and otherwise NaN."""
    points = np.column_stack(
        [survey.frame().to_metres(survey.coordinates()), survey.groups(*FLOOR_NAMES) * FLOOR_GAP_M]
    )
    gaps_m, placed = np.full(len(survey), np.nan), ~np.isnan(points[:, 0])
    gaps_m[tested & placed] = KDTree(points[training & placed]).query(points[tested & placed])[0]
    return gaps_m


def _areas(survey: Survey, labels: np.ndarray) -> np.ndarray:
    """(scans,) rooms, and squares of a floor where no room is named."""
    squares = survey.frame().to_metres(survey.coordinates()) // AREA_M
    squares[survey.labels.reindex(columns=["room"])["room"].notna()] = 0
    return group_numbers(pd.DataFrame(squares, columns=["x", "y"]).assign(label=labels), ["label", "x", "y"])


def _sample(
    labels: np.ndarray, eligible: np.ndarray, most: int, least_each: int, rng: np.random.Generator
) -> np.ndarray:
    """(scans,) 1 in an even sample, 0 for the scans that only fill their room's score up, and −1 for the rest."""
    order, weights = rng.permutation(np.flatnonzero(eligible)), np.full(len(labels), -1)
    weights[order[pd.Series(order).groupby(labels[order]).cumcount() < least_each]] = 0
    weights[order[:most]] = 1
    return weights


def _revisited(survey: Survey, spots: np.ndarray, held: np.ndarray) -> np.ndarray:
    """(scans,) true on the points that both sides stand on, if most held-out scans do. Training does without a few.

    A phone is rarely on a surveyed point. Revisits understate its error, and withheld points, with twice the gap
    around them, overstate it. So the withheld ones count as much as all the others together.
    """
    held_spots = spots[held & ~np.isnan(survey.coordinates()[:, 0])]
    both = np.intersect1d(held_spots, spots[~held])
    return np.isin(spots, both) & (len(both) >= FEWEST_SPOTS_TO_SPARE and np.isin(held_spots, both).mean() > 0.5)
