"""Dividing a survey into what is trained on, validated on and tested on."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from cwtloc.locating.fitting.held_out import REVISITED_SHARE
from cwtloc.survey.places import place_name
from cwtloc.survey.splits import FEWEST_SPOTS_TO_SPARE, Holdout, SplitRule
from cwtloc.survey.survey import IMPUTED, Survey, group_numbers
from cwtloc.text import counted, listed

WITHHELD_SHARE = 0.2
# Withheld points would fill the tail of the errors, so for the radius they count as a quarter, not half.
WITHHELD_RADIUS_WEIGHT = 1 / 3


@dataclass(frozen=True)
class TrainingSide:
    """The scans that may be learnt from.

    Attributes:
        validation: Its label `radius_weight` is what each scan counts for when the radius is fitted.
        everything: What a refit trains on: all but an official validation set.
    """

    task: str
    train: Survey
    validation: Survey
    everything: Survey
    holdout: Holdout
    recorded_scans: int

    @property
    def on_surveyed_points(self) -> bool:
        """Whether positions are validated almost only where training scans stood."""
        if self.task != "position" or not self.validation.has("x"):
            return False
        labels = pd.concat([self.validation.labels.dropna(subset="x"), self.train.labels])
        points = group_numbers(labels, ["building", "floor", "x", "y"])
        return bool(np.isin(points[: -len(self.train)], points[-len(self.train) :]).mean() > REVISITED_SHARE)


def thinned(survey: Survey, most: int) -> Survey:
    """Evenly spaced scans, few enough to score again and again."""
    return survey.take(np.arange(0, len(survey), max(1, math.ceil(len(survey) / most))))


def hold_out_test(survey: Survey, task: str, rule: SplitRule) -> tuple[Survey, Survey, Holdout]:
    """Of a task's scans: the training side, the test scans and how they were chosen."""
    holdout = rule.test(survey, task)
    test = survey.take(holdout.mask)
    notes = (*test.notes, *_split_notes(survey, task, rule, holdout))
    return survey.take(~holdout.mask), replace(test, notes=notes), holdout


def _split_notes(survey: Survey, task: str, rule: SplitRule, holdout: Holdout) -> Iterator[str]:
    advice = " split=folds tests every scan." * (rule.name != "folds")
    if rule.ignores_seed(survey, task):
        yield f"split.seed={rule.seed} tests on the same scans as seed 0: {survey.name} allows no other.{advice}"
    if advice and survey.has("room") and survey.labels["room"][holdout.mask].notna().any():
        rooms = survey.rooms()
        untested = survey.labels[~np.isin(rooms, rooms[holdout.mask])].dropna(subset="room")
        names = sorted({place_name(place | {"point": None}) for place in untested.to_dict("records")})
        if names:
            yield f"No test scan lies in {counted(len(names), 'room')}: {listed(names, 5)}.{advice}"


def hold_out_validation(survey: Survey, task: str, rule: SplitRule, refit: bool = False) -> TrainingSide:
    holdout = rule.validation(survey, task)
    if survey.has(IMPUTED):  # the same readings may stand on both sides
        holdout = replace(holdout, how=f"{holdout.how}, with readings imputed from newer scans", optimistic=True)
    training, validating, withheld = ~holdout.mask, holdout.mask, np.zeros(len(survey), bool)
    everything = rule.learnt_from(survey)
    rng = np.random.default_rng(rule.seed)
    if refit and task == "position" and everything is survey:
        withheld = _spots_to_withhold(survey, holdout.mask, rng)
    if withheld.any():
        training, validating = training & ~withheld, _even_mix(withheld, validating & ~withheld, rng)
        holdout = replace(holdout, how=f"{holdout.how} and held-out points")
    labels = survey.labels.assign(radius_weight=np.where(withheld, WITHHELD_RADIUS_WEIGHT, 1))
    validation = replace(survey, labels=labels).take(validating)
    recorded = int((~everything.labels["is_copy"]).sum())
    return TrainingSide(task, survey.take(training), validation, everything, holdout, recorded)


def _spots_to_withhold(survey: Survey, held_out: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """(scans,) true on the points that training does without, so that half of validation can lie on them.

    A phone is rarely on a surveyed point. Revisits of surveyed points understate its error, and
    withheld points, with twice the gap around them, overstate it. An even mix lies between.
    """
    spots, rooms, none = survey.spots(), survey.rooms(), np.zeros(len(survey), bool)
    placed = ~np.isnan(survey.coordinates()).any(axis=1)
    revisits = held_out & placed & np.isin(spots, spots[~held_out])
    candidates = np.unique(spots[revisits])
    if revisits.sum() <= held_out.sum() / 2 or len(candidates) < FEWEST_SPOTS_TO_SPARE:
        return none
    withheld = np.isin(spots, rng.choice(candidates, round(WITHHELD_SHARE * len(candidates)), replace=False))
    withheld &= np.isin(rooms, rooms[~held_out & placed & ~withheld])  # no room may vanish
    return withheld if withheld.sum() >= FEWEST_SPOTS_TO_SPARE else none


def _even_mix(first: np.ndarray, second: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A mask with equally many scans from each of two."""
    mix = np.zeros(len(first), bool)
    for mask in (first, second):
        mix[rng.choice(np.flatnonzero(mask), min(first.sum(), second.sum()), replace=False)] = True
    return mix
