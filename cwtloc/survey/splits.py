"""Holding scans out: once for the test set, and again, by the same rule, for validation."""

from dataclasses import dataclass, replace
from typing import Annotated, Literal

import numpy as np
import pandas as pd
from pydantic import Field, NonNegativeInt

from cwtloc.checks import Seed, checked
from cwtloc.errors import UserError
from cwtloc.survey.folds import KEPT_SHARE, NOTABLE_SHARE, blocks, deal_folds, shuffled_groups
from cwtloc.survey.survey import Survey
from cwtloc.survey.tasks import classes_of

HeldShare = Annotated[float, Field(gt=0, le=0.5)]
DOMINANT_SHARE = 0.9  # a label with this much in one visit has, in effect, a single visit
COVERED_SHARE = 0.7  # of a held-out visit, at least this much lies in rooms that training keeps
FEWEST_SPOTS_TO_SPARE = 10  # with fewer positions, training needs them all


@dataclass(frozen=True)
class Holdout:
    """(scans,) `mask` is true where held out. `how` completes "tested on …"."""

    mask: np.ndarray
    how: str
    optimistic: bool = False


@checked
@dataclass(frozen=True)
class SplitRule:
    """How to hold scans out. The seed is the rule's own, so all runs share their test scans.

    Attributes:
        folds, fold: For cross-validation, how many folds there are, and which is tested.
    """

    name: Literal["auto", "official", "visit", "device", "point", "random", "leaky", "folds"] = "auto"
    test_share: HeldShare = 0.25
    validation_share: HeldShare = 0.15
    seed: Seed = 0
    folds: Annotated[int, Field(ge=2)] = 5
    fold: NonNegativeInt = 0

    def __post_init__(self) -> None:
        if self.fold >= self.folds:
            raise UserError(f"split.fold is {self.fold}: folds count from 0, so it is at most {self.folds - 1}.")

    def test(self, survey: Survey, task: str) -> Holdout:
        """Divide a survey into its training side and its test scans."""
        official = _part(survey, "test")
        if self.name in ("auto", "official") and official.any():
            holdout = Holdout(official, "the official test set")
        elif self.name == "auto" and _part(survey, "held_out").any():
            holdout = Holdout(_part(survey, "held_out"), "the case's held-out scans")
        elif self.name == "folds":
            folds, kept_whole = deal_folds(survey, task, self.folds, np.random.default_rng(self.seed))
            how = f"one of {self.folds} folds of {kept_whole[0]}" + ", cut finer for some labels" * bool(kept_whole[1:])
            holdout = Holdout(folds == self.fold, how, optimistic=kept_whole != ["whole visits"])
        elif self.name == "official":
            raise UserError(
                f"{survey.name} has no official test scans for the {task} task: use split=visit, "
                "or give data.test_path with data=file."
            )
        else:
            self._check(survey, task)
            holdout = self._hold_out(survey, task, self.test_share)
        if holdout.mask.all() or not holdout.mask.any():
            raise UserError(
                f"split={self.name} finds nothing in {survey.name} to hold out while keeping its labels "
                "in training: collect more scans, or use split=random."
            )
        return holdout

    def ignores_seed(self, survey: Survey, task: str) -> bool:
        """Whether this seed, not being the default, holds out the very scans that the default does."""
        return self.seed != 0 and (self.test(survey, task).mask == replace(self, seed=0).test(survey, task).mask).all()

    def validation(self, training_side: Survey, task: str) -> Holdout:
        """The validation part of the training side. It is empty if there are too few scans."""
        if self.uses_official_validation(training_side):
            return Holdout(_part(training_side, "validation"), "the official validation set")
        holdout = self._hold_out(training_side, task, self.validation_share)
        rooms = training_side.rooms()
        # A room that training lost would make the model look far worse than it will be.
        lost = ~np.isin(rooms, rooms[~holdout.mask]) & (np.bincount(rooms)[rooms] >= NOTABLE_SHARE * len(rooms))
        return replace(holdout, mask=holdout.mask & ~lost)

    def uses_official_validation(self, survey: Survey) -> bool:
        """Whether the validation scans are the publisher's own."""
        return self.name in ("auto", "official") and bool(_part(survey, "validation").any())

    def learnt_from(self, training_side: Survey) -> Survey:
        """What a final fit may use: all but an official validation set."""
        official = self.uses_official_validation(training_side)
        return training_side.take(~_part(training_side, "validation")) if official else training_side

    def _check(self, survey: Survey, task: str) -> None:
        if self.name == "device" and survey.groups("device").max() == 0:
            raise UserError(f"split=device needs two devices, and {survey.name} has one: use split=visit.")
        if self.name == "point" and task == "point":
            raise UserError("split=point would remove the points to be named from training: use task=position.")
        if self.name == "point" and not (survey.has("point") or survey.has("x", "y")):
            raise UserError(f"split=point needs points or coordinates, which {survey.name} lacks: use split=visit.")

    def _hold_out(self, survey: Survey, task: str, share: float) -> Holdout:
        rng = np.random.default_rng(self.seed)
        classes = classes_of(survey, task)
        if self.name in ("random", "leaky"):
            mask = _last_of_each(classes, rng.permutation(len(survey)), share)
            if self.name == "leaky":
                return Holdout(mask, "scans drawn at random after adding noisy copies (leaky)", True)
            holdout = Holdout(mask, "scans drawn at random", optimistic=True)
        elif self.name == "point":
            holdout = Holdout(_whole_groups(survey.spots(), classes, share, rng), "held-out points")
        elif self.name == "device" and survey.groups("device").max() > 0:
            holdout = Holdout(_whole_groups(survey.groups("device"), classes, share, rng), "held-out devices")
        elif task == "position" and survey.spots().max() + 1 < FEWEST_SPOTS_TO_SPARE:
            holdout = _visits_for_labels(survey, survey.spots(), share, rng)
        elif task == "position":
            holdout = _visits_for_positions(survey, classes, share, rng)
        else:
            holdout = _visits_for_labels(survey, classes, share, rng)
        identities = survey.scan_identities()
        trained_on = np.isin(identities, identities[~holdout.mask])
        return Holdout(holdout.mask & ~trained_on, holdout.how, holdout.optimistic)


def _part(survey: Survey, name: str) -> np.ndarray:
    return (survey.labels.reindex(columns=["part"])["part"] == name).to_numpy()


def _last_of_each(classes: np.ndarray, order: np.ndarray, share: float) -> np.ndarray:
    """The last `share` of each class in the given order: at least one scan, but never all."""
    by_class = pd.Series(classes[order]).groupby(classes[order])
    sizes = by_class.transform("size").to_numpy()
    held = np.minimum(np.maximum(np.round(sizes * share), 1), sizes - 1)
    mask = np.zeros(len(classes), bool)
    mask[order] = by_class.cumcount(ascending=False).to_numpy() < held
    return mask


def _whole_groups(
    groups: np.ndarray, classes: np.ndarray, share: float, rng: np.random.Generator, rooms: np.ndarray | None = None
) -> np.ndarray:
    """Whole groups, about `share` of the scans, leaving every class well represented in training."""
    totals = np.bincount(classes)
    left = totals.copy()
    rooms_left = None if rooms is None else np.bincount(rooms)
    target = share * len(groups)
    mask = np.zeros(len(groups), bool)
    members = shuffled_groups(groups, rng)
    # The second pass overshoots the target only if the first found too little, or missed some classes.
    for first_pass in (True, False):
        for rows in members:
            held = len(groups) - left.sum()
            if first_pass:
                wanted = held + len(rows) / 2 <= target
            else:
                untested = (left == totals)[classes[rows]].mean() > 0.5
                wanted = held < target / 2 or (untested and held + len(rows) <= 2 * target)
            if mask[rows[0]] or not wanted:
                continue
            remaining = left - np.bincount(classes[rows], minlength=len(totals))
            if (remaining < KEPT_SHARE * totals).any():
                continue
            if rooms is not None and rooms_left is not None:
                rooms_remaining = rooms_left - np.bincount(rooms[rows], minlength=len(rooms_left))
                if (rooms_remaining[rooms[rows]] > 0).mean() < COVERED_SHARE:
                    continue
                rooms_left = rooms_remaining
            left, mask[rows] = remaining, True
    return mask


def _visits_for_labels(survey: Survey, classes: np.ndarray, share: float, rng: np.random.Generator) -> Holdout:
    visits = survey.visits()
    sizes = pd.Series(visits).groupby([classes, visits]).size().groupby(level=0)
    single = (sizes.max() >= DOMINANT_SHARE * sizes.sum()).to_numpy()[classes]
    mask = np.zeros(len(survey), bool)
    if not single.all():
        mask[~single] = _whole_groups(visits[~single], classes[~single], share, rng)
    if not mask.any():
        single[:] = True
    later = _last_of_each(classes, survey.time_order(), share) & single
    if not later.any():
        return Holdout(mask, "held-out visits")
    how = "held-out visits, and the last scans of places visited once" if mask.any() else "the last scans of each place"
    return Holdout(mask | later, how, optimistic=True)


def _visits_for_positions(survey: Survey, floors: np.ndarray, share: float, rng: np.random.Generator) -> Holdout:
    rooms = survey.rooms()
    mask = _whole_groups(survey.visits(), floors, share, rng, rooms)
    # A second phone in one room of a single outing says nothing of the other rooms.
    is_narrow = np.bincount(survey.visits()).max() > 0.5 * len(survey) and 2 * len(set(rooms[mask])) <= rooms.max()
    if mask.mean() >= share / 5 and not is_narrow:
        return Holdout(mask, "held-out visits")
    # The end of a single walk is ground that nothing else covers, so take blocks all along it.
    order, spots = survey.time_order(), survey.spots()
    mask = _whole_groups(blocks(survey, floors), rooms, share, rng)
    one_spot = pd.Series(spots).groupby(rooms).transform("nunique").to_numpy() == 1
    later = _last_of_each(rooms, order, share) & one_spot
    how = "held-out parts of the same visit" if mask.any() else "the last scans of each place"
    return Holdout(mask | later, how, optimistic=True)
