"""Cross-validation: dealing every scan into one fold."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from cwtloc.errors import UserError
from cwtloc.survey.survey import Survey
from cwtloc.survey.tasks import classes_of
from cwtloc.text import counted

KEPT_SHARE = 0.3  # of each label's scans, training keeps at least this much
NOTABLE_SHARE = 0.01  # of all scans
BLOCKS = 20  # that a single walk is cut into, for each class


def deal_folds(survey: Survey, task: str, count: int, rng: np.random.Generator) -> tuple[np.ndarray, list[str]]:
    """(scans,) fold numbers, and what was kept whole.

    That is visits. A label that lies mostly in one visit is dealt by its places instead, and one with a single
    place by consecutive scans, since training must keep every label.
    """
    classes = _labels_to_keep(survey, task)
    folds, ways = deal(survey, [(survey.visits(), classes), (blocks(survey, classes), classes)], count, rng)
    folds = pd.Series(folds).groupby(survey.scan_identities()).transform("first").to_numpy()  # twins stay together
    units = ("whole visits", "whole places within a visit", "consecutive scans of one place")
    kept_whole = [units[way] for way in np.unique(ways)]
    if (filled := len(np.unique(folds))) < count:
        fix = f"use split.folds={filled}" if filled > 1 else "collect more scans"
        raise UserError(f"{survey.name} fills only {counted(filled, 'fold')} of {count} with {kept_whole[0]}: {fix}.")
    return folds, kept_whole


def deal(
    survey: Survey, ways: Sequence[tuple[np.ndarray, np.ndarray]], count: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """(scans,) fold numbers, and (scans,) the number of the way by which each was dealt.

    Args:
        ways: Each has (scans,) groups to keep whole, and classes. A class that lands mostly in one fold is dealt
            again by the next way, and after the last by consecutive scans.
    """
    folds, way_of_scan = np.zeros((2, len(survey)), np.int64)
    for way, (groups, classes) in enumerate(ways):
        if len(rows := np.flatnonzero(way_of_scan == way)):
            folds[rows] = _balanced(groups[rows], classes[rows], count, rng)
            way_of_scan[rows] += _mostly_in_one_fold(folds[rows], classes[rows])
    order = survey.time_order()
    order = order[way_of_scan[order] == len(ways)]
    by_class = pd.Series(classes[order]).groupby(classes[order])
    folds[order] = by_class.cumcount() * count // by_class.transform("size")
    return folds, way_of_scan


def _labels_to_keep(survey: Survey, task: str) -> np.ndarray:
    """(scans,) the task's classes. For positions those are floors, divided by their rooms unless these are tiny."""
    rooms = survey.rooms()
    notable = np.where(np.bincount(rooms)[rooms] >= NOTABLE_SHARE * len(rooms), rooms, -1)
    return np.unique(np.column_stack([classes_of(survey, task), notable]), axis=0, return_inverse=True)[1].ravel()


def blocks(survey: Survey, classes: np.ndarray) -> np.ndarray:
    """(scans,) numbers for runs of spots that were visited one after another, about `BLOCKS` to a class."""
    order = survey.time_order()
    nth_spot = np.empty(len(survey), np.int64)
    nth_spot[order] = pd.factorize(survey.spots()[order])[0]
    return nth_spot // max(1, (nth_spot.max() + 1) // (BLOCKS * (classes.max() + 1)))


def shuffled_groups(groups: np.ndarray, rng: np.random.Generator) -> list[np.ndarray]:
    """The rows of each group, with the groups in a random order."""
    members = list(pd.Series(groups).groupby(groups).indices.values())
    return [members[number] for number in rng.permutation(len(members))]


def _balanced(groups: np.ndarray, classes: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """(scans,) folds. Each group, the largest first, goes where its own classes are scarcest."""
    members = sorted(shuffled_groups(groups, rng), key=len, reverse=True)
    totals = np.bincount(classes)
    filled, sizes, folds = np.zeros((count, len(totals))), np.zeros(count), np.zeros(len(groups), np.int64)
    for rows in members:
        crowding = (filled[:, classes[rows]] / totals[classes[rows]]).mean(axis=1)
        fold = np.lexsort([sizes, crowding.round(6)])[0]
        np.add.at(filled[fold], classes[rows], 1)
        folds[rows], sizes[fold] = fold, sizes[fold] + len(rows)
    return folds


def _mostly_in_one_fold(folds: np.ndarray, classes: np.ndarray) -> np.ndarray:
    """(scans,) true where testing one fold would leave training too little of the scan's class."""
    counts = np.zeros((classes.max() + 1, folds.max() + 1))
    np.add.at(counts, (classes, folds), 1)
    return counts.max(axis=1)[classes] / counts.sum(axis=1)[classes] > 1 - KEPT_SHARE
